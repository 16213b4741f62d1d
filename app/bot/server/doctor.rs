//! `cmedic doctor`: checks what a server needs, and says how to mend what is wrong. It changes nothing on GitHub.

use std::path::Path;

use anstream::println;
use anstyle::AnsiColor;
use anyhow::{Context, Result, ensure};

use super::database::Database;
use super::github::{self, Access, GitHub, Grant, Profile};
use super::settings::{Credentials, Settings};

/// A job that has waited this many seconds is not being worked on, or keeps failing.
const STUCK: i64 = 30 * 60;
/// What the App works without: a permission, the least of it that will do, and what is lost.
const OPTIONAL: [(&str, Option<Access>, &str); 3] = [
    ("contents", Some(Access::Read), "fixes are offered as patches, and threads stay open"),
    ("issues", Some(Access::Read), "commands are answered on pull requests only"),
    ("merge_queues", None, "a merge queue's entries are not checked"),
];
/// Write access to checks subscribes an App to these, whether or not they are listed.
const IMPLIED_EVENTS: [&str; 2] = ["check_run", "check_suite"];

#[derive(Default)]
struct Doctor {
    problems: usize,
}

pub async fn run(settings: Settings) -> Result<()> {
    let (directory, mut doctor) = (settings.data_dir()?, Doctor::default());
    let advice = "Set DATABASE_URL to postgres://USER:PASSWORD@HOST/NAME, for a user who owns that database.";
    let checked = doctor.database(&settings, &directory).await;
    doctor.require("database", checked, advice);

    let advice = "Run `cmedic serve` and open the link in its log. For an App that exists, set CMEDIC_APP_ID, and \
        CMEDIC_PRIVATE_KEY_FILE to a key from its settings page. This machine's clock must be right to a minute.";
    if let Some((credentials, github, app)) = doctor.require("key", identify(&settings, &directory).await, advice) {
        doctor.ok("key", &format!("GitHub knows it as {}", app.html_url));
        doctor.permissions(&app, &github::manifest());
        let again = "Check that GitHub is up, and try again.";
        let checked = doctor.installations(&github, &app).await;
        doctor.require("installations", checked, again);
        let checked = doctor.webhook(&settings, &credentials, &github).await;
        doctor.require("webhook", checked, "Turn the webhook on in the App's settings.");
    }
    ensure!(doctor.problems == 0, "found {}", cmedic_analysis::words::count(doctor.problems, "problem"));
    Ok(())
}

async fn identify(settings: &Settings, directory: &Path) -> Result<(Credentials, GitHub, Profile)> {
    let credentials = settings.credentials(directory)?.context("this server is no GitHub App yet")?;
    let github = GitHub::new(settings, &credentials)?;
    let app = github.profile().await.with_context(|| format!("asking {}", settings.api_url()))?;
    Ok((credentials, github, app))
}

impl Doctor {
    fn say(color: AnsiColor, verdict: &str, topic: &str, text: &str) {
        let style = color.on_default().bold();
        println!("{style}{verdict:<8}{style:#}{topic}: {text}");
    }

    fn ok(&self, topic: &str, text: &str) {
        Self::say(AnsiColor::Green, "ok", topic, text);
    }

    fn note(&self, topic: &str, text: &str) {
        Self::say(AnsiColor::Yellow, "note", topic, text);
    }

    fn problem(&mut self, topic: &str, text: &str, advice: &str) {
        self.problems += 1;
        Self::say(AnsiColor::Red, "problem", topic, &format!("{text}\n{:8}{advice}", ""));
    }

    fn require<T>(&mut self, topic: &str, result: Result<T>, advice: &str) -> Option<T> {
        result.map_err(|error| self.problem(topic, &format!("{error:#}"), advice)).ok()
    }

    async fn database(&mut self, settings: &Settings, directory: &Path) -> Result<()> {
        let backlog = Database::open(settings, directory).await?.store.backlog().await?;
        self.ok("database", &format!("it answers, and its queue holds {}", backlog.jobs));
        if backlog.oldest_seconds > STUCK {
            let advice = "Run a server or a worker with CMEDIC_JOBS above 0. If one runs, its log says why jobs fail.";
            self.problem("queue", &format!("a job has waited {} minutes", backlog.oldest_seconds / 60), advice);
        }
        Ok(())
    }

    fn permissions(&mut self, app: &Profile, wanted: &Grant) {
        let (before, advice) = (self.problems, "Add it under \"Permissions & events\" in the App's settings.");
        for (name, access) in app.grant.lacks(wanted) {
            let held = app.grant.permissions.get(name).copied();
            match OPTIONAL.iter().find(|(optional, least, _)| *optional == name && held >= *least) {
                Some((.., loss)) => self.note("permissions", &format!("without `{name}: {access}`, {loss}")),
                None => self.problem("permissions", &format!("the App lacks `{name}: {access}`"), advice),
            }
        }
        let has_queues = app.grant.permissions.contains_key("merge_queues");
        for event in wanted.events.difference(&app.grant.events) {
            if !IMPLIED_EVENTS.contains(&event.as_str()) && (event != "merge_group" || has_queues) {
                self.problem("permissions", &format!("the App is not sent the event `{event}`"), advice);
            }
        }
        if self.problems == before {
            self.ok("permissions", "the App has those that it needs, and their events");
        }
    }

    async fn installations(&mut self, github: &GitHub, app: &Profile) -> Result<()> {
        let all = github.installations().await?;
        if all.is_empty() {
            let advice = format!("Install it at {}/installations/new", app.html_url);
            self.problem("installations", "the App is not installed anywhere", &advice);
        }
        for it in all {
            let account = it.account();
            if it.is_suspended() {
                self.problem(
                    "installations",
                    &format!("{account} is suspended"),
                    "Whoever suspended it can lift that.",
                );
            } else if let Some((name, access)) = it.grant.lacks(&app.grant).next() {
                let advice = "An owner of that account can accept it in the installation's settings.";
                self.problem("installations", &format!("{account} has not accepted `{name}: {access}`"), advice);
            } else {
                self.ok("installations", account);
            }
        }
        Ok(())
    }

    async fn webhook(&mut self, settings: &Settings, credentials: &Credentials, github: &GitHub) -> Result<()> {
        let (hook, before) = (github.hook().await?, self.problems);
        let share = "Give CMEDIC_WEBHOOK_SECRET and the webhook secret in the App's settings the same value.";
        if credentials.webhook_secret.is_none() || hook.secret.is_none() {
            let side = if hook.secret.is_none() { "GitHub" } else { "this server" };
            self.problem("webhook", &format!("{side} has no secret"), share);
        }
        match settings.link("/webhook") {
            None => self.note("webhook", "without CMEDIC_PUBLIC_URL, comments have no links to the dashboard"),
            Some(ours) if ours != hook.url => {
                let advice = format!("Set the App's webhook URL to {ours}, or correct CMEDIC_PUBLIC_URL.");
                self.problem("webhook", &format!("GitHub sends events to {}", hook.url), &advice);
                return Ok(());
            }
            Some(_) => {}
        }
        let route = "Start `cmedic serve`, and have the proxy pass that address to CMEDIC_LISTEN.";
        if let Err(why) = hook.probe().await {
            self.problem("webhook", &format!("from here, {} {why}", hook.url), route);
        }
        let latest = github.attempts().next().await?.into_iter().flatten().next();
        if let Some(attempt) = latest.filter(|attempt| !(200..300).contains(&attempt.status_code)) {
            let advice = if attempt.status_code == 401 { share } else { "GitHub must be able to reach that address." };
            let text = format!("the last delivery, at {}, failed: {}", attempt.delivered_at, attempt.status);
            self.problem("webhook", &text, advice);
        }
        if self.problems == before {
            self.ok("webhook", &format!("{} answers", hook.url));
        }
        Ok(())
    }
}
