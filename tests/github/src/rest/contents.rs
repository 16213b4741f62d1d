//! Files, references, comparisons, and who may do what.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::{Outcome, forbidden};
use crate::http::{Answer, Call};
use crate::state::State;

pub fn answer(state: &mut State, call: &Call, id: u64, rest: &[&str]) -> Outcome {
    let repository = &state.repositories[&id];
    let git = &repository.git;
    let resolve = |revision: &str| git.resolve(revision).ok_or_else(Answer::not_found);
    match (call.method.as_str(), rest) {
        ("GET", ["contents", path @ ..]) => {
            let revision = call.parameter("ref").unwrap_or_else(|| "main".to_owned());
            let bytes = git.read(&revision, &path.join("/")).ok_or_else(Answer::not_found)?;
            let lines: Vec<_> = bytes.chunks(45).map(|line| BASE64_STANDARD.encode(line) + "\n").collect();
            Ok(Answer::json(200, json!({ "type": "file", "encoding": "base64", "content": lines.concat() })))
        }
        ("GET", ["compare", range @ ..]) => {
            let range = range.join("/");
            let (base, head) = range.split_once("...").ok_or_else(Answer::not_found)?;
            let (base, head) = (resolve(base)?, resolve(head)?);
            let common = git.text(&["merge-base", &base, &head]);
            let common = common.ok_or_else(|| Answer::error(404, "No common ancestor"))?;
            let status = match (common == base, common == head) {
                (true, true) => "identical",
                (true, false) => "ahead",
                (false, true) => "behind",
                (false, false) => "diverged",
            };
            let body =
                json!({ "status": status, "base_commit": { "sha": base }, "merge_base_commit": { "sha": common } });
            Ok(Answer::json(200, body))
        }
        ("GET", ["git", "ref", name @ ..]) => {
            let name = format!("refs/{}", name.join("/"));
            Ok(Answer::json(200, json!({ "object": { "sha": resolve(&name)? }, "ref": name })))
        }
        ("GET", ["git", "commits", sha]) => {
            let message = git.text(&["log", "-1", "--format=%B", &resolve(sha)?]);
            Ok(Answer::json(200, json!({ "sha": sha, "message": message })))
        }
        ("POST", ["git", "refs"]) => {
            if !state.installations[&repository.installation].writes_contents {
                return Err(forbidden());
            }
            let (name, commit) = (call.text("/ref"), resolve(call.text("/sha"))?);
            if git.resolve(name).is_some() {
                return Err(Answer::error(422, "Reference already exists"));
            }
            let branch = name.strip_prefix("refs/heads/").ok_or_else(|| Answer::error(422, "Not a branch"))?;
            state.move_branch(id, branch, crate::BOT, &commit);
            Ok(Answer::json(201, json!({ "ref": name, "object": { "sha": commit } })))
        }
        ("GET", ["collaborators", login, "permission"]) => {
            let others = if repository.private { "none" } else { "read" };
            let permission = if repository.maintainers.iter().any(|it| it == login) { "write" } else { others };
            Ok(Answer::json(200, json!({ "permission": permission })))
        }
        _ => Err(Answer::not_found()),
    }
}
