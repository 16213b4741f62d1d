//! The rule `passthrough-attribute`.

use cmedic_tree::path;
use rustc_hash::FxHashMap;

use super::{Family, Rule};
use crate::effect::{Effect, Proposal};
use crate::error::Error;
use crate::finding::Severity;
use crate::passthrough::{self, Catalog, Document, Entry, Fault, List};
use crate::snapshot::Snapshot;
use crate::source::Source;
use crate::{config, llvm};

pub static RULE: Rule = Rule {
    id: "passthrough-attribute",
    severity: Severity::Warning,
    summary: "misuse of the MLIR LLVM dialect's `passthrough`",
    explanation: r#"
A function in MLIR's LLVM dialect can pass arbitrary strings through to LLVM IR attributes. That is meant for
target-specific strings and for attributes that nobody has modelled yet. MLIR checks none of them, and its passes do not
see them. The rule reads each `passthrough` list in `.mlir` files, and in C++ that builds one from literals:

| Entry | Example | Patch in `.mlir` |
|---|---|---|
| One that this tree's dialect models | `"noinline"` | `no_inline`, on an `llvm.func` |
| A value that is missing or not allowed | `"alignstack"`, `["cold", "1"]` | |
| One that is not for functions | `"nonnull"` | |
| A near miss | `"noretrun"`, `"target_cpu"` | the right spelling, or the first-class form |

What exists, and what is modelled, comes from the tree's own `Attributes.td`, `LLVMOps.td` and translation to LLVM IR,
so llvm-project must be in the tree or be a checked-out submodule. Patches are unsafe, since a `CHECK` line may expect
the old form. Other strings are not reported, and neither are `.mlir` tests that expect an error, nor C++ tests.
Build directories, files that git ignores and files over 64 MiB are not read.

New C++ that sets `passthrough` at all gets a note, unless it is the dialect's importer or `.cmedic.toml` allows its
path. Once any path is allowed, a check of the whole tree notes the existing code too.

```toml
[passthrough]
allow = ["mlir/lib/Conversion/ToyToLLVM"]
```
"#,
    family: Family::Files,
    reads: passthrough::reads,
    check,
    ..Rule::DEFAULT
};

/// The importer has nowhere else to put what the dialect does not model.
const IMPORTER: [&str; 2] = ["mlir/lib/Target/LLVMIR/ModuleImport.cpp", "mlir/lib/Target/LLVMIR/ConvertFromLLVMIR.cpp"];

fn check(snapshot: &Snapshot) -> Result<Vec<Effect>, Error> {
    let Some(catalog) = Catalog::read(&snapshot.tree)? else { return Ok(Vec::new()) };
    let mut effects = Vec::new();
    for (path, lists) in passthrough::lists(snapshot)? {
        if snapshot.tree.is_ignored(&path)? {
            continue;
        }
        let source = snapshot.source(&path)?;
        let document = (!llvm::is_cxx(&path)).then(|| Document::new(&source));
        let is_allowed =
            IMPORTER.iter().any(|importer| path.ends_with(importer)) || snapshot.policy.passthrough.allow.covers(&path);
        let mut counts: FxHashMap<(String, &str), usize> = FxHashMap::default();
        for list in &lists {
            let mut found = misuses(&catalog, &source, document.as_ref(), list);
            found.extend((document.is_none() && !is_allowed).then(|| uncontained(snapshot, &source, list)));
            for effect in found {
                // Test files use one name for many functions, and no line number may tell them apart.
                let count = counts.entry((effect.subject.clone(), &list.function)).or_default();
                *count += 1;
                effects.push(Effect { detail: format!("{path} {} {count}", list.function), ..effect });
            }
        }
    }
    Ok(effects)
}

fn misuses(catalog: &Catalog, source: &Source, document: Option<&Document>, list: &List) -> Vec<Effect> {
    let faults: Vec<_> = list.entries.iter().filter_map(|entry| Some((entry, catalog.judge(entry)?))).collect();
    let rewritten = document.filter(|_| !faults.is_empty()).and_then(|document| document.rewrite(catalog, list));
    let effect = |(entry, fault): (&Entry, Fault)| {
        let (message, help) = explain(catalog, &entry.key, &fault);
        let edit = rewritten.as_ref().filter(|(_, mended)| mended.contains(&entry.bytes.start)).map(|(edit, _)| edit);
        let title = match fault {
            Fault::Misspelt(meant) if catalog.field(meant).is_none() => format!("write `{meant}`"),
            _ => "use the dialect's own attribute".to_owned(),
        };
        Effect {
            subject: entry.key.clone(),
            location: source.locate(entry.bytes.clone()),
            message,
            help,
            proposals: Vec::from_iter(edit.map(|edit| Proposal {
                title,
                edits: vec![edit.clone()],
                ..Proposal::default()
            })),
            ..Effect::default()
        }
    };
    faults.into_iter().map(effect).collect()
}

fn explain(catalog: &Catalog, key: &str, fault: &Fault) -> (String, String) {
    match fault {
        Fault::Modelled(field) => (
            format!("`{key}` is passed through, but the LLVM dialect models it as `{}`", field.name),
            format!(
                "MLIR neither verifies a passed-through string nor acts on it. Set `{}` on the function.",
                field.name
            ),
        ),
        Fault::NotForFunctions => {
            let advice = match catalog.field("memory").filter(|_| matches!(key, "readnone" | "readonly" | "writeonly"))
            {
                Some(field) => format!("For a function, use `{}`.", field.name),
                None => "Put it on the argument or the result.".to_owned(),
            };
            (
                format!("`{key}` is passed through to a function, but is no function attribute in this LLVM"),
                format!("LLVM's verifier will reject the function. {advice}"),
            )
        }
        Fault::Value(wrong) => (
            format!("`{key}` {wrong}"),
            format!(
                "Write an attribute as `\"{key}\"` if it takes no value, and as `[\"{key}\", \"VALUE\"]` if it does."
            ),
        ),
        Fault::Misspelt(meant) => {
            let better =
                catalog.field(meant).map(|field| format!(" The dialect models `{meant}` as `{}`.", field.name));
            (
                format!("`{key}` is no attribute that LLVM defines; did you mean `{meant}`?"),
                format!(
                    "It becomes a string attribute that nothing reads, with no error.{}",
                    better.unwrap_or_default()
                ),
            )
        }
    }
}

fn uncontained(snapshot: &Snapshot, source: &Source, list: &List) -> Effect {
    Effect {
        subject: "passthrough".into(),
        location: source.locate(list.bytes.clone()),
        message: format!("`{}` sets `passthrough` outside the paths that may", path::file_name(source.path())),
        help: format!(
            "Model an attribute that LLVM defines in the dialect. For a target-specific string, add this path to \
             `allow` under `[passthrough]` in `{}`.",
            config::PATH
        ),
        at_most: Some(Severity::Note),
        is_tentative: snapshot.policy.passthrough.allow.is_empty(),
        ..Effect::default()
    }
}
