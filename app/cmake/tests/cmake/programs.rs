//! Seeded random programs. They are put together so that CMake accepts most, and their variables meet often.

use fastrand::Rng;

/// Each `<kind>` in a pattern is replaced by one of that kind's patterns, or by a list of them where it ends in `*`.
const GRAMMAR: &[(&str, &[&str])] = &[
    ("name", &["a", "b", "c", "l"]),
    ("word", &["a", "b", "c", "l", "0", "1", "2", "-1", "ON", "x-NOTFOUND", "A.b", "p/q.r", "1.10", "O", "S", "M"]),
    ("odd", &[";", ";;", "\\;", "[", "]", "[;]", "\\ ", "-", "\\\\", "$", "@a@", "\\n", "/../"]),
    (
        "piece",
        &[
            "<word>",
            "<word>",
            "${<name>}",
            "${<name>}",
            "${<name>}",
            "<word><odd>",
            "${ARGN}",
            "${ARGC}",
            "$CACHE{<name>}",
        ],
    ),
    ("text", &["\"<piece>\"", "\"<piece><piece>\"", "\"<piece>;<piece>\"", "<word>", "\"\"", "[[<word>;${a}]]"]),
    ("argument", &["<text>", "<piece>", "<piece>", "<piece><piece>"]),
    ("atom", &["a", "b", "1", ".", "[a-c]", "[^;]", "\\\\.", "(a|b)", "([0-9])", ";"]),
    ("run", &["<atom>", "<atom>", "<atom>+", "<atom><atom>*", "<atom>?<atom>"]),
    ("regex", &["\"<run>\"", "\"^<run>\"", "\"<run>$\"", "\"(<run>)<run>\"", "\"<run>|<run>\""]),
    ("operand", &["<name>", "<text>"]),
    ("relation", &["STREQUAL", "STRLESS", "EQUAL", "LESS", "GREATER_EQUAL", "VERSION_LESS", "VERSION_EQUAL"]),
    (
        "test",
        &[
            "<operand>",
            "DEFINED <name>",
            "<operand> <relation> <operand>",
            "<operand> IN_LIST <name>",
            "<operand> MATCHES <regex>",
        ],
    ),
    ("condition", &["<test>", "NOT <test>", "<test> AND <test> OR <test>", "<test> OR NOT (<test> AND <test>)"]),
    (
        "command",
        &[
            "set(<name> <argument*>)",
            "set(<name> <argument*>)",
            "set(<name> <argument*> PARENT_SCOPE)",
            "set(<name> <text> CACHE STRING \"\")",
            "set(<name> <text> CACHE INTERNAL \"\")",
            "unset(<name>)",
            "unset(<name> PARENT_SCOPE)",
            "option(<name> \"\" <word>)",
            "see(<argument*>)",
            "see(\"${a}\" \"${b}\" \"${c}\" \"${l}\" \"${CMAKE_MATCH_1}\")",
            "list(APPEND <name> <argument*>)",
            "list(PREPEND <name> <argument*>)",
            "list(INSERT <name> 0 <text>)",
            "list(REMOVE_ITEM <name> <argument*>)",
            "list(REMOVE_DUPLICATES <name>)",
            "list(REVERSE <name>)",
            "list(SORT <name>)",
            "list(LENGTH <name> <name>)",
            "list(FIND <name> <text> <name>)",
            "list(JOIN <name> <text> <name>)",
            "list(SUBLIST <name> 0 2 <name>)",
            "list(POP_FRONT <name> <name>)",
            "list(POP_BACK <name>)",
            "list(FILTER <name> EXCLUDE REGEX <regex>)",
            "list(TRANSFORM <name> PREPEND <text>)",
            "string(APPEND <name> <argument*>)",
            "string(JOIN <text> <name> <argument*>)",
            "string(REPLACE <text> <text> <name> <text> <argument*>)",
            "string(REGEX MATCHALL <regex> <name> <text>)",
            "string(REGEX REPLACE <regex> \"(\\\\0)\" <name> <text>)",
            "string(TOUPPER <text> <name>)",
            "string(FIND <text> <text> <name>)",
            "string(CONFIGURE <text> <name> @ONLY)",
            "separate_arguments(<name>)",
            "separate_arguments(<name> UNIX_COMMAND <text>)",
            "get_filename_component(<name> <text> NAME_WE)",
            "cmake_parse_arguments(p O S M <argument*>)",
            "set_property(DIRECTORY APPEND PROPERTY P <argument*>)",
            "get_property(<name> DIRECTORY PROPERTY P)",
        ],
    ),
    (
        "statement",
        &[
            "<command>\n",
            "<command>\n",
            "<command>\n<command>\n",
            "if(<condition>)\n<statement*>elseif(<condition>)\n<command>\nelse()\n<command>\nendif()\n",
            "foreach(<name> <argument*>)\n<statement*>endforeach()\n",
            "foreach(<name> IN LISTS <name> ITEMS <argument>)\n<command>\nif(<test>)\nbreak()\nendif()\nendforeach()\n",
            "block(PROPAGATE <name>)\n<statement*>endblock()\n",
            "function(f <name>)\n<statement*>endfunction()\nf(<text> <argument*>)\n",
            "function(f)\n<statement*>return(PROPAGATE <name>)\nendfunction()\nf(<argument*>)\n",
            "macro(m <name>)\n<command>\n<command>\nendmacro()\nm(<word> <word> \"<word>;<word>\")\n",
        ],
    ),
    (
        "script",
        &["set(a <argument*>)\nset(l <argument*> <word>)\n<statement><statement><statement><statement>see(end)"],
    ),
    // Five libraries with links and usage requirements, in any direction but round.
    ("kind", &["STATIC", "STATIC", "SHARED", "OBJECT"]),
    ("reach", &["PUBLIC", "PRIVATE", "INTERFACE"]),
    (
        "truth",
        &[
            "0",
            "1",
            "$<CONFIG:Release>",
            "$<BOOL:<word>>",
            "$<NOT:$<TARGET_EXISTS:a%>>",
            "$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>",
        ],
    ),
    ("open", &["$<1:", "$<BUILD_INTERFACE:", "$<INSTALL_INTERFACE:", "$<<truth>:"]),
    ("letter", &["A", "B", "C", "D", "E", "F"]),
    ("low", &["a%", "i%", "n::a%", "<open>a%>", "m"]),
    ("middle", &["<low>", "b%", "<open>b%>"]),
    ("high", &["<middle>", "c%", "c%", "<open>c%>"]),
    ("library", &["a%", "b%", "c%", "e%"]),
    (
        "requirement",
        &[
            "target_compile_definitions(<library> <reach> <letter> <open><letter>>)\n",
            "target_include_directories(<library> <reach> /<letter> <open>/<letter>>)\n",
            "target_include_directories(<library> BEFORE <reach> /<letter>)\n",
            "target_include_directories(i% INTERFACE /<letter>)\n",
            "target_compile_options(<library> <reach> -W<letter>)\n",
            "target_link_options(<library> <reach> -Wl,-z,<letter>)\n",
            "target_sources(<library> <reach> two.cpp)\n",
            "include_directories(/<letter>)\n",
            "add_compile_definitions(<letter>)\n",
            "target_link_libraries(b% <reach> <low> <low>)\n",
            "target_link_libraries(c% <reach> <middle> <reach> <middle>)\n",
            "target_link_libraries(e% PRIVATE <high> <high>)\n",
            "target_link_libraries(e% PRIVATE <high>)\n",
        ],
    ),
    (
        "project",
        &["add_library(i% INTERFACE)\nadd_library(a% <kind> one.cpp)\nadd_library(n::a% ALIAS a%)\n\
           add_library(b% <kind> one.cpp)\nadd_library(c% <kind> one.cpp)\nadd_executable(e% one.cpp)\n\
           <requirement*><requirement*><requirement*><requirement*><requirement*><requirement*>"],
    ),
];

/// A random `script` or `project`.
pub fn program(kind: &str, seed: u64) -> String {
    let mut text = String::new();
    expand(&format!("<{kind}>"), &mut Rng::with_seed(seed), 0, &mut text);
    text
}

fn expand(mut pattern: &str, random: &mut Rng, depth: usize, text: &mut String) {
    while let Some((before, rest)) = pattern.split_once('<') {
        *text += before;
        let name = rest.split_once('>').map_or("", |(name, _)| name);
        let Some((kind, choices)) = GRAMMAR.iter().find(|rule| rule.0 == name.trim_end_matches('*')) else {
            text.push('<');
            pattern = rest;
            continue;
        };
        let is_list = name.ends_with('*');
        for _ in 0..if is_list { random.usize(..4) } else { 1 } {
            // The first statement holds no others, which ends the nesting.
            let choice = if *kind == "statement" && depth > 3 { 0 } else { random.usize(..choices.len()) };
            expand(choices[choice], random, depth + 1, text);
            text.extend((is_list && !text.ends_with('\n')).then_some(' '));
        }
        pattern = &rest[name.len() + 1..];
    }
    *text += pattern;
}

/// `usual` seeds, or the range that `CMEDIC_TEST_SEEDS` gives as `START..END` for a longer search.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    let Ok(range) = std::env::var("CMEDIC_TEST_SEEDS") else { return 0..usual };
    let (start, end) = range.split_once("..").expect("CMEDIC_TEST_SEEDS is START..END");
    start.parse().unwrap()..end.parse().unwrap()
}
