//! Keeps stored secrets out of replies, and puts them back when a reply is saved again.

use model::Problem;
use model::settings::{MASK, RequestSettings};

/// Any other header may be a key under a name that we cannot guess.
const PLAIN_HEADERS: [&str; 7] = [
    "accept",
    "accept-language",
    "cache-control",
    "content-type",
    "origin",
    "referer",
    "user-agent",
];
const SIGNS_OF_A_SECRET: [&str; 7] =
    ["auth", "credential", "key", "pass", "pwd", "secret", "token"];

/// Each value that is a secret, under a name that is stable across edits.
fn secrets(request: &mut RequestSettings) -> Vec<(&'static str, String, &mut String)> {
    let mut found = Vec::new();
    for (name, value) in &mut request.headers {
        if !PLAIN_HEADERS.contains(&&*name.to_lowercase()) {
            found.push(("headers", name.to_lowercase(), value));
        }
    }
    let telling =
        |text: &str| SIGNS_OF_A_SECRET.iter().any(|sign| text.to_lowercase().contains(sign));
    let body = request.body.as_mut().filter(|body| *body == MASK || telling(body));
    let proxy = request.proxy.as_mut().filter(|proxy| *proxy == MASK || proxy.contains('@'));
    for (field, value) in
        [("password", request.password.as_mut()), ("body", body), ("proxy", proxy)]
    {
        found.extend(value.map(|value| (field, String::new(), value)));
    }
    found
}

pub(crate) fn mask(request: &mut RequestSettings) {
    secrets(request).into_iter().for_each(|(.., value)| *value = MASK.into());
}

/// `stored` is `None` where nothing may be carried over, as when the address names another site.
pub(crate) fn unmask(
    request: &mut RequestSettings,
    stored: Option<&RequestSettings>,
) -> Result<(), Problem> {
    let mut stored = stored.cloned().unwrap_or_default();
    let stored = secrets(&mut stored);
    for (field, key, value) in secrets(request).into_iter().filter(|(.., value)| *value == MASK) {
        let Some((.., secret)) = stored.iter().find(|(f, k, _)| (*f, k) == (field, &key)) else {
            let why = "Type this secret again. A stored one is only ever sent to the site it was given for.";
            return Err(Problem::invalid(field, why));
        };
        value.clone_from(secret);
    }
    Ok(())
}
