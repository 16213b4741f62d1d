use expect_test::{Expect, expect};

use super::{plain, project};
use crate::testing::Fixture;
use crate::{Analyzer, Configuration, Overrides, Request, Severity, Verdict, config};

const CYCLE: &str = "add_library(a a.c)\nadd_library(b a.c)\ntarget_link_libraries(a b)\ntarget_link_libraries(b a)";

fn with_toml(project: &Fixture, toml: &str) -> Fixture {
    project.put(config::PATH, toml)
}

#[track_caller]
fn configurations(project: &Fixture, overrides: &Overrides, expected: Expect) {
    let line = |Configuration { name, settings }: Configuration| {
        let files = settings.cache_files.iter().map(|file| format!(" -C{file}"));
        let defines = settings.defines.iter().map(|(name, value)| format!(" {name}={value}"));
        format!(
            "{name}: {:?} {:?}{}\n",
            settings.platform,
            settings.source_dir,
            String::from_iter(files.chain(defines))
        )
    };
    expected.assert_eq(&Configuration::read(&project.0, overrides).unwrap().into_iter().map(line).collect::<String>());
}

#[test]
fn an_llvm_tree_builds_its_projects_and_every_backend() {
    let fork = project().edit("llvm/CMakeLists.txt", "enable_testing()", "set(LLVM_ALL_TARGETS X86)").with(
        "--- mlir/CMakeLists.txt\n--- lld/CMakeLists.txt\n--- libc/CMakeLists.txt\n\
         --- llvm/lib/Target/X86/CMakeLists.txt\n--- llvm/lib/Target/Toy/CMakeLists.txt",
    );
    configurations(
        &fork,
        &Overrides::default(),
        expect![[r#"
        static: Linux "llvm" CMAKE_BUILD_TYPE=Release LLVM_ENABLE_PROJECTS=lld;mlir LLVM_EXPERIMENTAL_TARGETS_TO_BUILD=Toy MLIR_ENABLE_BINDINGS_PYTHON=ON
        shared: Linux "llvm" BUILD_SHARED_LIBS=ON CMAKE_BUILD_TYPE=Release LLVM_ENABLE_PROJECTS=lld;mlir LLVM_EXPERIMENTAL_TARGETS_TO_BUILD=Toy MLIR_ENABLE_BINDINGS_PYTHON=ON
        dylib: Linux "llvm" CMAKE_BUILD_TYPE=Release LLVM_ENABLE_PROJECTS=lld;mlir LLVM_EXPERIMENTAL_TARGETS_TO_BUILD=Toy LLVM_LINK_LLVM_DYLIB=ON MLIR_ENABLE_BINDINGS_PYTHON=ON
        cross: Linux "llvm" CMAKE_BUILD_TYPE=Release CMAKE_SYSTEM_NAME=Linux CMAKE_SYSTEM_PROCESSOR=x86_64 LLVM_ENABLE_PROJECTS=lld;mlir LLVM_EXPERIMENTAL_TARGETS_TO_BUILD=Toy MLIR_ENABLE_BINDINGS_PYTHON=ON
    "#]],
    );
}

#[test]
fn later_layers_win() {
    let toml = r#"
        [defaults]
        defines = { A = 1, BUILD_SHARED_LIBS = false, HERE = "${root}/x", LIST = ["a", "b"] }
        [configurations.static]
        enabled = false
        [configurations.windows]
        extends = "shared"
        platform = "windows"
        cache_files = ["cache.cmake"]
        defines = { A = 2, "B:BOOL" = true }
        [configurations.bare]
    "#;
    let project = with_toml(&plain("").with("--- cache.cmake"), toml);
    configurations(
        &project,
        &Overrides::default(),
        expect![[r#"
        shared: Linux "" A=1 BUILD_SHARED_LIBS=ON CMAKE_BUILD_TYPE=Release HERE=/checkout/tree/x LIST=a;b
        windows: Windows "" -Ccache.cmake A=2 B:BOOL=ON BUILD_SHARED_LIBS=ON CMAKE_BUILD_TYPE=Release HERE=/checkout/tree/x LIST=a;b
        bare: Linux "" A=1 BUILD_SHARED_LIBS=OFF HERE=/checkout/tree/x LIST=a;b
    "#]],
    );
    let defines = vec![("B".into(), "OFF".into())];
    let overrides =
        Overrides { configurations: vec!["plain".into(), "windows".into()], defines, ..Overrides::default() };
    configurations(
        &project,
        &overrides,
        expect![[r#"
        windows: Windows "" -Ccache.cmake A=2 B=OFF BUILD_SHARED_LIBS=ON CMAKE_BUILD_TYPE=Release HERE=/checkout/tree/x LIST=a;b
        plain: Linux "" A=1 B=OFF BUILD_SHARED_LIBS=OFF HERE=/checkout/tree/x LIST=a;b
    "#]],
    );
}

#[test]
fn a_preset_gives_its_cache_variables() {
    let presets = r#"
        --- CMakePresets.json
        {"version": 6, "include": ["cmake/base.json"], "configurePresets": [
          {"name": "ci", "inherits": ["first", "second"], "environment": {"KIND": "${presetName}"},
           "cacheVariables": {"GONE": null, "TYPED": {"type": "BOOL", "value": true}, "KIND": "$env{KIND}-$env{HOME}"}}]}
        --- cmake/base.json
        {"version": 6, "configurePresets": [
          {"name": "first", "cacheVariables": {"WHO": "first", "GONE": "x"}, "toolchainFile": "${sourceDir}/t.cmake"},
          {"name": "second", "cacheVariables": {"WHO": "second", "RPATH": "$ORIGIN:${sourceDir}"}}]}
    "#;
    let project = with_toml(&plain("").with(presets), "[configurations.ci]\npreset = \"ci\"");
    configurations(
        &project,
        &Overrides { configurations: vec!["ci".into()], ..Overrides::default() },
        expect![[r#"
        ci: Linux "" CMAKE_TOOLCHAIN_FILE=/checkout/tree/t.cmake KIND=ci- RPATH=$ORIGIN:/checkout/tree TYPED=TRUE WHO=first
    "#]],
    );
}

#[test]
fn a_mistake_names_its_line_and_the_likely_spelling() {
    let errors = [
        "mode = \"review\"\nfailon = \"note\"",
        "mode = \"silnet\"",
        "\n[rules]\nlink-cylce = \"off\"",
        "[rules]\nlink-cycle = \"warn\"",
        "[configurations.a]\nextend = \"static\"",
        "[configurations.a]\nextends = \"statik\"",
        "[configurations.a]\nextends = \"a\"",
        "[configurations.a]\nplatform = \"Windows\"",
        "[configurations.a]\npreset = \"ci\"",
        "[defaults]\nextends = \"static\"",
        "[defaults]\ncache_files = [\"../secret.cmake\"]",
        "[defaults]\nsource_dir = \"nowhere\"",
        "[defaults]\ndefines = { A = 1.5 }",
        "[defaults]\nenabled = false",
        "[[forbid]]\ntargets = [\"[\"]\nlibraries = []",
        "[[forbid]]\ntargets = []",
        "mode = review",
        "[configurations.shard]\nenabled = false",
        "[rules]\nfail_on = \"note\"",
        "[rules]\nlink-cycle = false",
        "[forbid]\ntargets = []",
        "ignore = \"x\"",
        "```toml\nmode = \"check\"\n```",
        "\nmode\u{a0}= \"check\"",
    ];
    let error = |toml| Analyzer::new(None).analyze(&Request::new(&with_toml(&plain(""), toml).0)).unwrap_err();
    expect![[r#"
        .cmedic.toml:2: unknown key `failon`; did you mean `fail_on`?
        .cmedic.toml:1: unknown value `silnet`; did you mean `silent`?
        .cmedic.toml:3: no rule is called `link-cylce`; did you mean `link-cycle`?
        .cmedic.toml:2: unknown value `warn`, expected one of `off`, `note`, `warning`, `error`
        .cmedic.toml:2: unknown key `extend`; did you mean `extends`?
        .cmedic.toml:2: no configuration is called `statik`; did you mean `static`?
        .cmedic.toml:2: `a` extends itself
        .cmedic.toml:2: unknown value `Windows`; did you mean `windows`?
        .cmedic.toml:2: there is no file `CMakePresets.json`
        .cmedic.toml:2: `extends` belongs in a configuration, not in `[defaults]`
        .cmedic.toml:2: `../secret.cmake` is outside the repository; give a path relative to its root
        .cmedic.toml:2: there is no file `nowhere/CMakeLists.txt`
        .cmedic.toml:2: a definition is a string, a boolean, an integer or a list of them
        .cmedic.toml enables no configuration
        .cmedic.toml:2: error parsing glob '[': unclosed character class; missing ']'
        .cmedic.toml:1: missing field `libraries`
        .cmedic.toml:1: string values must be quoted, expected literal string
        .cmedic.toml:1: no configuration is called `shard`; did you mean `shared`?
        .cmedic.toml:2: `fail_on` belongs above the first `[table]`
        .cmedic.toml:2: expected a word in quotes, such as "off" or "warning" for a rule
        .cmedic.toml:1: invalid type: a single table, where each of a list is headed `[[name]]`
        .cmedic.toml:1: invalid type: string "x", expected a list in square brackets
        .cmedic.toml:1: this is a Markdown fence, not TOML; delete the line
        .cmedic.toml:2: this line has a no-break space; write a plain one
    "#]]
    .assert_eq(&errors.map(|toml| format!("{}\n", error(toml))).concat());
}

#[test]
fn the_file_may_be_saved_as_windows_saves_it() {
    let project = with_toml(&plain(CYCLE), "\u{feff}fail_on = \"error\"\r\n[rules]\r\nlink-cycle = \"warning\"\r\n");
    let report = project.analyze(None, &["link-cycle"]);
    assert_eq!((report.findings[0].severity, report.verdict()), (Severity::Warning, Verdict::Pass));
}

#[test]
fn a_rule_or_a_path_can_be_switched_off() {
    let cycles = |project: Fixture, rules| {
        project.analyze(None, rules).findings.iter().filter(|f| f.rule == "link-cycle").count()
    };
    let project = plain("add_subdirectory(vendor/lib)")
        .with(&format!("--- vendor/lib/a.c\n--- vendor/lib/CMakeLists.txt\n{CYCLE}"));
    assert_eq!(cycles(with_toml(&project, "[rules]\nlink-cycle = \"off\""), &[]), 0);
    assert_eq!(cycles(with_toml(&project, "[rules]\nlink-cycle = \"off\""), &["link-cycle"]), 1);
    for (pattern, left) in
        [("vendor", 0), ("vendor/", 0), ("./vendor", 0), ("/vendor", 0), ("*/lib/**", 0), ("vend", 1)]
    {
        assert_eq!(cycles(with_toml(&project, &format!("ignore = [\"{pattern}\"]")), &[]), left, "{pattern}");
    }
}

#[test]
fn a_comment_allows_one_place() {
    let count = |script: &str| {
        let project = plain(&format!("add_library(parser a.c)\nadd_executable(tool main.c)\n{script}"));
        let request = Request { rules: vec!["unknown-target".into()], ..Request::new(&project.0) };
        Analyzer::new(None).analyze(&request).map(|report| report.findings.len()).map_err(|error| error.to_string())
    };
    let allow = "# cmedic: allow(link-cycle, unknown-target) from the system";
    assert_eq!(count(&format!("target_link_libraries(tool\nparsers {allow}\nparsar)")), Ok(1));
    assert_eq!(count(&format!("target_link_libraries(tool\n{allow}\nparsers\nparsar)")), Ok(1));
    assert_eq!(count(&format!("{allow}\n# and more\ntarget_link_libraries(tool\nparsers\nparsar)")), Ok(0));
    assert_eq!(count(&format!("{allow}\n\ntarget_link_libraries(tool parsers)")), Ok(1));
    assert_eq!(count("target_link_libraries(tool parsers) # cmedic: allow(link-cycle)"), Ok(1));
    assert_eq!(count("target_link_libraries(tool parsers) # CMedic: Allow(link-cycle) allow(unknown-target)"), Ok(0));
    assert_eq!(count("target_link_libraries(tool parsers) # cmedic: reports this"), Ok(1));
    for malformed in ["alow(unknown-target)", "allow unknown-target"] {
        let error = "CMakeLists.txt:5: the form of this comment is `cmedic: allow(RULE) reason`";
        assert_eq!(count(&format!("target_link_libraries(tool parsers) # cmedic: {malformed}")), Err(error.into()));
    }
    let error = "CMakeLists.txt:5: no rule is called `unknown-taget`; did you mean `unknown-target`?";
    assert_eq!(count("target_link_libraries(tool parsers) # cmedic: allow(unknown-taget)"), Err(error.into()));
}

#[test]
fn the_starter_file_covers_a_forks_own_project() {
    let external = "foreach(name ${LLVM_EXTERNAL_PROJECTS})\nadd_subdirectory(${LLVM_EXTERNAL_MY_TOOL_SOURCE_DIR} ${name})\nendforeach()";
    let fork = project().edit("llvm/CMakeLists.txt", "enable_testing()", external);
    let fork = fork.with("--- my-tool/CMakeLists.txt\n--- libcxx/CMakeLists.txt\n--- clang/cmake/caches/Fast.cmake");
    let starter = config::starter(&Analyzer::new(None), &fork.0, &Overrides::default()).unwrap();
    assert_eq!((starter.reached, starter.files), (6, 8));
    assert_eq!(starter.unreached, [("clang/".to_owned(), 1), ("libcxx/".to_owned(), 1)]);
    assert!(starter.text.contains("# cache_files = [\"clang/cmake/caches/Fast.cmake\"]"), "{}", starter.text);
}

#[test]
fn a_windows_configuration_has_native_paths_with_backslashes() {
    let script = "cmake_path(CONVERT a/b/ TO_NATIVE_PATH_LIST native)\nset(NATIVE \"${native}\" CACHE STRING \"\")";
    let project = with_toml(&plain(script), "[configurations.shared]\nplatform = \"windows\"");
    let builds = Analyzer::new(None).snapshot(&project.0, &Overrides::default()).unwrap().builds;
    assert_eq!(Vec::from_iter(builds.iter().map(|build| &*build.model.cache["NATIVE"])), ["a/b/", "a\\b\\"]);
}

#[test]
fn allowing_one_read_of_a_variable_leaves_the_others_and_an_ignored_file_is_not_patched() {
    let project = plain(
        "add_subdirectory(vendor)
        add_executable(one main.c)
        target_link_libraries(one PRIVATE ${LIBS}) # cmedic: allow(lost-variable) optional
        add_executable(two main.c)
        target_link_libraries(two PRIVATE ${LIBS})",
    )
    .with("--- vendor/CMakeLists.txt\nset(LIBS m)");
    let found = |project: &Fixture| {
        let findings = project.analyze(None, &["lost-variable"]).findings;
        Vec::from_iter(findings.iter().map(|finding| (finding.location.line, finding.fix.is_some())))
    };
    assert_eq!(found(&project), [(7, true)]);
    assert_eq!(found(&with_toml(&project, "ignore = [\"vendor\"]")), [(7, false)]);
}
