//! Commands that steer evaluation: `break`, `continue`, `return`, `message` and `cmake_language`.

use crate::evaluator::Evaluator;
use crate::failure::{Flow, Stop, failure, misuse, unknown_argument, wrong_arguments};
use crate::language::policies::Policy;

use crate::model::ProblemKind;

use crate::text::Value;

fn leave_round(this: &Evaluator, arguments: &[Value], stop: Stop) -> Flow {
    match (this.loop_depth, arguments) {
        (0, _) => Err(misuse("stands outside any loop")),
        (_, []) => Err(stop),
        _ => Err(wrong_arguments()),
    }
}

pub fn break_loop(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    leave_round(this, arguments, Stop::Break)
}

pub fn continue_loop(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    leave_round(this, arguments, Stop::Continue)
}

pub fn return_from(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    Err(match arguments.split_first().filter(|_| this.is_new(Policy::RETURN_CHECKS_ARGUMENTS)) {
        None => Stop::Return(Box::default()),
        Some((keyword, variables)) if *keyword == "PROPAGATE" => Stop::Return(Box::new(variables.to_vec())),
        Some((other, _)) => unknown_argument(other),
    })
}

pub fn message(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let (mode, text) = arguments.split_first().ok_or_else(wrong_arguments)?;
    let fatal = match &**mode {
        b"FATAL_ERROR" => true,
        b"SEND_ERROR" => false,
        b"DEPRECATION" if this.is_on("CMAKE_ERROR_DEPRECATED") => true,
        _ => return Ok(()),
    };
    this.settle(Err(failure(ProblemKind::Message, "", Value::join(text, b"").text().trim())))?;
    if fatal { Err(Stop::Halt) } else { Ok(()) }
}

pub fn cmake_language(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let (mode, rest) = arguments.split_first().ok_or_else(wrong_arguments)?;
    match (&**mode, rest) {
        (b"CALL", [command, arguments @ ..]) => this.call_by_name(command, arguments),
        (b"EVAL", [code, pieces @ ..]) if *code == "CODE" => this.run_text(&Value::join(pieces, b" ")),
        (b"DEFER", _) => super::defer::defer(this, rest, None),
        (b"GET_MESSAGE_LOG_LEVEL", [variable]) => {
            let level = this.setting("CMAKE_MESSAGE_LOG_LEVEL").unwrap_or_else(|| "STATUS".into());
            this.set(variable, level);
            Ok(())
        }
        (b"TRACE", _) => Ok(()),
        (b"SET_DEPENDENCY_PROVIDER", _) => {
            this.assume("cmake_language(SET_DEPENDENCY_PROVIDER)".into(), "the provider is not called");
            Ok(())
        }
        _ => Err(unknown_argument(mode)),
    }
}

impl Evaluator {
    pub fn call_by_name(&mut self, command: &Value, arguments: &[Value]) -> Flow {
        let name = self.names.intern(&command.to_ascii_lowercase());
        self.in_frame(None, |this| this.call(name, arguments))
    }
}
