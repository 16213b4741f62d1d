//! Defining and calling commands, and the stack of calls that leads to each one.

use std::cell::OnceCell;
use std::rc::Rc;

use super::names::{self, Name, Names};
use super::policies::Policies;
use super::program::{Block, Invocation};
use super::variables::Activation;
use crate::evaluator::Evaluator;
use crate::failure::{Flow, Stop, failure, limit, misuse, wrong_arguments};
use crate::limits;
use crate::model::ProblemKind;
use crate::text::{Origin, Value, number};

/// One run of one command of the tree.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Site {
    pub place: Origin,
    pub frame: u32,
}

#[derive(Clone, Copy)]
pub struct Frame {
    /// The command that opened it.
    pub site: Site,
    pub kind: FrameKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FrameKind {
    Directory(u32),
    /// A call, with the place of the definition.
    Function(Origin),
    Macro(Origin),
    Include,
    Block,
}

pub type Builtin = fn(&mut Evaluator, &[Value]) -> Flow;

#[derive(Clone)]
pub enum Command {
    Builtin(Builtin),
    Function(Rc<Definition>),
    Macro(Rc<Definition>),
}

pub struct Definition {
    pub name: Value,
    pub parameters: Box<[Name]>,
    pub file: Value,
    pub line: u32,
    place: Origin,
    /// The variables that are a function's own, sorted. Known from its first call on.
    written: OnceCell<Box<[Name]>>,
    pub body: Block,
    policies: Policies,
    /// The arguments of the macro that defined it, which CMake would have written into its text.
    enclosing: Option<Rc<MacroArguments>>,
}

impl Definition {
    #[inline]
    pub fn writes(&self, name: Name) -> bool {
        self.written.get().is_some_and(|written| written.binary_search(&name).is_ok())
    }
}

/// What a running macro's parameters stand for.
pub struct MacroArguments {
    definition: Rc<Definition>,
    values: Rc<[Value]>,
    rest: OnceCell<Value>,
    /// Whether some value would read differently once written into the macro's text and evaluated there.
    pub needs_rewriting: bool,
}

impl MacroArguments {
    /// What `${name}` is replaced with, if it is a parameter.
    pub fn get(&self, name: Name, names: &Names) -> Option<Value> {
        let Definition { parameters, enclosing, .. } = &*self.definition;
        if let Some(value) = enclosing.as_ref().and_then(|enclosing| enclosing.get(name, names)) {
            return Some(value);
        }
        if let Some(position) = parameters.iter().position(|&parameter| parameter == name) {
            return Some(self.values[position].clone());
        }
        match name {
            names::ARGN => Some(self.rest.get_or_init(|| Value::list(&self.values[parameters.len()..])).clone()),
            names::ARGV => Some(Value::list(&self.values[..])),
            names::ARGC => Some(Value::number(self.values.len())),
            _ => {
                let position = number::integer(names.bytes(name).strip_prefix(b"ARGV")?)?;
                self.values.get(usize::try_from(position).ok()?).cloned()
            }
        }
    }
}

impl Evaluator {
    pub fn command(&self, name: Name) -> Option<&Command> {
        self.commands.get(name.index())?.as_ref()
    }

    /// A command that is redefined stays callable with `_` before its name.
    pub fn define_command(&mut self, name: Name, command: Command) {
        if self.commands.len() <= name.index() {
            self.commands.resize(name.index() + 1, None);
        }
        if let Some(replaced) = self.commands[name.index()].replace(command) {
            let hidden = self.names.intern(&[b"_", self.names.bytes(name)].concat());
            self.commands.resize(self.commands.len().max(hidden.index() + 1), None);
            self.commands[hidden.index()] = Some(replaced);
        }
    }

    pub(super) fn declare(&mut self, head: &Invocation, body: &Block, kind: fn(Rc<Definition>) -> Command) -> Flow {
        let mut arguments = Vec::new();
        self.expand_all(&head.arguments, &mut arguments)?;
        let (name, parameters) = arguments.split_first().ok_or_else(wrong_arguments)?;
        limits::hold(size_of::<Definition>() + 4 * parameters.len());
        let definition = Definition {
            name: name.clone(),
            parameters: parameters.iter().map(|parameter| self.names.of(parameter)).collect(),
            file: self.lookup(names::CMAKE_CURRENT_LIST_FILE).unwrap_or_default(),
            line: head.line,
            place: head.place,
            written: OnceCell::new(),
            body: body.clone(),
            policies: self.policies.current,
            enclosing: self.macro_arguments.clone(),
        };
        if std::iter::successors(definition.enclosing.as_ref(), |outer| outer.definition.enclosing.as_ref()).count()
            > 20
        {
            return Err(limit("macros that define macros are nested past the limit of 20"));
        }
        let name = name.to_ascii_lowercase();
        if super::program::is_block_word(&name) || matches!(&*name, b"break" | b"continue" | b"return") {
            return Err(misuse("cannot replace a command that steers control flow"));
        }
        let name = self.names.intern(&name);
        self.define_command(name, kind(Rc::new(definition)));
        Ok(())
    }

    /// Runs a command with arguments that are already evaluated.
    #[inline]
    pub fn call(&mut self, name: Name, arguments: &[Value]) -> Flow {
        match self.command(name) {
            Some(&Command::Builtin(builtin)) => builtin(self, arguments),
            Some(Command::Function(definition)) => self.call_function(definition.clone(), arguments.into()),
            Some(Command::Macro(definition)) => self.call_macro(definition.clone(), arguments.into()),
            None => self.unknown_command(name),
        }
    }

    #[cold]
    fn unknown_command(&mut self, name: Name) -> Flow {
        let (command, name) = (name, self.names.text(name).into_owned());
        if self.host.unread_module || !self.host.unread.is_empty() {
            self.define_command(command, Command::Builtin(|_, _| Ok(())));
            let message = format!("the command \"{name}\" may come from a package or module that is not read");
            return Err(failure(ProblemKind::Unsupported, name, message));
        }
        let unknown = failure(ProblemKind::UnknownCommand, &name, format!("unknown command \"{name}\""));
        self.settle(Err(unknown)).and(Err(Stop::Halt))
    }

    fn call_function(&mut self, function: Rc<Definition>, arguments: Rc<[Value]>) -> Flow {
        function.written.get_or_init(|| self.own_names(&function.body));
        self.in_call(&function, &arguments, FrameKind::Function(function.place), |this| {
            this.enter_scope();
            for (&parameter, value) in function.parameters.iter().zip(&*arguments) {
                this.provide(parameter, Some(value.clone()));
            }
            let depth = this.variables.depth();
            this.variables.activations.push(Activation {
                depth,
                function: function.clone(),
                arguments: arguments.clone(),
            });
            let outcome = this.run_body(&function.body, function.enclosing.clone());
            this.variables.activations.pop();
            this.leave_scope();
            outcome
        })
    }

    fn call_macro(&mut self, definition: Rc<Definition>, values: Rc<[Value]>) -> Flow {
        self.in_call(&definition, &values, FrameKind::Macro(definition.place), |this| {
            limits::spend(values.iter().map(|value| value.len() as u64 / 8).sum());
            let is_code = |value: &Value| memchr::memchr2(b'\\', b'{', value).is_some();
            let needs_rewriting = values.iter().any(is_code)
                || definition.enclosing.as_ref().is_some_and(|enclosing| enclosing.needs_rewriting);
            let arguments = MacroArguments {
                definition: definition.clone(),
                values: values.clone(),
                rest: OnceCell::new(),
                needs_rewriting,
            };
            let outer = this.macro_arguments.replace(Rc::new(arguments));
            let outcome = this.run(&definition.body);
            this.macro_arguments = outer;
            outcome
        })
    }

    /// Runs a function's body or a file, which `return` ends and no loop reaches into.
    pub fn run_body(&mut self, body: &Block, macro_arguments: Option<Rc<MacroArguments>>) -> Flow {
        let outer = std::mem::replace(&mut self.macro_arguments, macro_arguments);
        let loop_depth = std::mem::take(&mut self.loop_depth);
        let outcome = self.run(body);
        (self.macro_arguments, self.loop_depth) = (outer, loop_depth);
        match outcome {
            Err(Stop::Return(variables)) => {
                self.propagate(&variables);
                Ok(())
            }
            other => other,
        }
    }

    fn in_call(
        &mut self,
        definition: &Definition,
        arguments: &Rc<[Value]>,
        kind: FrameKind,
        body: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        if arguments.len() < definition.parameters.len() {
            return Err(misuse(format!("needs at least {} arguments", definition.parameters.len())));
        }
        let (policy_depth, outermost) = (self.policies.depth(), self.outer_arguments.is_none());
        if outermost {
            self.outer_arguments = Some(arguments.clone());
        }
        let size = arguments.len() * size_of::<Value>();
        limits::hold(size);
        self.policies.push_for_call(definition.policies);
        let outcome = self.in_frame((definition.place != Origin::NONE).then_some(kind), body);
        self.policies.truncate(policy_depth);
        limits::release(size);
        if outermost {
            self.outer_arguments = None;
        }
        outcome
    }

    /// Runs `body` one call deeper. Code that is not the tree's gets no frame, so it stays out of call stacks.
    pub fn in_frame(&mut self, kind: Option<FrameKind>, body: impl FnOnce(&mut Self) -> Flow) -> Flow {
        if self.call_depth >= limits::CALL_DEPTH {
            return Err(limit(format!("calls and includes are nested past the limit of {}", limits::CALL_DEPTH)));
        }
        let (site, in_host) = (self.site, self.history.in_host);
        if let Some(kind) = kind {
            limits::hold(size_of::<Frame>());
            self.site.frame = self.frames.len() as u32;
            self.frames.push(Frame { site, kind });
        }
        limits::spend(2 * limits::COMMAND_WORK);
        self.call_depth += 1;
        let outcome = body(self);
        self.call_depth -= 1;
        (self.site, self.history.in_host) = (site, in_host);
        outcome
    }
}
