//! A quiet trial: saying less or nothing, and read-only access.

use crate::world::*;

#[tokio::test]
async fn the_base_decides_how_much_is_said() {
    let world = World::with_base(policy("mode = \"check\"\n")).await;
    let checked = world.open(&[fault(), policy("mode = \"silent\"\n")].concat()).await;
    assert_eq!((conclusion(&checked).as_str(), checked.said().len()), ("failure", 0));
    world.repo.press(&checked.check().unwrap(), MAINTAINER).await;
    world.settle().await;
    assert_eq!((conclusion(&checked).as_str(), checked.said().len()), ("success", 0));

    world.repo.push("main", &policy("mode = \"silent\"\npush = \"safe\"\n")).await;
    world.settle().await;
    world.github.state().requests.clear();
    let silent = world.open(&fault()).await;
    silent.enqueue().await;
    assert_eq!(world.command(&silent, MAINTAINER, "/cmedic fix").await, "");
    assert!(!world.was_asked("POST /repos") && !world.was_asked("PATCH") && !world.was_asked("graphql"));
    assert_has(&world.get("/").await.1, "#2 A change");
    world.end().await;
}

#[tokio::test]
async fn a_slip_in_the_file_does_not_end_a_silent_trial() {
    let world = World::with_base(policy("\u{feff}mode = 'silent' # for now\r\nbranchs = [\r\n")).await;
    let pull = world.open(&fault()).await;
    assert_eq!((world.repo.checks(&pull.head()).len(), pull.said().len()), (0, 0));
    world.end().await;
}

#[tokio::test]
async fn the_operator_limits_a_repository_through_a_rename_and_cannot_make_it_louder_than_its_file() {
    let world = World::with_settings(&[("CMEDIC_MODE", "silent")]).await;
    let heard = async || {
        let pull = world.open(&fault()).await;
        (world.repo.checks(&pull.head()).len(), pull.said().len())
    };
    assert_eq!(heard().await, (0, 0));
    assert_eq!(world.run(&["mode"], &[]).await, (0, "acme/llvm-project: silent (CMEDIC_MODE)\n".to_owned()));
    let (status, text) = world.run(&["mode", "acme/llvm", "check"], &[]).await;
    assert!(status == 2 && text.contains("no repository `acme/llvm`"), "{text}");

    assert_eq!(world.run(&["mode", "Acme/LLVM-project", "check"], &[]).await.1, "acme/llvm-project: check\n");
    world.repo.rename("acme/toolchain").await;
    assert_eq!(heard().await, (1, 0));
    world.run(&["mode", "acme/toolchain", "review"], &[]).await;
    assert_eq!(heard().await, (1, 1));
    world.repo.push("main", &policy("mode = \"silent\"\n")).await;
    assert_eq!(heard().await, (0, 0));
    world.end().await;
}

#[tokio::test]
async fn all_but_committing_and_resolving_works_with_read_only_access_to_contents() {
    let world = World::with_base(second_fault()).await;
    world.github.state().installations.values_mut().for_each(|it| it.writes_contents = false);
    // Until the App hears of it, GitHub's refusal says so.
    let unaware = world.open(&fault()).await;
    assert_has(&world.command(&unaware, MAINTAINER, "/cmedic fix").await, "GitHub refused the commit");

    world.repo.installation("new_permissions_accepted").await;
    world.settle().await;
    let pull = world.open(&fault()).await;
    assert_reviewed_once(&pull);
    assert!(pull.check().unwrap().actions.is_empty() && !pull.said()[0].contains("/cmedic fix"));
    for (command, line) in [("fix", "PUBLIC PollyISL)"), ("cleanup unknown-target", "+  MLIRIR")] {
        let reply = world.command(&pull, MAINTAINER, &format!("/cmedic {command}")).await;
        assert!(reply.contains("read-only access") && reply.contains(line), "{reply}");
    }
    pull.accept(&pull.state().threads[0]).await;
    world.settle().await;
    assert_eq!((conclusion(&pull).as_str(), pull.state().threads[0].resolved), ("success", false));
    world.end().await;
}
