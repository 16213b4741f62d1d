//! Much work, large changes and hostile trees.

use github_stand_in::{Edit, miniature};

use crate::world::*;

/// Holds so many reviews until all have begun, and expects each to be made once.
async fn review_at_once(world: &World, count: usize) {
    let (mut pulls, mut gates) = (Vec::new(), Vec::new());
    for number in 0..count {
        gates.push(world.github.hold("POST /check-runs"));
        pulls.push(world.repo.open(&format!("Change {number}"), &fault()).await);
        gates[number].reached().await;
    }
    gates.iter().for_each(|gate| gate.open());
    world.settle().await;
    pulls.iter().for_each(assert_reviewed_once);
}

#[tokio::test]
async fn a_new_push_supersedes_a_waiting_job() {
    let world = World::with_settings(&[("CMEDIC_JOBS", "0")]).await;
    let pull = world.repo.open("A change", &fault()).await;
    for _ in 0..5 {
        pull.push(&harmless()).await;
    }
    assert_eq!(world.count("select count(*) from graphile_worker.jobs").await, 1);
    let _worker = world.worker(1).await;
    world.settle().await;
    assert_reviewed_once(&pull);
    assert_eq!(world.repo.with(|it| it.checks.len()), 1);
    world.end().await;
}

#[tokio::test]
async fn a_busy_repository_does_not_starve_a_quiet_one() {
    let world = World::with_settings(&[("CMEDIC_JOBS", "0")]).await;
    let mut busy = Vec::new();
    for number in 0..12 {
        busy.push(world.repo.open(&format!("Change {number}"), &harmless()).await);
    }
    let quiet = world.github.create("other/llvm-project", &miniature::files()).open("At last", &harmless()).await;
    let _worker = world.worker(1).await;
    world.settle().await;
    let answered = quiet.check().unwrap().completed_at;
    assert_eq!(busy.iter().filter(|pull| pull.check().unwrap().completed_at < answered).count(), 1);
    world.end().await;
}

#[tokio::test]
async fn workers_share_the_queue_and_jobs_share_a_clone() {
    let world = World::with_settings(&[("CMEDIC_JOBS", "0")]).await;
    let workers = [world.worker(2).await, world.worker(2).await];
    review_at_once(&world, 4).await;
    for worker in &workers {
        let metrics = client().get(format!("{}/metrics", worker.url)).send().await.unwrap().text().await.unwrap();
        assert_has(&metrics, "cmedic_jobs_total{kind=\"review\",outcome=\"done\"} 2");
    }
    assert!(!world.logs().contains("damaged"));
    world.end().await;
}

#[tokio::test]
async fn hundreds_of_findings_fit_and_none_is_annotated_twice() {
    let forbid =
        "[[forbid]]\ntargets = [\"tool*\"]\nlibraries = [\"MLIRIR\"]\nreason = \"Tools stay clear of MLIR.\"\n";
    let world = World::with_base(policy(forbid)).await;
    let tool =
        |n| format!("add_executable(tool{n} lib/Plugin.cpp)\ntarget_link_libraries(tool{n} PRIVATE Polly MLIRIR)\n");
    world.github.spoil("PATCH /check-runs/", github_stand_in::Fault::LoseAnswer);
    let pull = world.open(&[Edit::append("polly/CMakeLists.txt", &(0..320).map(tool).collect::<String>())]).await;
    let (check, state) = (pull.check().unwrap(), pull.state());
    assert_eq!((check.title.as_str(), check.annotations.len()), ("320 errors", 320));
    assert_eq!((state.reviews.len(), state.threads.len()), (1, 20));
    assert_has(&pull.said()[0], "[the dashboard](https://cmedic.example/tracks/1)");
    assert_has(&world.get("/tracks/1").await.1, "320 open findings");
    world.end().await;
}

#[tokio::test]
async fn a_merge_of_ten_thousand_files_is_reviewed() {
    let world = World::new().await;
    let files = (0..10_000).map(|n| Edit::write(&format!("libc/src/{}/{n}.cpp", n / 100), format!("int f{n}();\n")));
    let pull = world.open(&files.chain(fault()).collect::<Vec<_>>()).await;
    assert_eq!(conclusion(&pull), "failure");
    assert_has(&pull.said()[0], "+target_link_libraries(LLVMPolly PUBLIC PollyISL)");
    assert!(pull.state().threads.is_empty(), "GitHub shows no file past the 3,000th");
    world.end().await;
}

#[tokio::test]
async fn hostile_trees_fail_and_the_honest_one_beside_them_is_reviewed() {
    let world = World::with_settings(&[("CMEDIC_ANALYSIS_TIMEOUT", "30"), ("CMEDIC_MEMORY_LIMIT_MB", "600")]).await;
    let program = |text| Edit::append("polly/CMakeLists.txt", text);
    let mut hostile = Vec::new();
    for edit in [
        program("while(ON)\nendwhile()\n"),
        program("function(f)\nf()\nendfunction()\nf()\n"),
        program("set(x x)\nforeach(n RANGE 99)\nset(x ${x}${x})\nendforeach()\n"),
        Edit::Bomb("polly/lib/more".to_owned()),
    ] {
        hostile.push(world.repo.open("Hostile", &[edit]).await);
    }
    let honest = world.open(&fault()).await;
    assert_reviewed_once(&honest);
    assert_eq!(hostile.iter().map(conclusion).collect::<Vec<_>>(), ["failure"; 4]);
    world.end().await;
}

#[tokio::test]
async fn an_analysis_past_a_limit_is_stopped_and_says_so() {
    for (setting, why) in [("CMEDIC_ANALYSIS_TIMEOUT", "limit of 0 s"), ("CMEDIC_MEMORY_LIMIT_MB", "limit of 0 MB")] {
        let world = World::with_settings(&[(setting, "0")]).await;
        let pull = world.open(&fault()).await;
        assert_eq!(conclusion(&pull), "failure");
        assert_has(&pull.check().unwrap().summary, why);
        world.end().await;
    }
}

#[tokio::test]
async fn text_from_a_repository_stays_text() {
    let reason = r"Ask @octocat </details><img src=x> [here](https://evil.example) \u0000 fixes #1";
    let forbid = format!("[[forbid]]\ntargets = [\"FIR*\"]\nlibraries = [\"Polly*\"]\nreason = \"{reason}\"\n");
    let world = World::with_base(policy(&forbid)).await;
    let edit = Edit::append(
        "flang/CMakeLists.txt",
        "#[[\n```\n@octocat\n]]\ntarget_link_libraries(FIRDialect PRIVATE PollyISL)\n",
    );
    let pull = world.repo.open("<script>alert(1)</script>", &[edit]).await;
    world.settle().await;

    let mut prose = String::new();
    for body in [&pull.said()[0], &pull.state().threads[0].body] {
        let mut in_code = false;
        for event in pulldown_cmark::Parser::new(body) {
            use pulldown_cmark::{Event, Tag, TagEnd};
            match event {
                Event::Start(Tag::CodeBlock(_)) | Event::End(TagEnd::CodeBlock) => in_code = !in_code,
                Event::Text(text) if !in_code => prose += &text,
                Event::Html(html) | Event::InlineHtml(html) => assert!(!html.contains("<img"), "{body}"),
                Event::Start(Tag::Link { dest_url, .. }) => assert!(dest_url.starts_with("https://cmedic.example/")),
                _ => {}
            }
        }
    }
    assert_has(&prose, "octocat");
    assert!(["@octocat", "#1", "://"].iter().all(|live| !prose.contains(live)), "{prose}");
    for path in ["/", "/tracks/1", "/findings/1"] {
        let (status, page) = world.get(path).await;
        assert!(
            status == 200
                && page.contains("&lt;script&gt;")
                && !page.contains("<script")
                && !page.contains("<img src=x")
        );
    }
    world.end().await;
}

#[tokio::test]
async fn clones_stay_within_the_disk_budget() {
    let ballast = |seed: u64, size: usize| {
        let mut bytes = vec![0; size];
        fastrand::Rng::with_seed(seed).fill(&mut bytes);
        vec![Edit::write("ballast.bin", bytes)]
    };
    let world = World::from(Plan {
        base: ballast(1, 600_000),
        settings: vec![("CMEDIC_DISK_BUDGET_MB", "1")],
        ..Plan::default()
    })
    .await;
    let other = world.github.create("acme/other", &[miniature::files(), ballast(2, 600_000)].concat());
    for (repo, evicted) in [(&world.repo, &other), (&other, &world.repo), (&world.repo, &other)] {
        let pull = repo.open("A change", &fault()).await;
        world.settle().await;
        assert_reviewed_once(&pull);
        assert!(world.clone_of(repo).exists() && !world.clone_of(evicted).exists());
    }

    let huge = world.open(&ballast(3, 3_000_000)).await;
    assert_has(&huge.check().unwrap().summary, "larger than this server's disk budget");
    let files = walkdir::WalkDir::new(world.folder.path().join("data")).into_iter().flatten();
    assert!(
        files.filter(|it| it.file_type().is_file()).map(|it| it.metadata().unwrap().len()).sum::<u64>() <= 1_000_000
    );
    world.end().await;
}

#[tokio::test]
async fn two_jobs_take_turns_with_one_analyst() {
    let world = World::with_settings(&[("CMEDIC_JOBS", "0")]).await;
    let worker = world.worker(2).await;
    review_at_once(&world, 2).await;
    world.until("one child is left", async || worker.children().len() == 1).await;
    world.end().await;
}
