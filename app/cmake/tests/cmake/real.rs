//! What real CMake makes of cases, by its file API and the files that they write.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use cmedic_cmake::{BUILD_ROOT, SOURCE_ROOT};
use serde_json::Value;

use crate::case::{self, Case};
use crate::codemodel::{self, items, names, texts};
use crate::differential::{Errors, Facts, in_order, sorted};

/// CMake itself, since what is on `PATH` may be a slow wrapper.
static CMAKE: LazyLock<String> = LazyLock::new(|| {
    let directory = tempfile::tempdir().unwrap();
    let script = directory.path().join("where.cmake");
    fs::write(&script, "cmake_minimum_required(VERSION 4.2)\nmessage(${CMAKE_COMMAND})").unwrap();
    let output = Command::new("cmake").arg("-P").arg(script).output().expect("CMake 4.2 or newer is on PATH");
    let printed = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{printed}");
    printed.trim().to_owned()
});

pub struct Project {
    _directory: tempfile::TempDir,
    source: PathBuf,
    build: PathBuf,
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

impl Project {
    pub fn new(cases: &[&Case]) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let root = directory.path().canonicalize().unwrap();
        let (source, build) = (root.join("tree"), root.join("build"));
        for (path, text) in cases.iter().enumerate().flat_map(|(number, case)| case.placed(number)) {
            write(&source.join(path), &text);
        }
        codemodel::request(&build).unwrap();
        let project = Self { _directory: directory, source, build };
        project.run(&[]).expect("CMake finds Ninja and the C and C++ compilers");
        project
    }

    pub fn run(&self, numbers: &[usize]) -> Result<Facts, Errors> {
        write(&self.source.join("CMakeLists.txt"), &case::project(numbers));
        for number in numbers {
            let _ = fs::remove_dir_all(self.build.join(format!("cases/{number}")));
        }
        let mut command = Command::new(&*CMAKE);
        command
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .envs(std::env::var_os("HOME").map(|it| ("HOME", it)));
        command.args(["-GNinja", "-Wno-dev", "-Wno-deprecated", "-DCMAKE_BUILD_TYPE=Release"]);
        command.args(["-DCMAKE_C_COMPILER_FORCED=1", "-DCMAKE_CXX_COMPILER_FORCED=1"]);
        let output = command.arg("-S").arg(&self.source).arg("-B").arg(&self.build).output().unwrap();
        if !output.status.success() {
            let printed = format!("\n{}", String::from_utf8_lossy(&output.stderr));
            let messages = printed.split("\nCMake ").filter(|message| message.starts_with("Error"));
            let errors = messages.map(|message| (case::number_in(message), message.to_owned()));
            return Err(errors.chain([(None, printed.clone())]).collect());
        }
        let mut facts = self.targets();
        for &number in numbers {
            for entry in fs::read_dir(self.build.join(format!("cases/{number}"))).unwrap() {
                let path = entry.unwrap().path();
                if path.extension().is_some_and(|extension| extension == "h") {
                    let name = path.file_name().unwrap().to_str().unwrap();
                    facts.push((number, name.into(), self.portable(&fs::read(&path).unwrap())));
                }
            }
        }
        Ok(facts)
    }

    /// With the directories that the evaluator pretends to have.
    fn portable(&self, text: &[u8]) -> String {
        let text = String::from_utf8_lossy(text).replace(self.source.to_str().unwrap(), SOURCE_ROOT);
        text.replace(self.build.to_str().unwrap(), BUILD_ROOT)
    }

    fn targets(&self) -> Facts {
        let mut facts = Facts::new();
        for target in codemodel::targets(&self.build, |text| self.portable(text)).unwrap() {
            let number = case::number_in(target["paths"]["source"].as_str().unwrap()).unwrap();
            let name = target["name"].as_str().unwrap();
            facts.extend(describe(&target).into_iter().map(|(what, value)| (number, format!("{name}: {what}"), value)));
        }
        facts
    }
}

fn describe(target: &Value) -> Vec<(String, String)> {
    let mut facts = vec![
        ("type".into(), target["type"].as_str().unwrap().to_owned()),
        ("links".into(), in_order(names(target, "linkLibraries").filter(|name| !name.starts_with('<')))),
        ("interface links".into(), in_order(names(target, "interfaceLinkLibraries"))),
        ("built after".into(), sorted(names(target, "orderDependencies").filter(|name| target["name"] != *name))),
    ];
    for source in items(target, "sources").filter(|source| source["compileGroupIndex"].is_number()) {
        let group = &target["compileGroups"][source["compileGroupIndex"].as_u64().unwrap() as usize];
        let path = source["path"].as_str().unwrap();
        let flags: Vec<_> =
            texts(group, "compileCommandFragments", "fragment").flat_map(str::split_whitespace).collect();
        let defined = texts(group, "defines", "define").chain(flags.iter().filter_map(|flag| flag.strip_prefix("-D")));
        let includes =
            texts(group, "includes", "path").map(|path| path.strip_prefix("/checkout/tree/").unwrap_or(path));
        let options: BTreeSet<_> = flags.iter().filter(|flag| flag.starts_with("-W")).collect();
        facts.extend([
            (format!("{path} is generated"), (source["isGenerated"] == true).to_string()),
            (format!("{path} defines"), sorted(defined)),
            (format!("{path} includes"), in_order(includes)),
            (format!("{path} warns of"), sorted(options)),
        ]);
    }
    let flags = texts(&target["link"], "commandFragments", "fragment").flat_map(str::split_whitespace);
    facts.push(("link options".into(), sorted(flags.filter(|flag| flag.starts_with("-Wl,-z")))));
    facts
}
