//! What is done every few minutes: asking again for missed deliveries, which GitHub never resends by itself.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use chrono::{DateTime, TimeDelta, Utc};

use super::{Installation, Job};
use crate::server::{App, github};

/// GitHub keeps deliveries this long.
const KEPT: TimeDelta = TimeDelta::days(3);
/// An attempt can reach GitHub's list some time after it was made.
const OVERLAP: TimeDelta = TimeDelta::minutes(10);
const RESYNC_INTERVAL: TimeDelta = TimeDelta::hours(1);

pub(super) async fn run(app: &App) -> Result<()> {
    let now = app.store.now().await?;
    let swept = app.store.watermark("deliveries").await?;
    redeliver(app, swept.map_or(now - KEPT, |swept| swept - OVERLAP).max(now - KEPT)).await?;
    app.store.set_watermark("deliveries", now).await?;

    // The backstop for a repository that was made private, or removed, by an event which never came.
    if app.store.watermark("installations").await?.is_none_or(|synced| now - synced > RESYNC_INTERVAL) {
        let mut ids: BTreeSet<_> = app.github.installations().await?.iter().map(|it| it.id).collect();
        ids.extend(app.store.known_repositories().await?.iter().map(|it| it.installation_id));
        for id in ids {
            app.store.enqueue(Job::Installation(Installation { id, catch_up: false }).entry()).await?;
        }
        app.store.prune().await?;
        app.store.set_watermark("installations", now).await?;
    }
    Ok(())
}

async fn redeliver(app: &App, since: DateTime<Utc>) -> Result<()> {
    let (mut pages, mut seen, mut missed) = (app.github.attempts(), HashSet::new(), Vec::new());
    'pages: while let Some(page) = pages.next().await? {
        for attempt in page {
            if attempt.delivered_at < since {
                break 'pages;
            }
            // Only a delivery's latest attempt counts. One that we could not read would be refused again.
            let failed = seen.insert(attempt.guid.clone()) && !matches!(attempt.status_code, 200..300 | 400);
            if failed && !app.store.has_delivery(&attempt.guid).await? {
                missed.push(attempt);
            }
        }
    }
    for attempt in missed.iter().rev() {
        match app.github.redeliver(attempt.id).await {
            Err(error @ github::Error::Refused { .. }) => tracing::warn!(attempt.guid, %error, "a delivery is lost"),
            result => result.map(|()| tracing::info!(attempt.guid, "asked again for a missed delivery"))?,
        }
    }
    Ok(())
}
