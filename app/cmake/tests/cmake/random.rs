//! Random programs, against real CMake.

use crate::case::{Case, Expect};
use crate::differential::assert_agreement;
use crate::programs::{program, seeds};

fn compare(kind: &str, count: u64) {
    let case = |seed| vec![Case::new(format!("{kind}:{seed}"), Expect::Success, &program(kind, seed))];
    assert_agreement(&seeds(count).map(case).collect::<Vec<_>>());
}

#[test]
fn scripts() {
    compare("script", 1500);
}

#[test]
fn projects() {
    compare("project", 300);
}
