//! What one evaluation may use. Each limit is far above what llvm-project needs, and ends a hostile tree in seconds.

use std::cell::Cell;

/// Work, in units of about one byte handled. Running one command costs [`COMMAND_WORK`] and its arguments.
pub const WORK: u64 = 12_000_000_000;
pub const COMMAND_WORK: u64 = 200;
/// What it costs to take one element out of a list.
pub const ELEMENT_WORK: u64 = 30;
/// What the evaluation may hold at once, in bytes.
pub const MEMORY: usize = 768 << 20;
/// The longest value, script or file that is read, in bytes.
pub const VALUE_BYTES: usize = 16 << 20;
/// The most arguments of one command, and the most rounds of one `while` or `foreach(RANGE)`.
pub const ELEMENTS: usize = 2_000_000;
/// The most words of one condition.
pub const CONDITION_WORDS: usize = 20_000;
/// Calls, includes and subdirectories inside one another. It is CMake's own default.
pub const CALL_DEPTH: usize = 1000;
/// Blocks, parentheses, variable references or generator expressions inside one another.
pub const NESTING: usize = 200;
/// Enabled languages.
pub const LANGUAGES: usize = 32;
/// The longest path, in bytes, as in Linux.
pub const PATH_BYTES: usize = 4096;
/// Evaluation stops after this many errors, since the later ones follow from the first.
pub const PROBLEMS: usize = 100;
/// A longer message is cut.
pub const MESSAGE_BYTES: usize = 2000;
/// The evaluator's stack, enough for [`CALL_DEPTH`] calls that each nest blocks deeply. Untouched pages cost nothing.
pub const STACK_BYTES: usize = 256 << 20;
/// Blocks inside one another, counted through calls, which keeps the stack within its size.
pub const BLOCK_DEPTH: usize = 10_000;
/// Evaluations that run at one time, each with its own stack and memory.
pub const AT_ONCE: usize = 8;

// A thread runs one evaluation at a time, so values can account for themselves without carrying a budget around.
thread_local! {
    static HELD: Cell<usize> = const { Cell::new(0) };
    static DONE: Cell<u64> = const { Cell::new(0) };
}

pub(crate) fn reset() {
    HELD.set(0);
    DONE.set(0);
}

pub(crate) fn hold(bytes: usize) {
    HELD.set(HELD.get().saturating_add(bytes));
}

pub(crate) fn release(bytes: usize) {
    HELD.set(HELD.get().saturating_sub(bytes));
}

pub(crate) fn spend(work: u64) {
    DONE.set(DONE.get().saturating_add(work));
}

/// Marks the memory limit as passed, for code that has no way to fail.
pub(crate) fn overflow() {
    HELD.set(usize::MAX / 2);
}

#[inline]
pub(crate) fn is_exhausted() -> bool {
    DONE.get() > WORK || HELD.get() > MEMORY
}

/// Names the limit that [`is_exhausted`] found passed.
pub(crate) fn exhaustion() -> String {
    match HELD.get() {
        held if held > usize::MAX / 4 => {
            format!("a value grew past the limit of {} MiB or {ELEMENTS} elements", VALUE_BYTES >> 20)
        }
        held if held > MEMORY => format!("evaluation passed the memory limit of {} MiB", MEMORY >> 20),
        _ => format!("evaluation passed the work limit of about {} million commands", WORK / COMMAND_WORK / 1_000_000),
    }
}
