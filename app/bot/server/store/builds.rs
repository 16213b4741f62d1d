//! The targets, links and backends of each branch's latest commit.

use serde::Serialize;
use serde_json::json;
use sqlx::{AssertSqlSafe, PgConnection};

use super::Result;
use crate::server::inspection::Layout;

pub(super) async fn save(connection: &mut PgConnection, track: i64, layout: &Layout) -> Result<()> {
    mirror(connection, track, "targets", "name", &layout.targets).await?;
    mirror(connection, track, "links", "target, library", &layout.links).await?;
    mirror(connection, track, "backends", "name", &layout.backends).await
}

/// Makes a track's rows of a table equal to `rows`, and leaves alone those that already are.
async fn mirror(
    connection: &mut PgConnection,
    track: i64,
    table: &'static str,
    key: &'static str,
    rows: &[impl Serialize],
) -> Result<()> {
    let with_track = |row| {
        let mut row = json!(row);
        row["track_id"] = track.into();
        row
    };
    let rows = json!(rows.iter().map(with_track).collect::<Vec<_>>()).to_string();
    let given = format!("select * from json_populate_recordset(null::{table}, $2::json)");
    let stored = format!("select * from {table} where track_id = $1");
    for sql in [
        format!(
            "delete from {table} where (track_id, {key}) in (select track_id, {key} from ({stored} except {given}) as stale)"
        ),
        format!("insert into {table} {given} except {stored}"),
    ] {
        sqlx::query(AssertSqlSafe(sql)).bind(track).bind(&rows).execute(&mut *connection).await?;
    }
    Ok(())
}
