//! A finding's patch, and findings as CSV.

use axum::body::Body;
use axum::http::header;
use axum::response::IntoResponse;
use chrono::{DateTime, Utc};
use futures_util::stream::{self, StreamExt};

use super::request::Place;
use super::{Result, parts, views};
use crate::server::render::short_name;
use crate::server::store::history::{Filter, FindingRow};

/// An export is read and sent in pieces of so many rows, so its size costs no memory.
const BATCH: usize = 2_000;
/// The byte-order mark tells a spreadsheet that this is UTF-8.
const HEADING: &str = "\u{feff}id,state,rule,severity,inherited,configurations,target,path,line,message,opened_at,fixed_at,fingerprint\r\n";

pub(super) async fn patch(at: Place) -> Result<impl IntoResponse> {
    let finding = at.history().finding(at.repository.id, at.id).await?;
    let fix = finding.detail.fix.ok_or_else(|| at.viewer.not_found())?;
    let disposition = format!("attachment; filename=\"cmedic-{}.patch\"", short_name(&finding.row.fingerprint));
    Ok(([(header::CONTENT_DISPOSITION, disposition)], fix.patch))
}

pub(super) async fn csv(at: Place) -> Result<impl IntoResponse> {
    let filter = views::checked(&at, at.viewer.query::<Filter>()?)?;
    let (history, track) = (at.history().clone(), at.track.id);
    let batches = stream::try_unfold(Some(filter), move |filter| {
        let history = history.clone();
        async move {
            let Some(filter) = filter else { return anyhow::Ok(None) };
            let page = history.findings(track, &filter, BATCH).await?;
            let after = page.next.and(page.items.last().map(|last| last.id));
            Ok(Some((write(&page.items)?, after.is_some().then_some(Filter { after, ..filter }))))
        }
    });
    let headers = [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8"),
        (header::CONTENT_DISPOSITION, "attachment; filename=\"cmedic-findings.csv\""),
    ];
    Ok((headers, Body::from_stream(stream::iter([Ok(HEADING.into())]).chain(batches))))
}

/// Every cell is quoted, since a spreadsheet may take a semicolon or a tab as a separator too.
fn write(rows: &[FindingRow]) -> anyhow::Result<Vec<u8>> {
    let mut builder = csv::WriterBuilder::new();
    let mut out =
        builder.quote_style(csv::QuoteStyle::Always).terminator(csv::Terminator::CRLF).from_writer(Vec::new());
    let time = |at: DateTime<Utc>| at.to_rfc3339_opts(chrono::SecondsFormat::Secs, true);
    for it in rows {
        let texts = [&it.configurations.join(" "), &it.target, &it.path].map(|text| inert(text));
        let times = (time(it.opened_at), it.fixed_at.map(time));
        let (state, message) = (parts::status(it.status), inert(&it.message));
        out.serialize((
            it.id,
            state,
            &it.rule,
            &it.severity,
            it.inherited,
            texts,
            it.line,
            message,
            times,
            &it.fingerprint,
        ))?;
    }
    Ok(out.into_inner()?)
}

/// Text that no spreadsheet takes for a formula.
fn inert(text: &str) -> String {
    let is_live = text.starts_with(['\t', '\r', '\n'])
        || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    format!("{}{text}", if is_live { "'" } else { "" })
}
