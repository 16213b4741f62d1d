//! The blocks of a CMake file, read from its text alone.

use std::ops::Range;

use crate::source::{Call, Source};

fn depth_change(call: &Call) -> i32 {
    const BLOCKS: [&str; 6] = ["if", "foreach", "while", "function", "macro", "block"];
    match call.name.strip_prefix("end") {
        Some(name) => -i32::from(BLOCKS.contains(&name)),
        None => i32::from(BLOCKS.contains(&&*call.name)),
    }
}

/// The commands of the innermost block around a byte that `is_wanted` accepts, from its head to its end.
/// The head of a block, and an `elseif`, count as inside it.
pub fn around(source: &Source, offset: usize, is_wanted: impl Fn(&str) -> bool) -> Option<&[Call]> {
    let (calls, mut open) = (source.calls(), Vec::<usize>::new());
    for (index, call) in calls.iter().enumerate() {
        match depth_change(call) {
            1 => open.push(index),
            -1 => {
                let block = &calls[open.pop()?..=index];
                if span(block).contains(&offset) && is_wanted(&block[0].name) {
                    return Some(block);
                }
            }
            _ => {}
        }
    }
    None
}

/// The function or macro whose text holds a byte.
pub fn definition(source: &Source, offset: usize) -> Option<&[Call]> {
    around(source, offset, |name| matches!(name, "function" | "macro"))
}

/// The commands of the function or macro around a byte or, if there is none, those of the file that are in none.
pub fn own_text(source: &Source, offset: usize) -> Vec<&Call> {
    definition(source, offset).map_or_else(|| top_level(source), Vec::from_iter)
}

/// The commands of a file that are in no function or macro.
pub fn top_level(source: &Source) -> Vec<&Call> {
    let mut depth = 0;
    let is_outside = |call: &&Call| {
        let is_definition = matches!(call.name.trim_start_matches("end"), "function" | "macro");
        depth += if is_definition { depth_change(call) } else { 0 };
        depth == 0
    };
    source.calls().iter().filter(is_outside).collect()
}

/// The head of the outermost block around a byte, or else the command that holds it.
pub fn statement(source: &Source, offset: usize) -> Option<&Call> {
    let mut depth = 0;
    let starts = source.calls().iter().take_while(|call| call.span.start <= offset).filter(|call| {
        let is_outermost = depth == 0;
        depth += depth_change(call);
        is_outermost
    });
    starts.last()
}

/// The last command of the outermost block of `text` that holds `call`, which is `call` itself if none does.
/// The definition that `text` may be does not count as a block.
pub fn end_of_statement<'a>(text: &[&'a Call], call: &Call) -> Option<&'a Call> {
    let mut depth = 0;
    let mut commands =
        text.iter().copied().filter(|call| !matches!(call.name.trim_start_matches("end"), "function" | "macro"));
    commands.find(|other| {
        depth += depth_change(other);
        depth == 0 && other.span.start >= call.span.start
    })
}

pub fn span(block: &[Call]) -> Range<usize> {
    block.first().map_or(0, |call| call.span.start)..block.last().map_or(0, |call| call.span.end)
}

/// Whether one of the commands has a name as a whole argument, as a command that sets a variable does.
pub fn spells<'a>(calls: impl IntoIterator<Item = &'a Call>, name: &str) -> bool {
    let commands = calls.into_iter().filter(|call| !matches!(&*call.name, "if" | "elseif" | "while"));
    commands.flat_map(|call| &call.words).any(|word| word.unquoted() == name)
}

/// The `if` block that the condition at `offset` belongs to. `None` if that is no condition.
pub fn decided_by(source: &Source, offset: usize) -> Option<&[Call]> {
    source.call_at(offset).filter(|call| matches!(&*call.name, "if" | "elseif"))?;
    around(source, offset, |name| name == "if")
}

/// Whether the condition at `offset` only supplies a default: its `if` sets the variable, or returns.
pub fn gives_default(source: &Source, offset: usize, name: &str) -> bool {
    decided_by(source, offset)
        .is_some_and(|block| spells(block, name) || block.iter().any(|call| call.name == "return"))
}

/// Whether a command only works on the variables that it names.
pub fn is_inert(call: &Call) -> bool {
    const INERT: [&str; 13] = [
        "set", "unset", "list", "string", "math", "message", "if", "elseif", "else", "foreach", "while", "return",
        "function",
    ];
    INERT.contains(&call.name.trim_start_matches("end"))
}
