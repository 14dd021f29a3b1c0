//! Keeps stored secrets out of replies, and puts them back when a reply is saved again.

use browser::Step;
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

/// Text that holds a secret from `start` on. `field` and `key` find it again after an edit.
struct Slot<'a> {
    field: &'static str,
    key: String,
    text: &'a mut String,
    start: usize,
}

fn slots(request: &mut RequestSettings) -> Vec<Slot<'_>> {
    let telling =
        |text: &str| SIGNS_OF_A_SECRET.iter().any(|sign| text.to_lowercase().contains(sign));
    let mut slots = Vec::new();
    for (name, text) in &mut request.headers {
        if !PLAIN_HEADERS.contains(&&*name.to_lowercase()) {
            slots.push(Slot { field: "headers", key: name.to_lowercase(), text, start: 0 });
        }
    }
    // Whatever is typed into a page may be a password, under any selector.
    for text in &mut request.browser_steps {
        if let Ok(Step::Type { selector, text: typed }) = text.parse() {
            let start = text.len() - typed.len();
            slots.push(Slot { field: "browser_steps", key: selector, text, start });
        }
    }
    let body = request.body.as_mut().filter(|body| *body == MASK || telling(body));
    let proxy = request.proxy.as_mut().filter(|proxy| *proxy == MASK || proxy.contains('@'));
    for (field, text) in [("password", request.password.as_mut()), ("body", body), ("proxy", proxy)]
    {
        slots.extend(text.map(|text| Slot { field, key: String::new(), text, start: 0 }));
    }
    slots
}

pub(crate) fn mask(request: &mut RequestSettings) {
    slots(request).into_iter().for_each(|slot| slot.text.replace_range(slot.start.., MASK));
}

/// `stored` is `None` where nothing may be carried over, as when the address names another site.
pub(crate) fn unmask(
    request: &mut RequestSettings,
    stored: Option<&RequestSettings>,
) -> Result<(), Problem> {
    let mut stored = stored.cloned().unwrap_or_default();
    let mut stored = slots(&mut stored);
    for slot in slots(request) {
        let at = stored.iter().position(|old| (old.field, &old.key) == (slot.field, &slot.key));
        match at.map(|at| stored.remove(at)) {
            _ if slot.text[slot.start..] != *MASK => {}
            Some(old) => slot.text.replace_range(slot.start.., &old.text[old.start..]),
            None => {
                let why =
                    "Type this secret again. A stored one is not carried over to another site.";
                return Err(Problem::invalid(slot.field, why));
            }
        }
    }
    Ok(())
}

/// Takes out the secrets that are only masks, and returns what they were.
pub(crate) fn drop_masked(request: &mut RequestSettings) -> Vec<String> {
    let masked = slots(request).into_iter().filter(|slot| slot.text[slot.start..] == *MASK);
    let names = masked.map(|slot| format!("{} {}", slot.field, slot.key).trim().into()).collect();
    request.headers.retain(|_, value| value != MASK);
    request.browser_steps.retain(|step| !step.ends_with(MASK));
    for value in [&mut request.password, &mut request.body, &mut request.proxy] {
        value.take_if(|value| value == MASK);
    }
    names
}
