//! Prometheus metrics. No label names a repository, so the page gives nothing private away.

use std::time::{Duration, Instant};

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use super::store::Backlog;

type Labels<const N: usize> = [(&'static str, &'static str); N];

pub struct Metrics {
    registry: Registry,
    deliveries: Family<Labels<1>, Counter>,
    jobs: Family<Labels<2>, Counter>,
    durations: Family<Labels<1>, Histogram, fn() -> Histogram>,
    queued: Gauge,
    oldest: Gauge,
    database_up: Gauge,
}

impl Metrics {
    pub fn new() -> Self {
        let mut metrics = Self {
            registry: Registry::with_prefix("cmedic"),
            deliveries: Family::default(),
            jobs: Family::default(),
            durations: Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.002, 2.0, 19))),
            queued: Gauge::default(),
            oldest: Gauge::default(),
            database_up: Gauge::default(),
        };
        let registry = &mut metrics.registry;
        registry.register("deliveries", "Webhook deliveries, by outcome", metrics.deliveries.clone());
        registry.register("jobs", "Jobs that this process ran, by kind and outcome", metrics.jobs.clone());
        registry.register("duration_seconds", "Time taken, by step or kind of job", metrics.durations.clone());
        registry.register("queued_jobs", "Jobs that are waiting or running", metrics.queued.clone());
        registry.register("oldest_job_seconds", "The age of the oldest of them", metrics.oldest.clone());
        registry.register("database_up", "Whether the two figures above are current", metrics.database_up.clone());
        metrics
    }

    pub fn delivery(&self, outcome: &'static str) {
        self.deliveries.get_or_create(&[("outcome", outcome)]).inc();
    }

    pub fn job(&self, kind: &'static str, outcome: &'static str) {
        self.jobs.get_or_create(&[("kind", kind), ("outcome", outcome)]).inc();
    }

    pub fn took(&self, step: &'static str, time: Duration) {
        self.durations.get_or_create(&[("step", step)]).observe(time.as_secs_f64());
    }

    pub async fn time<T>(&self, step: &'static str, work: impl Future<Output = T>) -> T {
        let start = Instant::now();
        let result = work.await;
        tracing::debug!(step, seconds = start.elapsed().as_secs_f64(), "step ended");
        self.took(step, start.elapsed());
        result
    }

    pub fn encode(&self, backlog: Option<Backlog>) -> String {
        self.database_up.set(backlog.is_some().into());
        if let Some(backlog) = backlog {
            self.queued.set(backlog.jobs);
            self.oldest.set(backlog.oldest_seconds);
        }
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry).expect("a string takes any text");
        text
    }
}
