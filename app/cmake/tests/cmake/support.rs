//! Evaluating a small tree that a test writes out.

use cmedic_cmake::model::Problem;
use cmedic_cmake::{Model, Settings};
use cmedic_tree::Tree;

/// It takes up line 1 and 2, so a test's own text starts on line 3.
pub const HEAD: &str = "cmake_minimum_required(VERSION 3.28)\nproject(p C CXX)\n";

/// A project with this text, the source `a.c`, and other files.
pub fn tree(text: &str, files: &[(&str, &str)]) -> Tree {
    let top = format!("{HEAD}{text}");
    Tree::from_files([("CMakeLists.txt", &*top), ("a.c", "")].iter().chain(files).copied()).unwrap()
}

pub fn evaluate(text: &str, files: &[(&str, &str)]) -> Model {
    cmedic_cmake::evaluate(&tree(text, files), &Settings::default())
}

/// Each as `path:line: message`.
pub fn described(model: &Model, problems: &[Problem]) -> Vec<String> {
    let place = |problem: &Problem| problem.span.map(|span| format!("{}:{}: ", model.path(span), span.line));
    problems.iter().map(|problem| place(problem).unwrap_or_default() + &problem.message).collect()
}

#[track_caller]
pub fn assert_sound(model: &Model) {
    assert_eq!([described(model, &model.errors), described(model, &model.incomplete)].concat(), [""; 0]);
    assert!(!model.halted);
}
