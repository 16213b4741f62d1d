//! A project that keeps LLVM as a submodule.

use std::collections::BTreeSet;

use github_stand_in::{Edit, GitHub, Options, Repo, miniature};

use crate::world::*;

const PATH: &str = "externals/llvm-project";
const TOP: &str = "cmake_minimum_required(VERSION 3.20)
project(Compiler CXX)
add_subdirectory(externals/llvm-project/llvm)
add_executable(compiler main.cpp)
target_link_libraries(compiler PRIVATE LLVMAnalysis)
";

fn pin(commit: &str) -> Edit {
    Edit::Pin(PATH.to_owned(), commit.to_owned())
}

fn project(world: &World, name: &str, url: &str, commit: &str) -> Repo {
    let modules = format!("[submodule \"llvm\"]\r\n\turl = {url}\r\n\tpath = {PATH}\r\n");
    let files = [("CMakeLists.txt", TOP), ("main.cpp", "int main() {}\n"), (".gitmodules", &modules)];
    let files = files.map(|(path, text)| Edit::write(path, text)).into_iter().chain([pin(commit)]);
    world.github.create(name, &files.collect::<Vec<_>>())
}

/// The check run of a misspelt link to LLVM, whose patch only LLVM's own files can give.
async fn misspell(world: &World, project: &Repo) -> (bool, String) {
    let pull = project.open("A change", &[Edit::replace("CMakeLists.txt", "LLVMAnalysis", "LLVMAnalyis")]).await;
    world.settle().await;
    assert_ne!(conclusion(&pull), "success");
    let summary = pull.check().unwrap().summary;
    (summary.contains("+target_link_libraries(compiler PRIVATE LLVMAnalysis)"), summary)
}

#[tokio::test]
async fn a_public_llvm_is_mounted_at_its_pin_and_a_bump_answers_for_what_it_breaks() {
    let mut world = World::new().await;
    let llvm = world.github.create("llvm/llvm-project", &miniature::files());
    let installation = llvm.with(|it| it.installation);
    world.github.state().installations.remove(&installation);
    let url = format!("{}/llvm/llvm-project.git", world.github.state().url);
    let project = project(&world, "acme/compiler", &url, &llvm.tip("main"));
    let files = ["llvm/lib/CMakeLists.txt", "llvm/tools/CMakeLists.txt"].map(|path| {
        Edit::write(path, String::from_utf8(llvm.read("main", path)).unwrap().replace("Analysis\n", "Analyses\n"))
    });
    let renamed = llvm.push("main", &files).await;

    let (found, summary) = misspell(&world, &project).await;
    assert!(found, "{summary}");
    assert_has(&world.command(&project.pull(1), MAINTAINER, "/cmedic fix").await, "Committed the fix");
    assert_eq!(conclusion(&project.pull(1)), "success");

    let bump = project.open("Bump LLVM", &[pin(&renamed)]).await;
    let unpushed = project.open("Bump LLVM", &[pin(&"1".repeat(40))]).await;
    world.settle().await;
    assert!(!bump.said()[0].contains("llvm-size"), "its unused link is LLVM's own affair");
    assert_has(&bump.said()[0], "`compiler` links `LLVMAnalysis`, which is no target");
    assert_eq!(conclusion(&unpushed), "failure");
    assert_has(&unpushed.check().unwrap().summary, "`llvm/llvm-project` has no commit 1111");

    // The upkeep at a start removes the clones of repositories that the App has lost. This is none of them.
    world.server.stop().await;
    world.restart().await;
    world.github.state().requests.clear();
    world.command(&bump, MAINTAINER, "/cmedic recheck").await;
    assert!(!world.was_asked("git-upload-pack"));
    world.end().await;
}

#[tokio::test]
async fn a_closed_llvm_is_fetched_only_within_its_installation_and_for_no_wider_audience() {
    let world = World::new().await;
    let llvm = &world.repo;
    // Once allowed, it has a clone. That must not serve those that follow.
    for (number, (owner, asker, submodule, allowed)) in [
        ("acme", "private", "private", true),
        ("acme", "private", "internal", true),
        ("acme", "internal", "private", false),
        ("acme", "public", "internal", false),
        ("other", "private", "private", false),
    ]
    .into_iter()
    .enumerate()
    {
        let project = project(&world, &format!("{owner}/p{number}"), "../../acme/llvm-project", &llvm.tip("main"));
        for (repo, visibility) in [(&project, asker), (llvm, submodule)] {
            repo.with(|it| (it.private, it.internal) = (visibility != "public", visibility == "internal"));
        }
        let (found, summary) = misspell(&world, &project).await;
        assert_eq!((found, summary.contains("was not fetched")), (allowed, !allowed), "case {number}: {summary}");
    }
    world.end().await;
}

#[tokio::test]
async fn a_submodule_on_another_host_is_left_alone() {
    let (world, elsewhere) = (World::new().await, GitHub::start(Options::default()).await.unwrap());
    let url = format!("{}/acme/llvm-project.git", elsewhere.state().url);
    let (found, summary) = misspell(&world, &project(&world, "acme/compiler", &url, &world.repo.tip("main"))).await;
    assert!(!found && summary.contains("no repository on this GitHub host"), "{summary}");
    assert!(elsewhere.state().requests.is_empty());
    world.end().await;
}

#[tokio::test]
async fn of_a_thousand_submodules_twenty_are_looked_for_and_llvm_is_one() {
    let world = World::new().await;
    let project = project(&world, "acme/compiler", "../llvm-project", &world.repo.tip("main"));
    let section = |n| format!("[submodule \"{n}\"]\npath = more/{n}\nurl = ../absent-{n}\n");
    let first = (0..1_000).map(section).collect::<String>() + "[submodule \"llvm\"]";
    let pins = (0..1_000).map(|n| Edit::Pin(format!("more/{n}"), "1".repeat(40)));
    let edits = pins.chain([Edit::replace(".gitmodules", "[submodule \"llvm\"]", &first)]);
    project.push("main", &edits.collect::<Vec<_>>()).await;
    world.settle().await;
    world.github.state().requests.clear();

    let (found, summary) = misspell(&world, &project).await;
    assert!(found && !summary.contains("was not fetched"), "{summary}");
    let asked: BTreeSet<_> =
        world.github.state().requests.iter().filter(|it| it.contains("/absent-")).cloned().collect();
    assert_eq!(asked.len(), 19);
    world.end().await;
}
