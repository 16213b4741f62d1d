//! Pull requests to watch. The demo has three, and a fix that turns a check green; it fails unless each does as it says.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use github_stand_in::past::{self, Episode};
use github_stand_in::{Pull, Repo, miniature};

use crate::{Stage, llvm};

pub async fn run(stage: &Stage, once: bool) -> Result<()> {
    let edits = match stage.is_miniature {
        true => [miniature::unused_link(), miniature::lost_variable(), miniature::duplicate_runtime()],
        false => [llvm::unused_link(), llvm::lost_variable(), llvm::duplicate_runtime()],
    };
    let stories = [
        ("unused-link", "[mlir][python] Keep LLVM out of the async bindings"),
        ("lost-variable", "[mlir] Stop caching the TableGen executable"),
        ("duplicate-runtime", "[polly] Link the plugin against the Polly library"),
    ];
    let episodes = match stage.is_miniature {
        true => past::of_the_miniature(),
        // The first change adds a file, which the end of an episode would not take away.
        false => stories
            .iter()
            .zip(&edits)
            .skip(1)
            .zip([-90..-40, -60..-10])
            .map(|(((_, title), edits), days)| Episode::new(title, edits.clone(), days))
            .collect(),
    };
    let history = past::write(&stage.repo, &episodes);
    println!("cmedic is at {}, and a stand-in for GitHub at {}.", stage.server.url, stage.github.state().url);
    let (mut pulls, mut times, mut missed) = (Vec::new(), Vec::new(), Vec::new());
    for ((rule, title), edits) in stories.into_iter().zip(edits) {
        let pull = stage.repo.open(title, &edits).await;
        heading(&format!("Pull request #{}: {title}", pull.number));
        let (check, time) = stage.reviewed(&pull).await?;
        println!("Check run: {} ({})", check.conclusion.unwrap_or_default(), check.title);
        print_review(&pull);
        if !pull.said().concat().contains(rule) {
            missed.push(rule);
        }
        times.push((pull.number, rule, time));
        pulls.push(pull);
    }

    let pull = &pulls[2];
    heading(&format!("A maintainer comments on #{}: /cmedic fix", pull.number));
    let before = pull.head();
    pull.comment(Repo::MAINTAINER, "/cmedic fix").await;
    stage.idle().await?;
    let (check, _) = stage.reviewed(pull).await?;
    quote(pull.said().last().context("the command got no answer")?);
    let conclusion = check.conclusion.unwrap_or_default();
    println!("\nThe head is now:");
    quote(&pull.message());
    println!("\nCheck run: {conclusion} ({})", check.title);

    heading("From webhook to review");
    for (number, rule, time) in times {
        let remark = if number == 1 { "  (with the first fetch, and nothing cached)" } else { "" };
        println!("#{number}  {rule:<18} {:6.2} s{remark}", time.as_secs_f64());
    }
    ensure!(missed.is_empty(), "the reviews do not report {}", missed.join(" or "));
    ensure!(pull.head() != before && conclusion == "success", "the fix did not turn the check green");
    if once {
        return Ok(());
    }
    stage.repo.installation("created").await;
    stage.idle().await?;
    heading("The repository's past: cmedic backfill");
    let mut backfill = tokio::process::Command::new(&stage.binary);
    backfill.arg("backfill").arg(stage.repo.path()).args([&history, "--name", "acme/llvm-project", "--replace"]);
    backfill
        .env_remove("DATABASE_URL")
        .env("CMEDIC_DATA_DIR", stage.folder.path())
        .env("CMEDIC_PUBLIC_URL", &stage.server.url);
    ensure!(backfill.kill_on_drop(true).status().await?.success(), "the backfill failed");
    pulls[0].merge().await;
    println!("\nThe dashboard is at {}. Press Ctrl-C to stop.", stage.server.url);
    std::future::pending().await
}

pub async fn replay(stage: &Stage, patches: &[PathBuf]) -> Result<()> {
    for path in patches {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let patch = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let pull = stage.repo.open_patch(&name, &patch).await.with_context(|| format!("{name} does not apply"))?;
        let (check, time) = stage.reviewed(&pull).await?;
        let conclusion = check.conclusion.unwrap_or_default();
        heading(&format!("{name}: {conclusion} ({}) in {:.1} s", check.title, time.as_secs_f64()));
        print_review(&pull);
        if !check.actions.is_empty() {
            pull.comment(Repo::MAINTAINER, "/cmedic fix").await;
            stage.idle().await?;
            let (check, _) = stage.reviewed(&pull).await?;
            println!("\nAfter /cmedic fix: {} ({})", check.conclusion.unwrap_or_default(), check.title);
        }
    }
    Ok(())
}

fn heading(text: &str) {
    println!("\n━━ {text}\n");
}

fn print_review(pull: &Pull) {
    for thread in pull.state().threads {
        println!("\nReview comment on {}:{}", thread.path, thread.last_line);
        quote(&thread.body);
    }
    for comment in pull.said() {
        println!("\nSummary comment");
        quote(&comment);
    }
}

fn quote(markdown: &str) {
    markdown.trim_end().lines().filter(|line| !line.starts_with("<!--")).for_each(|line| println!("  │ {line}"));
}
