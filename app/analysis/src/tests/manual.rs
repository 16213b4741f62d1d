//! The rules' pages are generated from their sources. Run the tests with `UPDATE_EXPECT=1` to write them again.

use std::fs;
use std::path::Path;

use expect_test::expect_file;

use crate::rules;

#[test]
fn the_rule_pages_are_current() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/rules");
    let mut index = "# Rules\n\nIn order of precedence: where several rules show one cause, the first that is switched on \
                     reports it. `cmedic rules ID`\nprints the same pages.\n\n| Rule | Finds | Default |\n|---|---|---|\n"
        .to_owned();
    for rule in rules::ALL {
        index += &format!("| [`{0}`]({0}.md) | {1} | {2} |\n", rule.id, rule.summary, rule.severity);
        expect_file![directory.join(format!("{}.md", rule.id))].assert_eq(&rule.page());
    }
    expect_file![directory.join("README.md")].assert_eq(&index);
    assert_eq!(fs::read_dir(directory).unwrap().count(), rules::ALL.len() + 1, "a page has no rule");
}
