//! The targets, links and backends of a branch's latest commit.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sqlx::types::Json;

use super::{History, PAGE, Page, Result, Spot, literal};

#[derive(Serialize, Deserialize, JsonSchema, sqlx::FromRow)]
pub struct Target {
    pub name: String,
    /// CMake's `TYPE`, in the first configuration that has it.
    pub kind: String,
    /// Where it is declared.
    pub path: String,
    pub line: i32,
    pub configurations: Vec<String>,
    /// How many targets it links directly.
    pub links: i32,
    /// How many targets link it directly.
    pub dependents: i32,
}

#[derive(Serialize, Deserialize, JsonSchema, sqlx::FromRow)]
#[schemars(rename = "Link")]
pub struct Edge {
    pub target: String,
    pub library: String,
    /// Whether the target passes the library's usage requirements on.
    pub public: bool,
    pub configurations: Vec<String>,
    /// The line that makes the link.
    pub path: String,
    pub line: i32,
    pub text: String,
}

#[derive(Serialize, Deserialize, JsonSchema, sqlx::FromRow)]
#[schemars(rename = "BackendSummary")]
pub struct BackendRow {
    pub name: String,
    /// How many items of its checklist have each status.
    pub done: i32,
    pub missing: i32,
    pub optional: i32,
    /// How many files outside its own name it, and in how many places.
    pub files: i32,
    pub places: i32,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Backend {
    pub name: String,
    pub directory: String,
    pub architectures: Vec<String>,
    pub machines: Vec<String>,
    pub checklist: Vec<Item>,
    /// Where common code names it, which is what can conflict on the next merge.
    pub footprint: Vec<Touched>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Item {
    pub site: String,
    /// `done`, `missing` or `optional`.
    pub status: String,
    pub location: Spot,
    pub reason: String,
    pub example: Option<Example>,
}

/// Another backend's entry.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Example {
    pub backend: String,
    pub line: u32,
    pub text: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Touched {
    pub path: String,
    pub places: Vec<Mention>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Mention {
    pub line: u32,
    /// `name`, `intrinsic` or `type`.
    pub kind: String,
    pub text: String,
}

impl History {
    /// Those with `part` in their names, the most linked first.
    pub async fn targets(&self, track: i64, part: &str, after: Option<&str>) -> Result<Page<Target>> {
        let sql = "select * from targets where track_id = $1 and name ilike $2 and ($3::text is null
                or (-dependents, name) > (select -dependents, name from targets where track_id = $1 and name = $3))
            order by -dependents, name limit $4";
        let query = sqlx::query_as(sql).bind(track).bind(format!("%{}%", literal(part))).bind(after);
        Ok(Page::new(query.bind(PAGE as i64 + 1).fetch_all(&self.0).await?, PAGE, |it: &Target| it.name.clone()))
    }

    pub async fn target(&self, track: i64, name: &str) -> Result<Option<Target>> {
        let query = sqlx::query_as("select * from targets where track_id = $1 and name = $2");
        query.bind(track).bind(name).fetch_optional(&self.0).await
    }

    pub async fn links(&self, track: i64, target: &str) -> Result<Vec<Edge>> {
        let query = sqlx::query_as("select * from links where track_id = $1 and target = $2 order by library");
        query.bind(track).bind(target).fetch_all(&self.0).await
    }

    pub async fn dependents(&self, track: i64, library: &str, after: &str) -> Result<Page<Edge>> {
        let sql = "select * from links where track_id = $1 and library = $2 and target > $3 order by target limit $4";
        let query = sqlx::query_as(sql).bind(track).bind(library).bind(after).bind(PAGE as i64 + 1);
        Ok(Page::new(query.fetch_all(&self.0).await?, PAGE, |it: &Edge| it.target.clone()))
    }

    pub async fn backends(&self, track: i64) -> Result<Vec<BackendRow>> {
        let sql = "select name, done, missing, optional, files, places from backends where track_id = $1
            order by missing desc, name";
        sqlx::query_as(sql).bind(track).fetch_all(&self.0).await
    }

    pub async fn backend(&self, track: i64, name: &str) -> Result<Option<Backend>> {
        let query = sqlx::query_scalar("select detail::json from backends where track_id = $1 and name = $2");
        Ok(query.bind(track).bind(name).fetch_optional(&self.0).await?.map(|Json(backend)| backend))
    }
}
