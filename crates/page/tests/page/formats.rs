//! JSON, XML, feeds, plain text and other files.

use model::rules::PageKind;
use serde_json::json;

use crate::{fetched, read, reader};

#[test]
fn the_first_bytes_outvote_a_wrong_header() {
    let table: [(&str, &[u8], PageKind); 9] = [
        ("text/html", br#" {"a":1}"#, PageKind::Json),
        ("text/plain", b"[1] A footnote", PageKind::Text),
        ("application/json", b"<!DOCTYPE html><p>Sign in", PageKind::Html),
        ("text/html", b"<?xml version='1.0'?><!-- c --><rss/>", PageKind::Feed),
        ("application/xml", b"<?xml version='1.0'?><!DOCTYPE html><html/>", PageKind::Html),
        ("text/xml", b"<urlset/>", PageKind::Xml),
        ("application/octet-stream", b"%PDF-1.7", PageKind::Pdf),
        ("application/octet-stream", b"version 3", PageKind::Text),
        ("text/plain", b"PK\x03\x04\0", PageKind::File),
    ];
    for (content_type, body, kind) in table {
        assert_eq!(page::kind_of(fetched(content_type, body)), kind, "{}", body.escape_ascii());
    }
}

#[test]
fn json_keeps_numbers_exact_and_forgets_key_order_and_escapes() {
    let text = |body| read("application/json", body).unwrap().text;
    let wanted = "{\n  \"a\": [\n    123456789012345678901234567890\n    0.10000000000000000001\n  ]\n  \"é\": \"/\"\n}";
    assert_eq!(
        text(r#"{"\u00e9":"\/","a":[123456789012345678901234567890,0.10000000000000000001]}"#),
        wanted
    );
    assert_eq!(text("{\"a\":1}\n{\"a\":2}"), "{\n  \"a\": 1\n}\n{\n  \"a\": 2\n}");
}

#[test]
fn json_fields_about_the_reply_are_noise_and_those_of_records_are_not() {
    let text = |body: &str, n: &str| read("application/json", &body.replace('N', n)).unwrap().text;
    let noise = r#"{"meta":{"took_ms":N,"requestId":"aN"},"age":"N hours ago","url":"https://a.example/f?utm_id=N"}"#;
    assert_eq!(text(noise, "2"), text(noise, "3"));
    for content in [r#"{"runs":[{"took_ms":N}]}"#, r#"{"timestamp":N}"#, r#"{"duration":N}"#] {
        assert_ne!(text(content, "2"), text(content, "3"));
    }
}

#[test]
fn a_feed_reads_the_same_with_cdata_or_escapes_and_whatever_its_build_date() {
    let feed = |date, summary| {
        let body = format!(
            "<feed xmlns='http://www.w3.org/2005/Atom'><title>Locks & weirs</title><updated>{date}</updated><entry>\
             <updated>2031-03-01</updated><link rel='alternate' href='https://a.example/1?utm_id={date}'/>\
             <summary type='html'>{summary}</summary></entry></feed>"
        );
        read("application/atom+xml", &body).unwrap()
    };
    let reading = feed(1, "<![CDATA[<p>Lock&nbsp;9 <b>opens</b></p>]]>");
    assert_eq!(reading, feed(2, "&lt;p&gt;Lock&nbsp;9 opens&lt;/p&gt;"));
    let wanted = "feed\ntitle: Locks & weirs\nentry\nupdated: 2031-03-01\nlink href=https://a.example/1 rel=alternate\nsummary type=html:\nLock 9 opens";
    assert_eq!((&*reading.text, reading.title.as_deref()), (wanted, Some("Locks & weirs")));
}

#[test]
fn xml_attributes_count_but_not_their_order_or_the_indentation() {
    let text = |body| read("text/xml", body).unwrap().text;
    assert_eq!(text("<r><c a='1' b='2'/></r>"), text("<r>\n  <c b=\"2\" a=\"1\"></c>\n</r>"));
    assert_ne!(text("<r><c a='1'/></r>"), text("<r><c a='2'/></r>"));
}

#[test]
fn plain_text_ignores_line_ends_and_files_compare_by_bytes() {
    assert_eq!(read("text/plain", "a  <b>\r\n\r\nc \r\n").unwrap().text, "a <b>\nc");
    assert_ne!(
        read("image/png", b"\x89PNG\0\x01").unwrap().text,
        read("image/png", b"\x89PNG\0\x02").unwrap().text
    );
    let pdf = reader(json!({ "ignore_lines": ["printed"] }))
        .read_text("Menu\n\nPrinted Monday\u{C}Soup")
        .unwrap();
    assert_eq!((&*pdf.text, pdf.kind), ("Menu\nSoup", PageKind::Pdf));
}
