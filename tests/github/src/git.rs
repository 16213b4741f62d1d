//! A bare repository, worked on and served by the real `git`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::http::{Answer, Call};

/// One change to one file.
#[derive(Clone)]
pub enum Edit {
    Write(String, Vec<u8>),
    Replace {
        path: String,
        find: String,
        with: String,
    },
    Append(String, String),
    /// Pins a submodule at this path to this commit.
    Pin(String, String),
    /// Puts a directory here in which a dozen git objects describe a million million files.
    Bomb(String),
}

impl Edit {
    pub fn write(path: &str, contents: impl Into<Vec<u8>>) -> Self {
        Self::Write(path.to_owned(), contents.into())
    }

    /// Replaces the first `find`, which must be there.
    pub fn replace(path: &str, find: &str, with: &str) -> Self {
        Self::Replace { path: path.to_owned(), find: find.to_owned(), with: with.to_owned() }
    }

    pub fn path(&self) -> &str {
        let (Self::Write(path, _)
        | Self::Replace { path, .. }
        | Self::Append(path, _)
        | Self::Pin(path, _)
        | Self::Bomb(path)) = self;
        path
    }

    pub fn append(path: &str, text: &str) -> Self {
        Self::Append(path.to_owned(), text.to_owned())
    }
}

#[derive(Clone)]
pub struct Git(PathBuf);

impl Git {
    pub fn init(path: PathBuf) -> Self {
        std::fs::create_dir_all(&path).expect("the stand-in's folder is writable");
        let git = Self(path);
        git.must(&["init", "--quiet", "--bare", "--template=", "--initial-branch=main"]);
        git
    }

    /// A repository whose `main` is the HEAD of `checkout`. It borrows that checkout's objects, and adds none to it.
    pub fn borrow(path: PathBuf, checkout: &Path) -> Option<Self> {
        let common = ["rev-parse", "--path-format=absolute", "--git-common-dir"];
        let source = Self(checkout.to_owned());
        let (folder, head) = (PathBuf::from(source.text(&common)?), source.text(&["rev-parse", "HEAD"])?);
        let git = Self::init(path);
        std::fs::write(git.0.join("objects/info/alternates"), format!("{}/objects\n", folder.display())).ok()?;
        if folder.join("shallow").exists() {
            std::fs::copy(folder.join("shallow"), git.0.join("shallow")).ok()?;
        }
        git.set("refs/heads/main", &head);
        Some(git)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    fn command(&self) -> Command {
        let mut command = Command::new("git");
        command.current_dir(&self.0).env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        command.args(["-c", "uploadpack.allowAnySHA1InWant=true", "-c", "core.quotePath=false"]);
        command.args(["-c", "user.name=GitHub", "-c", "user.email=noreply@example.com", "-c", "safe.directory=*"]);
        command
    }

    fn run(command: &mut Command, input: &[u8]) -> Option<Vec<u8>> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
        let mut stdin = child.stdin.take()?;
        let output = std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output()
        });
        output.ok().filter(|output| output.status.success()).map(|output| output.stdout)
    }

    pub fn text(&self, arguments: &[&str]) -> Option<String> {
        let output = Self::run(self.command().args(arguments), b"")?;
        Some(String::from_utf8_lossy(&output).trim_end_matches('\n').to_owned())
    }

    fn must(&self, arguments: &[&str]) -> String {
        self.text(arguments).unwrap_or_else(|| panic!("git {arguments:?} failed"))
    }

    pub fn resolve(&self, revision: &str) -> Option<String> {
        self.text(&["rev-parse", "--verify", "--quiet", &format!("{revision}^{{commit}}")])
    }

    pub fn set(&self, reference: &str, commit: &str) {
        self.must(&["update-ref", reference, commit]);
    }

    pub fn read(&self, revision: &str, path: &str) -> Option<Vec<u8>> {
        Self::run(self.command().args(["cat-file", "blob", &format!("{revision}:{path}")]), b"")
    }

    /// Makes a commit that no branch points to yet.
    pub fn commit(&self, parent: Option<&str>, author: &str, message: &str, edits: &[Edit]) -> String {
        self.commit_at(chrono::Utc::now(), parent, author, message, edits)
    }

    pub fn commit_at(
        &self,
        at: chrono::DateTime<chrono::Utc>,
        parent: Option<&str>,
        author: &str,
        message: &str,
        edits: &[Edit],
    ) -> String {
        let mut files = std::collections::BTreeMap::<&str, Vec<u8>>::new();
        let mut trees = String::new();
        for edit in edits {
            let mut current = |path: &str| {
                let bytes = files.remove(path).or_else(|| self.read(parent?, path));
                String::from_utf8(bytes.unwrap_or_else(|| panic!("there is no {path}"))).expect("a text file")
            };
            let (path, contents) = match edit {
                Edit::Bomb(path) => {
                    trees += &format!("M 040000 {} {path}\n", self.bomb());
                    continue;
                }
                Edit::Pin(path, commit) => {
                    trees += &format!("M 160000 {commit} {path}\n");
                    continue;
                }
                Edit::Write(path, contents) => (path, contents.clone()),
                Edit::Append(path, text) => (path, (current(path) + text).into()),
                Edit::Replace { path, find, with } => {
                    let text = current(path);
                    assert!(text.contains(find), "{path} does not contain {find:?}");
                    (path, text.replacen(find, with, 1).into())
                }
            };
            files.insert(path, contents);
        }
        let from = parent.map(|parent| format!("from {parent}\n")).unwrap_or_default();
        // The same change twice in one second must still be two commits.
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let count = COUNT.fetch_add(1, Ordering::Relaxed);
        let (now, length) = (at.timestamp(), message.len());
        let mut stream = format!(
            "commit refs/scratch\nmark :1\ncommitter {author} <{count}@example.com> {now} +0000\n\
             data {length}\n{message}\n{from}{trees}"
        )
        .into_bytes();
        for (path, contents) in files {
            stream.extend(format!("M 100644 inline {path}\ndata {}\n", contents.len()).bytes().chain(contents));
        }
        stream.extend(b"\nget-mark :1\n");
        let id = Self::run(self.command().args(["fast-import", "--quiet", "--force"]), &stream).expect("a commit");
        String::from_utf8_lossy(&id).trim().to_owned()
    }

    /// Makes a commit from a patch file, unless that does not apply.
    pub fn apply(&self, parent: &str, patch: &[u8]) -> Option<String> {
        self.must(&["read-tree", parent]);
        Self::run(self.command().args(["apply", "--cached"]), patch)?;
        Some(self.must(&["commit-tree", &self.must(&["write-tree"]), "-p", parent, "-m", "A patch"]))
    }

    fn bomb(&self) -> String {
        let make = |arguments: &[&str], input: &str| {
            let id = Self::run(self.command().args(arguments), input.as_bytes()).expect("an object");
            String::from_utf8_lossy(&id).trim().to_owned()
        };
        let ten =
            |entry: String| make(&["mktree"], &(0..10).map(|n| format!("{entry}\t{n}.cpp\n")).collect::<String>());
        let files = ten(format!("100644 blob {}", make(&["hash-object", "-w", "--stdin"], "int boom;\n")));
        (1..12).fold(files, |tree, _| ten(format!("040000 tree {tree}")))
    }

    pub fn merge(&self, base: &str, head: &str) -> String {
        let tree = self.must(&["merge-tree", "--write-tree", base, head]);
        self.must(&["commit-tree", &tree, "-p", base, "-p", head, "-m", "Merge"])
    }

    /// Each file that a pull request changes, with its hunks as GitHub's `patch` field has them.
    pub fn patches(&self, base: &str, head: &str) -> Vec<(String, String)> {
        let diff = self.must(&["diff", "--no-renames", "--unified=3", &format!("{base}...{head}")]);
        let file = |section: &str| {
            let (header, hunks) = section.split_at(section.find("\n@@")? + 1);
            let path = header.lines().find_map(|line| line.strip_prefix("+++ b/"))?;
            Some((path.trim_end_matches('\t').to_owned(), hunks.to_owned()))
        };
        diff.split("\ndiff --git ").filter_map(file).collect()
    }

    /// Answers a request of git's smart HTTP protocol. `service` is the part of the path after the repository.
    pub fn serve(&self, call: &Call, service: &str) -> Answer {
        let mut command = self.command();
        command.arg("http-backend").env("GIT_PROJECT_ROOT", &self.0).env("GIT_HTTP_EXPORT_ALL", "1");
        command.env("PATH_INFO", format!("/{service}")).env("QUERY_STRING", &call.query);
        command.env("REQUEST_METHOD", &call.method).env("CONTENT_TYPE", call.header("content-type"));
        let Some(mut output) = Self::run(&mut command, &call.bytes) else { return Answer::error(500, "git failed") };
        let end = output.windows(4).position(|bytes| bytes == b"\r\n\r\n").expect("a CGI header");
        let mut answer = Answer { status: 200, headers: Vec::new(), body: output.split_off(end + 4) };
        for (name, value) in String::from_utf8_lossy(&output).lines().filter_map(|line| line.split_once(": ")) {
            match name {
                "Status" => answer.status = value[..3].parse().expect("a status"),
                _ => answer = answer.with(name, value),
            }
        }
        answer
    }
}
