//! One analysis from start to end: merge, survey both sides, keep what is new, verify patches, report.

use std::sync::Arc;
use std::time::Instant;

use cmedic_tree::Tree;
use rustc_hash::FxHashSet;

use crate::analyzer::Analyzer;
use crate::causes::{self, Authorship, Cause};
use crate::config::{ConfigFile, Configuration, Overrides, Policy};
use crate::error::Error;
use crate::finding::{Finding, Fix, Severity};
use crate::landing::Landing;
use crate::report::{Fixes, Report, Request, Stage, Timing};
use crate::rules::{self, Rule};
use crate::survey::Survey;
use crate::{allow, compare, coverage, verify};

struct Analysis<'a> {
    analyzer: &'a Analyzer,
    request: &'a Request<'a>,
    policy: Arc<Policy>,
    /// The rules to report, in order of precedence.
    rules: Vec<&'static Rule>,
    landing: Landing,
    file: ConfigFile,
    before: Option<Survey>,
    after: Survey,
}

pub(crate) fn run(analyzer: &Analyzer, request: &Request) -> Result<Report, Error> {
    let mut clock = Clock { request, timings: Vec::new(), running: None };
    clock.start(Stage::Merge);
    let mut analysis = Analysis::new(analyzer, request)?;
    let needs_models = rules::need_models(&analysis.rules);

    let running = analysis.running();
    if let Some(before) = &mut analysis.before {
        clock.start(Stage::Base);
        if needs_models {
            before.outcomes()?;
        }
        before.check_all(&running)?;
        analysis.after.follow(before, analysis.landing.changed.clone());
    }
    let mut report = Report::default();
    if needs_models {
        clock.start(Stage::Evaluate);
        report.configurations = analysis.after.outcomes()?.iter().map(|outcome| outcome.summary.clone()).collect();
    }

    clock.start(Stage::Rules);
    analysis.after.check_all(&running)?;
    let causes = analysis.causes()?;
    report.findings = analysis.findings(&causes)?;
    report.fixed = analysis.fixed()?;
    report.incomplete = coverage::gaps(&analysis.rules, &mut analysis.after, analysis.before.as_mut())?;
    if needs_models {
        let changed = analysis.own_changes()?;
        report.unreached = coverage::unreached(&analysis.rules, &mut analysis.after, &changed)?;
    }
    if !causes.is_empty() && request.fixes != Fixes::None {
        clock.start(Stage::Verify);
        analysis.add_fixes(&causes, &mut report.findings)?;
    }

    if request.is_future_base {
        // It only fills the cache, so a file that another platform alone cannot read is no reason to fail.
        let _ = verify::prepare(&analysis.after);
    }

    let Analysis { mut landing, policy, before, after, .. } = analysis;
    report.findings.iter_mut().try_for_each(|finding| landing.relocate_finding(finding))?;
    report.incomplete.iter_mut().filter_map(|gap| gap.location.as_mut()).try_for_each(|at| landing.relocate(at))?;
    for findings in [&mut report.findings, &mut report.fixed] {
        findings
            .sort_by(|a, b| (b.severity, &a.location, &a.fingerprint).cmp(&(a.severity, &b.location, &b.fingerprint)));
    }
    before.into_iter().chain([after]).for_each(Survey::finish);
    Ok(Report { conflicts: landing.conflicts, policy: (*policy).clone(), timings: clock.stop(), ..report })
}

impl<'a> Analysis<'a> {
    fn new(analyzer: &'a Analyzer, request: &'a Request<'a>) -> Result<Self, Error> {
        let landing = Landing::new(request.head, request.base)?;
        let file = ConfigFile::read(&landing.after)?;
        let policy = Arc::new(match request.base.map(|base| Policy::read(base.tip)) {
            None => file.policy(),
            // The change that mends the base's file must be reviewable, but no louder than the repository wants.
            Some(Err(Error::File { .. })) => Policy { mode: file.policy().mode, ..Policy::default() },
            Some(policy) => policy?,
        });
        let asked = request.rules.iter().map(|id| rules::find(id)).collect::<Result<Vec<_>, _>>()?;
        let is_reported = |rule: &&Rule| match asked.as_slice() {
            [] => policy.severity(rule).is_some(),
            asked => asked.iter().any(|other| other.id == rule.id),
        };
        let rules = rules::ALL.iter().copied().filter(is_reported).collect();

        let configurations = file.configurations(&landing.after, &request.overrides)?;
        let before = landing.before.as_ref().map(|tree| {
            let own = Configuration::read(tree, &request.overrides);
            let own = own.or_else(|error| if error.is_for_user() { Ok(configurations.clone()) } else { Err(error) })?;
            Ok::<_, Error>(Survey::new(analyzer, tree, &policy, own))
        });
        let before = before.transpose()?;
        let after = Survey::new(analyzer, &landing.after, &policy, configurations);
        Ok(Self { analyzer, request, policy, rules, landing, file, before, after })
    }

    fn is_reported(&self, rule: &Rule) -> bool {
        self.rules.iter().any(|other| other.id == rule.id)
    }

    /// The reported rules and those that they consult.
    fn running(&self) -> Vec<&'static Rule> {
        let is_consulted = |id| self.rules.iter().any(|rule| rule.consults.contains(&id));
        let runs =
            |rule: &&Rule| self.is_reported(rule) || (is_consulted(rule.id) && self.policy.severity(rule).is_some());
        rules::ALL.iter().copied().filter(runs).collect()
    }

    /// A rule that is off and is asked for by name has its default severity.
    fn severity(&self, rule: &Rule) -> Severity {
        self.policy.severity(rule).unwrap_or(rule.severity)
    }

    fn shown(&self, causes: Vec<Cause>) -> Vec<Cause> {
        let mut causes = causes::by_precedence(causes, |rule| self.is_reported(rule));
        causes.retain(|cause| {
            let (path, wanted) = (&cause.lead.location.path, &self.request.paths);
            !self.policy.ignores(path)
                && !self.landing.after.is_mounted(path)
                && (wanted.is_empty() || wanted.iter().any(|prefix| path.starts_with(prefix)))
        });
        causes
    }

    /// The causes to report: all of the tree's, or those of the effects that the base lacks.
    fn causes(&mut self) -> Result<Vec<Cause>, Error> {
        let mut causes = Vec::new();
        for rule in self.running() {
            let effects = match &mut self.before {
                Some(before) => compare::news(rule, before, &mut self.after, &self.landing.changed)?,
                None => self.after.check(rule)?.effects.iter().filter(|it| !it.is_tentative).cloned().collect(),
            };
            causes.extend(causes::group(rule, self.severity(rule), effects, &mut |at| self.landing.authorship(at))?);
        }
        let mut causes = self.shown(causes);
        for cause in &mut causes {
            let snapshot = self.after.snapshot(cause.rule.family);
            (cause.rule.describe)(&snapshot, &mut cause.lead)?;
            allow::check_spelling(&snapshot, &cause.lead.location)?;
        }
        Ok(causes)
    }

    fn findings(&mut self, causes: &[Cause]) -> Result<Vec<Finding>, Error> {
        let mut findings: Vec<Finding> = causes.iter().map(|cause| cause.to_finding(&names(&self.after))).collect();
        let Some(tree) = self.request.upstream.filter(|_| !causes.is_empty()) else { return Ok(findings) };

        let Some(mut upstream) = self.upstream(tree)? else { return Ok(findings) };
        for rule in self.rules.iter().filter(|rule| causes.iter().any(|cause| cause.rule.id == rule.id)) {
            let theirs = upstream.check(rule)?;
            let theirs: FxHashSet<_> = theirs.effects.iter().map(|e| (&e.target, &e.subject, &e.detail)).collect();
            for (cause, finding) in causes.iter().zip(&mut findings).filter(|(cause, _)| cause.rule.id == rule.id) {
                finding.inherited = cause.effects.iter().all(|e| theirs.contains(&(&e.target, &e.subject, &e.detail)));
            }
        }
        upstream.finish();
        Ok(findings)
    }

    /// Upstream is judged in the fork's configurations or, if those need files or backends of the fork's, in its own.
    fn upstream(&self, tree: &Tree) -> Result<Option<Survey>, Error> {
        let survey = |configurations| Survey::new(self.analyzer, tree, &self.policy, configurations);
        if let Ok(mut upstream) = self.file.configurations(tree, &self.request.overrides).map(survey)
            && (!rules::need_models(&self.rules) || upstream.outcomes()?.iter().any(|outcome| outcome.sound))
        {
            return Ok(Some(upstream));
        }
        match Configuration::read(tree, &Overrides::default()) {
            Err(error) if error.is_for_user() => Ok(None),
            own => Ok(Some(survey(own?))),
        }
    }

    /// The changed files, without those that a merge takes over from upstream as they are.
    fn own_changes(&self) -> Result<Vec<String>, Error> {
        let mut changed = self.landing.changed.clone();
        if let Some(upstream) = self.request.upstream.filter(|_| !changed.is_empty()) {
            let own = upstream.changes(&self.landing.after)?;
            changed.retain(|path| own.binary_search(path).is_ok());
        }
        Ok(changed)
    }

    fn fixed(&mut self) -> Result<Vec<Finding>, Error> {
        let mut causes = Vec::new();
        for &rule in &self.rules {
            let severity = self.severity(rule);
            let Some(before) = &mut self.before else { break };
            let effects = compare::fixed_effects(rule, before, &mut self.after)?;
            causes.extend(causes::group(rule, severity, effects, &mut |_| Ok(Authorship::Untouched))?);
        }
        let order = self.before.as_ref().map(names).unwrap_or_default();
        Ok(self.shown(causes).iter().map(|cause| cause.to_finding(&order)).collect())
    }

    fn add_fixes(&mut self, causes: &[Cause], findings: &mut [Finding]) -> Result<(), Error> {
        let glance = self.request.fixes == Fixes::Usual && self.before.is_none();
        let is_aside = |finding: &Finding| glance || (finding.inherited && self.request.fixes == Fixes::Usual);
        let wanted = causes
            .iter()
            .zip(findings)
            .filter(|(cause, finding)| cause.severity > Severity::Note || !is_aside(finding));
        let (causes, findings): (Vec<&Cause>, Vec<&mut Finding>) = wanted.unzip();

        // A patch must hold in the configurations that were not asked about too.
        let all = Overrides { configurations: Vec::new(), ..self.request.overrides.clone() };
        let mut configurations = self.after.configurations.clone();
        let mut others = self.file.configurations(&self.landing.after, &all).unwrap_or_default();
        others.retain(|other| !configurations.contains(other));
        let mut wider = (!others.is_empty()).then(|| {
            configurations.extend(others);
            Survey::new(self.analyzer, &self.landing.after, &self.policy, configurations)
        });
        let effort = match self.request.fixes {
            _ if glance => verify::Effort::Glance,
            Fixes::Usual => verify::Effort::Review,
            _ => verify::Effort::Thorough,
        };
        let trial = verify::Trial {
            head: wider.as_mut().unwrap_or(&mut self.after),
            base: self.before.as_mut(),
            changed: &self.landing.changed,
            effort,
            safe_only: self.request.fixes == Fixes::Safe,
        };
        for (proposal, finding) in trial.run(&causes)?.into_iter().zip(findings) {
            if let Some(proposal) = proposal
                && let Some(edits) = self.landing.relocate_edits(proposal.edits)?
            {
                finding.fix = Fix::new(&self.landing.head, proposal.title, proposal.safe, edits)?;
            }
        }
        wider.into_iter().for_each(Survey::finish);
        Ok(())
    }
}

fn names(survey: &Survey) -> Vec<&str> {
    survey.configurations.iter().map(|configuration| configuration.name.as_str()).collect()
}

/// Announces each stage and times it.
struct Clock<'a> {
    request: &'a Request<'a>,
    timings: Vec<Timing>,
    running: Option<(Stage, Instant)>,
}

impl Clock<'_> {
    fn start(&mut self, stage: Stage) {
        self.lap();
        (self.request.progress)(stage);
        self.running = Some((stage, Instant::now()));
    }

    fn lap(&mut self) {
        self.timings
            .extend(self.running.map(|(stage, start)| Timing { stage, seconds: start.elapsed().as_secs_f64() }));
    }

    fn stop(mut self) -> Vec<Timing> {
        self.lap();
        self.timings
    }
}
