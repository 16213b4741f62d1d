//! Sets the scene for the journeys in `tests/browser`, which run in real Chromium.

use github_stand_in::{miniature, past};

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn the_main_journeys_work_in_chromium() {
    let world = World::with_base(backend()).await;
    let (range, clone) = (past::write(&world.repo, &past::of_the_miniature()), world.repo.path().to_str().unwrap());
    world.repo.set_private(true).await;
    world.repo.installation("created").await;
    world.settle().await;
    let (status, output) =
        world.run(&["backfill", clone, &range, "--name", "acme/llvm-project", "--replace"], &[]).await;
    assert_eq!(status, 0, "{output}");
    push(&world, &miniature::duplicate_runtime()).await;
    let pull = world.open(&miniature::lost_variable()).await;
    pull.push(&second_fault()).await;
    world.settle().await;

    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut node = tokio::process::Command::new("node");
    node.arg(root.join("tests/browser/journeys.js")).env("NODE_PATH", root.join("target/tools/browser/node_modules"));
    node.env("DASHBOARD", &world.server.url).env("SCREENSHOTS", concat!(env!("CARGO_TARGET_TMPDIR"), "/screenshots"));
    let output = node.output().await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
    world.end().await;
}
