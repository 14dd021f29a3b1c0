//! Each format, as people really save it.

#![allow(clippy::unwrap_used)]

mod programs;
mod tables;

use std::io::{Cursor, Write};

use serde_json::{Value, json};
use watchlists::Watchlist;

fn read(file: impl AsRef<[u8]>) -> Watchlist {
    watchlists::read(file.as_ref()).unwrap()
}

fn refusal(file: impl AsRef<[u8]>) -> String {
    watchlists::read(file.as_ref()).err().unwrap().to_string()
}

/// The fields that differ from their default.
fn set_fields<T: serde::Serialize + Default>(value: &T) -> Value {
    let (mut fields, defaults) = (json!(value), json!(T::default()));
    fields.as_object_mut().unwrap().retain(|name, value| defaults[name] != *value);
    fields
}

fn drafts(list: &Watchlist) -> Value {
    list.items.iter().map(|item| set_fields(&item.draft)).collect()
}

fn left_out(list: &Watchlist) -> Vec<&str> {
    list.skipped.iter().map(|skipped| skipped.setting.as_deref().unwrap_or(&skipped.item)).collect()
}

fn zipped(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn what_is_no_list_is_refused_with_the_cause() {
    assert!(refusal(" \n").contains("empty"));
    assert!(refusal("Dear reader,\nhello").contains("no page address"));
    assert!(refusal(b"http://a.test/caf\xe9").contains("UTF-8"));
    assert!(refusal("{\"data\": [\n").contains("line 2"));
    assert!(refusal("url: [a\nname: b").contains("YAML is damaged"));
    assert!(refusal(zipped(&[("a.txt", b"a")])).contains("neither"));
}

#[test]
fn bombs_are_refused() {
    let mut bomb = zipped(&[("url-watches.json", &vec![b' '; 33 << 20])]);
    assert!(refusal(&bomb).contains("unpacks to too much"));
    // The same, declaring a small size.
    let entry = bomb.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap();
    bomb[entry + 27] = 0;
    assert!(refusal(&bomb).contains("zip file"));

    let laughs: String =
        (1..30).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
    assert!(refusal(format!("url: &a0 {}\n{laughs}", "x".repeat(999))).contains("aliases"));
    assert!(refusal("a.test\n".repeat(250_001)).contains("250,000"));
}

#[test]
fn yaml_nests_32_deep_and_repeats_4_mib_through_aliases() {
    let nested = |inner: &str, depth| ["[".repeat(depth), inner.into(), "]".repeat(depth)].concat();
    let job = |first, second| format!("url: http://a.test/\na: &a {first}\nb: {second}");
    for over in [0, 1] {
        for (file, cause) in [
            (job(nested("x", 31 + over), "x".into()), "32 deep"),
            (job(nested("x", 16), nested("*a", 15 + over)), "32 deep"),
            // Its quotes count.
            (job("x".repeat((1 << 12) - 2 + over), nested(&"*a,".repeat(1024), 1)), "4 MiB"),
        ] {
            let problem = watchlists::read(file.as_bytes()).err();
            assert_eq!(
                problem.map(|why| why.to_string().contains(cause)),
                (over == 1).then_some(true)
            );
        }
    }
}

#[test]
fn folders_of_feeds_and_bookmarks_become_tags() {
    let expected = json!([{ "url": "http://a.test/?a=1&b=2", "title": "Q&A", "tags": ["News"] }, { "url": "http://b.test/", "title": "B" }]);
    let opml = r#"<?xml version="1.0"?><opml><body><outline text="News">
        <outline text="Q&amp;A" htmlUrl="http://other.test/" xmlUrl="http://a.test/?a=1&amp;b=2"></outline></outline>
        <outline title="B" xmlUrl="http://b.test/"/></body></opml>"#;
    let html = r#"<!DOCTYPE NETSCAPE-Bookmark-file-1><META CHARSET=UTF-8><H1>Bookmarks</H1><DL><p>
        <DT><H3 PERSONAL_TOOLBAR_FOLDER="true">Bar</H3><DL><p><DT><H3>News</H3><DL><p>
        <DT><A HREF="http://a.test/?a=1&b=2">Q&amp;A</A></DL><p><DT><A HREF="http://b.test/">B</A></DL><p></DL>"#;
    let chromium = json!({ "roots": { "bar": { "children": [
        { "name": "News", "children": [{ "name": "Q&A", "url": "http://a.test/?a=1&b=2" }] }, { "name": "B", "url": "http://b.test/" },
    ] } } });
    for file in [opml, html, &chromium.to_string()] {
        assert_eq!(drafts(&read(file)), expected, "{file}");
    }
}
