//! The rules that work on text, and the errors of bad rules.

use page::Reader;
use serde_json::json;

use crate::{assert_none, reader, rules, text_under};

#[test]
fn a_bad_rule_is_refused_with_its_field_and_place() {
    let table = [
        (json!({ "selector": "div > p:bogus" }), "selector", None, 8),
        (json!({ "xpath": "//p[@a='é'" }), "xpath", None, 11),
        (json!({ "xpath": "//p[nope()]" }), "xpath", None, 5),
        (json!({ "json_path": "$.a[" }), "json_path", None, 4),
        (json!({ "jq": ".a | nope" }), "jq", None, 6),
        (json!({ "jq": ".a | env" }), "jq", None, 6),
        (json!({ "jq": ".a | | .b" }), "jq", None, 6),
        (json!({ "exclude": [{ "selector": "p" }, { "xpath": "//" }] }), "exclude", Some(1), 3),
        (json!({ "trigger": ["", "/ab(c/"] }), "trigger", Some(1), 4),
    ];
    assert_none(table.into_iter().filter_map(|(json, field, index, column)| {
        let error = Reader::new(&rules(json.clone())).err();
        let place = error.as_ref().map(|error| (error.field, error.index, error.column));
        (place != Some((field, index, Some(column)))).then(|| format!("{json}: {error:?}"))
    }));
}

#[test]
fn a_reader_can_be_shared_between_threads() {
    let reader = reader(json!({ "jq": ".", "selector": "p", "sort_lines": true }));
    assert_eq!(
        std::thread::scope(|scope| scope.spawn(|| reader.refilter("b\na")).join().unwrap()),
        "a\nb"
    );
}

#[test]
fn text_rules_shape_the_compared_text() {
    let page = "<p>Pear 3 (lot 17)<p>apple 5<p>Tip: <a href=/t>wash</a><p>apple 5";
    let table = [
        (json!({ "ignore_lines": ["TIP:", r"/^a.* \d$/"] }), "Pear 3 (lot 17)"),
        (
            json!({ "ignore_lines": ["/wash$/"], "ignore_parts": [r"/lot (\d+)/", "5"] }),
            "Pear 3 (lot )\napple\napple",
        ),
        (
            json!({ "sort_lines": true, "unique_lines": true }),
            "apple 5\nPear 3 (lot 17)\nTip: wash ⟨/t⟩",
        ),
        (json!({ "extract": [r"/apple \d/", r"/(\w+) (\d) \(/"] }), "Pear 3\napple 5\napple 5"),
        (json!({ "raw_source": true }), page),
        (json!({ "raw_source": true, "selector": "a" }), r#"<a href="/t">wash</a>"#),
    ];
    for (rules, wanted) in table {
        assert_eq!(text_under(rules, "text/html", page), wanted);
    }
}

#[test]
fn only_the_changes_asked_for_are_reportable() {
    let table = [
        (json!({}), "a", "a", false),
        (json!({ "trigger": ["in  STOCK"] }), "Sold out", "In stock", true),
        (json!({ "trigger": ["in stock"] }), "In stock", "Sold out", false),
        (json!({ "hold_while": ["sold out"] }), "Sold out 1", "Sold out 2", false),
        (json!({ "report": "additions" }), "a\nb", "b", false),
        (json!({ "report": "additions" }), "a\nb", "b\na", false),
        (json!({ "report": "additions" }), "a\nb", "b\nc", true),
        (json!({ "report": "removals" }), "a b", "a b c", false),
        (json!({ "report": "removals" }), "a b", "a", true),
        (json!({ "price_below": 40 }), "2 kettles €49.90", "2 kettles €40.00", false),
        (json!({ "price_below": 40 }), "49,90 €", "39,99 €", true),
        (json!({ "price_below": 700 }), "Phone 15 $799", "Phone 15 $749", false),
        (json!({ "price_below": 700 }), "Phone 15 $799", "Phone 15 $699", true),
        (json!({ "price_above": 2 }), "$1.0845", "$1.0912", false),
        (json!({ "price_above": 1000 }), "$999", "$1,001", true),
        (json!({ "price_change_percent": 10 }), "$100", "$91", false),
        (json!({ "price_change_percent": 10 }), "$100", "$90", true),
        (
            json!({ "price_change_percent": 10 }),
            "Price: 9.00\nOut of stock",
            "Price: 9.00\nIn stock",
            true,
        ),
    ];
    for (rules, old, new, wanted) in table {
        assert_eq!(reader(rules.clone()).reportable(old, new), wanted, "{rules} {old} {new}");
    }
}

#[test]
fn a_threshold_on_a_whole_page_watches_its_declared_price() {
    let page = "<p>2 left<meta itemprop=price content=49.9><meta itemprop=availability content=OutOfStock>";
    assert_eq!(
        text_under(json!({ "price_below": 40 }), "text/html", page),
        "Price: 49.90\nOut of stock"
    );
}
