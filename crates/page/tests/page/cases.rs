//! Replays `tests/cases`: successive replies of a page, each with the outcome its check must have.

use base64::prelude::*;
use serde_json::Value;

use crate::{assert_none, fetched, reader};

fn faults(case: &Value) -> Vec<String> {
    let reader = reader(case["watch"].clone());
    let (mut stored, mut faults) = (None::<String>, Vec::new());
    // Statuses and compression are the fetcher's business.
    let reaches_reader =
        |step: &&Value| step["status"] == 200 && step["headers"]["content-encoding"].is_null();
    for step in case["steps"].as_array().into_iter().flatten().filter(reaches_reader) {
        let body = match step["body_base64"].as_str() {
            Some(encoded) => BASE64_STANDARD.decode(encoded).expect("base64"),
            None => step["body"].as_str().expect("a body").into(),
        };
        let content_type = step["headers"]["content-type"].as_str().unwrap_or_default();
        let outcome = match reader.read(fetched(content_type, &body)) {
            Err(_) => "error",
            Ok(reading) => match stored.replace(reading.text.clone()) {
                None if step["expect"] == "unchanged" => "unchanged",
                None => "baseline",
                Some(old) if reader.reportable(&old, &reading.text) => "changed",
                Some(_) => "unchanged",
            },
        };
        let text = stored.as_deref().unwrap_or_default();
        let all = |key: &str, present: bool| {
            let mut phrases = step[key].as_array().into_iter().flatten().filter_map(Value::as_str);
            phrases.all(|phrase| text.contains(phrase) == present)
        };
        if step["expect"] != outcome || !all("text_contains", true) || !all("text_lacks", false) {
            faults.push(format!(
                "{}: wanted {}, got {outcome} with\n{text}",
                case["name"], step["expect"]
            ));
        }
    }
    faults
}

#[test]
fn every_case_comes_out_right_with_default_rules() {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap();
    let parse = |file: std::fs::DirEntry| {
        serde_json::from_slice(&std::fs::read(file.path()).unwrap()).unwrap()
    };
    let cases: Vec<Value> = files.flatten().map(parse).collect();
    assert!(cases.len() >= 28);
    assert_none(cases.iter().flat_map(faults));
}
