use expect_test::{Expect, expect};

use super::layers;
use crate::{Analyzer, Overrides, why};

fn check(library: &str, expected: &Expect) {
    let project = layers(
        "target_link_libraries(base PRIVATE m /usr/lib/libz.so)
        target_link_libraries(middle PRIVATE base)
        target_link_libraries(app PRIVATE middle -lz)",
    );
    let snapshot = Analyzer::new(None).snapshot(&project.0, &Overrides::default()).unwrap();
    let text = match why::ask(&snapshot, "app", library) {
        Err(error) => error.to_string(),
        Ok(answer) => String::from_iter(answer.routes.iter().map(|routes| {
            let edges = routes.edges.iter().map(|edge| format!("  {} -> {} {}\n", edge.from, edge.to, edge.location));
            format!("{}\n{}", routes.configurations.join(", "), String::from_iter(edges))
        })),
    };
    expected.assert_eq(&text);
}

#[test]
fn a_private_link_reaches_only_through_an_archive() {
    check(
        "base",
        &expect![[r#"
        static
          middle -> base CMakeLists.txt:11
          app -> middle CMakeLists.txt:12
        shared
    "#]],
    );
}

#[test]
fn a_system_library_is_found_under_any_spelling() {
    check(
        "libm.so.6",
        &expect![[r#"
        static
          middle -> base CMakeLists.txt:11
          app -> middle CMakeLists.txt:12
          base -> m CMakeLists.txt:10
        shared
    "#]],
    );
    check(
        "z",
        &expect![[r#"
        static
          middle -> base CMakeLists.txt:11
          app -> middle CMakeLists.txt:12
          base -> /usr/lib/libz.so CMakeLists.txt:10
          app -> -lz CMakeLists.txt:12
        shared
          app -> -lz CMakeLists.txt:12
    "#]],
    );
}

#[test]
fn a_name_that_nothing_links_is_an_error() {
    check("midle", &expect!["no target is called `midle` in static; did you mean `middle`?"]);
}
