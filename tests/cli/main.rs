//! The command line, run as a user runs it, on a small git repository.
#![cfg(test)]

mod backend;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use expect_test::expect;
use serde_json::{Value, json};
use tempfile::TempDir;

const TOP: &str = "\
cmake_minimum_required(VERSION 3.20)
project(p C)
add_library(base base.c)
add_library(parser parser.c)
target_link_libraries(parser PUBLIC base)
add_subdirectory(tool)
";
const TOOL: &str = "add_executable(tool main.c)\ntarget_link_libraries(tool PRIVATE parser base m)\n";

struct Checkout(TempDir);

struct Output {
    status: i32,
    out: String,
    err: String,
}

impl Output {
    fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{}{}", self.out, self.err))
    }
}

impl Checkout {
    /// A clean project, committed and tagged `clean`.
    fn new() -> Self {
        let checkout = Self(tempfile::tempdir().unwrap());
        checkout.write("CMakeLists.txt", TOP);
        checkout.write("api.h", "int base(void);\nint parse(void);\n");
        checkout.write("base.c", "#include \"api.h\"\nint base(void) { return 0; }\n");
        checkout.write("parser.c", "#include \"api.h\"\nint parse(void) { return base(); }\n");
        checkout.write("tool/CMakeLists.txt", TOOL);
        checkout.write("tool/main.c", "#include \"../api.h\"\nint main(void) { return parse() + base(); }\n");
        for command in ["init -q -b main", "add .", "commit -q -m Start", "tag clean"] {
            checkout.git(command);
        }
        checkout
    }

    /// The project with a misspelt link that is not committed.
    fn broken() -> Self {
        let checkout = Self::new();
        checkout.write("tool/CMakeLists.txt", &TOOL.replace("parser", "praser"));
        checkout
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join("tree").join(path)
    }

    fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    fn git(&self, arguments: &str) {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]).args(arguments.split(' '));
        assert!(git.current_dir(self.path("")).status().unwrap().success(), "git {arguments}");
    }

    fn run(&self, arguments: &str) -> Output {
        self.run_in(&self.path(""), arguments)
    }

    fn command(&self, directory: &Path, arguments: &str) -> Command {
        let mut cmedic = Command::new(env!("CARGO_BIN_EXE_cmedic"));
        cmedic.args(arguments.split(' ')).env("CMEDIC_CACHE_DIR", self.0.path().join("cache")).env("NO_COLOR", "1");
        cmedic.current_dir(directory);
        cmedic
    }

    fn run_in(&self, directory: &Path, arguments: &str) -> Output {
        let output = self.command(directory, arguments).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Output { status: output.status.code().unwrap(), out, err }
    }
}

#[test]
fn check_reads_the_disk_unless_a_commit_is_named() {
    let checkout = Checkout::broken();
    let (on_disk, committed) = (checkout.run("check"), checkout.run("check --rev HEAD"));
    assert_eq!((on_disk.status, committed.status, &*on_disk.err), (1, 0, ""));
    expect![[r#"
        error[unknown-target]: `tool` links `praser`, which is no target
         --> tool/CMakeLists.txt:2:36
          |
        2 | target_link_libraries(tool PRIVATE praser base m)
          |                                    ^^^^^^
          |
          = note: in configurations static, shared
          = help: The linker will be given `-lpraser`, and fail. Did you mean `parser`?
        safe fix: write `parser`
            tool/CMakeLists.txt
            @@ -1,2 +1,2 @@
             add_executable(tool main.c)
            -target_link_libraries(tool PRIVATE praser base m)
            +target_link_libraries(tool PRIVATE parser base m)

        1 error in static, shared. `cmedic fix` mends 1.
    "#]]
    .assert_eq(&on_disk.out);
    expect![[r#"
        No findings in static, shared.
    "#]]
    .assert_eq(&committed.out);
}

#[test]
fn check_works_from_a_subdirectory_a_worktree_a_shallow_clone_and_without_git() {
    let checkout = Checkout::broken();
    let path = |directory: &Path, more: &str| {
        checkout.run_in(directory, &format!("check --format json{more}")).json()["findings"][0]["location"]["path"]
            .clone()
    };
    assert_eq!(path(&checkout.path("tool"), " --base clean --path ."), "tool/CMakeLists.txt");
    checkout.git("commit -q -a -m Break");
    checkout.git("worktree add -q ../other");
    assert_eq!(path(&checkout.path("../other"), " --base clean"), "tool/CMakeLists.txt");
    checkout.git(&format!("clone -q --depth 1 file://{} ../shallow", checkout.path("").display()));
    checkout.git("-C ../shallow fetch -q --depth 1 origin tag clean");
    assert_eq!(path(&checkout.path("../shallow"), " --base clean"), "tool/CMakeLists.txt");
    fs::remove_dir_all(checkout.path(".git")).unwrap();
    assert_eq!(path(&checkout.path(""), ""), "tool/CMakeLists.txt");
}

#[test]
fn filters_narrow_the_findings() {
    let checkout = Checkout::broken();
    let statuses = ["--path tool", "--path parser", "--path other", "--rule link-cycle", "--config shared"];
    assert_eq!(statuses.map(|filter| checkout.run(&format!("check {filter}")).status), [1, 0, 2, 0, 1]);
    checkout.git("commit -q -a -m Break");
    assert_eq!(["HEAD", "clean"].map(|base| checkout.run(&format!("check --base {base}")).status), [0, 1]);
}

#[test]
fn the_diff_and_fix_make_the_same_change() {
    let (patched, fixed) = (Checkout::broken(), Checkout::broken());
    patched.write("../patch", &patched.run("check --format diff").out);
    patched.git("apply ../patch");
    let output = fixed.run("fix");
    assert_eq!(
        (output.status, &*fixed.read("tool/CMakeLists.txt"), &*patched.read("tool/CMakeLists.txt")),
        (0, TOOL, TOOL)
    );
    expect![[r#"
        tool/CMakeLists.txt:2: write `parser` [unknown-target]
        Fixed 1 finding in 1 file.
    "#]]
    .assert_eq(&output.out);
}

#[test]
fn fix_applies_an_unsafe_patch_only_when_asked() {
    let checkout = Checkout::new();
    checkout.write("CMakeLists.txt", &format!("{TOP}target_link_libraries(base PRIVATE parser)\n"));
    assert_eq!(checkout.run("fix").status, 1);
    assert_eq!((checkout.run("fix --unsafe").status, checkout.read("CMakeLists.txt")), (0, TOP.to_owned()));
}

#[test]
fn machines_get_sarif_and_annotations() {
    let checkout = Checkout::broken();
    expect![[r#"
        ::error title=unknown-target,file=tool/CMakeLists.txt,line=2,col=36::`tool` links `praser`, which is no target%0Ain configurations static, shared%0AThe linker will be given `-lpraser`, and fail. Did you mean `parser`?
    "#]].assert_eq(&checkout.run("check --format github").out);
    let result = &checkout.run("check --format sarif").json()["runs"][0]["results"][0];
    assert_eq!((&result["ruleId"], &result["level"]), (&json!("unknown-target"), &json!("error")));
    assert_eq!(result["locations"][0]["physicalLocation"]["region"], json!({ "startLine": 2, "startColumn": 36 }));
    assert_eq!(
        result["fixes"][0]["artifactChanges"][0]["replacements"][0]["insertedContent"]["text"],
        TOOL.split_once('\n').unwrap().1
    );
}

#[test]
fn sarif_is_valid_against_its_schema() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/target/tools/sarif/schema.json");
    let mut schema: Value = serde_json::from_slice(&fs::read(path).expect("tests/run installs it")).unwrap();
    // This one pattern, for a field that we do not write, is no regular expression to a strict parser.
    for owner in ["run", "toolComponent"] {
        schema["definitions"][owner]["properties"]["language"].as_object_mut().unwrap().remove("pattern");
    }
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.enable_format_assertions();
    compiler.add_resource("urn:sarif", schema).unwrap();
    let schema = compiler.compile("urn:sarif", &mut schemas).unwrap();
    let validate = |log: &Value| schemas.validate(log, schema).map_err(|error| format!("{error:#}"));

    let checkout = Checkout::broken();
    checkout.write("CMakeLists.txt", &format!("{TOP}include(\"odd näme.cmake\")\n"));
    checkout.write("odd näme.cmake", "target_link_libraries(base PRIVATE parser)\n");
    checkout.write("unread/CMakeLists.txt", "add_library(unread a.c)\n");
    let mut log = checkout.run("check --base clean --format sarif").json();
    assert_eq!(validate(&log), Ok(()));
    for part in ["relatedLocations\":[{", "fixes\":[{", "toolExecutionNotifications\":[{", "odd%20n%C3%A4me.cmake"] {
        assert!(log.to_string().contains(part), "no {part} in {}", log["runs"][0]["results"]);
    }
    log["runs"][0]["results"][0]["level"] = "fatal".into();
    assert!(validate(&log).is_err());
}

#[test]
fn a_repository_cannot_control_the_terminal() {
    let checkout = Checkout::new();
    checkout
        .write("tool/CMakeLists.txt", &format!("{TOOL}add_dependencies(tool \"\x1b[2Jgone\") # \x1b]0;title\x07\n"));
    let output = checkout.run("check");
    assert!(output.out.contains("gone") && !output.out.contains(['\x1b', '\x07']), "{}", output.out);
}

#[test]
fn a_syntax_error_marks_a_whole_character() {
    let checkout = Checkout::new();
    checkout.write("tool/CMakeLists.txt", &format!("{TOOL}\u{a0}set(a b)\n"));
    let output = checkout.run("check");
    assert!(output.out.contains("| \u{a0}set(a b)") && output.out.contains("no-break spaces"), "{}", output.out);
}

#[test]
fn trace_shows_the_calls_that_lead_to_each_step() {
    let checkout = Checkout::new();
    let script = "macro(pick)\nset(size 4)\nendmacro()\nfunction(choose)\npick()\nendfunction()\nchoose()\n";
    checkout.write("tool/CMakeLists.txt", &format!("{script}{TOOL}"));
    expect![[r#"
        ./
        │ tool/
        │ │ choose()  tool/CMakeLists.txt:7
        │ │ │ macro pick()  tool/CMakeLists.txt:5
        │ │ │ │ set at tool/CMakeLists.txt:2: "4"
        │ │ │ dies with this scope: "4"
    "#]]
    .assert_eq(&checkout.run("trace size").out);
}

#[test]
fn graph_prints_one_configuration() {
    let checkout = Checkout::new();
    let targets = &checkout.run("graph --config plain -DBUILD_SHARED_LIBS=ON").json()["targets"];
    assert_eq!(
        (&targets["parser"]["type"], &targets["parser"]["interface_links"]),
        (&json!("SHARED_LIBRARY"), &json!(["base"]))
    );
    assert_eq!(
        (&targets["tool"]["links"], &targets["tool"]["sources"]),
        (&json!(["parser", "base", "m"]), &json!(["tool/main.c"]))
    );
    expect![[r#"
        flowchart LR
          n0["base"]
          n1["parser"]
          n2["tool"]
          n1 --> n0
          n2 -.-> n1
    "#]]
    .assert_eq(&checkout.run("graph --target parser --format mermaid").out);
    expect![[r#"
        digraph links {
          rankdir=LR;
          node [shape=box];
          n0 [label="base"];
          n1 [label="parser"];
          n2 [label="tool"];
          n1 -> n0;
          n2 -> n0 [style=dashed];
          n2 -> n1 [style=dashed];
        }
    "#]]
    .assert_eq(&checkout.run("graph --format dot").out);
}

#[test]
fn why_shows_each_way_and_each_need() {
    expect![[r#"
        In static, shared:
          tool
          ├─ parser  tool/CMakeLists.txt:2
          │  └─ base  CMakeLists.txt:5
          └─ base  tool/CMakeLists.txt:2

        tool/main.c:2: `tool` uses `base`
        parser.c:2: `parser` uses `base`
    "#]]
    .assert_eq(&Checkout::new().run("why tool base").out);
}

#[test]
fn init_writes_a_file_that_check_accepts_and_keeps_an_old_one() {
    let checkout = Checkout::new();
    assert!(checkout.run("init -DFAST=ON").out.contains("reach 2 of 2 CMake files (100%)"));
    let written = checkout.read(".cmedic.toml");
    assert!(written.contains("FAST = \"ON\""), "{written}");
    assert_eq!(
        (checkout.run("check").status, checkout.run("init").status, checkout.read(".cmedic.toml")),
        (0, 2, written)
    );
}

#[test]
fn a_sparse_checkout_and_an_absent_submodule_are_named() {
    let (checkout, vendored) = (Checkout::new(), Checkout::new());
    vendored.write("CMakeLists.txt", "add_library(vendored base.c)\ntarget_link_libraries(vendored PRIVATE praser)\n");
    vendored.git("commit -q -a -m Vendor");
    checkout.git(&format!("-c protocol.file.allow=always submodule -q add {} vendor", vendored.path("").display()));
    checkout.write("CMakeLists.txt", &format!("{TOP}add_subdirectory(vendor)\n"));
    checkout.git("commit -q -a -m Vendor");
    for arguments in ["check", "check --rev HEAD", "check --base clean"] {
        assert_eq!(checkout.run(arguments).out, "No findings in static, shared.\n", "{arguments}");
    }
    checkout.git("submodule -q deinit vendor");
    let (on_disk, committed) = (checkout.run("check"), checkout.run("check --rev HEAD"));
    assert_eq!((on_disk.status, committed.status, &on_disk.out), (2, 2, &committed.out));
    expect![[r#"
        warning: not analysed in static, shared: CMakeLists.txt:7: the submodule vendor is not checked out
        No findings in static (incomplete), shared (incomplete), but not everything was analysed.
    "#]]
    .assert_eq(&on_disk.out);

    checkout.git("sparse-checkout set tool");
    let sparse = checkout.run("check");
    assert!(sparse.status == 2 && sparse.err.contains("is a sparse checkout"), "{}", sparse.err);
    assert_eq!(checkout.run("check --rev clean").status, 0);
}

#[test]
fn line_endings_that_git_converts_are_no_change_and_stay() {
    let checkout = Checkout::new();
    checkout.git("clone -q -c core.autocrlf=true . ../windows");
    let (script, windows) = ("../windows/tool/CMakeLists.txt", checkout.path("../windows"));
    checkout.write(script, &checkout.read(script).replace("parser", "praser"));
    assert_eq!(checkout.run_in(&windows, "fix --base clean").status, 0);
    assert_eq!(checkout.read(script), TOOL.replace('\n', "\r\n"));
}

#[test]
fn what_upstream_has_too_fails_nothing_and_is_not_fixed() {
    let checkout = Checkout::broken();
    checkout.git("commit -q -a -m Break");
    checkout.git("branch upstream");
    checkout.write(".cmedic.toml", "upstream = \"upstream\"\n");
    let (check, before) = (checkout.run("check --format json"), checkout.read("tool/CMakeLists.txt"));
    assert_eq!((check.status, &check.json()["findings"][0]["inherited"]), (0, &json!(true)));
    assert_eq!((checkout.run("fix").status, checkout.read("tool/CMakeLists.txt")), (0, before));
}

#[test]
fn colour_can_be_forced_and_refused() {
    let checkout = Checkout::broken();
    let is_coloured = |variables: &[&str]| {
        let mut cmedic = checkout.command(&checkout.path(""), "check");
        cmedic.env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE").envs(variables.iter().map(|name| (name, "1")));
        cmedic.output().unwrap().stdout.contains(&0x1b)
    };
    assert!(!is_coloured(&[]) && is_coloured(&["CLICOLOR_FORCE"]) && !is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let checkout = Checkout::new();
    for arguments in ["check", "graph", "rules", "completions bash"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = checkout.command(&checkout.path(""), arguments).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(0), &b""[..]), "{arguments}");
    }
}

#[test]
fn bash_completes_commands_and_rules() {
    let checkout = Checkout::new();
    checkout.write("../completions", &checkout.run("completions bash").out);
    let complete = |words: &str| {
        let script = format!(
            "source ../completions; COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); \
             _cmedic cmedic ${{COMP_WORDS[-1]}} ${{COMP_WORDS[-2]}}; echo ${{COMPREPLY[*]}}"
        );
        String::from_utf8(
            Command::new("bash").args(["-c", &script]).current_dir(checkout.path("")).output().unwrap().stdout,
        )
        .unwrap()
    };
    assert_eq!([complete("cmedic che"), complete("cmedic check --rule link-c")], ["check\n", "link-cycle\n"]);
}

#[test]
fn bad_requests_exit_with_2_and_say_why() {
    let checkout = Checkout::new();
    let errors = [
        "check --rule link-cylce",
        "check --config shard",
        "check --source-dir x",
        "rules nothing",
        "why tool bass",
        "check -C ../x",
    ];
    let errors =
        errors.map(|arguments| checkout.run(arguments)).map(|output| format!("{} {}", output.status, output.err));
    expect![[r#"
        2 error: no rule is called `link-cylce`; did you mean `link-cycle`?
        2 error: no configuration is called `shard`; did you mean `shared`?
        2 error: there is no file `x/CMakeLists.txt`
        2 error: no rule is called `nothing`
        2 error: no target is called `bass` in static; did you mean `base`?
        2 error: `../x` is outside the repository; give a path relative to its root
    "#]]
    .assert_eq(&errors.concat());
}

#[test]
fn a_misspelt_commit_gets_the_nearest_branch_or_tag() {
    let checkout = Checkout::new();
    checkout.git("update-ref refs/remotes/origin/release HEAD");
    for (arguments, likely) in [
        ("check --base mian", Some("main")),
        ("graph --rev claen~2", Some("clean~2")),
        ("fix --base orign/release", Some("origin/release")),
        ("check --base release", Some("origin/release")),
        ("check --base main~9", None),
        ("check --base nowhere", None),
    ] {
        let Output { status, err, .. } = checkout.run(arguments);
        assert!(status == 2 && err.contains("no commit is called"), "{err}");
        assert_eq!(err.split_once("did you mean `").and_then(|(_, rest)| rest.split('`').next()), likely, "{err}");
    }
}
