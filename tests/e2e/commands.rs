//! `/cmedic` commands, the buttons on a check run, and fixes pushed unasked.

use github_stand_in::state::Fork;
use github_stand_in::{Edit, Fault, Pull, miniature};

use crate::world::*;

async fn from_fork(world: &World, fork: Fork) -> Pull {
    let pull = world.repo.open_with("From a fork", &fault(), |pull| pull.fork = Some(fork)).await;
    world.settle().await;
    pull
}

#[tokio::test]
async fn fix_commits_the_patch_and_leaves_every_other_byte_alone() {
    let path = "polly/CMakeLists.txt";
    let text = std::fs::read_to_string(miniature::directory().join(path)).unwrap().replace('\n', "\r\n");
    let world = World::with_base(
        [vec![Edit::write(path, text.clone())], policy("trailer = \"Downstream-Issue: 7\"\n")].concat(),
    )
    .await;
    let pull = world.open(&fault()).await;
    let reply = world.command(&pull, MAINTAINER, "/cmedic fix").await;
    assert_has(&reply, &format!("Committed the fix as {}", pull.head()));
    assert_eq!(String::from_utf8(world.repo.read(&pull.head(), path)).unwrap(), text);
    assert!(pull.message().ends_with("\nDownstream-Issue: 7"), "{}", pull.message());
    assert_eq!(conclusion(&pull), "success");
    assert_has(&world.command(&pull, MAINTAINER, "/cmedic fix").await, "no finding with a checked patch");
    world.end().await;
}

#[tokio::test]
async fn fix_can_name_one_finding() {
    let world = World::new().await;
    let pull = world.open(&[fault(), second_fault()].concat()).await;
    assert_eq!(pull.check().unwrap().title, "2 errors");
    assert_has(&world.command(&pull, MAINTAINER, "/cmedic fix 00000000").await, "`00000000` does not name a finding");
    let reply = world.command(&pull, MAINTAINER, &format!("/cmedic fix {}", first_finding(&pull))).await;
    assert_has(&reply, "which leaves 1 finding");
    assert_eq!(pull.check().unwrap().title, "1 error");
    world.end().await;
}

#[tokio::test]
async fn the_button_fixes_a_forks_branch_but_never_a_head_that_has_moved() {
    let world = World::new().await;
    let pull = from_fork(&world, Fork::Open).await;
    let old = pull.check().unwrap();
    pull.push(&harmless()).await;
    let head = pull.head();
    world.repo.press(&old, CONTRIBUTOR).await;
    world.settle().await;
    assert_eq!(pull.head(), head);
    assert_has(&pull.said()[1], "The branch has moved");

    world.repo.press(&pull.check().unwrap(), CONTRIBUTOR).await;
    world.settle().await;
    assert_eq!(conclusion(&pull), "success");
    world.end().await;
}

#[tokio::test]
async fn a_push_that_races_the_fix_wins() {
    let world = World::new().await;
    let pull = world.open(&fault()).await;
    let gate = world.github.hold("GET /git/commits/");
    pull.comment(MAINTAINER, "/cmedic fix").await;
    gate.reached().await;
    pull.push(&harmless()).await;
    let head = pull.head();
    gate.open();
    world.settle().await;
    assert_eq!(pull.head(), head);
    assert_has(&pull.said()[1], "The branch has moved");
    world.end().await;
}

#[tokio::test]
async fn where_the_push_is_refused_the_patch_is_offered() {
    let world = World::new().await;
    let mut cases = Vec::new();
    for (fork, why) in [(Fork::Closed, "does not allow edits"), (Fork::OpenToPeople, "GitHub refused the commit")] {
        cases.push((from_fork(&world, fork).await, CONTRIBUTOR, why));
    }
    // Anyone may propose one of the repository's own branches.
    let shared = world.open(&fault()).await;
    world.repo.with(|it| it.issue(shared.number).unwrap().author = CONTRIBUTOR.to_owned());
    cases.push((shared, CONTRIBUTOR, "one that the repository shares"));
    world.repo.push("frozen", &policy("push = \"never\"\n")).await;
    let frozen = world.repo.open_with("Frozen", &fault(), |pull| pull.base = "frozen".to_owned()).await;
    cases.push((frozen, MAINTAINER, "push = \"never\""));

    for (pull, who, why) in cases {
        let head = pull.head();
        let reply = world.command(&pull, who, "/cmedic fix").await;
        assert_eq!(pull.head(), head);
        assert_has(&reply, why);
        assert_has(&reply, "+target_link_libraries(LLVMPolly PUBLIC PollyISL)");
    }
    world.end().await;
}

#[tokio::test]
async fn safe_fixes_are_pushed_unasked_once() {
    let world = World::with_base(policy("push = \"safe\"\n")).await;
    world.github.spoil("POST createCommitOnBranch", Fault::LoseAnswer);
    let pull = world.open(&fault()).await;
    assert_has(&pull.message(), "Cmedic-Request: push-safe");
    assert_eq!(pull.check().unwrap().title, "No new findings");

    let first = world.repo.tip(&format!("{}^", pull.head()));
    pull.rewind(&first).await;
    world.settle().await;
    assert_eq!(pull.head(), first);

    pull.push(&harmless()).await;
    let insisted = pull.head();
    world.settle().await;
    assert_eq!((pull.head(), conclusion(&pull).as_str()), (insisted, "failure"));
    world.end().await;
}

#[tokio::test]
async fn only_the_author_or_write_access_may_fix_or_recheck_and_a_stranger_is_told_once() {
    let world = World::new().await;
    let pull = from_fork(&world, Fork::Open).await;
    let head = pull.head();
    for text in ["/cmedic fix", "/cmedic recheck", "/cmedic fix"] {
        assert_has(&world.command(&pull, "passer-by", text).await, "Only the author or someone with write access");
    }
    world.repo.press(&pull.check().unwrap(), "passer-by").await;
    world.command(&pull, "another[bot]", "/cmedic help").await;
    assert_eq!((pull.head(), world.repo.checks(&head).len(), pull.said().len()), (head.clone(), 1, 2));

    world.command(&pull, CONTRIBUTOR, "/cmedic recheck").await;
    for event in ["check_run", "check_suite"] {
        world.repo.rerun(&pull.check().unwrap(), event, MAINTAINER).await;
        world.settle().await;
    }
    assert_eq!((world.repo.checks(&head).len(), pull.said().len()), (4, 2));
    assert_has(&world.command(&pull, CONTRIBUTOR, "/cmedic help").await, "/cmedic ignore FINDING reason");
    assert_has(&world.command(&pull, CONTRIBUTOR, "/cmedic dance").await, "not a command");
    world.end().await;
}

#[tokio::test]
async fn ignoring_takes_write_access_and_a_reason_and_is_remembered() {
    let world = World::new().await;
    let pull = from_fork(&world, Fork::Open).await;
    let ignore = format!("/cmedic ignore {}", first_finding(&pull));
    assert_has(
        &world.command(&pull, CONTRIBUTOR, &format!("{ignore} trust me")).await,
        "Only someone with write access",
    );
    assert_has(&world.command(&pull, MAINTAINER, &ignore).await, "give a reason");
    assert_eq!(conclusion(&pull), "failure");

    assert_has(
        &world.command(&pull, MAINTAINER, &format!("{ignore} we never load it")).await,
        "is ignored from now on",
    );
    assert_eq!((conclusion(&pull).as_str(), pull.state().threads[0].resolved), ("success", true));
    let later = world.open(&fault()).await;
    assert_eq!((conclusion(&later).as_str(), later.said().len()), ("success", 0));
    assert_has(&later.check().unwrap().summary, "Ignored by a maintainer");
    world.end().await;
}

#[tokio::test]
async fn ignoring_turns_every_open_pull_request_with_the_finding_green() {
    let world = World::new().await;
    let (first, second) = (world.open(&fault()).await, world.open(&[fault(), harmless()].concat()).await);
    let other = world.open(&second_fault()).await;
    // The job is tried again, and by then the finding is ignored already.
    world.github.spoil("POST /comments", Fault::Refuse(500));
    world.command(&first, MAINTAINER, &format!("/cmedic ignore {} a stray \0", first_finding(&first))).await;
    let seen = |pull: &Pull| (conclusion(pull), world.repo.checks(&pull.head()).len(), pull.said().len());
    assert_eq!(
        [&first, &second, &other].map(seen),
        [("success".to_owned(), 2, 2), ("success".to_owned(), 2, 1), ("failure".to_owned(), 1, 1)]
    );
    assert!(second.state().threads[0].resolved);
    world.end().await;
}

#[tokio::test]
async fn cleanup_opens_one_pull_request_even_if_every_answer_is_lost() {
    let world = World::with_base([fault(), second_fault()].concat()).await;
    let issue = world.repo.open_issue("Spring cleaning").await;
    assert_has(
        &world.command(&issue, CONTRIBUTOR, "/cmedic cleanup unknown-target").await,
        "Only someone with write access",
    );
    assert_has(&world.command(&issue, MAINTAINER, "/cmedic cleanup unknown-targt").await, "`unknown-target`");

    for write in ["POST /git/refs", "POST createCommitOnBranch", "POST /pulls"] {
        world.github.spoil(write, Fault::LoseAnswer);
    }
    issue.comment(MAINTAINER, "/cmedic cleanup unknown-target polly").await;
    world.until("the answer", async || issue.said().len() == 3).await;
    world.settle().await;
    assert_has(&issue.said()[2], "Opened #2");
    let pull = world.repo.pull(2);
    assert_eq!(world.repo.with(|it| it.issues.len()), 2);
    assert_has(&pull.issue().body, "`polly/CMakeLists.txt:18`");
    assert!(!pull.issue().body.contains("flang"), "that one is outside the path");
    assert_eq!(conclusion(&pull), "success");
    assert_has(&pull.check().unwrap().summary, "This change fixes");
    world.end().await;
}

#[tokio::test]
async fn a_command_works_as_a_reply_on_the_diff() {
    let world = World::new().await;
    let pull = world.open(&fault()).await;
    pull.reply(MAINTAINER, &format!("/cmedic fix {}", first_finding(&pull))).await;
    world.settle().await;
    assert_has(&pull.said()[1], "Committed the fix");
    assert_eq!((conclusion(&pull).as_str(), pull.state().threads[0].resolved), ("success", true));
    world.end().await;
}

#[tokio::test]
async fn after_a_burst_comments_go_out_one_a_second() {
    let world = World::new().await;
    let (issue, start) = (world.repo.open_issue("Help").await, std::time::Instant::now());
    for _ in 0..25 {
        issue.comment(MAINTAINER, "/cmedic help").await;
    }
    world.settle().await;
    assert_eq!(issue.said().len(), 25);
    // A slow machine can only make it longer.
    assert!(start.elapsed().as_secs() >= 4);
    world.end().await;
}

#[tokio::test]
async fn a_fix_obeys_the_policy_of_today_and_not_that_of_its_run() {
    let world = World::new().await;
    let pull = world.open(&fault()).await;
    for (text, why) in [("branches = [\"users/*\"]\n", "the repository shares"), ("push = \"never\"\n", "never")] {
        world.repo.push("main", &policy(text)).await;
        assert_has(&world.command(&pull, MAINTAINER, "/cmedic fix").await, why);
    }
    assert_eq!(conclusion(&pull), "failure");
    world.end().await;
}

#[tokio::test]
async fn a_fix_is_committed_though_the_threads_cannot_be_read() {
    let world = World::new().await;
    let pull = world.open(&fault()).await;
    world.github.spoil("POST reviewThreads", Fault::Refuse(500));
    assert_has(&world.command(&pull, MAINTAINER, "/cmedic fix").await, "Committed the fix");
    assert!(pull.state().threads[0].resolved && !world.logs().contains("\"outcome\":\"failed\""));
    world.end().await;
}
