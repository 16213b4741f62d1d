//! Edges between targets: `target_link_libraries`, `link_libraries` and `add_dependencies`.

use crate::evaluator::Evaluator;
use crate::failure::{Flow, failure, misuse, wrong_arguments};
use crate::language::names::{self, Names};
use crate::language::policies::Policy;
use crate::model::{ProblemKind, TargetKind};
use crate::project::Target;
use crate::text::{Builder, Value};

#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Plain,
    Public,
    Private,
    Interface,
}

fn reach(word: &[u8]) -> Option<Reach> {
    match word {
        b"PUBLIC" | b"LINK_PUBLIC" => Some(Reach::Public),
        b"PRIVATE" | b"LINK_PRIVATE" => Some(Reach::Private),
        b"INTERFACE" | b"LINK_INTERFACE_LIBRARIES" => Some(Reach::Interface),
        _ => None,
    }
}

/// The next item, with `debug` or `optimized` before it turned into a condition.
fn next_item(words: &mut &[Value]) -> Flow<Option<Value>> {
    let Some(word) = words.split_off_first() else { return Ok(None) };
    let condition: &[u8] = match &**word {
        b"debug" => b"$<$<CONFIG:DEBUG>:",
        b"optimized" => b"$<$<NOT:$<CONFIG:DEBUG>>:",
        b"general" => b"",
        _ => return Ok(Some(word.clone())),
    };
    let item = words.split_off_first().ok_or_else(|| misuse(format!("\"{word}\" must be followed by a library")))?;
    Ok(Some(if condition.is_empty() { item.clone() } else { Builder::around(condition, item, b">") }))
}

pub fn target_link_libraries(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let (name, mut words) = arguments.split_first().ok_or_else(wrong_arguments)?;
    let (id, site) = (this.target_to_change(name)?, this.site);
    let one_signature = this.is_new(Policy::ONE_LINK_SIGNATURE);
    let reachable =
        this.is_new(Policy::LINK_FROM_ANY_DIRECTORY) || this.project.targets[id].directory == this.directory;
    let target = &this.project.targets[id];
    if target.opaque {
        return Ok(());
    }
    if target.kind == TargetKind::Utility {
        return Err(misuse(format!("the utility target \"{name}\" cannot link libraries")));
    }
    let keywords = words.first().and_then(|word| reach(word)).is_some();
    let is_signed = words.first().is_some_and(|word| *word != "LINK_INTERFACE_LIBRARIES");
    let mut current = Reach::Plain;
    while let Some(item) = next_item(&mut words)? {
        let library = this.project.global_targets.get(&item).filter(|_| current != Reach::Interface);
        if let Some(library) = library.map(|&library| &this.project.targets[library])
            && !can_be_linked(library, &this.names)
        {
            return Err(misuse(format!("\"{item}\" is of type {}, so it cannot be linked", library.kind.name())));
        }
        let target = &mut this.project.targets[id];
        match reach(&item) {
            Some(_) if !keywords || item.starts_with(b"LINK_") != arguments[1].starts_with(b"LINK_") => {
                return Err(misuse(format!("{item} must come straight after the target's name")));
            }
            Some(reach) => current = reach,
            None if current != Reach::Interface && (target.imported || target.kind == TargetKind::InterfaceLibrary) => {
                return Err(misuse(format!("\"{name}\" is not built here, so it takes only INTERFACE links")));
            }
            None if is_signed && *target.keyword_signature.get_or_insert(keywords) != keywords && one_signature => {
                let (first, second) = if keywords { ("without", "with") } else { ("with", "without") };
                let message = format!(
                    "\"{name}\" was linked {first} PUBLIC, PRIVATE or INTERFACE, so it cannot be linked {second} them"
                );
                return Err(failure(ProblemKind::MixedSignatures, name, message));
            }
            None if current != Reach::Interface && !reachable => {
                return Err(misuse(format!("\"{name}\" belongs to another directory, and policy CMP0079 is not NEW")));
            }
            None => {
                if current != Reach::Interface {
                    target.append(names::LINK_LIBRARIES, std::slice::from_ref(&item), site);
                }
                // An archive cannot hold its own private links, so whoever links it has to.
                let passed_on = match (current, target.kind) {
                    (Reach::Private, TargetKind::StaticLibrary | TargetKind::ObjectLibrary) => link_only(item),
                    (Reach::Private, _) => continue,
                    _ => item,
                };
                target.append(names::INTERFACE_LINK_LIBRARIES, &[passed_on], site);
            }
        }
    }
    Ok(())
}

fn can_be_linked(library: &Target, names: &Names) -> bool {
    match library.kind {
        _ if library.opaque => true,
        TargetKind::Executable => names.find(b"ENABLE_EXPORTS").is_some_and(|name| library.properties.is_on(name)),
        kind => !matches!(kind, TargetKind::Utility | TargetKind::ModuleLibrary),
    }
}

fn link_only(item: Value) -> Value {
    let is_name = !item.is_empty() && item.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_.:+-".contains(byte));
    if is_name || crate::genex::is_present(&item) { Builder::around(b"$<LINK_ONLY:", &item, b">") } else { item }
}

pub fn link_libraries(this: &mut Evaluator, mut arguments: &[Value]) -> Flow {
    while let Some(item) = next_item(&mut arguments)? {
        this.here().properties.append(names::LINK_LIBRARIES, &[item], b";");
    }
    Ok(())
}

pub fn add_dependencies(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let (name, dependencies) = arguments.split_first().ok_or_else(wrong_arguments)?;
    let id = this.target_to_change(name)?;
    // A loop may give thousands of targets one long list, which is then kept once.
    let list = Value::list(dependencies);
    if !list.is_identical(&this.project.last_dependencies) {
        this.project.last_dependencies = list;
    }
    let list = [this.project.last_dependencies.clone()];
    this.project.targets[id].append(names::MANUALLY_ADDED_DEPENDENCIES, &list, this.site);
    Ok(())
}
