//! Benchmarks of the whole service. The stand-in, PostgreSQL and the load share the machine with it.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use github_stand_in::{Edit, Process, signature};

use crate::Stage;

/// The size of a real `pull_request` payload.
const PAYLOAD_BYTES: usize = 25_000;

/// Each makes a commit that no other number makes, and that no cache has seen.
fn cmake_change(number: usize) -> Vec<Edit> {
    vec![Edit::append("llvm/tools/CMakeLists.txt", &format!("add_custom_target(benchmark-{number})\n"))]
}

fn cxx_change(number: usize) -> Vec<Edit> {
    vec![Edit::append("llvm/lib/IR/Module.cpp", &format!("int benchmark{number}() {{ return {number}; }}\n"))]
}

fn percentile(times: &mut [Duration], percent: usize) -> f64 {
    times.sort();
    times.get(times.len().saturating_sub(1) * percent / 100).map_or(f64::NAN, Duration::as_secs_f64)
}

/// The sum over the server and its children, in MB.
fn memory(server: &Process, field: &str) -> u64 {
    let processes = server.children().into_iter().chain([server.id()]);
    processes.filter_map(|id| Process::status(id, field)).sum::<u64>() * 1024 / 1_000_000
}

pub async fn pulls(stage: &Stage, count: usize) -> Result<()> {
    let (_, cold) = stage.reviewed(&stage.repo.open("First", &cmake_change(0)).await).await?;
    println!("first pull request, with the fetch and no cache: {:.2} s", cold.as_secs_f64());
    let (mut times, mut peak) = ([Vec::new(), Vec::new()], 0);
    for number in 1..=count {
        let edits = if number % 2 == 0 { cmake_change(number) } else { cxx_change(number) };
        let (check, time) = stage.reviewed(&stage.repo.open("Benchmark", &edits).await).await?;
        ensure!(check.conclusion.as_deref() != Some("failure"), "a harmless change failed: {}", check.summary);
        times[number % 2].push(time);
        peak = peak.max(memory(&stage.server, "VmHWM"));
        if number % count.div_ceil(10) == 0 {
            println!("after {number:>4}: {:>5} MB in use, {peak:>5} MB at most", memory(&stage.server, "VmRSS"));
        }
    }
    for (kind, times) in ["a CMake change", "a C++ change"].into_iter().zip(&mut times) {
        println!(
            "webhook to review of {kind}: median {:.2} s, p95 {:.2} s",
            percentile(times, 50),
            percentile(times, 95)
        );
    }
    for step in ["fetch", "analysis"] {
        let metric = async |part| stage.metric(&format!("cmedic_duration_seconds_{part}{{step=\"{step}\"}}")).await;
        println!("mean {step}, the first included: {:.2} s", metric("sum").await? / metric("count").await?);
    }
    Ok(())
}

/// The load is open: each request has its time, whatever became of those before, and is timed from then.
pub async fn webhooks(stage: &Stage, rate: u32, seconds: u32) -> Result<()> {
    let pull = stage.repo.open("Benchmark", &cmake_change(0)).await;
    stage.reviewed(&pull).await?;
    let mut payload = stage.github.state().deliveries[0].payload.clone();
    payload["action"] = "synchronize".into();
    payload["pull_request"]["body"] = "x".repeat(PAYLOAD_BYTES).into();
    let body = axum::body::Bytes::from(payload.to_string());
    let (signed, url) = (signature(&body), format!("{}/webhook", stage.server.url));
    let client = reqwest::Client::builder().no_proxy().build()?;

    let (start, total) = (Instant::now(), rate * seconds);
    let flood = tokio::spawn(async move {
        let mut requests = tokio::task::JoinSet::new();
        for number in 0..total {
            let due = start + Duration::from_secs(number.into()) / rate;
            tokio::time::sleep_until(due.into()).await;
            let request = client.post(&url).header("x-github-event", "pull_request").body(body.clone());
            let request = request.header("x-github-delivery", number).header("x-hub-signature-256", &signed);
            requests.spawn(async move { (request.send().await.is_ok_and(|it| it.status() == 202), due.elapsed()) });
        }
        requests.join_all().await
    });
    let mut analyses = 0;
    while !flood.is_finished() {
        analyses += 1;
        stage.reviewed(&stage.repo.open("Benchmark", &cmake_change(analyses)).await).await?;
    }
    let (accepted, mut times): (Vec<bool>, Vec<Duration>) = flood.await?.into_iter().unzip();
    let accepted = accepted.into_iter().filter(|accepted| *accepted).count();
    println!("{accepted} of {total} webhooks accepted at {rate} a second, during {analyses} reviews one after another");
    let [median, p99, worst] = [50, 99, 100].map(|percent| percentile(&mut times, percent) * 1000.0);
    println!("median {median:.1} ms, p99 {p99:.1} ms, worst {worst:.1} ms");
    ensure!(accepted == total as usize, "some were not accepted");
    Ok(())
}
