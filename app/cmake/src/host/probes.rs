//! Questions for the compiler: the `check_*` commands, `try_compile` and `try_run`.

use bstr::ByteSlice;

use super::{facts, preprocessor};
use crate::commands::Sections;
use crate::evaluator::Evaluator;
use crate::failure::{Flow, wrong_arguments};
use crate::limits;
use crate::text::{Value, list, shell};

/// `__cmedic_probe(<kind> <result> <subject> [<headers>])`. As in CMake, a result that is already defined stays.
pub fn probe(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let [kind, out, subject, headers @ ..] = arguments else { return Err(wrong_arguments()) };
    let result = this.names.of(out);
    if this.lookup(result).is_some() {
        return Ok(());
    }
    limits::spend(arguments.iter().map(|argument| argument.len() as u64 * 200).sum());
    let (platform, text) = (this.settings.platform, subject.text());
    let holds = match &**kind {
        b"HEADERS" => list::split(subject).iter().all(|header| this.has_header(&header.text())),
        b"SYMBOL" => facts::has_symbol(platform, &text),
        b"LIBRARY" => text.is_empty() || facts::has_library(platform, &text) || this.host.has_packages(),
        b"FLAGS" => list::split(subject)
            .iter()
            .flat_map(shell::unix_words)
            .all(|flag| facts::accepts_flag(platform, &flag.text())),
        b"SOURCE" => this.compiles(subject),
        _ => facts::size_of_type(platform, &text).is_some(),
    };
    let holds = holds && headers.iter().flat_map(list::split).all(|header| this.has_header(&header.text()));
    let answer = match facts::size_of_type(platform, &text) {
        Some(size) if *kind == "TYPE" => size.to_string(),
        _ => if holds { "1" } else { "" }.to_owned(),
    };
    this.assume(
        out.to_string(),
        if answer.is_empty() {
            "no"
        } else if *kind == "TYPE" {
            &answer
        } else {
            "yes"
        },
    );
    this.store(result, answer.into(), Some("INTERNAL".into()));
    Ok(())
}

impl Evaluator {
    /// A header that is not the system's exists when the check was pointed at a found package.
    fn has_header(&mut self, header: &str) -> bool {
        let pointed_at =
            |this: &mut Self, variable| this.setting(variable).is_some_and(|it| it.contains_str(super::PACKAGE_ROOT));
        facts::has_header(self.settings.platform, header) || pointed_at(self, "CMAKE_REQUIRED_INCLUDES")
    }

    /// Code compiles unless a line that is certain to be live is an `#error`, includes a header that is absent, or
    /// uses another compiler's words.
    fn compiles(&mut self, code: &[u8]) -> bool {
        limits::spend(code.len() as u64 * 200);
        let platform = self.settings.platform;
        for line in preprocessor::live_lines(platform, &code.to_str_lossy()) {
            let directive = line.strip_prefix('#').map(str::trim_start).unwrap_or_default();
            let holds = match directive.strip_prefix("include") {
                Some(header) => self.has_header(header.trim().trim_matches(['<', '>', '"'])),
                None => !directive.starts_with("error") && facts::accepts_code(platform, &line),
            };
            if !holds {
                return false;
            }
        }
        let flags = self.setting("CMAKE_REQUIRED_FLAGS").unwrap_or_default();
        shell::unix_words(&flags)
            .iter()
            .all(|flag| !flag.starts_with(b"/") || facts::accepts_flag(platform, &flag.text()))
    }

    /// Whether the arguments that name source files all compile.
    pub(super) fn sources_compile(&mut self, arguments: &[Value]) -> Flow<bool> {
        let mut holds = true;
        for argument in arguments.iter().filter(|argument| crate::generate::language_of(&argument.text()).is_some()) {
            let code = self.files.read(&self.source_path(argument))?;
            holds &= code.is_none_or(|code| self.compiles(&code));
            self.check_limits()?;
        }
        Ok(holds)
    }

    fn try_sources(&mut self, command: &str, out: &Value, arguments: &[Value]) -> Flow<bool> {
        self.note_probe();
        let mut holds = self.sources_compile(arguments)?;
        for given in Sections::new(arguments, &["SOURCE_FROM_CONTENT", "SOURCE_FROM_VAR"]).iter() {
            holds &= match given {
                ("SOURCE_FROM_CONTENT", [_, code, ..]) => self.compiles(code),
                (_, [_, variable, ..]) => self.get_named(variable).is_none_or(|code| self.compiles(&code)),
                _ => true,
            };
            self.check_limits()?;
        }
        self.assume(format!("{command}({out})"), if holds { "compiles" } else { "does not compile" });
        let options = Sections::new(
            arguments,
            &[
                "OUTPUT_VARIABLE",
                "COMPILE_OUTPUT_VARIABLE",
                "RUN_OUTPUT_VARIABLE",
                "RUN_OUTPUT_STDOUT_VARIABLE",
                "RUN_OUTPUT_STDERR_VARIABLE",
            ],
        );
        options.iter().filter_map(|(_, values)| values.first()).for_each(|variable| self.set(variable, ""));
        self.give(out, if holds { "TRUE" } else { "FALSE" }, arguments);
        Ok(holds)
    }

    fn give(&mut self, out: &Value, value: &str, arguments: &[Value]) {
        if arguments.iter().any(|argument| *argument == "NO_CACHE") {
            self.set(out, value)
        } else {
            self.store_internal(&out.text(), value)
        }
    }
}

pub fn try_compile(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let (out, rest) = arguments.split_first().ok_or_else(wrong_arguments)?;
    this.try_sources("try_compile", out, rest).map(drop)
}

pub fn try_run(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let [status, out, rest @ ..] = arguments else { return Err(wrong_arguments()) };
    if this.try_sources("try_run", out, rest)? {
        this.host.ran_unknown_program = true;
        this.give(status, "0", rest);
    }
    Ok(())
}
