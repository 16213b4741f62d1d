//! `execute_process` and its relatives. No program runs: the common ones are answered, and the rest succeed silently.

use super::facts;
use crate::Platform;
use crate::commands::Sections;
use crate::evaluator::Evaluator;
use crate::failure::{Flow, Stop, wrong_arguments};
use crate::files::Written;
use crate::model::ProblemKind;
use crate::text::{Value, list, path};

const KEYWORDS: &[&str] = &[
    "COMMAND",
    "WORKING_DIRECTORY",
    "TIMEOUT",
    "RESULT_VARIABLE",
    "RESULTS_VARIABLE",
    "OUTPUT_VARIABLE",
    "ERROR_VARIABLE",
    "INPUT_FILE",
    "OUTPUT_FILE",
    "ERROR_FILE",
    "OUTPUT_QUIET",
    "ERROR_QUIET",
    "COMMAND_ECHO",
    "ENCODING",
    "OUTPUT_STRIP_TRAILING_WHITESPACE",
    "ERROR_STRIP_TRAILING_WHITESPACE",
    "ECHO_OUTPUT_VARIABLE",
    "ECHO_ERROR_VARIABLE",
    "COMMAND_ERROR_IS_FATAL",
];

pub fn execute_process(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let options = Sections::new(arguments, KEYWORDS);
    let command = options.each("COMMAND").next().filter(|command| !command.is_empty()).ok_or_else(wrong_arguments)?;
    let directory =
        path::absolute(crate::BUILD_ROOT, &options.one("WORKING_DIRECTORY").map(Value::text).unwrap_or_default());
    let (status, output) = this.pretend(command, &directory)?;
    let output = Value::from(output);
    let (mut output, mut error) = (output, Value::default());
    // Apple's linker introduces itself on standard error.
    if output.starts_with(b"@(#)") {
        error = std::mem::take(&mut output);
    }
    if options.has("OUTPUT_STRIP_TRAILING_WHITESPACE") {
        output = output.slice(0..output.trim_ascii_end().len());
    }
    options
        .one("OUTPUT_FILE")
        .inspect(|file| this.files.write(&path::absolute(&directory, &file.text()), output.clone()));
    options
        .one("ERROR_FILE")
        .inspect(|file| this.files.write(&path::absolute(&directory, &file.text()), error.clone()));
    let results = [
        ("ERROR_VARIABLE", error),
        ("OUTPUT_VARIABLE", output),
        ("RESULT_VARIABLE", status.into()),
        ("RESULTS_VARIABLE", status.into()),
    ];
    for (keyword, value) in results {
        options.one(keyword).inspect(|variable| this.set(variable, value));
    }
    Ok(())
}

pub fn exec_program(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let options = Sections::new(arguments, &["ARGS", "OUTPUT_VARIABLE", "RETURN_VALUE"]);
    let command: Vec<Value> = options.leading.iter().take(1).chain(options.all("ARGS")).cloned().collect();
    let (status, output) = this.pretend(&command, crate::BUILD_ROOT)?;
    options.one("OUTPUT_VARIABLE").inspect(|variable| this.set(variable, output.trim()));
    options.one("RETURN_VALUE").inspect(|variable| this.set(variable, status));
    Ok(())
}

impl Evaluator {
    /// The exit status and output of a command line.
    fn pretend(&mut self, command: &[Value], directory: &str) -> Flow<(&'static str, String)> {
        let words: Vec<_> = command.iter().map(Value::text).collect();
        let (program, rest) = words.split_first().ok_or_else(wrong_arguments)?;
        let (program, rest): (_, Vec<&str>) = (path::file_name(program), rest.iter().map(|word| &**word).collect());
        let platform = self.settings.platform;
        let triple = if platform == Platform::Darwin { "arm64-apple-darwin24.0.0" } else { "x86_64-unknown-linux-gnu" };
        let has = |word: &str| words.iter().any(|given| given.contains(word));
        let asks_linker = has("-Wl,--version") || has("-Wl,-v") || program == "ld" || has("ld -v");
        let (status, output) = match (program, &rest[..]) {
            ("cmake", ["-E", tool, operands @ ..])
                if let Some(output) = self.cmake_tool(tool, operands, directory)? =>
            {
                return Ok(("0", output));
            }
            ("cmake", _) if let Some(succeeded) = self.cmake_script(&rest, directory)? => {
                return Ok((if succeeded { "0" } else { "1" }, String::new()));
            }
            ("cc" | "c++" | "gcc" | "g++", _) if rest.contains(&"-c") => {
                let accepted = rest.iter().all(|flag| !flag.starts_with('-') || facts::accepts_flag(platform, flag));
                (if accepted && self.sources_compile(command)? { "0" } else { "1" }, String::new())
            }
            ("cmake", ["-E", "false"]) => return Ok(("1", String::new())),
            _ if has("config.guess") || has("-dumpmachine") || has("-print-target-triple") => {
                ("0", format!("{triple}\n"))
            }
            _ if asks_linker && platform == Platform::Darwin => ("0", "@(#)PROGRAM:ld PROJECT:ld-1115.7\n".into()),
            _ if asks_linker && platform == Platform::Emscripten => ("0", "LLD 20.1.0\n".into()),
            _ if asks_linker => ("0", "GNU ld (GNU Binutils) 2.40\n".into()),
            ("cc" | "c++" | "gcc" | "g++", _) if has("-dumpversion") || has("-dumpfullversion") => {
                ("0", "12.2.0\n".into())
            }
            ("cc" | "c++" | "gcc" | "g++", _) if has("--version") || rest.contains(&"-v") => {
                ("0", format!("gcc version 12.2.0\nTarget: {triple}\n"))
            }
            ("ninja", ["--version"]) => ("0", "1.13.0\n".into()),
            ("uname", ["-m" | "-p"]) => ("0", format!("{}\n", triple.split('-').next().unwrap_or_default())),
            ("uname", _) => ("0", if platform == Platform::Darwin { "Darwin\n" } else { "Linux\n" }.into()),
            // The tree is read without its history.
            ("git", _) if !has("clone") && !has("checkout") && !has("submodule") && !has("apply") => {
                ("128", String::new())
            }
            // A script that is given a list usually maps it to another.
            (_, [.., "-c", _, _, last] | [.., "-c", _, last]) if program.starts_with("python") => {
                ("0", (*last).to_owned())
            }
            // Any other is usually asked where something is installed.
            _ if program.starts_with("python") && (has("print") || has(".py") || has("-m")) => {
                self.host.ran_unknown_program |= !has("-c");
                ("0", format!("{}/python", super::PACKAGE_ROOT))
            }
            _ => {
                self.host.ran_unknown_program |=
                    !matches!(program, "ar" | "ranlib" | "ls" | "cc" | "c++") && !has("import ");
                ("0", String::new())
            }
        };
        let shown: String =
            words.join(" ").split_whitespace().collect::<Vec<_>>().join(" ").chars().take(120).collect();
        self.assume(
            format!("running `{shown}`"),
            format!("exits with {status} and prints {:.120}", format!("{:?}", output.trim())),
        );
        Ok((status, output))
    }

    /// Runs `cmake -DNAME=VALUE... -P script` in a scope of its own, for the files that it writes, and says whether
    /// it succeeded. Its errors are its own, as they would be in another process.
    fn cmake_script(&mut self, arguments: &[&str], directory: &str) -> Flow<Option<bool>> {
        let Some([_, script, ..]) = arguments.iter().position(|word| *word == "-P").map(|at| &arguments[at..]) else {
            return Ok(None);
        };
        let script = path::absolute(directory, script);
        let Some(text) = self.files.read(&script)? else { return Ok(None) };
        self.assume(format!("running {script}"), "it sees the variables of the project too");
        let (known, mut words) = (self.problems.len(), arguments.iter());
        self.enter_scope();
        while let Some(word) = words.next() {
            let definition = if *word == "-D" { words.next().copied() } else { word.strip_prefix("-D") };
            if let Some((name, value)) = definition.and_then(|definition| definition.split_once('=')) {
                self.define(name.split(':').next().unwrap_or(name), value);
            }
        }
        for name in ["CMAKE_SOURCE_DIR", "CMAKE_BINARY_DIR", "CMAKE_CURRENT_SOURCE_DIR", "CMAKE_CURRENT_BINARY_DIR"] {
            self.define(name, directory);
        }
        self.define("CMAKE_CURRENT_LIST_DIR", path::parent(&script));
        self.define("CMAKE_CURRENT_LIST_FILE", &*script);
        self.define("CMAKE_SCRIPT_MODE_FILE", &*script);
        let policy_depth = self.policies.depth();
        self.policies.push();
        let outcome = self.run_text(&text);
        let outcome = self.settle(outcome);
        self.policies.truncate(policy_depth);
        self.leave_scope();
        if self.problems[known..].iter().any(|problem| problem.0.kind == ProblemKind::Limit) {
            return Err(Stop::Halt);
        }
        self.guessing = true;
        Ok(Some(self.problems.split_off(known).is_empty() && outcome.is_ok()))
    }

    /// The output of `cmake -E`, for the tools that work on files and text.
    fn cmake_tool(&mut self, tool: &str, operands: &[&str], directory: &str) -> Flow<Option<String>> {
        let files: Vec<String> =
            operands.iter().filter(|word| !word.starts_with('-')).map(|word| path::absolute(directory, word)).collect();
        match (tool, &files[..]) {
            ("echo", _) => return Ok(Some(operands.join(" ") + "\n")),
            ("true", _) => {}
            ("echo_append", _) => return Ok(Some(operands.join(" "))),
            ("make_directory", _) => files.iter().for_each(|file| self.files.put(file, Written::Directory)),
            ("touch", _) => files.iter().try_for_each(|file| self.files.append(file, &[]))?,
            ("rm" | "remove" | "remove_directory", _) => files.iter().for_each(|file| self.files.remove(file)),
            ("copy" | "copy_if_different" | "copy_directory" | "create_symlink" | "rename", [sources @ .., to]) => {
                let into = matches!(tool, "copy" | "copy_if_different") && self.files.is_directory(to)?;
                for source in sources {
                    self.copy(source, &path::absolute(to, if into { path::file_name(source) } else { "" }))?;
                    if tool == "rename" {
                        self.files.remove(source);
                    }
                }
            }
            _ => return Ok(None),
        }
        Ok(Some(String::new()))
    }
}

pub fn system_information(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let options = Sections::new(arguments, &["RESULT", "QUERY"]);
    let out = options.one("RESULT").ok_or_else(wrong_arguments)?;
    let mut answers = Vec::new();
    for key in options.all("QUERY") {
        let answer = match &*key.text() {
            "OS_NAME" => this.setting("CMAKE_HOST_SYSTEM_NAME").unwrap_or_default(),
            "OS_PLATFORM" => this.setting("CMAKE_HOST_SYSTEM_PROCESSOR").unwrap_or_default(),
            "HOSTNAME" | "FQDN" => "localhost".into(),
            key if key.starts_with("NUMBER_OF_") => "8".into(),
            key if key.ends_with("_MEMORY") => "32768".into(),
            key if key.starts_with("HAS_") || key == "IS_64BIT" => "1".into(),
            _ => Value::default(),
        };
        this.assume(format!("the host's {key}"), answer.to_string());
        answers.push(answer);
    }
    this.set(out, list::escaped(&answers));
    Ok(())
}

pub fn site_name(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let [out] = arguments else { return Err(wrong_arguments()) };
    let name = this.names.of(out);
    this.set_cache(name, "localhost".into(), &"STRING".into(), &Value::default(), false);
    Ok(())
}

pub fn build_command(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    this.set(arguments.first().ok_or_else(wrong_arguments)?, "/usr/bin/cmake --build .");
    Ok(())
}

pub fn variable_watch(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    if let [variable, command] = arguments {
        this.assume(format!("variable_watch({variable} {command})"), "the command is never called");
    }
    Ok(())
}
