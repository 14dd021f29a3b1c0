//! The crate's tests, through its public interface. Expected outcomes are model-labelled.

mod cases;
mod decoding;
mod diffs;
mod failures;
mod formats;
mod hostile;
mod html;
mod limits;
mod noise;
mod rules;
mod selectors;

use std::sync::LazyLock;

use model::rules::Rules;
use page::{Fetched, Reader, Reading, Unreadable};
use serde_json::Value;
use url::Url;

static URL: LazyLock<Url> =
    LazyLock::new(|| "https://shop.example/news/today.html".parse().expect("a valid address"));

fn fetched<'a>(content_type: &'a str, body: &'a (impl AsRef<[u8]> + ?Sized)) -> Fetched<'a> {
    Fetched {
        url: &URL,
        content_type: Some(content_type).filter(|value| !value.is_empty()),
        body: body.as_ref(),
    }
}

fn rules(json: Value) -> Rules {
    serde_json::from_value(json).expect("well-formed rules")
}

fn reader(json: Value) -> Reader {
    Reader::new(&rules(json)).expect("valid rules")
}

fn read(content_type: &str, body: &(impl AsRef<[u8]> + ?Sized)) -> Result<Reading, Unreadable> {
    reader(serde_json::json!({})).read(fetched(content_type, body))
}

/// The compared text of some HTML under the default rules.
fn text(html: &str) -> String {
    text_under(serde_json::json!({}), "text/html", html)
}

fn text_under(rules: Value, content_type: &str, body: &str) -> String {
    let reading = reader(rules.clone()).read(fetched(content_type, body));
    reading.unwrap_or_else(|error| panic!("{error} ({rules}, {body})")).text
}

/// Fails with every fault in a table at once.
#[track_caller]
fn assert_none(faults: impl IntoIterator<Item = String>) {
    let faults: Vec<String> = faults.into_iter().collect();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

/// Checks a table of inputs and the text that each must give.
#[track_caller]
fn assert_each(table: &[(&str, &str)], run: impl Fn(&str) -> String) {
    assert_none(table.iter().filter_map(|(input, wanted)| {
        let got = run(input);
        (got != *wanted).then(|| format!("{input}\n   wanted {wanted:?}\n      got {got:?}"))
    }));
}
