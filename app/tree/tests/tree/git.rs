//! A scratch repository, worked on with git itself.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use cmedic_tree::{Repository, Tree};

pub struct Checkout(tempfile::TempDir);

impl Checkout {
    pub fn new() -> Self {
        let checkout = Self(tempfile::tempdir().unwrap());
        checkout.git("init -q -b main");
        checkout
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// The output, or `None` if git failed.
    pub fn attempt(&self, arguments: &str, input: &str) -> Option<String> {
        let mut command = Command::new("git");
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
        command.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"]).args(arguments.split(' '));
        let mut child = command
            .current_dir(self.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        output.status.success().then(|| String::from_utf8(output.stdout).unwrap().trim().to_owned())
    }

    #[track_caller]
    pub fn git(&self, arguments: &str) -> String {
        self.attempt(arguments, "").expect(arguments)
    }

    pub fn write(&self, path: &str, contents: &str) {
        let file = self.path().join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, contents).unwrap();
    }

    pub fn commit(&self, files: &[(&str, &str)]) -> String {
        files.iter().for_each(|(path, contents)| self.write(path, contents));
        self.git("add -A");
        self.git("commit -q --allow-empty -m change");
        self.git("rev-parse HEAD")
    }

    pub fn tree(&self, rev: &str) -> Tree {
        Repository::open(self.path()).unwrap().tree(rev).unwrap()
    }

    pub fn folder(&self) -> Tree {
        Tree::folder(self.path()).unwrap()
    }
}

pub fn text(tree: &Tree, path: &str) -> Option<String> {
    tree.read(path).unwrap().map(|bytes| String::from_utf8(bytes.to_vec()).unwrap())
}
