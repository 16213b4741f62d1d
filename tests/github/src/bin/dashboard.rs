//! Times every page and API route of the dashboard on a large generated history.

use std::time::Instant;

use anyhow::{Result, ensure};
use sqlx::{AssertSqlSafe, Connection, PgConnection};

use crate::Stage;
use crate::bench::percentile;

const GOAL_MS: f64 = 50.0;
const REQUESTS: usize = 60;

/// In a path, `{n}` is a number that changes with each request, `{r}` a run, `{f}` a finding and `{t}` a pull request.
const ROUTES: [&str; 33] = [
    "/",
    "/repositories/1",
    "/repositories/1?origin=all",
    "/repositories/1?days=90",
    "/repositories/1/findings",
    "/repositories/1/findings?after={f}",
    "/repositories/1/findings?q=Library{n}",
    "/repositories/1/findings?configuration=dylib&severity=error",
    "/repositories/1/findings?state=fixed&origin=inherited",
    "/repositories/1/findings?state=ignored&sort=newest",
    "/repositories/1/findings?state=all&origin=all&after={f}",
    "/repositories/1/findings?state=all&q=Library{n}",
    "/repositories/1/findings?state=all&q=links+nothing",
    "/repositories/1/findings?state=all&q=absent{n}",
    "/repositories/1/findings?state=all&rule=link-cycle&severity=warning",
    "/repositories/1/findings?state=all&path=mlir/lib/Part{n}/",
    "/repositories/1/findings?state=all&target=Target{n}",
    "/repositories/1/findings?state=all&configuration=windows",
    "/repositories/1/findings?state=all&since=2024-01-01&until=2024-01-31",
    "/repositories/1/findings?state=all&origin=all&run={r}",
    "/repositories/1/pulls",
    "/repositories/1/pulls?state=closed&after={t}",
    "/repositories/1/runs?after={r}",
    "/repositories/1/targets",
    "/repositories/1/targets?q={n}",
    "/repositories/1/targets/Target0",
    "/repositories/1/targets/Target{n}",
    "/repositories/1/backends",
    "/repositories/1/backends/Backend1",
    "/tracks/1",
    "/tracks/{t}",
    "/runs/{r}",
    "/findings/{f}",
];
/// These have no page and JSON both.
const DOWNLOADS: [&str; 3] = ["/findings/{f}/patch", "/api/repositories/1/findings.csv", "/api/openapi.json"];

pub async fn run(stage: &Stage, runs: u32) -> Result<()> {
    stage.idle().await?;
    let url = format!("postgres:///postgres?host={}/postgres&port=5432&user=cmedic", stage.folder.path().display());
    let mut database = PgConnection::connect(&url).await?;
    let history = include_str!("history.sql").replace(":runs", &runs.to_string());
    sqlx::raw_sql(AssertSqlSafe(history)).execute(&mut database).await?;
    for sql in ["vacuum full findings", "select build_indexes()", "vacuum analyze", "checkpoint"] {
        sqlx::raw_sql(sql).execute(&mut database).await?;
    }
    let sizes = "select format('%s runs and %s events of %s findings, in %s; the largest branch has %s open',
        (select count(*) from runs), (select count(*) from finding_events), (select count(*) from findings),
        pg_size_pretty(pg_database_size(current_database())),
        (select sum(findings) from totals where track_id = 1 and status = 'open'))";
    println!("{}\n", sqlx::query_scalar::<_, String>(sizes).fetch_one(&mut database).await?);

    let in_api = |path: &str| format!("/api{}", if path == "/" { "/repositories" } else { path });
    let pairs = ROUTES.iter().map(|path| vec![(*path).to_owned(), in_api(path)]);
    let mut worst = 0.0_f64;
    println!("{:<72} median and p95 in ms, of the page and of the JSON", "");
    for paths in pairs.chain(DOWNLOADS.map(|path| vec![path.to_owned()])) {
        print!("{:<72}", paths[0]);
        for path in &paths {
            let [median, p95] = time(stage, path, runs as usize).await?;
            worst = worst.max(p95);
            print!(" {median:7.1} {p95:7.1}");
        }
        println!();
    }
    println!("\nThe worst p95 is {worst:.1} ms.");
    ensure!(worst < GOAL_MS, "that is over the goal of {GOAL_MS} ms");
    Ok(())
}

/// One request after another, signed in, each to the end of its body.
async fn time(stage: &Stage, path: &str, runs: usize) -> Result<[f64; 2]> {
    let (client, mut times) = (reqwest::Client::builder().no_proxy().build()?, Vec::new());
    for request in 0..REQUESTS {
        let spread = |first: usize, count: usize| (first + request * 7_919 % count).to_string();
        let path = path.replace("{n}", &spread(100, 300)).replace("{r}", &spread(2, runs / 3));
        let path = path.replace("{f}", &spread(1, runs * 3)).replace("{t}", &spread(13, runs / 5));
        let start = Instant::now();
        let answer =
            client.get(format!("{}{path}", stage.server.url)).header("cookie", "cmedic-session=bench").send().await?;
        ensure!(answer.status() == 200, "{path} answered {}\n{}", answer.status(), stage.server.log());
        answer.bytes().await?;
        times.push(start.elapsed());
    }
    Ok([50, 95].map(|percent| percentile(&mut times, percent) * 1000.0))
}
