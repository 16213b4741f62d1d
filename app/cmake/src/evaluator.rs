//! The state of one evaluation, and its course from the settings to the model.

use std::sync::LazyLock;

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::failure::{Failure, Flow, Stop};
use crate::files::Files;
use crate::history::History;
use crate::host::Host;
use crate::language::names::{Name, Names};
use crate::language::policies::{Policy, PolicyStack};
use crate::language::program::{Block, Places};
use crate::language::variables::Variables;
use crate::language::{Command, Frame, FrameKind, MacroArguments, Site};
use crate::model::{Model, Problem, ProblemKind, Text};
use crate::project::Project;
use crate::text::regex::Regexes;
use crate::text::{Origin, Value};
use crate::{Settings, commands, generate, limits};

pub struct Evaluator {
    pub settings: Settings,
    pub files: Files,
    pub names: Names,
    pub places: Places,
    /// The scripts of the tree that have run, which places point into.
    pub scripts: Vec<Text>,
    pub programs: FxHashMap<String, Block>,
    /// Indexed by the lower-case name.
    pub commands: Vec<Option<Command>>,
    pub regexes: Regexes,
    /// By the place of the command.
    pub signatures: FxHashMap<Origin, std::rc::Rc<commands::Signature>>,
    pub variables: Variables,
    pub environment: FxHashMap<Value, Value>,
    pub policies: PolicyStack,
    pub project: Project,
    pub host: Host,
    pub history: History,

    /// Every call, include and directory so far. A site keeps its whole stack by holding one index.
    pub frames: Vec<Frame>,
    /// The command of the tree that is running.
    pub site: Site,
    /// The index of the current directory.
    pub directory: usize,
    pub macro_arguments: Option<std::rc::Rc<MacroArguments>>,
    /// The arguments of the outermost function or macro call in the current directory.
    pub outer_arguments: Option<std::rc::Rc<[Value]>>,
    pub call_depth: usize,
    pub block_depth: usize,
    pub loop_depth: usize,
    /// Whether the running command has read an answer that we assumed.
    pub guessing: bool,
    /// Whether the innermost `if` chose its arm by one.
    pub branch_guessed: bool,
    pub spare_arguments: Vec<Vec<Value>>,
    /// The result of the last `list(FIND)`.
    pub found_index: Value,

    pub problems: Vec<(Failure, Site)>,
    /// Whether evaluation ended before the last command.
    pub halted: bool,
    pub assumptions: Vec<(String, String, Origin)>,
    asked: FxHashSet<String>,
}

/// Works out the build that `settings` configure in `tree`. What goes wrong is in the model's `errors` and `incomplete`.
pub fn evaluate(tree: &cmedic_tree::Tree, settings: &Settings) -> Model {
    run(tree, settings, None)
}

/// Like [`evaluate`], and records in the model's `scopes.trace` all that happens to one variable.
pub fn trace(tree: &cmedic_tree::Tree, settings: &Settings, variable: &str) -> Model {
    run(tree, settings, Some(variable.to_owned()))
}

/// Evaluations need a deep stack. The threads stay, since the allocator goes through all that one freed when it ends.
static THREADS: LazyLock<Result<ThreadPool, ThreadPoolBuildError>> = LazyLock::new(|| {
    let threads = ThreadPoolBuilder::new().num_threads(rayon::current_num_threads().min(limits::AT_ONCE));
    threads.thread_name(|_| "cmake".into()).stack_size(limits::STACK_BYTES).panic_handler(drop).build()
});

fn run(tree: &cmedic_tree::Tree, settings: &Settings, traced: Option<String>) -> Model {
    let (sender, receiver) = std::sync::mpsc::channel();
    let (tree, settings) = (tree.clone(), settings.clone());
    // The model is sent first, so the evaluator's state is freed off the caller's time.
    let evaluate = move || {
        Value::prepare_thread();
        limits::reset();
        let mut evaluator = Evaluator::new(tree, settings);
        evaluator.history.traced = traced.map(|variable| evaluator.name(&variable));
        let configured = evaluator.configure();
        evaluator.halted = evaluator.settle(configured).is_err();
        let _ = sender.send(generate::model(&mut evaluator));
    };
    let started = THREADS.as_ref().map(|threads| threads.spawn(evaluate));
    receiver.recv().unwrap_or_else(|_| {
        let cause = started.err().map_or("it panicked".to_owned(), |error| error.to_string());
        let message = format!("the evaluator failed: {cause}");
        let problem =
            Problem { kind: ProblemKind::Unsupported, message, subject: String::new(), span: None, call: None };
        let inputs = crate::model::Inputs(vec![(String::new(), crate::model::Input::Unreadable)]);
        Model { incomplete: vec![problem], halted: true, inputs, ..Model::default() }
    })
}

impl Evaluator {
    fn new(tree: cmedic_tree::Tree, settings: Settings) -> Self {
        let mut names = Names::default();
        let mut evaluator = Self {
            files: Files::new(tree),
            project: Project::new(&mut names),
            host: Host::default(),
            settings,
            names,
            places: Places::default(),
            scripts: Vec::new(),
            programs: FxHashMap::default(),
            commands: Vec::new(),
            regexes: Regexes::default(),
            signatures: FxHashMap::default(),
            variables: Variables::default(),
            environment: FxHashMap::default(),
            policies: PolicyStack::default(),
            history: History::default(),
            frames: vec![Frame { site: Site::default(), kind: FrameKind::Directory(0) }],
            site: Site::default(),
            directory: 0,
            macro_arguments: None,
            outer_arguments: None,
            call_depth: 0,
            block_depth: 0,
            loop_depth: 0,
            guessing: false,
            branch_guessed: false,
            spare_arguments: Vec::new(),
            found_index: Value::default(),
            problems: Vec::new(),
            halted: false,
            assumptions: Vec::new(),
            asked: FxHashSet::default(),
        };
        for (name, builtin) in commands::BUILTINS {
            let name = evaluator.name(name);
            evaluator.define_command(name, Command::Builtin(*builtin));
        }
        evaluator
    }

    pub fn name(&mut self, text: &str) -> Name {
        self.names.intern(text.as_bytes())
    }

    #[inline]
    pub fn is_new(&self, policy: Policy) -> bool {
        self.policies.current.is_new(policy)
    }

    /// Records a command's failure, so that only changes of control flow are left.
    #[inline]
    pub fn settle(&mut self, outcome: Flow) -> Flow {
        match outcome {
            Err(Stop::Failed(failure)) => self.record(*failure),
            other => other,
        }
    }

    #[cold]
    pub fn record(&mut self, mut failure: Failure) -> Flow {
        if failure.kind == ProblemKind::BadArguments && self.site.place != Origin::NONE {
            failure.message = format!("{}: {}", self.names.text(self.places.command(self.site.place)), failure.message);
        }
        let may_be_ours =
            matches!(failure.kind, ProblemKind::Message | ProblemKind::BadArguments | ProblemKind::MissingFile);
        let is_about_package = failure.kind == ProblemKind::Message && self.host.is_blamed_in(&failure.message);
        if may_be_ours && (self.guessing || self.branch_guessed || is_about_package) {
            failure.kind = ProblemKind::Unsupported;
            failure.message = format!("on the host that we assume, which may not be yours: {}", failure.message);
        }
        failure.message.truncate(failure.message.floor_char_boundary(limits::MESSAGE_BYTES));
        failure.subject.truncate(failure.subject.floor_char_boundary(limits::MESSAGE_BYTES));
        let fatal = matches!(failure.kind, ProblemKind::Limit | ProblemKind::Syntax);
        self.problems.push((failure, self.site));
        if fatal || self.problems.len() >= limits::PROBLEMS { Err(Stop::Halt) } else { Ok(()) }
    }

    /// Notes how a question about the host was answered. What the running command sets then counts as a guess.
    pub fn assume(&mut self, question: String, answer: impl Into<String>) {
        self.guessing = true;
        if !self.asked.contains(&question) {
            limits::hold(2 * question.len() + 128);
            self.asked.insert(question.clone());
            self.assumptions.push((question, answer.into(), self.site.place));
        }
    }
}
