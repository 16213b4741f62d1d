//! What the tests of rules share: files in, findings and their patches out.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use cmedic_tree::Tree;
use expect_test::Expect;

use crate::{Analyzer, Base, Configuration, Fixes, Overrides, Report, Request, combine};

/// A small project. Each file starts at a line `--- PATH`, and the common indentation is dropped.
#[derive(Clone)]
pub struct Fixture(pub Tree);

impl Fixture {
    pub fn new(files: &str) -> Self {
        Self(Tree::from_files::<&str, &str>([]).unwrap()).with(files)
    }

    /// The project with these files added or replaced.
    pub fn with(&self, files: &str) -> Self {
        let indent =
            files.lines().find(|line| !line.trim().is_empty()).map_or(0, |line| line.len() - line.trim_start().len());
        let mut parsed: Vec<(&str, Option<String>)> = Vec::new();
        for line in files.trim_end().lines().map(|line| line.get(indent..).unwrap_or_default()) {
            match (line.strip_prefix("--- "), parsed.last_mut()) {
                (Some(path), _) => parsed.push((path, Some(String::new()))),
                (None, Some((_, Some(text)))) => writeln!(text, "{line}").unwrap(),
                _ => assert!(line.is_empty(), "a fixture starts with `--- PATH`"),
            }
        }
        Self(self.0.with_edits(parsed).unwrap())
    }

    /// The project with the one occurrence of `old` in a file replaced.
    pub fn edit(&self, path: &str, old: &str, new: &str) -> Self {
        let text = self.text(path);
        assert_eq!(text.matches(old).count(), 1, "`{old}` must occur once in {path}");
        self.put(path, text.replace(old, new))
    }

    /// The project with one file added or replaced, byte for byte.
    pub fn put(&self, path: &str, contents: impl AsRef<[u8]>) -> Self {
        Self(self.0.with_edits([(path, Some(contents))]).unwrap())
    }

    pub fn text(&self, path: &str) -> String {
        String::from_utf8(self.0.read(path).unwrap().unwrap().to_vec()).unwrap()
    }

    /// Runs some rules, or all if none is named, on the project or on its change from `base`.
    pub fn analyze(&self, base: Option<&Self>, rules: &[&str]) -> Report {
        let request = Request {
            base: base.map(|base| Base { tip: &base.0, merge_base: &base.0 }),
            rules: rules.iter().map(|&rule| rule.to_owned()).collect(),
            fixes: Fixes::All,
            ..Request::new(&self.0)
        };
        Analyzer::new(None).analyze(&request).unwrap()
    }

    /// Expects the findings of these rules, and returns the project with all of their patches applied.
    #[track_caller]
    pub fn check(&self, rules: &[&str], expected: Expect) -> Self {
        self.expect(None, rules, &expected)
    }

    /// The same for a pull request from `base` to this project.
    #[track_caller]
    pub fn check_change(&self, base: &Self, rules: &[&str], expected: Expect) -> Self {
        self.expect(Some(base), rules, &expected)
    }

    #[track_caller]
    fn expect(&self, base: Option<&Self>, rules: &[&str], expected: &Expect) -> Self {
        let report = self.analyze(base, rules);
        expected.assert_eq(&render(&report));
        let combined = combine(&self.0, report.findings.iter().filter_map(|finding| finding.fix.as_ref())).unwrap();
        let patched =
            Self(self.0.with_edits(combined.files.into_iter().map(|(path, text)| (path, Some(text)))).unwrap());
        for left in patched.analyze(base, rules).findings {
            let same = report.findings.iter().find(|finding| finding.fingerprint == left.fingerprint);
            assert!(same.is_some_and(|finding| finding.fix.is_none()), "after the patches: {}", left.message);
        }
        patched
    }

    pub fn write_to(&self, directory: &Path) {
        for path in self.0.files_under("").unwrap() {
            let file = directory.join(&path);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, self.0.read(&path).unwrap().unwrap()).unwrap();
        }
    }

    /// Configures and builds one configuration with real CMake, Ninja and the compiler, then runs the project's tests.
    /// The error is what the first step to fail printed.
    pub fn build(&self, configuration: &str) -> Result<(), String> {
        let scratch = tempfile::tempdir().unwrap();
        let (root, build) = (scratch.path().join("tree"), scratch.path().join("build"));
        self.write_to(&root);
        let overrides = Overrides { configurations: vec![configuration.to_owned()], ..Overrides::default() };
        let settings = Configuration::read(&self.0, &overrides).unwrap().remove(0).settings;
        let mut configure = Command::new("cmake");
        configure.arg("-GNinja").arg("-S").arg(root.join(&settings.source_dir)).arg("-B").arg(&build);
        for (name, value) in &settings.defines {
            configure.arg(format!("-D{name}={}", value.replace(cmedic_cmake::SOURCE_ROOT, root.to_str().unwrap())));
        }
        run(&mut configure)?;
        run(Command::new("ninja").arg("-C").arg(&build))?;
        run(Command::new("ctest").arg("--output-on-failure").arg("--test-dir").arg(&build))
    }
}

fn run(command: &mut Command) -> Result<(), String> {
    let output = command.output().expect("the tests need cmake, ctest and ninja on PATH");
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() { Ok(()) } else { Err(printed) }
}

/// A report as a few lines for each finding, with only the changed lines of its patch.
pub fn render(report: &Report) -> String {
    let mut text = String::new();
    for finding in &report.findings {
        let configurations = finding.configurations.join(", ");
        writeln!(text, "{}[{}] {} ({configurations})", finding.severity, finding.rule, finding.location).unwrap();
        writeln!(text, "  {}", finding.message).unwrap();
        for related in &finding.related {
            writeln!(text, "  {}: {}", related.location, related.message).unwrap();
        }
        for chain in &finding.chains {
            let names: Vec<&str> = chain.steps.iter().map(|step| step.name.as_str()).collect();
            writeln!(text, "  {}: {}", chain.title, names.join(" -> ")).unwrap();
        }
        if let Some(fix) = &finding.fix {
            writeln!(text, "  {} fix: {}", if fix.safe { "safe" } else { "unsafe" }, fix.title).unwrap();
            let changed = fix.patch.lines().filter(|line| line.starts_with(['+', '-']) && !line.starts_with("--- "));
            changed.for_each(|line| writeln!(text, "    {}", line.trim_start_matches("+++ b/")).unwrap());
        }
    }
    report.fixed.iter().for_each(|finding| writeln!(text, "fixed[{}] {}", finding.rule, finding.location).unwrap());
    report.incomplete.iter().for_each(|gap| writeln!(text, "incomplete: {}", gap.message).unwrap());
    for file in &report.unreached {
        let setting = file.setting.as_ref().map(|setting| format!(" (needs {setting})")).unwrap_or_default();
        let unlisted = file.unlisted.as_ref().map(|it| format!(" (nothing adds {it})")).unwrap_or_default();
        writeln!(text, "unreached: {}{setting}{unlisted}", file.path).unwrap();
    }
    text
}
