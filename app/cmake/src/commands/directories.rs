//! Running files: `add_subdirectory`, `include` and `include_guard`.

use super::Sections;
use crate::evaluator::Evaluator;
use crate::failure::{Flow, Stop, failure, limit, misuse, unknown_argument, wrong_arguments};
use crate::files::Written;
use crate::language::policies::Policy;
use crate::language::program::{self, Block, Provenance};
use crate::language::{FrameKind, names};
use crate::model::{ProblemKind, Span};
use crate::project::Directory;
use crate::syntax::SyntaxError;
use crate::text::{Value, list, path};
use crate::{host, limits};

pub fn add_subdirectory(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let flags = ["EXCLUDE_FROM_ALL", "SYSTEM"];
    let (source, options) = arguments.split_first().ok_or_else(wrong_arguments)?;
    let (source, options) = (this.source_path(source), Sections::new(options, &flags));
    if !this.files.is_file(&format!("{source}/CMakeLists.txt"))? {
        return this.absent(&source, "is not a directory with a CMakeLists.txt");
    }
    let binary = match options.positional(&flags).collect::<Vec<_>>()[..] {
        [binary] => this.binary_path(binary),
        [] => {
            let below = path::under(&source, &this.here().source).map(Value::from);
            this.binary_path(
                &below.ok_or_else(|| misuse("a directory that is not below this one needs a binary directory"))?,
            )
        }
        _ => return Err(wrong_arguments()),
    };
    if binary.len() > limits::PATH_BYTES {
        return Err(limit(format!("the path of a directory is over the limit of {} bytes", limits::PATH_BYTES)));
    }
    if this.project.directory_at.get(&binary).is_some_and(|&other| this.project.directories[other].binary == binary) {
        return Err(misuse(format!("the binary directory {binary} is already in use")));
    }
    let mut directory = Directory { source, binary, parent: Some(this.directory), ..Directory::default() };
    let parent = this.here();
    directory.flags.clone_from(&parent.flags);
    for inherited in [
        names::INCLUDE_DIRECTORIES,
        names::SYSTEM_INCLUDE_DIRECTORIES,
        names::COMPILE_DEFINITIONS,
        names::COMPILE_OPTIONS,
        names::LINK_OPTIONS,
        names::LINK_DIRECTORIES,
        names::LINK_LIBRARIES,
    ] {
        directory.properties.set(inherited, parent.properties.get(inherited).cloned());
    }
    directory.properties.set(names::EXCLUDE_FROM_ALL, options.has("EXCLUDE_FROM_ALL").then(|| "TRUE".into()));
    let is_system = options.has("SYSTEM") || parent.properties.is_on(names::SYSTEM);
    directory.properties.set(names::SYSTEM, is_system.then(|| "TRUE".into()));
    limits::hold(size_of::<Directory>() + 4 * directory.binary.len() + size_of_val(&directory.flags[..]));

    let (parent, index) = (this.directory, this.project.directories.len());
    this.here().children.push(index);
    this.in_frame(Some(FrameKind::Directory(index as u32)), |this| {
        let (outer_arguments, guessed) = (this.outer_arguments.take(), std::mem::take(&mut this.branch_guessed));
        this.enter_scope();
        this.enter_directory(directory);
        let outcome = this.read_directory();
        this.leave_scope();
        (this.directory, this.outer_arguments, this.branch_guessed) = (parent, outer_arguments, guessed);
        outcome
    })
}

/// The command that `add_subdirectory` replaced. It reads its directories after the current one.
pub fn subdirs(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    for directory in arguments.iter().filter(|word| **word != "EXCLUDE_FROM_ALL" && **word != "PREORDER") {
        super::defer::defer(this, &["CALL".into(), "add_subdirectory".into(), directory.clone()], None)?;
    }
    Ok(())
}

pub fn include(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let (name, options) = arguments.split_first().ok_or_else(wrong_arguments)?;
    let options = Sections::new(options, &["OPTIONAL", "RESULT_VARIABLE", "NO_POLICY_SCOPE"]);
    if name.is_empty() {
        return Ok(());
    }
    let module = if path::is_absolute(name) { None } else { this.find_module(&name.text())? };
    let file = module.unwrap_or_else(|| this.source_path(name));
    let found = this.include_file(&file, !options.has("NO_POLICY_SCOPE"))?;
    if let Some(variable) = options.one("RESULT_VARIABLE") {
        this.set(variable, if found { &*file } else { "NOTFOUND" });
    }
    if found || options.has("OPTIONAL") { Ok(()) } else { this.absent(&file, "is included, but is no file or module") }
}

pub fn include_guard(this: &mut Evaluator, arguments: &[Value]) -> Flow {
    let file = this.lookup(names::CMAKE_CURRENT_LIST_FILE).unwrap_or_default();
    let guard = this.names.joined(&[b"__INCGUARD_", &file]);
    let seen = match arguments {
        [] => this.lookup(guard).is_some(),
        [scope] if *scope == "GLOBAL" => this.project.properties.is_on(guard),
        [scope] if *scope == "DIRECTORY" => this.project.ancestors(this.directory).any(|d| d.properties.is_on(guard)),
        [.., other] => return Err(unknown_argument(other)),
    };
    match arguments {
        _ if seen => return Err(Stop::Return(Box::default())),
        [] => this.provide(guard, Some(Value::flag(true))),
        [scope] if *scope == "GLOBAL" => this.project.properties.set(guard, Some(Value::flag(true))),
        _ => this.here().properties.set(guard, Some(Value::flag(true))),
    }
    Ok(())
}

impl Evaluator {
    pub fn enter_directory(&mut self, mut directory: Directory) {
        (self.directory, directory.depth) = (self.project.directories.len(), self.variables.depth());
        self.provide(names::CMAKE_CURRENT_SOURCE_DIR, Some(directory.source.as_str().into()));
        self.provide(names::CMAKE_CURRENT_BINARY_DIR, Some(directory.binary.as_str().into()));
        self.files.enter(&directory.source);
        self.files.put(&directory.binary, Written::Directory);
        self.project.directory_at.entry(directory.source.clone()).or_insert(self.directory);
        self.project.directory_at.insert(directory.binary.clone(), self.directory);
        self.project.directories.push(directory);
    }

    /// Runs the current directory's `CMakeLists.txt`, then the calls deferred to its end.
    pub fn read_directory(&mut self) -> Flow {
        let file = format!("{}/CMakeLists.txt", self.here().source);
        let program = self.load(&file)?.ok_or_else(|| missing(&file, "does not exist"))?;
        self.set_list_file(&file.as_str().into());
        let is_own_parent = !self.is_new(Policy::DIRECTORY_HAS_NO_PARENT_FILE);
        self.provide(names::CMAKE_PARENT_LIST_FILE, is_own_parent.then(|| file.into()));
        let policy_depth = self.policies.depth();
        self.policies.push();
        let outcome = self.run_body(&program, None).and_then(|()| self.run_deferred());
        self.policies.truncate(policy_depth);
        let (toolchain, variables) = (self.toolchain(), self.own_variables());
        (self.here().toolchain, self.here().variables) = (toolchain, Some(variables));
        outcome
    }

    fn set_list_file(&mut self, file: &Value) {
        self.provide(
            names::CMAKE_CURRENT_LIST_DIR,
            Some(file.slice(0..file.iter().rposition(|&b| b == b'/').unwrap_or(0))),
        );
        self.provide(names::CMAKE_CURRENT_LIST_FILE, Some(file.clone()));
    }

    /// The file of a module in `CMAKE_MODULE_PATH`, or of one of CMake's own.
    pub fn find_module(&mut self, name: &str) -> Flow<Option<String>> {
        let mut in_package = None;
        for directory in list::split(&self.setting("CMAKE_MODULE_PATH").unwrap_or_default()) {
            self.check_limits()?;
            let file = path::absolute(&self.source_path(&directory), &format!("{name}.cmake"));
            if self.files.is_file(&file)? {
                return Ok(Some(file));
            }
            in_package = in_package.or(host::is_package_path(&file).then_some(file));
        }
        Ok(host::module_path(name).or(in_package.filter(|_| !name.contains(['/', '.']))))
    }

    /// Runs a script in the current scope, and says whether it exists.
    pub fn include_file(&mut self, file: &str, own_policies: bool) -> Flow<bool> {
        let Some(program) = self.load(file)? else { return Ok(false) };
        let (including, parent) =
            (self.lookup(names::CMAKE_CURRENT_LIST_FILE), self.lookup(names::CMAKE_PARENT_LIST_FILE));
        self.provide(names::CMAKE_PARENT_LIST_FILE, including.clone());
        self.set_list_file(&file.into());
        let policy_depth = self.policies.depth();
        if own_policies {
            self.policies.push();
        }
        let kind = path::in_tree(file).map(|_| FrameKind::Include);
        let outcome = self.in_frame(kind, |this| this.run_body(&program, None));
        self.policies.truncate(policy_depth);
        self.set_list_file(&including.unwrap_or_default());
        self.provide(names::CMAKE_PARENT_LIST_FILE, parent);
        outcome.map(|()| true)
    }

    /// Runs text as code of the running command.
    pub fn run_text(&mut self, text: &[u8]) -> Flow {
        let program = self.compile(text, Provenance::Elsewhere)?;
        self.in_frame(None, |this| this.run_body(&program, None))
    }

    fn load(&mut self, file: &str) -> Flow<Option<Block>> {
        if self.files.written.contains_key(file) {
            return self.files.read(file)?.map(|text| self.compile(&text, Provenance::Elsewhere)).transpose();
        }
        if let Some(program) = self.programs.get(file) {
            return Ok(Some(program.clone()));
        }
        let program = if let Some(text) = host::module_text(file) {
            self.compile(text.as_bytes(), Provenance::Elsewhere)?
        } else {
            let Some((text, script)) = self.files.read(file)?.zip(path::in_tree(file)) else { return Ok(None) };
            self.scripts.push(script.into());
            let program = self.compile(&text, Provenance::Tree(self.scripts.len() as u32 - 1))?;
            if program.is_empty() && text.trim_ascii_end().iter().rfind(|byte| b"\r\n".contains(byte)) == Some(&b'\r') {
                let message =
                    format!("the lines of {script} end in a carriage return alone, so CMake reads it as one comment");
                self.settle(Err(failure(ProblemKind::Unsupported, "", message)))?;
            }
            program
        };
        self.programs.insert(file.to_owned(), program.clone());
        Ok(Some(program))
    }

    fn compile(&mut self, text: &[u8], from: Provenance) -> Flow<Block> {
        program::compile(text, from, &mut self.names, &mut self.places).map_err(
            |SyntaxError { offset, line, message }| {
                if let Provenance::Tree(file) = from {
                    let span = Span { file, start: offset as u32, end: (offset + 1).min(text.len()) as u32, line };
                    self.site.place = self.places.add(span, names::EMPTY);
                }
                let kind = if message.contains("limit") { ProblemKind::Limit } else { ProblemKind::Syntax };
                self.settle(Err(failure(kind, "", message))).err().unwrap_or(Stop::Halt)
            },
        )
    }

    /// The outcome of needing a file that is not there: the tree's fault only if we could have seen the file.
    pub fn absent(&mut self, file: &str, complaint: &str) -> Flow {
        if host::is_package_path(file) {
            self.assume(file.to_owned(), "a file of a package, which leaves the build as it is");
            self.host.note_unread(path::file_name(file));
            return Ok(());
        }
        if let Some(submodule) = self.files.absent_submodule(file)? {
            return Err(failure(
                ProblemKind::Unsupported,
                &submodule,
                format!("the submodule {submodule} is not checked out"),
            ));
        }
        if path::in_tree(file).or(path::under(file, crate::BUILD_ROOT)).is_none() {
            return Err(failure(
                ProblemKind::Unsupported,
                file,
                format!("{file} lies outside the tree, where nothing is read"),
            ));
        }
        // A program that we did not run may have written it.
        self.guessing |= self.host.ran_unknown_program && path::in_tree(file).is_none();
        Err(missing(file, complaint))
    }

    /// The directory, read or being read, with this source or binary path.
    pub fn directory_at(&mut self, path: &Value) -> Flow<usize> {
        let found = self.project.directory_at.get(&self.source_path(path)).copied();
        found.ok_or_else(|| misuse(format!("the directory \"{path}\" has not been added")))
    }
}

fn missing(file: &str, complaint: &str) -> Stop {
    let shown = path::in_tree(file).unwrap_or(file);
    failure(ProblemKind::MissingFile, shown, format!("{shown} {complaint}"))
}
