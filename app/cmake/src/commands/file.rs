//! `file`. What it writes stays in memory, where later commands can read it.

use bstr::ByteSlice;

use super::{Sections, copy, glob, string};
use crate::evaluator::Evaluator;
use crate::failure::{Flow, misuse, wrong_arguments};
use crate::files::Written;
use crate::language::policies::Policy;
use crate::limits;
use crate::project::PendingFile;
use crate::text::{Value, list, number, path};

pub fn file(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let [operation, first, rest @ ..] = arguments else {
        let takes_any_number =
            |word: &Value| word.starts_with(b"REMOVE") || word.starts_with(b"TOUCH") || *word == "MAKE_DIRECTORY";
        return if arguments.iter().any(takes_any_number) { Ok(()) } else { Err(wrong_arguments()) };
    };
    let (operands, file) = (&arguments[1..], this.source_path(first));
    match (&**operation, rest) {
        (b"GLOB", _) => glob::glob(this, operands, false)?,
        (b"GLOB_RECURSE", _) => glob::glob(this, operands, true)?,
        (b"WRITE", _) => this.files.write(&file, Value::join(rest, b"")),
        (b"APPEND", _) => this.files.append(&file, rest)?,
        (b"READ", [out, options @ ..]) => {
            let contents = read(this, &file, options)?;
            this.set(out, contents);
        }
        (b"STRINGS", [out, options @ ..]) => {
            let lines = strings(this, &file, options)?;
            this.set(out, lines);
        }
        (b"SIZE", [out]) => {
            let size = this.contents(&file)?.len();
            this.set(out, Value::number(size));
        }
        (_, [out]) if string::is_hash(operation) => {
            let digest = string::hash(operation, &this.contents(&file)?)?;
            this.set(out, digest);
        }
        (b"TIMESTAMP", [out, format @ ..]) => {
            let exists = this.exists(&file)?;
            this.set(out, if exists { string::timestamp(format) } else { Default::default() });
        }
        (b"MAKE_DIRECTORY", _) => make_directory(this, operands)?,
        (b"TOUCH", _) => operands.iter().try_for_each(|name| this.files.append(&this.source_path(name), &[]))?,
        (b"REMOVE" | b"REMOVE_RECURSE", _) => {
            for name in operands.iter().filter(|name| !name.is_empty()) {
                let file = this.source_path(name);
                if *operation == "REMOVE_RECURSE" || !this.files.is_directory(&file)? {
                    this.files.remove(&file);
                }
                this.check_limits()?;
            }
        }
        (b"RENAME" | b"COPY_FILE" | b"CREATE_LINK", [to, options @ ..]) => {
            let (to, result) = (this.source_path(to), Sections::new(options, &["RESULT"]).one("RESULT"));
            let is_refused = options.iter().any(|option| *option == "NO_REPLACE") && this.files.kind(&to)?.is_some()
                || *operation == "COPY_FILE" && this.files.is_directory(&file)?;
            let copied = !is_refused && this.copy(&file, &to)? || *operation == "CREATE_LINK";
            if copied && *operation == "RENAME" && file != to {
                this.files.remove(&file);
            }
            match result {
                Some(result) => this.set(result, if copied { "0" } else { "No such file or directory" }),
                None if copied => {}
                None => this.absent(&file, "does not exist")?,
            }
        }
        (b"COPY" | b"INSTALL", _) => copy::copy_into(this, operands)?,
        (b"RELATIVE_PATH", [base, target]) => {
            if !path::is_absolute(base) || !path::is_absolute(target) {
                return Err(misuse("RELATIVE_PATH needs full paths"));
            }
            let relative = path::relative(&this.source_path(target), &this.source_path(base));
            let only_up = relative.split('/').all(|part| part == "..");
            let slash = if only_up { "/" } else { "" };
            this.set(first, if relative == "." { String::new() } else { relative + slash });
        }
        (b"REAL_PATH", [out, options @ ..]) => {
            let base = Sections::new(options, &["BASE_DIRECTORY"]).one("BASE_DIRECTORY").cloned().unwrap_or_default();
            this.set(out, path::absolute(&this.source_path(&base), &first.text()));
        }
        (b"TO_CMAKE_PATH" | b"TO_NATIVE_PATH", [out]) => {
            let convert = |part: &str| {
                if *operation == "TO_CMAKE_PATH" {
                    path::tidy(part)
                } else {
                    part.replace("//", "/").replace(' ', "\\ ")
                }
            };
            this.set(
                out,
                first.text().split(this.settings.platform.path_separator()).map(convert).collect::<Vec<_>>().join(";"),
            );
        }
        (b"CONFIGURE", _) => {
            let options = Sections::new(operands, &["OUTPUT", "CONTENT"]);
            let (output, template) = options.one("OUTPUT").zip(options.one("CONTENT")).ok_or_else(wrong_arguments)?;
            let contents = this.configure_text(template, operands)?;
            this.files.write(&this.binary_path(output), contents);
        }
        (b"GENERATE", _) => generate(this, operands)?,
        (b"DOWNLOAD" | b"UPLOAD" | b"ARCHIVE_EXTRACT" | b"ARCHIVE_CREATE", _) => {
            this.assume(format!("file({operation} {first})"), "succeeds, with contents that are not known");
            this.host.ran_unknown_program = true;
            Sections::new(rest, &["STATUS"]).one("STATUS").inspect(|status| this.set(status, "0;\"No error\""));
        }
        (b"LOCK", _) => {
            _ = Sections::new(rest, &["RESULT_VARIABLE"]).one("RESULT_VARIABLE").inspect(|out| this.set(out, "0"))
        }
        (b"READ_SYMLINK", [_]) if path::in_tree(&file).is_some() && !this.files.is_symlink(&file)? => {
            return Err(misuse(format!("{first} is not a symbolic link")));
        }
        (b"READ_SYMLINK", [out]) => {
            this.assume(format!("file(READ_SYMLINK {first})"), "the link itself");
            this.set(out, file);
        }
        (b"CHMOD" | b"CHMOD_RECURSE" | b"TOUCH_NOCREATE" | b"GET_RUNTIME_DEPENDENCIES", _) => {}
        _ => return Err(misuse(format!("has no operation {operation} with these arguments"))),
    }
    Ok(())
}

pub fn make_directory(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let options = Sections::new(arguments, &["RESULT"]);
    options.leading.iter().for_each(|name| this.files.put(&this.source_path(name), Written::Directory));
    options.one("RESULT").inspect(|result| this.set(result, "0"));
    Ok(())
}

/// The command that `file(WRITE)` replaced.
pub fn write_file(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let (appends, text): (Vec<Value>, Vec<Value>) = arguments.iter().cloned().partition(|word| *word == "APPEND");
    file(this, &[vec![if appends.is_empty() { "WRITE" } else { "APPEND" }.into()], text, vec!["\n".into()]].concat())
}

fn size_option(options: &Sections<'_>, keyword: &'static str) -> Option<usize> {
    options.one(keyword).and_then(|size| usize::try_from(number::leading_integer(size)).ok())
}

fn read(this: &mut Evaluator, file: &str, options: &[Value]) -> Flow<Value> {
    let (contents, options) = (this.contents(file)?, Sections::new(options, &["OFFSET", "LIMIT", "HEX"]));
    let mut part = contents.starting_at(size_option(&options, "OFFSET").unwrap_or(0).min(contents.len()));
    if !options.has("HEX") {
        part = list::replace(&part, b"\r\n", &"\n".into());
    }
    let (mut kept, rest) = match size_option(&options, "LIMIT").filter(|&limit| limit < part.len()) {
        Some(limit) => (part.slice(0..limit), part.starting_at(limit)),
        None => (part, Value::default()),
    };
    if options.has("HEX") {
        return Ok(hex::encode(&*kept).into());
    }
    // A line that the limit cuts short keeps its ending.
    if kept.last().is_some_and(|&byte| byte != b'\n') && rest.contains(&b'\n') {
        kept.append(&["\n".into()], b"");
    }
    Ok(kept)
}

fn strings(this: &mut Evaluator, file: &str, options: &[Value]) -> Flow<Value> {
    let keywords = [
        "LENGTH_MAXIMUM",
        "LENGTH_MINIMUM",
        "LIMIT_COUNT",
        "LIMIT_INPUT",
        "LIMIT_OUTPUT",
        "NEWLINE_CONSUME",
        "REGEX",
        "ENCODING",
    ];
    let (contents, options) = (this.contents(file)?, Sections::new(options, &keywords));
    limits::spend(contents.len() as u64 * 8);
    let text = contents.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&contents);
    let text = text[..size_option(&options, "LIMIT_INPUT").unwrap_or(usize::MAX).min(text.len())].replace("\r", "");
    let (keeps_newlines, encoded) = (options.has("NEWLINE_CONSUME"), options.has("ENCODING"));
    let is_text =
        |byte: u8| matches!(byte, b' '..=b'~' | b'\t') || byte == b'\n' && keeps_newlines || byte >= 0x80 && encoded;
    let regex = options.one("REGEX").map(|pattern| this.regexes.get(pattern)).transpose()?;
    let shortest = size_option(&options, "LENGTH_MINIMUM").unwrap_or(0);
    let [longest, most] = ["LENGTH_MAXIMUM", "LIMIT_COUNT"]
        .map(|key| size_option(&options, key).filter(|&n| n > 0).unwrap_or(usize::MAX));
    let mut found = Vec::new();
    for run in text.split_inclusive(|&byte| !is_text(byte)) {
        let line = &run[..run.len() - usize::from(run.last().is_some_and(|&byte| !is_text(byte)))];
        // An empty string counts only as an empty line.
        for piece in line.chunks(longest).chain((run == b"\n" && !keeps_newlines).then_some(&[][..])) {
            let groups = regex.as_ref().map(|regex| regex.find(piece));
            if piece.len() >= shortest && found.len() < most.min(limits::ELEMENTS + 1) && !matches!(groups, Some(None))
            {
                found.push(Value::from(piece));
                if let Some(groups) = groups.filter(|_| this.is_new(Policy::FILE_STRINGS_STORES_MATCHES)) {
                    this.store_matches(&piece.into(), groups.as_ref());
                }
            }
        }
    }
    if let Some(mut room) = size_option(&options, "LIMIT_OUTPUT").filter(|&room| room > 0) {
        found.retain(|line| {
            room = room.saturating_sub(line.len() + 1);
            room > 0
        });
    }
    Ok(list::escaped(&found))
}

fn generate(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let options = Sections::new(arguments, &["OUTPUT", "INPUT", "CONTENT", "CONDITION", "TARGET"]);
    let template = options.one("INPUT").map(|input| this.source_path(input));
    let file = PendingFile {
        site: this.site,
        directory: this.directory,
        output: options.one("OUTPUT").cloned().ok_or_else(wrong_arguments)?,
        contents: options.one("CONTENT").cloned().unwrap_or_default(),
        template,
        condition: options.one("CONDITION").cloned(),
        target: options.one("TARGET").and_then(|name| this.find_target(name)),
    };
    limits::hold(size_of::<PendingFile>());
    this.project.pending_files.push(file);
    Ok(())
}

impl Evaluator {
    /// The contents of a file that a command cannot do without.
    fn contents(&mut self, file: &str) -> Flow<Value> {
        self.files
            .read(file)?
            .map_or_else(|| self.absent(file, "is read, but does not exist").map(|()| Value::default()), Ok)
    }
}
