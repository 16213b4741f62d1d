//! A case for both CMake and the evaluator, the project that runs many at once, and the notation of the tables.
//!
//! In a table:
//! - a case is one line, with the indented lines after it, and `) | ` ends a line of CMake;
//! - `! ` before a case says that CMake refuses it, and `? ` that it refuses some of its variants;
//! - `{{a, b}}` makes one variant with each choice;
//! - `%` after a letter becomes the case's number, for names that the whole project shares;
//! - an indented `@ path: ` starts another file, and each source that is mentioned exists unless its name starts
//!   with `gen` or `missing`.

use std::collections::BTreeMap;

/// What a case shows: its one-letter variables, what it passes to `see` and `later`, and its targets.
const PRELUDE: &str = r#"
cmake_minimum_required(VERSION 4.2)
project(cases C CXX)
foreach(__name COUNT 0 1 2 3 4 5 6 7 8 9)
  unset(CMAKE_MATCH_${__name})
endforeach()

function(see)
  set(__line "${ARGC}:")
  set(__at 0)
  while(__at LESS ARGC)
    string(APPEND __line "<${ARGV${__at}}>")
    math(EXPR __at "${__at} + 1")
  endwhile()
  file(APPEND "${__output}/seen.h" "${__line}\n")
endfunction()

function(later __text)
  string(MD5 __name "${ARGV}")
  file(GENERATE OUTPUT "${__output}/${__name}.h" CONTENT "${__text}" ${ARGN})
endfunction()

function(own_names __kind)
  get_cmake_property(__names ${__kind})
  list(FILTER __names INCLUDE REGEX "^([a-z]([0-9]|_.*)?|CMAKE_MATCH_.*)$")
  set(__names "${__names}" PARENT_SCOPE)
endfunction()

function(report)
  own_names(VARIABLES)
  list(REMOVE_DUPLICATES __names)
  list(SORT __names)
  foreach(__name IN LISTS __names)
    if(DEFINED CACHE{${__name}})
      get_property(__type CACHE ${__name} PROPERTY TYPE)
      string(APPEND __text "${__name}:${__type}=<$CACHE{${__name}}>\n")
    endif()
    if(DEFINED ${__name} AND (${__name} OR __name STRGREATER "Z"))
      string(APPEND __text "${__name}=<${${__name}}>\n")
    endif()
  endforeach()
  file(APPEND "${__output}/seen.h" "${__text}")
endfunction()

function(run_case __number)
  own_names(CACHE_VARIABLES)
  foreach(__name IN LISTS __names)
    unset(${__name} CACHE)
  endforeach()
  set(__output "${CMAKE_BINARY_DIR}/cases/${__number}")
  add_subdirectory(cases/${__number})
endfunction()
"#;

#[derive(Clone, Copy, PartialEq)]
pub enum Expect {
    Success,
    Failure,
    Either,
}

pub struct Case {
    /// Where it came from, and its text.
    pub label: String,
    pub expect: Expect,
    /// Relative to the case's own directory.
    pub files: BTreeMap<String, String>,
}

impl Case {
    pub fn new(label: String, expect: Expect, text: &str) -> Self {
        let mut parts = text.split("\n@ ");
        let main = format!("{}\nreport()\n", parts.next().unwrap());
        let others = parts.map(|part| part.split_once(": ").unwrap()).map(|(path, text)| (path.into(), text.into()));
        let mut files: BTreeMap<String, String> = others.chain([("CMakeLists.txt".into(), main)]).collect();
        for word in text.split(|it: char| !it.is_ascii_alphanumeric() && !"_./".contains(it)) {
            let path = word.trim_start_matches(['.', '/']);
            let is_source = matches!(path.rsplit_once('.'), Some((_, "c" | "cpp" | "h")));
            if is_source && !path.contains("gen") && !path.contains("missing") && !path.contains("/.") {
                files.entry(path.into()).or_default();
            }
        }
        Self { label: format!("{label}\n{text}"), expect, files }
    }

    /// Its files as the case with this number.
    pub fn placed(&self, number: usize) -> impl Iterator<Item = (String, String)> {
        self.files.iter().map(move |(path, text)| {
            let mut pieces = text.split('%');
            let text = pieces.next().unwrap().to_owned();
            let text = pieces.fold(text, |text, piece| match text.ends_with(|it: char| it.is_ascii_alphabetic()) {
                true => format!("{text}{number}{piece}"),
                false => format!("{text}%{piece}"),
            });
            (format!("cases/{number}/{path}"), text)
        })
    }
}

/// The top `CMakeLists.txt` that runs these cases.
pub fn project(numbers: &[usize]) -> String {
    numbers.iter().fold(PRELUDE.to_owned(), |text, number| text + &format!("run_case({number})\n"))
}

/// The number of the first case that a path or message names.
pub fn number_in(text: &str) -> Option<usize> {
    let (_, rest) = text.split_once("cases/")?;
    rest.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok()
}

/// The cases of a table, grouped by the line that they are variants of.
pub fn table(name: &str, text: &str) -> Vec<Vec<Case>> {
    let mut written: Vec<(usize, String)> = Vec::new();
    for (index, line) in text.lines().enumerate().filter(|(_, line)| !line.is_empty() && !line.starts_with('#')) {
        match (line.strip_prefix("  "), written.last_mut()) {
            (Some(more), Some((_, text))) => *text += &format!("\n{more}"),
            _ => written.push((index + 1, line.to_owned())),
        }
    }
    let cases = |(line, text): (usize, String)| {
        let (expect, text) = match text.split_at_checked(2) {
            Some(("! ", text)) => (Expect::Failure, text),
            Some(("? ", text)) => (Expect::Either, text),
            _ => (Expect::Success, &*text),
        };
        let case = |text: &String| Case::new(format!("{name}:{line}"), expect, &text.replace(") | ", ")\n"));
        variants(text).iter().map(case).collect()
    };
    written.into_iter().map(cases).collect()
}

fn variants(text: &str) -> Vec<String> {
    let Some((before, rest)) = text.split_once("{{") else { return vec![text.to_owned()] };
    let mut depth = 0;
    let closes = |&(at, byte): &(usize, u8)| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth < 0 && rest[at..].starts_with("}}")
    };
    let (end, _) = rest.bytes().enumerate().find(closes).unwrap_or_else(|| panic!("unbalanced braces in {text}"));
    let tails = variants(&rest[end + 2..]);
    rest[..end].split(", ").flat_map(|choice| tails.iter().map(move |tail| [before, choice, tail].concat())).collect()
}
