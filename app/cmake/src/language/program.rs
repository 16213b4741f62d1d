//! A script compiled for running: blocks matched, names interned, arguments split into templates.

use std::cell::OnceCell;
use std::rc::Rc;

use bstr::ByteSlice;

use super::names::{self, Name, Names};
use super::plan::Plan;
use super::template::Template;
use crate::limits;
use crate::model::Span;
use crate::syntax::{self, Quoting, SyntaxError};
use crate::text::{Origin, Value};

/// The span of every command and argument that has been compiled, indexed by [`Origin`].
pub struct Places(Vec<(Span, Name)>);

impl Default for Places {
    fn default() -> Self {
        Self(vec![(Span { file: 0, start: 0, end: 0, line: 0 }, names::EMPTY)])
    }
}

impl Places {
    pub fn add(&mut self, span: Span, command: Name) -> Origin {
        self.0.push((span, command));
        Origin(self.0.len() as u32 - 1)
    }

    pub fn span(&self, place: Origin) -> Option<Span> {
        (place != Origin::NONE).then(|| self.0[place.0 as usize].0)
    }

    /// The command that is at this place, or has an argument there.
    pub fn command(&self, place: Origin) -> Name {
        self.0[place.0 as usize].1
    }
}

pub type Block = Rc<[Statement]>;

pub enum Statement {
    Call(Invocation),
    /// Each arm's `if`, `elseif` or `else`, and its body.
    If(Box<[(Invocation, Block)]>),
    Compound(Compound, Invocation, Block),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Compound {
    Foreach,
    While,
    Function,
    Macro,
    Block,
    /// `cmake_language(DEFER ... CALL command)`, whose body holds the arguments to evaluate when the call is made.
    Defer,
}

pub struct Invocation {
    /// In lower case.
    pub command: Name,
    pub place: Origin,
    pub line: u32,
    pub arguments: Box<[Argument]>,
    /// If it is a condition that has run, how to work it out while each argument is one word.
    pub plan: OnceCell<Box<Plan>>,
}

pub struct Argument {
    pub template: Template,
    pub origin: Origin,
    pub quoted: bool,
    /// It is one argument whatever the variables hold: it is quoted, or plain text with no `;`.
    pub single: bool,
    /// As written, if it holds `${`, since a macro replaces its parameters in the text.
    pub raw: Option<Box<[u8]>>,
}

/// Where compiled text came from, which decides what its commands and words are put down to.
#[derive(Clone, Copy)]
pub enum Provenance {
    /// A file of the tree, by its index in the model.
    Tree(u32),
    /// One of our models of the host, or text that the build wrote. It is put down to the command that ran it.
    Elsewhere,
}

/// What a compiled command or argument takes, on average.
const COMPILED_BYTES: usize = 200;

pub fn compile(text: &[u8], from: Provenance, names: &mut Names, places: &mut Places) -> Result<Block, SyntaxError> {
    let script = syntax::parse(text)?;
    let size = script.commands.iter().map(|command| 1 + command.arguments.len()).sum::<usize>() * COMPILED_BYTES;
    limits::spend((text.len() * 4 + size) as u64);
    if matches!(from, Provenance::Tree(_)) || size > limits::VALUE_BYTES {
        limits::hold(size);
    }
    let mut compiler = Compiler { text, from, names, places, commands: script.commands.iter() };
    match compiler.block(0)? {
        (block, None) => Ok(block),
        (_, Some(stray)) => Err(error(stray.0, "this ends or continues a block that is not open")),
    }
}

/// Whether a lower-case command opens, continues or ends a block.
pub fn is_block_word(name: &[u8]) -> bool {
    let opening = name.strip_prefix(b"end").unwrap_or(name);
    matches!(opening, b"if" | b"foreach" | b"while" | b"function" | b"macro" | b"block")
        || matches!(name, b"else" | b"elseif")
}

fn error(command: &syntax::Command, message: &'static str) -> SyntaxError {
    SyntaxError { offset: command.range.start, line: command.line, message }
}

struct Compiler<'a> {
    text: &'a [u8],
    from: Provenance,
    names: &'a mut Names,
    places: &'a mut Places,
    commands: std::slice::Iter<'a, syntax::Command>,
}

/// The command that ended a block, with its name in lower case.
type Ending<'a> = (&'a syntax::Command, Vec<u8>);

impl<'a> Compiler<'a> {
    fn block(&mut self, depth: usize) -> Result<(Block, Option<Ending<'a>>), SyntaxError> {
        let mut statements = Vec::new();
        while let Some(command) = self.commands.next() {
            if depth > limits::NESTING {
                return Err(error(command, "blocks are nested past the limit of 200"));
            }
            let name = self.text[command.name.clone()].to_ascii_lowercase();
            let compound = match &name[..] {
                b"foreach" => Compound::Foreach,
                b"while" => Compound::While,
                b"function" => Compound::Function,
                b"macro" => Compound::Macro,
                b"block" => Compound::Block,
                b"if" => {
                    statements.push(self.conditional(command, depth)?);
                    continue;
                }
                b"elseif" | b"else" | b"endif" | b"endforeach" | b"endwhile" | b"endfunction" | b"endmacro"
                | b"endblock" => return Ok((statements.into(), Some((command, name)))),
                b"cmake_language" if let Some(deferral) = self.deferral(command) => {
                    statements.push(deferral);
                    continue;
                }
                _ => {
                    statements.push(Statement::Call(self.invocation(command, &name)));
                    continue;
                }
            };
            let head = self.invocation(command, &name);
            match self.block(depth + 1)? {
                (body, Some((_, end))) if end.strip_prefix(b"end") == Some(&name) => {
                    statements.push(Statement::Compound(compound, head, body));
                }
                (_, Some((end, _))) => return Err(error(end, "this does not match the block that is open")),
                (_, None) => return Err(error(command, "this block is never ended")),
            }
        }
        Ok((statements.into(), None))
    }

    fn conditional(&mut self, opening: &'a syntax::Command, depth: usize) -> Result<Statement, SyntaxError> {
        let (mut arms, mut head, mut seen_else) = (Vec::new(), self.invocation(opening, b"if"), false);
        loop {
            let (body, end) = self.block(depth + 1)?;
            arms.push((head, body));
            let (command, name) = end.ok_or_else(|| error(opening, "this `if` has no `endif`"))?;
            head = match &name[..] {
                b"endif" => return Ok(Statement::If(arms.into())),
                b"elseif" if !seen_else => self.invocation(command, &name),
                b"else" if !seen_else => {
                    seen_else = true;
                    let always = self.argument(b"1", Quoting::Unquoted, Origin::NONE);
                    Invocation { arguments: Box::new([always]), ..self.invocation(command, &name) }
                }
                _ => return Err(error(command, "this does not match the `if` that is open")),
            };
        }
    }

    fn deferral(&mut self, written: &syntax::Command) -> Option<Statement> {
        let mut words = written.arguments.iter().map(|argument| &self.text[argument.content.clone()]);
        let late = words.next().filter(|word| word == b"DEFER").and(words.position(|word| word == b"CALL"))? + 3;
        let mut head = self.invocation(written, b"cmake_language");
        let mut now = std::mem::take(&mut head.arguments).into_vec();
        let call = Invocation { arguments: now.split_off(late.min(now.len())).into(), plan: OnceCell::new(), ..head };
        Some(Statement::Compound(
            Compound::Defer,
            Invocation { arguments: now.into(), ..head },
            Rc::new([Statement::Call(call)]),
        ))
    }

    fn place(&mut self, range: &std::ops::Range<usize>, line: u32, command: Name) -> Origin {
        match self.from {
            Provenance::Tree(file) => {
                self.places.add(Span { file, start: range.start as u32, end: range.end as u32, line }, command)
            }
            Provenance::Elsewhere => Origin::NONE,
        }
    }

    fn invocation(&mut self, written: &syntax::Command, name: &[u8]) -> Invocation {
        let command = self.names.intern(name);
        let place = self.place(&written.range, written.line, command);
        let arguments = written.arguments.iter().map(|argument| {
            let origin = self.place(&argument.range, argument.line, command);
            self.argument(&self.text[argument.content.clone()], argument.quoting, origin)
        });
        Invocation { command, place, line: written.line, arguments: arguments.collect(), plan: OnceCell::new() }
    }

    fn argument(&mut self, text: &[u8], quoting: Quoting, origin: Origin) -> Argument {
        let (template, raw) = match quoting {
            Quoting::Bracket => (Template::Literal(Value::new(&text.replace("\r\n", "\n"), origin)), None),
            _ => (Template::compile(text, origin, self.names), text.contains_str("${").then(|| text.into())),
        };
        let quoted = quoting != Quoting::Unquoted;
        let single =
            quoted || matches!(&template, Template::Literal(text) if !text.is_empty() && !text.contains(&b';'));
        Argument { template, origin, quoted, single, raw }
    }
}
