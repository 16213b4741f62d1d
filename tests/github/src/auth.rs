//! Who is asking: the App's JWT, an installation's token, or git's basic authentication with such a token.

use std::sync::LazyLock;

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::KeyPair as _;
use base64::prelude::{BASE64_STANDARD, Engine};
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use serde_json::Value;

use crate::APP_ID;
use crate::http::{Answer, Call};
use crate::state::State;

static KEY: LazyLock<KeyPair> = LazyLock::new(|| KeyPair::generate(KeySize::Rsa2048).expect("a key can be made"));

/// The App's key as GitHub hands it out, in PKCS#1.
pub fn private_key() -> String {
    /// PKCS#8 wraps the PKCS#1 form of a 2048-bit key in a header of this many bytes.
    const WRAPPING: usize = 26;
    let der = KEY.as_der().expect("the key can be exported");
    let text = BASE64_STANDARD.encode(&der.as_ref()[WRAPPING..]);
    let lines: Vec<_> = text.as_bytes().chunks(64).map(String::from_utf8_lossy).collect();
    format!("-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----\n", lines.join("\n"))
}

pub fn app(call: &Call) -> Result<(), Answer> {
    let refusal = |why| Answer::error(401, why);
    let jwt = call.header("authorization").strip_prefix("Bearer ").ok_or_else(|| refusal("A JWT is required"))?;
    let key = DecodingKey::from_rsa_der(KEY.public_key().as_ref());
    let claims = jsonwebtoken::decode::<Value>(jwt, &key, &Validation::new(Algorithm::RS256))
        .map_err(|_| refusal("A JSON web token could not be decoded"))?
        .claims;
    let now = chrono::Utc::now().timestamp();
    if claims["iss"] != APP_ID && claims["iss"].as_str() != Some(&APP_ID.to_string()) {
        return Err(refusal("'Issuer' claim ('iss') is not this App"));
    }
    if claims["iat"].as_i64().is_none_or(|issued| issued > now) {
        return Err(refusal("'Issued at' claim ('iat') must be in the past"));
    }
    if claims["exp"].as_i64().is_none_or(|expiry| expiry > now + 600) {
        return Err(refusal("'Expiration time' claim ('exp') is too far in the future"));
    }
    Ok(())
}

pub fn installation(state: &State, call: &Call) -> Result<u64, Answer> {
    let token = call.header("authorization").split_once(' ').map_or("", |(_, token)| token);
    holder(state, token)
}

pub fn git(state: &State, call: &Call) -> Option<u64> {
    let pair = BASE64_STANDARD.decode(call.header("authorization").strip_prefix("Basic ")?).ok()?;
    holder(state, str::from_utf8(&pair).ok()?.strip_prefix("x-access-token:")?).ok()
}

fn holder(state: &State, token: &str) -> Result<u64, Answer> {
    let live = state.tokens.get(token).filter(|(_, works)| *works);
    match live.and_then(|(id, _)| state.installations.get_key_value(id)) {
        None => Err(Answer::error(401, "Bad credentials")),
        Some((_, it)) if it.suspended => Err(Answer::error(403, "This installation has been suspended")),
        Some((id, _)) => Ok(*id),
    }
}
