//! Running statements in order.

use super::calls::{Command, FrameKind};
use super::program::{Block, Compound, Invocation, Statement};
use crate::commands::Sections;
use crate::evaluator::Evaluator;
use crate::failure::{Flow, Stop, limit, misuse, unknown_argument};
use crate::limits;
use crate::text::{Origin, Value};

impl Evaluator {
    pub fn run(&mut self, block: &[Statement]) -> Flow {
        self.block_depth += 1;
        let outcome = block.iter().try_for_each(|statement| {
            let outcome = match statement {
                Statement::Call(invocation) => self.invoke(invocation),
                Statement::If(arms) => self.choose(arms),
                Statement::Compound(compound, head, body) => self.compound(*compound, head, body),
            };
            self.settle(outcome)
        });
        self.block_depth -= 1;
        outcome
    }

    /// Makes `invocation` the running command.
    #[inline]
    pub(super) fn begin(&mut self, invocation: &Invocation) -> Flow {
        // A model of the host is one guess from start to end, and is put down to the command that called it.
        if invocation.place != Origin::NONE {
            self.site.place = invocation.place;
            self.guessing = false;
        }
        self.history.begin_command(invocation.place);
        limits::spend(limits::COMMAND_WORK);
        self.check_limits()
    }

    #[inline]
    pub fn check_limits(&self) -> Flow {
        if limits::is_exhausted() {
            return Err(limit(limits::exhaustion()));
        }
        if self.block_depth > limits::BLOCK_DEPTH {
            return Err(limit(format!("running blocks are nested past the limit of {}", limits::BLOCK_DEPTH)));
        }
        Ok(())
    }

    #[inline]
    fn invoke(&mut self, invocation: &Invocation) -> Flow {
        self.begin(invocation)?;
        let mut arguments = self.spare_arguments.pop().unwrap_or_default();
        let outcome = self
            .expand_all(&invocation.arguments, &mut arguments)
            .and_then(|()| self.call(invocation.command, &arguments))
            .and_then(|()| self.check_limits());
        self.recycle(arguments);
        outcome
    }

    fn choose(&mut self, arms: &[(Invocation, Block)]) -> Flow {
        let mut guessed = false;
        for (condition, body) in arms {
            self.begin(condition)?;
            let holds = self.condition(condition)?;
            guessed |= self.guessing;
            if holds {
                let outer = std::mem::replace(&mut self.branch_guessed, guessed);
                let outcome = self.run(body);
                self.branch_guessed = outer;
                return outcome;
            }
        }
        Ok(())
    }

    fn compound(&mut self, compound: Compound, head: &Invocation, body: &Block) -> Flow {
        self.begin(head)?;
        match compound {
            Compound::Foreach => self.for_each(head, body),
            Compound::While => self.repeat_while(head, body),
            Compound::Function => self.declare(head, body, Command::Function),
            Compound::Macro => self.declare(head, body, Command::Macro),
            Compound::Block => self.block(head, body),
            Compound::Defer => self.defer_call(head, body),
        }
    }

    fn block(&mut self, head: &Invocation, body: &Block) -> Flow {
        let mut arguments = Vec::new();
        self.expand_all(&head.arguments, &mut arguments)?;
        let sections = Sections::new(&arguments, &["SCOPE_FOR", "PROPAGATE"]);
        let known = |kind: &&Value| **kind == "VARIABLES" || **kind == "POLICIES";
        if let Some(stray) = sections.leading.first().or_else(|| sections.all("SCOPE_FOR").find(|kind| !known(kind))) {
            return Err(unknown_argument(stray));
        }
        let scoped = |kind: &str| !sections.has("SCOPE_FOR") || sections.all("SCOPE_FOR").any(|given| *given == kind);
        if sections.each("SCOPE_FOR").any(<[_]>::is_empty) {
            return Err(misuse("SCOPE_FOR needs VARIABLES or POLICIES"));
        }
        if sections.has("PROPAGATE") && !scoped("VARIABLES") {
            return Err(misuse("PROPAGATE needs a new scope for VARIABLES"));
        }
        let policy_depth = self.policies.depth();
        if scoped("POLICIES") {
            self.policies.push();
        }
        let outcome = if scoped("VARIABLES") {
            self.in_frame((head.place != Origin::NONE).then_some(FrameKind::Block), |this| {
                this.enter_scope();
                let outcome = this.run(body);
                let mut propagated: Vec<Value> = sections.all("PROPAGATE").cloned().collect();
                if let Err(Stop::Return(returned)) = &outcome {
                    propagated.extend_from_slice(returned);
                }
                this.propagate(&propagated);
                this.leave_scope();
                outcome
            })
        } else {
            self.run(body)
        };
        if scoped("POLICIES") {
            self.policies.truncate(policy_depth);
        }
        outcome
    }

    /// Gives the parent scope this scope's view of each variable.
    pub fn propagate(&mut self, variables: &[Value]) {
        for variable in variables {
            let name = self.names.of(variable);
            let value = self.lookup(name).and(self.normal_value(name));
            self.raise(name, value);
        }
    }
}
