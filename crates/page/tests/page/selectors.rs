//! Including and excluding with CSS, XPath, JSONPath and jq.

use page::Unreadable;
use serde_json::{Value, json};

use crate::{assert_each, fetched, reader, text_under};

const PAGE: &str = "<title>T</title><meta name=v content=3><div id=m><h2>Stock</h2><p class='a b'>One <b>1</b></p><p>Two</p>\
    <a href='/x?utm_id=1'>X</a></div><table><tr><td>Larch<td>12<tr><td>Oak<td>7</table><p id=e></p>\
    <script id=d type=application/json>{\"n\": 5}</script>";
const DATA: &str =
    r#"{"items":[{"id":18462039571184025611,"p":1.10,"t":"a"},{"id":2,"p":30,"t":"b"}],"at":9}"#;

fn html(rules: Value) -> String {
    text_under(rules, "text/html", PAGE)
}

#[test]
fn css_chooses_elements() {
    let table = [
        ("#m > p", "One 1\nTwo"),
        ("p.a, p.a b", "One 1"),
        ("table > tbody > tr:nth-child(2)", "Oak | 7"),
        ("tr:has(td:contains('Larch')) td:last-child", "12"),
        ("meta[name=v]", "3"),
        ("title", "T"),
        ("#e", ""),
    ];
    assert_each(&table, |selector| html(json!({ "selector": selector })));
}

#[test]
fn xpath_works_as_copied_from_a_browser_or_written_from_the_source() {
    let table = [
        ("/html/body/table/tbody/tr[2]/td[1]", "Oak"),
        ("//table/tr[2]/td[1]", "Oak"),
        (r#"//*[@id="m"]/p[last()]"#, "Two"),
        ("//DIV/p[contains(concat(' ', @class, ' '), ' b ')]/text()", "One"),
        ("//td[.='Oak']/following-sibling::td | //h2", "Stock\n7"),
        ("//td[. > 10]/preceding-sibling::*[1]", "Larch"),
        ("(//td)[position() mod 2 = 0]", "12\n7"),
        ("//b/ancestor::*[2]/h2", "Stock"),
        ("//h2/following::td[1] | //table/preceding::p[1]", "Two\nLarch"),
        ("//a/@href", "/x"),
        ("count(//tr) * -2 + sum(//td[2]) div 2", "5.5"),
        ("substring-after(normalize-space(//p), ' ')", "1"),
        ("translate(substring(id('m')/h2, 2, 3), 'to', 'T')", "Tc"),
        ("//p[re:test(., '^t', 'i') and not(@class)]", "Two"),
    ];
    assert_each(&table, |xpath| html(json!({ "xpath": xpath })));
}

#[test]
fn namespaces_need_no_declaring() {
    let feed = "<feed xmlns='http://www.w3.org/2005/Atom' xmlns:media='urn:m'><entry><title>A</title>\
                <media:title>M</media:title><pubDate>D</pubDate><link href='https://a.example/1'/></entry></feed>";
    let table = [
        ("//entry/title", "A"),
        ("/atom:feed/atom:entry/atom:title", "A"),
        ("//media:title", "M"),
        ("//*[local-name()='title']", "A\nM"),
        ("//*[namespace-uri()='urn:m']", "M"),
        ("//*:pubDate", "D"),
        ("//link/@href", "https://a.example/1"),
    ];
    assert_each(&table, |xpath| text_under(json!({ "xpath": xpath }), "text/xml", feed));
    assert_eq!(text_under(json!({ "selector": "entry > pubDate" }), "text/xml", feed), "D");
    assert_eq!(
        text_under(
            json!({ "xpath": "//entry/title" }),
            "text/xml",
            "<a:feed><a:entry><a:title>A</a:title></a:entry></a:feed>"
        ),
        "A"
    );
}

#[test]
fn json_path_and_jq_keep_numbers_exact() {
    let paths = [
        ("$.items[0].id", "18462039571184025611"),
        ("$..p", "1.10\n30"),
        ("$.items[?(@.p > 2)].t", "b"),
    ];
    assert_each(&paths, |path| text_under(json!({ "json_path": path }), "application/json", DATA));
    let filters = [
        (".items[0] | .id, .p", "18462039571184025611\n1.10"),
        (r#".items | map(select(.t | test("B"; "i")) | "\(.t)=\(.p * 2)") | join(",")"#, "b=60"),
        (".at *= 2 | .at + ([range(4)] | add)", "24"),
        (r#"[range(9000) | "word"] | join(" ") | length"#, "44999"),
        ("del(.items) | to_entries[0].key", "at"),
    ];
    assert_each(&filters, |filter| text_under(json!({ "jq": filter }), "application/json", DATA));
    assert_eq!(html(json!({ "selector": "#d", "jq": ".n" })), "5");
}

#[test]
fn exclusions_work_in_all_four_languages() {
    let exclude = json!([{ "selector": "h2" }, { "xpath": "//div/*[3]" }, { "xpath": "//a/@href" }, { "jq": ".a" }]);
    assert_eq!(html(json!({ "selector": "#m", "exclude": exclude })), "One 1\nX");
    assert_eq!(
        html(json!({ "exclude": [{ "selector": "#m, .absent" }] })),
        "T\nLarch | 12\nOak | 7"
    );
    let exclude = json!([{ "json_path": "$.items[?@.id == 2]" }, { "jq": ".items[] | .p, .t" }]);
    let rules = json!({ "json_path": "$.items[*]", "exclude": exclude });
    assert_eq!(text_under(rules, "application/json", DATA), "{\n  \"id\": 18462039571184025611\n}");
}

#[test]
fn a_choice_that_matches_nothing_fails_the_check() {
    let table = [
        (json!({ "selector": ".gone" }), PAGE),
        (json!({ "xpath": "string(//gone)" }), PAGE),
        (json!({ "json_path": "$.gone" }), DATA),
        (json!({ "jq": ".gone" }), DATA),
    ];
    for (rules, body) in table {
        assert!(matches!(reader(rules).read(fetched("", body)), Err(Unreadable::NoMatch { .. })));
    }
    let error = reader(json!({ "selector": "p" })).read(fetched("", DATA)).unwrap_err();
    assert_eq!(error.to_string(), "A selector needs HTML or XML, and this page is something else.");
}
