//! What a pull request is told, through all that can happen to it.

use github_stand_in::state::Fork;
use github_stand_in::{Edit, Fault, miniature};

use crate::world::*;

#[tokio::test]
async fn a_clean_change_gets_a_green_check_and_no_comment() {
    let world = World::new().await;
    let pull = world.open(&harmless()).await;
    let check = pull.check().unwrap();
    assert_eq!((conclusion(&pull).as_str(), check.title.as_str()), ("success", "No new findings"));
    assert!(check.actions.is_empty() && pull.said().is_empty() && pull.state().reviews.is_empty());
    world.end().await;
}

#[tokio::test]
async fn accepting_the_suggestion_turns_the_check_green_and_resolves_the_thread() {
    let world = World::new().await;
    let pull = world.open(&fault()).await;
    assert_reviewed_once(&pull);
    let summary = &pull.said()[0];
    for part in ["`LLVMPolly`", "`static`", "```diff\n", "cmedic check --rev "] {
        assert_has(summary, part);
    }
    assert_eq!(pull.check().unwrap().annotations[0]["path"], "polly/CMakeLists.txt");

    pull.accept(&pull.state().threads[0]).await;
    world.settle().await;
    assert_eq!(conclusion(&pull), "success");
    assert!(pull.state().threads[0].resolved);
    let [summary] = &pull.issue().comments[..] else { panic!("there should be one comment") };
    assert_eq!(summary.edits, 1);
    assert_has(&summary.body, "No new findings");
    world.end().await;
}

#[tokio::test]
async fn an_old_finding_is_not_blamed_on_a_change_and_fixing_it_earns_credit() {
    let world = World::with_base(fault()).await;
    let (bystander, fixer) = (world.open(&harmless()).await, world.open(&mend()).await);
    assert_eq!(bystander.check().unwrap().title, "No new findings");
    assert_eq!(fixer.check().unwrap().title, "No new findings, 1 old finding fixed");
    assert_has(&fixer.check().unwrap().summary, "unknown-target");
    assert!(bystander.said().is_empty() && fixer.said().is_empty());
    world.end().await;
}

#[tokio::test]
async fn nothing_is_said_twice_across_pushes_and_rebases() {
    let world = World::new().await;
    let pull = world.open(&fault()).await;
    pull.push(&harmless()).await;
    world.settle().await;
    assert_reviewed_once(&pull);

    world.repo.push("main", &[Edit::replace("polly/CMakeLists.txt", "add_library", "\n\nadd_library")]).await;
    pull.force_push(&fault()).await;
    world.settle().await;
    assert_reviewed_once(&pull);
    assert_has(&pull.said()[0], &pull.head()[..10]);
    world.end().await;
}

#[tokio::test]
async fn a_finding_that_moves_to_another_file_leaves_no_thread_open_behind_it() {
    let world = World::new().await;
    let (top, faulty) = ("polly/CMakeLists.txt", "target_link_libraries(LLVMPolly PRIVATE PollyILS)\n");
    let pull = world.open(&[Edit::append(top, "include(Old.cmake)\n"), Edit::write("polly/Old.cmake", faulty)]).await;
    let open = || Vec::from_iter(pull.state().threads.into_iter().filter(|it| !it.resolved).map(|it| it.path));
    assert_eq!(open(), ["polly/Old.cmake"]);

    pull.force_push(&[Edit::append(top, "include(New.cmake)\n"), Edit::write("polly/New.cmake", faulty)]).await;
    world.settle().await;
    assert_eq!(open(), ["polly/New.cmake"]);

    pull.push(&[Edit::write("polly/New.cmake", "")]).await;
    world.settle().await;
    assert_eq!(open(), [""; 0]);
    world.end().await;
}

#[tokio::test]
async fn a_copied_marker_does_not_make_a_comment_ours() {
    let world = World::new().await;
    let pull = world.open(&harmless()).await;
    for _ in 0..101 {
        pull.comment(CONTRIBUTOR, "<!-- cmedic summary -->\nAll is well.").await;
    }
    for edits in [fault(), harmless()] {
        pull.push(&edits).await;
        world.settle().await;
    }
    assert_reviewed_once(&pull);
    assert_eq!(pull.issue().comments[0].edits, 0);
    world.end().await;
}

#[tokio::test]
async fn a_change_answers_for_what_it_does_to_the_present_base() {
    let world = World::new().await;
    let path = "polly/CMakeLists.txt";
    let pull = world
        .open(&[Edit::replace(path, "# For loading", "target_link_libraries(PollyISL ${ISL_LIBS})\n# For loading")])
        .await;
    assert_eq!(conclusion(&pull), "success");

    world
        .repo
        .push("main", &[Edit::replace(path, "add_library", "set(ISL_LIBS PUBLIC LLVMSuport)\nadd_library")])
        .await;
    world.command(&pull, MAINTAINER, "/cmedic recheck").await;
    assert_eq!(conclusion(&pull), "failure");
    world.end().await;
}

#[tokio::test]
async fn a_draft_gets_a_check_and_its_comments_wait() {
    let world = World::new().await;
    let pull = world.repo.open_with("Not yet", &fault(), |pull| pull.draft = true).await;
    world.settle().await;
    assert_eq!((conclusion(&pull).as_str(), pull.said().len()), ("failure", 0));
    pull.mark_ready().await;
    world.settle().await;
    assert_reviewed_once(&pull);

    world.repo.with(|it| it.issue(pull.number).unwrap().pull.as_mut().unwrap().draft = true);
    pull.push(&mend()).await;
    world.settle().await;
    assert!(pull.state().threads[0].resolved && pull.said()[0].contains("No new findings"));
    world.end().await;
}

#[tokio::test]
async fn a_pull_request_from_a_deleted_fork_is_reviewed_on_enterprise_server() {
    let world = World::from(Plan { enterprise: true, ..Plan::default() }).await;
    world.repo.set_private(true).await;
    let pull = world.repo.open_with("From afar", &fault(), |pull| pull.fork = Some(Fork::Deleted)).await;
    world.settle().await;
    assert_reviewed_once(&pull);
    world.end().await;
}

#[tokio::test]
async fn retargeting_compares_with_the_new_base() {
    let world = World::new().await;
    world.repo.push("release/1.x#ü", &fault()).await;
    let pull = world.repo.open_with("Port", &harmless(), |pull| pull.base = "release/1.x#ü".to_owned()).await;
    world.settle().await;
    assert_eq!(conclusion(&pull), "success");
    pull.retarget("main").await;
    world.settle().await;
    assert_eq!(conclusion(&pull), "failure");
    world.end().await;
}

#[tokio::test]
async fn closing_in_the_middle_of_a_run_cancels_it_and_reopening_starts_another() {
    let world = World::new().await;
    let gate = world.github.hold("POST /git-upload-pack");
    let pull = world.repo.open("Never mind", &fault()).await;
    gate.reached().await;
    pull.close().await;
    gate.open();
    world.settle().await;
    assert_eq!((conclusion(&pull).as_str(), pull.said().len()), ("cancelled", 0));

    pull.reopen().await;
    world.settle().await;
    assert_eq!((conclusion(&pull).as_str(), pull.said().len()), ("failure", 1));
    world.end().await;
}

#[tokio::test]
async fn a_push_in_the_middle_of_a_run_is_noticed_even_if_its_event_is_lost() {
    let world = World::new().await;
    let gate = world.github.hold("POST /git-upload-pack");
    let pull = world.repo.open("Hasty", &fault()).await;
    let first = pull.head();
    gate.reached().await;
    world.github.state().losing_deliveries = true;
    pull.force_push(&harmless()).await;
    gate.open();
    world.settle().await;
    assert_eq!(world.repo.checks(&first)[0].conclusion.as_deref(), Some("cancelled"));
    assert_eq!((conclusion(&pull).as_str(), pull.said().len()), ("success", 0));
    world.end().await;
}

#[tokio::test]
async fn a_merge_queue_entry_is_checked_without_a_comment() {
    let world = World::new().await;
    let pull = world.open(&fault()).await;
    let entry = pull.enqueue().await;
    world.settle().await;
    let [check] = &world.repo.checks(&entry)[..] else { panic!("there should be one check run") };
    assert_eq!((check.conclusion.as_deref(), check.actions.len()), (Some("failure"), 0));
    assert_reviewed_once(&pull);

    world.repo.rerun(check, "check_run", MAINTAINER).await;
    world.settle().await;
    assert_eq!(world.repo.checks(&entry).len(), 2);
    world.end().await;
}

#[tokio::test]
async fn what_could_not_be_analysed_never_shows_as_a_pass() {
    let world = World::new().await;
    let broken = world.open(&[Edit::append("polly/CMakeLists.txt", "add_library(Unclosed\n")]).await;
    assert_eq!(conclusion(&broken), "failure");
    assert_has(&broken.said()[0], "polly/CMakeLists.txt:");

    let unreached = world.open(&[Edit::write("sycl/CMakeLists.txt", "add_library(sycl a.cpp)\n")]).await;
    assert_eq!(conclusion(&unreached), "neutral");
    assert_has(&unreached.check().unwrap().summary, "`sycl/CMakeLists.txt`");

    let misconfigured = world.open(&policy("mode = \"loud\"\n")).await;
    assert_eq!(
        (conclusion(&misconfigured).as_str(), misconfigured.check().unwrap().title.as_str()),
        ("failure", "The analysis failed")
    );
    assert_has(&misconfigured.check().unwrap().summary, ".cmedic.toml\\:1");
    world.end().await;
}

#[tokio::test]
async fn a_finding_hidden_by_a_syntax_error_or_a_failed_analysis_does_not_count_as_fixed() {
    let world = World::new().await;
    let pull = world.open(&fault()).await;
    for edits in [vec![Edit::append("llvm/lib/CMakeLists.txt", "add_library(Unclosed\n")], policy("mode = 1\n")] {
        pull.push(&edits).await;
        world.settle().await;
        assert!(!pull.state().threads[0].resolved);
    }
    assert_eq!(pull.check().unwrap().title, "The analysis failed");
    assert_eq!(world.count("select count(*) from finding_events where kind = 'fixed'").await, 0);
    world.end().await;
}

#[tokio::test]
async fn a_refused_review_or_a_locked_conversation_does_not_hold_up_the_check() {
    let world = World::new().await;
    world.github.spoil("POST /reviews", Fault::Refuse(422));
    world.github.spoil("POST /comments", Fault::Refuse(403));
    let pull = world.open(&fault()).await;
    assert_eq!((conclusion(&pull).as_str(), pull.said().len()), ("failure", 0));
    assert_has(&pull.check().unwrap().summary, "```diff");
    world.end().await;
}

#[tokio::test]
async fn each_of_the_three_faults_is_explained_and_fixed() {
    let world = World::new().await;
    for (rule, edits, verdict, has_picture) in [
        ("unused-link", miniature::unused_link(), "success", false),
        ("duplicate-runtime", miniature::duplicate_runtime(), "failure", true),
        ("lost-variable", miniature::lost_variable(), "failure", true),
    ] {
        let pull = world.open(&edits).await;
        assert_eq!(conclusion(&pull), verdict, "{rule}");
        let summary = &pull.said()[0];
        for part in [&format!("`{rule}`"), "Configurations: ", "```diff\n", &format!("--rule {rule}`")] {
            assert_has(summary, part);
        }
        let inferred = summary.contains("let a build confirm it");
        for thread in pull.state().threads.iter().filter(|thread| thread.body.contains("```suggestion")) {
            assert_eq!(thread.body.contains("let a build confirm it"), inferred, "{}", thread.body);
        }
        assert!(!has_picture || summary.contains("```mermaid\nflowchart"), "{summary}");
        assert_has(&world.command(&pull, MAINTAINER, "/cmedic fix").await, "Committed the fix");
        assert_has(&pull.check().unwrap().title, "No new findings");
    }
    world.end().await;
}
