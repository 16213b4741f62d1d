//! Calls that are put off until the end of a directory: `cmake_language(DEFER)`.

use std::rc::Rc;

use super::Sections;
use crate::evaluator::Evaluator;
use crate::failure::{Flow, misuse};
use crate::language::program::{Argument, Block, Invocation, Statement};
use crate::language::template::Template;
use crate::language::{MacroArguments, Site};
use crate::limits;
use crate::text::Value;

pub struct Deferred {
    id: Value,
    /// The command, and the arguments that are already evaluated.
    words: Vec<Value>,
    /// Holds the rest, which CMake evaluates only when it makes the call.
    late: Option<Block>,
    macro_arguments: Option<Rc<MacroArguments>>,
    site: Site,
}

impl Deferred {
    fn late_arguments(&self) -> &[Argument] {
        match self.late.as_deref() {
            Some([Statement::Call(call)]) => &call.arguments,
            _ => &[],
        }
    }

    fn as_written(&self) -> Value {
        let written = |argument: &Argument| match &argument.template {
            Template::Literal(text) => text.clone(),
            _ => argument.raw.as_deref().unwrap_or_default().into(),
        };
        Value::list(&self.words.iter().cloned().chain(self.late_arguments().iter().map(written)).collect::<Vec<_>>())
    }
}

/// What follows `DEFER`.
pub fn defer(this: &mut Evaluator, arguments: &[Value], late: Option<&Block>) -> Flow {
    let call_at = arguments.iter().position(|argument| *argument == "CALL");
    let keywords = ["DIRECTORY", "ID", "ID_VAR", "GET_CALL_IDS", "GET_CALL", "CANCEL_CALL"];
    let options = Sections::new(&arguments[..call_at.unwrap_or(arguments.len())], &keywords);
    let directory = options.one("DIRECTORY").map_or(Ok(this.directory), |path| this.directory_at(path))?;
    if this.project.directories[directory].variables.is_some() {
        return Err(misuse("DEFER names a directory that has already been read"));
    }
    let deferred = &mut this.project.directories[directory].deferred;
    if let Some(words @ [command, ..]) = call_at.map(|at| &arguments[at + 1..]) {
        if *command == "return" || options.one("ID").and_then(|id| id.first()).is_some_and(u8::is_ascii_uppercase) {
            return Err(misuse("DEFER cannot call return, or take an ID that starts with a capital"));
        }
        let id = options.one("ID").cloned().unwrap_or_else(|| {
            this.project.deferred_ids += 1;
            format!("__{}", this.project.deferred_ids - 1).into()
        });
        limits::hold(2 * size_of::<Deferred>() + size_of_val(words));
        let (late, macro_arguments) = (late.cloned(), this.macro_arguments.clone());
        deferred.push_back(Deferred { id: id.clone(), words: words.to_vec(), late, macro_arguments, site: this.site });
        options.one("ID_VAR").inspect(|variable| this.set(variable, id));
        return Ok(());
    }
    limits::spend((deferred.len() * arguments.len()) as u64 * 8);
    if let Some(variable) = options.one("GET_CALL_IDS") {
        let ids = Value::list(deferred.iter().map(|call| &call.id));
        this.set(variable, ids);
    } else if let Some([id, variable]) = options.each("GET_CALL").next() {
        let call = deferred.iter().find(|call| call.id == *id).map(Deferred::as_written);
        this.set(variable, call.unwrap_or_default());
    } else if options.has("CANCEL_CALL") {
        let unwanted: rustc_hash::FxHashSet<&Value> = options.all("CANCEL_CALL").collect();
        deferred.retain(|call| !unwanted.contains(&call.id));
    } else {
        return Err(misuse("DEFER needs CALL, GET_CALL_IDS, GET_CALL or CANCEL_CALL"));
    }
    Ok(())
}

impl Evaluator {
    pub fn defer_call(&mut self, head: &Invocation, late: &Block) -> Flow {
        let mut arguments = Vec::new();
        self.expand_all(&head.arguments, &mut arguments)?;
        defer(self, &arguments[1..], Some(late))
    }

    /// Makes the current directory's deferred calls, and those that they defer in turn.
    pub fn run_deferred(&mut self) -> Flow {
        while let Some(call) = self.here().deferred.pop_front() {
            self.site.place = call.site.place;
            self.history.begin_command(call.site.place);
            limits::spend(limits::COMMAND_WORK);
            let (mut words, outer) = (call.words.clone(), self.macro_arguments.clone());
            self.macro_arguments.clone_from(&call.macro_arguments);
            let expanded = self.check_limits().and_then(|()| self.expand_all(call.late_arguments(), &mut words));
            self.macro_arguments = outer;
            let called = expanded.and_then(|()| self.call_by_name(&words[0], &words[1..]));
            self.settle(called)?;
        }
        Ok(())
    }
}
