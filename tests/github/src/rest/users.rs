//! Signing in, and what a person's token may see. The visitor agrees at once.

use aws_lc_rs::digest::{SHA256, digest};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::json;

use super::{Outcome, number, page};
use crate::http::{Answer, Call};
use crate::state::{Repository, State};
use crate::{CLIENT_ID, CLIENT_SECRET, shapes};

pub fn sign_in(state: &mut State, call: &Call, step: &str) -> Answer {
    let parameter = |name| call.parameter(name).unwrap_or_default();
    if step == "authorize" && parameter("client_id") == CLIENT_ID {
        let code = state.next_id().to_string();
        state.codes.insert(code.clone(), (state.visitor.clone(), parameter("code_challenge")));
        let callback = state.webhook_url.replace("/webhook", "/sign-in/done");
        return Answer::error(302, "Found")
            .with("location", format!("{callback}?code={code}&state={}", parameter("state")));
    }
    if step != "access_token" || call.header("accept") != "application/json" {
        return Answer::not_found();
    }
    let proof = BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, call.text("/code_verifier").as_bytes()));
    let is_app = (call.text("/client_id"), call.text("/client_secret")) == (CLIENT_ID, CLIENT_SECRET);
    match state.codes.remove(call.text("/code")).filter(|(_, challenge)| is_app && *challenge == proof) {
        Some((login, _)) => Answer::json(200, json!({ "access_token": format!("ghu_{login}") })),
        None => Answer::json(200, json!({ "error": "bad_verification_code" })),
    }
}

pub fn answer(state: &State, call: &Call, rest: &[&str]) -> Outcome {
    let login = call.header("authorization").strip_prefix("Bearer ghu_");
    let login = login.ok_or_else(|| Answer::error(401, "Bad credentials"))?;
    let writes = |it: &Repository| it.maintainers.iter().any(|maintainer| maintainer == login);
    let readable = |installation: u64| {
        let granted = state.repositories.values().filter(move |it| it.installation == installation);
        granted.filter(|it| writes(it) || it.readers.iter().any(|reader| reader == login))
    };
    match rest {
        [] => Ok(Answer::json(200, shapes::user(login))),
        ["installations"] => {
            let theirs = state.installations.keys().filter(|id| readable(**id).next().is_some());
            let all = theirs.filter_map(|id| shapes::installation(state, *id)).collect();
            Ok(page(state, call, all, |items| json!({ "installations": items })))
        }
        ["installations", id, "repositories"] => {
            let describe = |it| {
                let mut shape = shapes::repository(state, it);
                shape["permissions"] = json!({ "admin": false, "push": writes(it), "pull": true });
                shape
            };
            let all = readable(number(id)?).map(describe).collect();
            Ok(page(state, call, all, |items| json!({ "repositories": items })))
        }
        _ => Err(Answer::not_found()),
    }
}
