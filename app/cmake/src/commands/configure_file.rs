//! Filling in templates: `configure_file`, `string(CONFIGURE)` and `file(CONFIGURE)`.

use bstr::ByteSlice;

use crate::evaluator::Evaluator;
use crate::failure::{Flow, wrong_arguments};
use crate::files::Written;
use crate::language::names::Name;
use crate::language::template::is_variable_byte;
use crate::text::{Builder, Value, list, path};
use crate::{limits, truth};

pub fn configure_file(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let [input, output, options @ ..] = arguments else { return Err(wrong_arguments()) };
    let (input, mut output) = (this.source_path(input), this.binary_path(output));
    if this.files.is_directory(&output)? {
        output = path::absolute(&output, path::file_name(&input));
    }
    if options.iter().any(|option| *option == "COPYONLY") && this.files.copy(&input, &output)? {
        return Ok(());
    }
    let template = match this.files.read(&input)? {
        Some(template) => template,
        // The templates that come with CMake are for packaging, which the model does not cover.
        None if crate::host::is_cmake_path(&input) => Value::default(),
        None => return this.absent(&input, "is a template, but does not exist"),
    };
    let file = this.names.intern(input.as_bytes());
    let contents = this.fill_in(&list::terminated(&template), Some(file), options)?;
    this.files.put(&output, Written::File { contents, template: Some(input) });
    Ok(())
}

#[derive(Clone, Copy)]
struct Style {
    /// The template's path, unless it is given as text.
    file: Option<Name>,
    at_only: bool,
    escape_quotes: bool,
}

impl Evaluator {
    pub fn configure_text(&mut self, template: &Value, options: &[Value]) -> Flow<Value> {
        self.fill_in(template, None, options)
    }

    fn fill_in(&mut self, template: &Value, file: Option<Name>, options: &[Value]) -> Flow<Value> {
        let has = |option: &str| options.iter().any(|given| *given == option);
        let style = Style { file, at_only: has("@ONLY"), escape_quotes: has("ESCAPE_QUOTES") };
        limits::spend(template.len() as u64 * 4);
        let mut out = Builder::default();
        for line in template.lines_with_terminator() {
            let defined = self.define_line(line, style);
            self.substitute(&mut defined.as_deref().unwrap_or(line), style, 0, &mut out);
            self.check_limits()?;
        }
        Ok(out.finish())
    }

    fn template_variable(&mut self, name: &[u8], style: Style, is_test: bool) -> Option<Value> {
        let name = self.names.intern(name);
        self.observe_in_template(name, style.file, is_test)
    }

    /// Turns a `#cmakedefine` or `#cmakedefine01` into what the variable calls for.
    fn define_line(&mut self, line: &[u8], style: Style) -> Option<Vec<u8>> {
        let (before, after) = line.split_once_str("cmakedefine")?;
        let binary = after.starts_with(b"01");
        let after = after.strip_prefix(b"01").unwrap_or(after);
        let name = after.trim_ascii_start();
        if !before.trim_ascii_end().ends_with(b"#") || !matches!(after.first(), Some(b' ' | b'\t')) {
            return None;
        }
        let name = &name[..name.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count()];
        let on = self.template_variable(name, style, true).is_some_and(|value| !truth::is_off(&value));
        let (text, ending) = after.split_at(after.len() - usize::from(after.ends_with(b"\n")));
        Some(match (binary, on) {
            (true, _) => [before, b"define", text, if on { b" 1" } else { b" 0" }, ending].concat(),
            (false, true) => [before, b"define", after].concat(),
            (false, false) => [b"/* #undef ", name, b" */", ending].concat(),
        })
    }

    /// Replaces `@VARIABLE@` and `${VARIABLE}` up to the end of the text or, inside a reference, its closing brace.
    fn substitute(&mut self, rest: &mut &[u8], style: Style, depth: usize, out: &mut Builder) {
        while let Some(at) = memchr::memchr3(b'@', b'$', b'}', rest) {
            out.push_bytes(rest.split_off(..at).unwrap_or_default());
            let name_length = rest[1..].iter().take_while(|&&byte| is_variable_byte(byte)).count();
            let value = match (rest[0], &rest[1..=name_length], rest.get(name_length + 1)) {
                (b'}', ..) if depth > 0 => return *rest = &rest[1..],
                (b'@', name @ [_, ..], Some(b'@')) => {
                    *rest = &rest[name_length + 2..];
                    self.template_variable(name, style, false)
                }
                (b'$', table @ (b"" | b"ENV" | b"CACHE"), Some(b'{')) if !style.at_only && depth < limits::NESTING => {
                    *rest = &rest[name_length + 2..];
                    let mut name = Builder::default();
                    self.substitute(rest, style, depth + 1, &mut name);
                    match (table, name.finish()) {
                        (b"ENV", name) => self.environment_variable(&name),
                        (b"CACHE", name) => self.names.find(&name).and_then(|name| self.cache_value(name)),
                        (_, name) => self.template_variable(&name, style, false),
                    }
                }
                _ => {
                    out.push_bytes(rest.split_off(..1).unwrap_or_default());
                    None
                }
            };
            match value {
                Some(value) if style.escape_quotes => out.push_bytes(&list::replace(&value, b"\"", &"\\\"".into())),
                Some(value) => out.push_bytes(&value),
                None => {}
            }
        }
        out.push_bytes(std::mem::take(rest));
    }
}
