use std::fmt::Write;

use expect_test::{Expect, expect};

use super::{plain, tools};
use crate::testing::Fixture;
use crate::{Analyzer, Overrides, trace};

fn check(project: &Fixture, variable: &str, at: Option<(&str, u32)>, expected: &Expect) {
    let mut text = String::new();
    match trace::follow(&Analyzer::new(None), &project.0, &Overrides::default(), variable, at) {
        Err(error) => text = error.to_string(),
        Ok(trace) => trace.steps.iter().for_each(|step| {
            let place = step.location.as_ref().map(ToString::to_string).unwrap_or_default();
            let values: Vec<_> = step.values.iter().map(|it| format!("{}={:?}", it.configuration, it.value)).collect();
            writeln!(text, "{} | {:?} {place} | {}", step.scopes.join(" "), step.kind, values.join(" ")).unwrap();
        }),
    }
    expected.assert_eq(&text);
}

#[test]
fn configurations_are_merged_in_order() {
    check(
        &tools(),
        "KIT_GEN_TARGET",
        None,
        &expect![[r#"
            ./ add_project() kit/ kit/gen/ | Raised Tools.cmake:7 | static=Some("kit-gen") cross=Some("kit-gen")
            ./ add_project() kit/ kit/gen/ | Raised Tools.cmake:13 | cross=Some("kit-gen-host")
            ./ add_project() kit/ | Read kit/CMakeLists.txt:3 | static=Some("kit-gen") cross=Some("kit-gen-host")
            ./ add_project() kit/ | Cached kit/CMakeLists.txt:3 | static=Some("kit-gen") cross=Some("kit-gen-host")
            ./ add_project() kit/ generate() | Read Tools.cmake:20 | static=Some("kit-gen") cross=Some("kit-gen-host")
            ./ add_project() user/ generate() | Read Tools.cmake:20 | static=Some("kit-gen") cross=Some("kit-gen-host")
        "#]],
    );
}

#[test]
fn a_line_is_shown_with_what_explains_it() {
    let at = Some(("user/CMakeLists.txt", 1));
    check(
        &tools(),
        "KIT_GEN_TARGET",
        at,
        &expect![[r#"
        ./ add_project() kit/ | Cached kit/CMakeLists.txt:3 | static=Some("kit-gen") cross=Some("kit-gen-host")
        ./ add_project() user/ generate() | Read Tools.cmake:20 | static=Some("kit-gen") cross=Some("kit-gen-host")
    "#]],
    );
    let lost = tools().edit("kit/CMakeLists.txt", "set(KIT_GEN_TARGET \"${KIT_GEN_TARGET}\" CACHE INTERNAL \"\")", "");
    check(
        &lost,
        "KIT_GEN_TARGET",
        at,
        &expect![[r#"
            ./ add_project() kit/ kit/gen/ | Raised Tools.cmake:13 | cross=Some("kit-gen-host")
            ./ add_project() kit/ kit/gen/ | Raised Tools.cmake:7 | static=Some("kit-gen")
            ./ add_project() kit/ | Died  | static=Some("kit-gen") cross=Some("kit-gen-host")
            ./ add_project() user/ generate() | Read Tools.cmake:20 | static=None cross=None
        "#]],
    );
}

#[test]
fn an_unknown_variable_or_line_is_an_error() {
    check(
        &tools(),
        "KIT_GEN_TARGTE",
        None,
        &expect!["no configuration sets or reads `KIT_GEN_TARGTE`; did you mean `KIT_GEN_TARGET`?"],
    );
    check(
        &tools(),
        "KIT_GEN_TARGET",
        Some(("CMakeLists.txt", 1)),
        &expect!["no configuration sets or reads `KIT_GEN_TARGET` at CMakeLists.txt:1"],
    );
}

#[test]
fn macros_and_call_sites_are_shown_and_a_template_reads() {
    let project = plain(
        "macro(fill)
        block()
        configure_file(size.in size.txt)
        endblock()
        endmacro()
        function(write)
        fill()
        endfunction()
        macro(finish)
        write()
        endmacro()
        set(SIZE 4)
        finish()",
    )
    .with("--- size.in\n@SIZE@");
    let trace = trace::follow(&Analyzer::new(None), &project.0, &Overrides::default(), "SIZE", None).unwrap();
    let frames =
        trace.steps[1].frames.iter().map(|it| (&*it.name, it.is_macro, it.location.as_ref().map(|at| at.line)));
    let expected = [
        ("./", false, None),
        ("finish()", true, Some(15)),
        ("write()", false, Some(12)),
        ("fill()", true, Some(9)),
        ("block()", false, Some(4)),
    ];
    assert_eq!(Vec::from_iter(frames), expected);
    assert_eq!(trace.steps[1].values[0].value.as_deref(), Some("4"));
}
