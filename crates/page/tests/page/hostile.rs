//! Whatever a page or a rule holds, the result is a reading or an error.

use model::rules::Rules;
use page::{Reader, Unreadable};
use proptest::prelude::*;
use serde_json::json;

use crate::{fetched, read, reader};

/// Strings of these pieces, separated here by `¦`, and a few arbitrary characters.
fn soup(pieces: &'static str, most: usize) -> impl Strategy<Value = String> {
    let piece = prop::sample::select(pieces.split('¦').collect::<Vec<_>>()).prop_map(str::to_owned);
    prop::collection::vec(prop_oneof![12 => piece, 1 => ".{0,2}"], 0..most)
        .prop_map(|pieces| pieces.concat())
}

const MARKUP: &str = "<¦>¦</¦/>¦=¦'¦\"¦ ¦\n¦<p>¦</p>¦<div¦<div>¦</div>¦<span>¦</span>¦<b>¦<table>¦</table>¦<tr>¦<td>¦<th>¦<li>¦<pre>¦\
    <a href=¦</a>¦<img src=¦ alt=é¦ hidden¦ class=ad¦ class=ad-slot¦ class=views¦<time datetime=1>¦<script>¦</script>¦<title>¦</title>¦\
    <svg>¦<template>¦<html>¦<rss>¦<!--¦-->¦<![CDATA[¦]]>¦&¦&amp¦&#x¦;¦../¦?v=¦#¦3¦12 ¦views¦ days ago¦分前¦yesterday¦Anzeige¦é¦\u{A0}¦⟨¦⟩¦⟦¦\
    <base href=¦mailto:¦{¦}¦[¦]¦:¦,¦\\";
const QUERIES: &str = "/¦//¦.¦..¦*¦[¦]¦(¦)¦|¦@¦$¦'¦\"¦,¦ ¦:¦::¦=¦-¦+¦>¦?¦1¦a¦p¦é¦text()¦count(¦substring(¦following¦ or ¦.a¦.[]¦range(¦\\";

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_page_panics(page in soup(MARKUP, 60), bytes in prop::collection::vec(any::<u8>(), 0..40)) {
        let readers = [json!({}), json!({ "xpath": "//*|//@*" })].map(reader);
        for body in [page.as_bytes(), &[page.as_bytes(), &bytes].concat()] {
            for content_type in ["text/html", "text/xml", "application/json", "text/plain"] {
                let fetched = fetched(content_type, body);
                for reader in &readers {
                    let _ = reader.explain(fetched);
                }
                let _ = (page::links(fetched), page::picker_copy(fetched));
            }
        }
    }

    #[test]
    fn no_rule_panics(query in soup(QUERIES, 8)) {
        for field in ["selector", "xpath", "json_path", "jq", "extract", "ignore_parts"] {
            let value = if field.starts_with(['e', 'i']) { json!([format!("/{query}/")]) } else { json!(query) };
            if let Ok(reader) = Reader::new(&crate::rules(json!({ field: value }))) {
                let _ = ["<p a=1>é <a>1</a>", r#"{"a":[1,"é"]}"#].map(|body| reader.read(fetched("", body)));
            }
        }
    }

    #[test]
    fn no_pair_of_texts_panics(old in soup(MARKUP, 30), new in soup(MARKUP, 30)) {
        let mut rules = Rules::default();
        page::propose_ignores(&old, &new).iter().for_each(|proposal| rules.accept(proposal));
        prop_assert!(Reader::new(&rules).is_ok_and(|reader| reader.refilter(&old).len() <= old.len()));
    }
}

#[test]
fn nesting_is_read_up_to_its_limit_and_refused_beyond() {
    let table = [
        ("text/html", "<div>", "</div>", 2_048),
        ("text/xml", "<a>", "</a>", 256),
        ("application/json", "[", "]", 128),
    ];
    for (content_type, open, close, limit) in table {
        let nested =
            |depth| read(content_type, &format!("{}1{}", open.repeat(depth), close.repeat(depth)));
        assert!(nested(limit).is_ok(), "{content_type}");
        assert_eq!(nested(limit + 1), Err(Unreadable::TooDeep));
        assert_eq!(nested(200_000), Err(Unreadable::TooDeep));
    }
    assert!(read("text/html", &"<p>a<li>b<tr><td>c".repeat(3_000)).is_ok());
}

#[test]
fn a_runaway_query_is_stopped() {
    let filters = [
        "def f: 1 + f; f",
        "def f: f; try f",
        "[range(1e18)]",
        r#""a" * 99999999999"#,
        r#"reduce range(99) as $n ("a"; . + .)"#,
        r#"("a" * 999999) as $long | [range(9999) | ""] | .[] += $long"#,
        "reduce range(99) as $n (0; [., .])",
        "reduce range(99999) as $n (0; [.])",
        "reduce range(99) as $n (3; . * .)",
    ];
    for filter in filters {
        let outcome = reader(json!({ "jq": filter })).read(fetched("", "{}"));
        assert!(matches!(outcome, Err(Unreadable::Failed { .. })), "{filter}: {outcome:?}");
    }
    let outcome =
        reader(json!({ "xpath": "//p[//p[//p[//p]]]" })).read(fetched("", &"<p>a".repeat(300)));
    assert!(matches!(outcome, Err(Unreadable::Failed { .. })), "{outcome:?}");
}

#[test]
fn a_small_page_that_would_grow_huge_is_refused() {
    let formatting: String = (0..1_000).map(|n| format!("<b id={n}>")).collect();
    let page = format!("<p>{formatting}</p>{}", "<p>x</p>".repeat(5_000));
    assert_eq!(
        reader(json!({ "selector": "p" })).read(fetched("", &page)),
        Err(Unreadable::TooLarge)
    );
    let page = format!("<base href=/{}/>{}", "a".repeat(2_000), "<a href=b>".repeat(40_000));
    assert_eq!(read("text/html", &page), Err(Unreadable::TooLarge));
}

#[test]
fn a_title_and_what_is_extracted_stay_bounded() {
    let page = format!("<title>{}</title><p>Text", "a".repeat(6_000));
    assert_eq!(read("text/html", &page).unwrap().title.unwrap().len(), 300);
    let extracted = reader(json!({ "extract": vec!["/.+/"; 200] }))
        .read(fetched("text/plain", &"a".repeat(340_000)));
    assert_eq!(extracted, Err(Unreadable::TooLarge));
}
