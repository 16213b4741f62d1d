//! The history of findings on tracked branches.

use crate::world::*;

const HISTORY: &str = "select tracks.name, events.kind::text, head_sha from finding_events as events
    join findings on findings.id = finding_id join runs on runs.id = run_id join tracks on tracks.id = runs.track_id
    where rule = 'unknown-target' and target = 'LLVMPolly' order by events.id";

fn event(branch: &str, kind: &str, commit: &str) -> (String, String, String) {
    (branch.to_owned(), kind.to_owned(), commit.to_owned())
}

#[tokio::test]
async fn a_finding_has_the_commit_where_it_appeared_and_the_one_where_it_went() {
    let world = World::new().await;
    world.repo.installation("created").await;
    world.settle().await;
    let mut commits = Vec::new();
    for edits in [fault(), harmless(), mend(), harmless()] {
        commits.push(world.repo.push("main", &edits).await);
    }
    world.settle().await;
    let history = [event("main", "appeared", &commits[0]), event("main", "fixed", &commits[2])];
    assert_eq!(world.rows::<(String, String, String)>(HISTORY).await, history);
    assert_eq!(world.count("select count(*) from runs where state = 'analysed'").await, 5);
    assert_eq!(world.repo.with(|it| it.checks.len()), 0);
    world.end().await;
}

#[tokio::test]
async fn a_run_that_changes_nothing_rewrites_no_finding() {
    let world = World::with_base(fault()).await;
    let versions = async || {
        world.repo.push("main", &harmless()).await;
        world.settle().await;
        world.rows::<(String,)>("select xmin::text from findings union all select xmin::text from finding_events").await
    };
    let first = versions().await;
    assert!(!first.is_empty());
    assert_eq!(versions().await, first);
    world.end().await;
}

#[tokio::test]
async fn only_the_default_branch_and_those_named_are_tracked() {
    let world = World::with_base(policy("branches = [\"release/*\"]\n")).await;
    world.repo.push("users/someone/topic", &fault()).await;
    let commit = world.repo.push("release/22.x", &fault()).await;
    world.settle().await;
    assert_eq!(world.rows::<(String, String, String)>(HISTORY).await, [event("release/22.x", "appeared", &commit)]);
    world.end().await;
}

#[tokio::test]
async fn a_late_event_does_not_turn_the_history_back() {
    let world = World::new().await;
    world.github.state().losing_deliveries = true;
    world.repo.push("main", &fault()).await;
    world.github.state().losing_deliveries = false;
    world.repo.push("main", &mend()).await;
    world.settle().await;
    let late = world.github.state().deliveries[0].clone();
    assert_eq!(world.github.deliver(late).await, 202);
    world.settle().await;
    assert_eq!(world.rows::<(String, String, String)>(HISTORY).await, []);
    world.end().await;
}

#[tokio::test]
async fn a_deleted_branch_is_closed_and_keeps_its_history() {
    let world = World::with_base(policy("branches = [\"release/*\"]\n")).await;
    let commit = world.repo.push("release/22.x", &fault()).await;
    world.settle().await;
    world.repo.delete("release/22.x").await;
    world.settle().await;
    assert_eq!(world.rows::<(String,)>("select state::text from tracks").await, [("closed".to_owned(),)]);
    assert_eq!(world.rows::<(String, String, String)>(HISTORY).await, [event("release/22.x", "appeared", &commit)]);
    world.end().await;
}

#[tokio::test]
async fn a_push_whose_fetch_fails_once_keeps_its_place_ahead_of_the_next() {
    let world = World::with_settings(&[("CMEDIC_JOBS", "0")]).await;
    let commit = world.repo.push("main", &fault()).await;
    world.repo.push("main", &harmless()).await;
    world.github.spoil("GET /info/refs", github_stand_in::Fault::Refuse(503));
    let _worker = world.worker(1).await;
    // Settling would hurry the first job past the second.
    world.until("the second push", async || world.count("select count(*) from runs").await == 2).await;
    world.settle().await;
    assert_eq!(world.rows::<(String, String, String)>(HISTORY).await, [event("main", "appeared", &commit)]);
    world.end().await;
}
