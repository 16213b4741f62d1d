//! A fork is not blamed for what it has from upstream, and is told what a merge breaks in its own code.

use github_stand_in::{Edit, Fault, Repo};

use crate::world::*;

/// A fork of the world's repository, with a tool of its own.
async fn fork(world: &World) -> Repo {
    let fork = world.github.fork("vendor/llvm-project", &world.repo);
    let tool = "add_executable(vendor-tool opt/opt.cpp)\ntarget_link_libraries(vendor-tool PRIVATE PollyISL)\n";
    let quiet = policy("[rules]\nmissing-link = \"off\"\nunused-link = \"off\"\n");
    fork.push("main", &[vec![Edit::append("llvm/tools/CMakeLists.txt", tool)], quiet].concat()).await;
    world.settle().await;
    fork
}

#[tokio::test]
async fn what_a_mirror_of_upstream_brought_fails_no_check_and_the_mirror_is_never_written_to() {
    let world = World::with_base(policy("upstream = \"upstream/main\"\n")).await;
    let pull = world.repo.open_with("Merge upstream", &fault(), |pull| pull.branch = "upstream/main".to_owned()).await;
    pull.push(&harmless()).await;
    world.settle().await;
    assert_eq!(conclusion(&pull), "success");
    let summary = pull.check().unwrap().summary;
    assert_has(&summary, "Inherited from upstream");

    let (head, finding) = (pull.head(), &summary.split_once("` · `").unwrap().1[..8]);
    assert_has(&world.command(&pull, MAINTAINER, &format!("/cmedic fix {finding}")).await, "Nothing was committed");
    assert_eq!(pull.head(), head);
    world.end().await;
}

#[tokio::test]
async fn the_parent_repository_is_upstream_and_its_findings_come_with_their_patches() {
    let world = World::new().await;
    let fork = fork(&world).await;
    let pull = fork.open_merge(&world.repo.push("main", &fault()).await).await;
    world.settle().await;
    let check = pull.check().unwrap();
    assert_eq!((conclusion(&pull).as_str(), check.annotations.len(), check.actions.len()), ("success", 0, 0));
    assert_eq!((pull.said().len(), pull.state().threads.len()), (0, 0));

    pull.push(&second_fault()).await;
    world.settle().await;
    assert_eq!(pull.check().unwrap().title, "1 error");
    let summary = &pull.said()[0];
    let (own, folded) = summary.split_once("<details><summary>Inherited from upstream: 1 finding").unwrap();
    assert!(own.contains("MLIRIr") && !own.contains("PollyILS"), "{summary}");
    assert_has(folded, "+target_link_libraries(LLVMPolly PUBLIC PollyISL)");

    assert_has(&world.command(&pull, MAINTAINER, "/cmedic fix").await, "Committed the fix");
    assert_eq!(conclusion(&pull), "success");
    assert_has(&String::from_utf8(fork.read(&pull.head(), "polly/CMakeLists.txt")).unwrap(), "PollyILS");
    world.end().await;
}

#[tokio::test]
async fn a_merge_answers_for_what_it_breaks_in_the_forks_own_code() {
    let world = World::new().await;
    let fork = fork(&world).await;
    let text = String::from_utf8(world.repo.read("main", "polly/CMakeLists.txt")).unwrap();
    let rename = Edit::write("polly/CMakeLists.txt", text.replace("PollyISL", "PollyIsl"));
    let pull = fork.open_merge(&world.repo.push("main", &[rename]).await).await;
    world.settle().await;
    assert_eq!(conclusion(&pull), "failure");
    assert_has(&pull.said()[0], "+target_link_libraries(vendor-tool PRIVATE PollyIsl)");
    world.end().await;
}

#[tokio::test]
async fn cleanup_leaves_upstreams_findings_alone() {
    let world = World::with_base(fault()).await;
    let fork = fork(&world).await;
    fork.push("main", &second_fault()).await;
    let issue = fork.open_issue("Spring cleaning").await;
    assert_has(&world.command(&issue, MAINTAINER, "/cmedic cleanup unknown-target").await, "Opened #2");
    let read = |path| String::from_utf8(fork.read(&fork.pull(2).head(), path)).unwrap();
    assert!(!read("flang/CMakeLists.txt").contains("MLIRIr") && read("polly/CMakeLists.txt").contains("PollyILS"));
    world.end().await;
}

#[tokio::test]
async fn a_clean_change_does_not_wait_for_upstream_and_one_with_findings_not_for_ever() {
    let world = World::new().await;
    let fork = fork(&world).await;
    let slow = format!("GET /compare/{}", world.repo.tip("main"));
    for status in [502, 422] {
        world.github.spoil(&slow, Fault::Refuse(status));
    }
    let clean = fork.open("Clean", &harmless()).await;
    world.settle().await;
    assert_eq!((conclusion(&clean).as_str(), world.github.unmet_faults().len()), ("success", 2));

    let faulty = fork.open("Faulty", &fault()).await;
    world.settle().await;
    assert_reviewed_once(&faulty);
    world.end().await;
}
