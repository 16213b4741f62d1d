//! Damaged programs must give a model, never a panic.

use cmedic_cmake::{Platform, Settings, evaluate, syntax};
use cmedic_tree::Tree;
use fastrand::Rng;

use crate::case::{self, Case};
use crate::programs::{program, seeds};
use crate::tables;

const FRAGMENTS: &[&[u8]] = &[
    b"(",
    b")",
    b"\"",
    b"\"\"",
    b"\\",
    b";",
    b"[",
    b"]",
    b"[[",
    b"]]",
    b"#",
    b"#[[",
    b"${",
    b"}",
    b"$<",
    b">",
    b",",
    b":",
    b"@",
    b"\r\n",
    b"\n",
    b"\0",
    b"\xFF",
    b"\xC3\xA9",
    b"/",
    b"..",
    b".",
    b"*",
    b"-",
    b" -1 ",
    b" 0 ",
    b" 9223372036854775807 ",
    b" -9223372036854775808 ",
    b" \"\" ",
    b" \xC3\xA9 ",
    b" \"\xFF\" ",
    b" / ",
];

fn corpus() -> Vec<Case> {
    tables::NAMES.iter().flat_map(|name| case::table(name, &tables::read(name))).flatten().collect()
}

/// Cuts, repeats and swaps whole words more often than bytes, so that most results still parse.
fn damage(text: &mut Vec<u8>, donor: &[u8], random: &mut Rng) {
    let word = |text: &[u8], random: &mut Rng| {
        let (at, is_edge) = (random.usize(..=text.len()), |byte: &u8| b" (),:\"\n".contains(byte));
        let start = text[..at].iter().rposition(is_edge).map_or(0, |edge| edge + 1);
        start..text[at..].iter().position(is_edge).map_or(text.len(), |edge| at + edge)
    };
    for _ in 0..random.usize(1..4) {
        let (range, fragment) = (word(text, random), FRAGMENTS[random.usize(..FRAGMENTS.len())]);
        let at = random.usize(range.start..=range.end);
        let (range, new) = match random.u8(..5) {
            0 => (range, &[][..]),
            1 => (range, fragment),
            2 => (at..at, fragment),
            _ => (range, &donor[word(donor, random)]),
        };
        text.splice(range, new.iter().copied());
    }
}

#[test]
fn the_parser_returns_ranges_of_its_text() {
    let mut parsed = 0;
    for seed in seeds(5000) {
        let mut text = program("script", seed).into_bytes();
        damage(&mut text, &FRAGMENTS.concat(), &mut Rng::with_seed(seed));
        let line_of = |offset: usize| 1 + text[..offset].iter().filter(|&&byte| byte == b'\n').count() as u32;
        match syntax::parse(&text) {
            Err(error) => assert_eq!(error.line, line_of(error.offset), "seed {seed}"),
            Ok(script) => {
                parsed += 1;
                assert!(script.comments.iter().all(|comment| text[comment.clone()].starts_with(b"#")), "seed {seed}");
                for command in &script.commands {
                    assert!(text[command.range.clone()].ends_with(b")"), "seed {seed}");
                    assert_eq!(command.line, line_of(command.range.start), "seed {seed}");
                    let mut end = command.name.end;
                    for argument in &command.arguments {
                        let bounds = [
                            end,
                            argument.range.start,
                            argument.content.start,
                            argument.content.end,
                            argument.range.end,
                        ];
                        assert!(bounds.is_sorted() && argument.range.end < command.range.end, "seed {seed}");
                        end = argument.range.end;
                    }
                }
            }
        }
    }
    assert!(parsed > 0);
}

#[test]
fn the_evaluator_always_gives_a_model() {
    // A loop whose condition is damaged takes seconds to reach its limit, which `hostile` covers.
    let corpus: Vec<Case> = corpus().into_iter().filter(|case| !case.label.contains("while(")).collect();
    for seed in seeds(3000) {
        let mut random = Rng::with_seed(seed);
        let [case, donor] = [(); 2].map(|()| &corpus[random.usize(..corpus.len())]);
        let mut files: Vec<_> = case.placed(0).map(|(path, text)| (path, text.into_bytes())).collect();
        for (_, text) in files.iter_mut().filter(|file| !file.1.is_empty()) {
            damage(text, donor.label.replace("while", "").as_bytes(), &mut random);
        }
        let top = "cmake_minimum_required(VERSION 4.2)\nfunction(see)\nendfunction()\nfunction(report)\nendfunction()\n\
            function(later text)\nfile(GENERATE OUTPUT a.h CONTENT \"${text}\" ${ARGN})\nendfunction()\n\
            project(p CXX)\nadd_subdirectory(cases/0)";
        let tree = Tree::from_files(files.iter().cloned().chain([("CMakeLists.txt".into(), top.into())])).unwrap();
        let platform = [Platform::Linux, Platform::Windows][seed as usize % 2];
        let model = evaluate(&tree, &Settings { platform, ..Settings::default() });
        let shown: Vec<_> = files.iter().map(|file| String::from_utf8_lossy(&file.1)).collect();
        assert!(model.incomplete.iter().all(|gap| !gap.message.contains("panicked")), "seed {seed}: {shown:?}");
        for span in model.errors.iter().filter_map(|error| error.span).chain(model.calls.iter().map(|call| call.span)) {
            let text = tree.read(model.path(span)).unwrap().unwrap();
            assert!(text.get(span.range()).is_some(), "seed {seed}: {shown:?}");
        }
    }
}
