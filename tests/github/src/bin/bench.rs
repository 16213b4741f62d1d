//! Benchmarks of the whole service. The stand-in, PostgreSQL and the load share the machine with it.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use github_stand_in::{Edit, Process, miniature, signature};

use crate::{Stage, llvm};

/// The base moves on after so many pull requests.
const MERGE_EVERY: usize = 25;
/// The size of a real `pull_request` payload.
const PAYLOAD_BYTES: usize = 25_000;

/// Each makes a commit that no other number makes, and that no cache has seen.
fn cmake_change(number: usize) -> Vec<Edit> {
    vec![Edit::append("llvm/tools/CMakeLists.txt", &format!("add_custom_target(benchmark-{number})\n"))]
}

fn cxx_change(number: usize) -> Vec<Edit> {
    vec![Edit::append("llvm/lib/IR/Module.cpp", &format!("int benchmark{number}() {{ return {number}; }}\n"))]
}

pub fn percentile(times: &mut [Duration], percent: usize) -> f64 {
    times.sort();
    times.get(times.len().saturating_sub(1) * percent / 100).map_or(f64::NAN, Duration::as_secs_f64)
}

/// The sum over the server and its children, in MB.
fn memory(server: &Process, field: &str) -> u64 {
    let processes = server.children().into_iter().chain([server.id()]);
    processes.filter_map(|id| Process::status(id, field)).sum::<u64>() * 1024 / 1_000_000
}

/// Configures the four default builds, one after another. It writes nothing in the checkout.
fn real_cmake(checkout: &Path) -> Result<f64> {
    let projects = ["bolt", "clang", "clang-tools-extra", "flang", "lld", "lldb", "mlir", "polly"];
    let projects: Vec<_> = projects.into_iter().filter(|name| checkout.join(name).exists()).collect();
    let cross = ["-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_SYSTEM_PROCESSOR=x86_64"];
    let mut seconds = 0.0;
    for defines in [&[][..], &["-DBUILD_SHARED_LIBS=ON"], &["-DLLVM_LINK_LLVM_DYLIB=ON"], &cross] {
        let (build, start, mut cmake) = (tempfile::tempdir()?, Instant::now(), Command::new("cmake"));
        cmake.arg("-S").arg(checkout.join("llvm")).arg("-B").arg(build.path()).args(defines);
        cmake.args(["-GNinja", "-DCMAKE_BUILD_TYPE=Release", "-DMLIR_ENABLE_BINDINGS_PYTHON=ON"]);
        let output = cmake.arg(format!("-DLLVM_ENABLE_PROJECTS={}", projects.join(";"))).output().context("cmake")?;
        ensure!(output.status.success(), "CMake failed:\n{}", String::from_utf8_lossy(&output.stderr));
        seconds += start.elapsed().as_secs_f64();
    }
    Ok(seconds)
}

/// With a checkout in `compare`, real CMake is timed on it first.
pub async fn pulls(stage: &Stage, count: usize, compare: Option<&Path>) -> Result<()> {
    let cmake = compare.map(real_cmake).transpose()?;
    cmake.inspect(|seconds| println!("real CMake, four configurations: {seconds:.1} s"));
    let (_, cold) = stage.reviewed(&stage.repo.open("First", &cmake_change(0)).await).await?;
    println!("first pull request, with the fetch and no cache: {:.2} s", cold.as_secs_f64());
    let fault = if stage.is_miniature { miniature::duplicate_runtime() } else { llvm::duplicate_runtime() };
    let (mut times, mut peak) = ([Vec::new(), Vec::new(), Vec::new()], 0);
    for number in 1..=count {
        let kind = number % times.len();
        let edits = match kind {
            0 => cmake_change(number),
            1 => cxx_change(number),
            _ => [fault.clone(), cmake_change(number)].concat(),
        };
        let (check, time) = stage.reviewed(&stage.repo.open("Benchmark", &edits).await).await?;
        let failed = check.conclusion.as_deref() == Some("failure");
        ensure!(failed == (kind == 2) && check.actions.is_empty() != failed, "a wrong review: {}", check.summary);
        times[kind].push(time);
        peak = peak.max(memory(&stage.server, "VmHWM"));
        if number % MERGE_EVERY == 0 {
            stage.repo.push("main", &[cmake_change(count + number), cxx_change(count + number)].concat()).await;
            stage.idle().await?;
        }
        if number % count.div_ceil(10) == 0 {
            println!("after {number:>4}: {:>5} MB in use, {peak:>5} MB at most", memory(&stage.server, "VmRSS"));
        }
    }
    for (kind, times) in ["a CMake change", "a C++ change", "a fault, with its patch"].into_iter().zip(&mut times) {
        let (median, p95) = (percentile(times, 50), percentile(times, 95));
        let ratio = cmake.map(|cmake| format!(", 1/{:.0} of real CMake", cmake / median)).unwrap_or_default();
        println!("webhook to review of {kind}: median {median:.2} s{ratio}; p95 {p95:.2} s");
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
