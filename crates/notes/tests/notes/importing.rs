//! MediaWiki exports, imported and replayed.

use std::io::Cursor;
use std::time::Duration;

use model::Paging;
use notes::replay::{Plan, replay};

use crate::node::{Node, fetcher};

/// One page, to which each revision adds a line. Their times are not in order.
fn export(revisions: usize) -> String {
    let mut xml =
        "<mediawiki version=\"0.3\"><siteinfo><base>https://wiki.example/Main</base></siteinfo>\
                   <page><title>Çull &amp; co</title>"
            .to_owned();
    let mut text = String::new();
    for number in 0..revisions {
        text += &format!("Line &lt;{number}&gt; of a page that grows.\r\n");
        xml += &format!(
            "<revision><timestamp>2020-01-01T{:02}:{:02}:00Z</timestamp><contributor><username>U{}</username>\
             </contributor><minor/><text xml:space=\"preserve\">{text}</text></revision>",
            number / 60,
            (number % 60) ^ 1,
            number % 7
        );
    }
    xml + "</page></mediawiki>"
}

#[tokio::test]
async fn every_encoding_and_every_importer_gives_the_same_history() {
    let (a, b, xml) = (Node::new("a").await, Node::new("b").await, export(130));
    let import = async |node: &Node, bytes: Vec<u8>| {
        node.notes.import(&node.owner, Cursor::new(bytes), drop).await
    };
    let cut = import(&a, xml.as_bytes()[..xml.len() / 2].to_vec()).await;
    assert_eq!(cut.unwrap_err().field(), Some("file"));
    let read = import(&a, format!("\u{feff}{xml}").into()).await.unwrap();
    assert!((read.pages, read.revisions) == (1, 130) && read.added < 130);
    import(&b, format!("\u{feff}{xml}").encode_utf16().flat_map(u16::to_le_bytes).collect())
        .await
        .unwrap();
    let again = import(&b, xml.encode_utf16().flat_map(u16::to_be_bytes).collect()).await;
    assert_eq!(again.unwrap().added, 0);
    assert_eq!(a.read("Çull & co").await, b.read("Çull & co").await);

    let history = a.notes.changes(&a.owner, None, Paging::first(1000)).await.unwrap().items;
    assert_eq!(history[129].author, "U0@wiki.example");
    for age in [0, 3, 129] {
        let (text, _) = a.notes.change(&a.owner, &history[age].hash).await.unwrap();
        assert!(text.ends_with(&format!("Line <{}> of a page that grows.\n", 129 - age)));
    }
    assert!(import(&a, b"<html></html>".to_vec()).await.is_err());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_replay_converges() {
    let plan = Plan { nodes: 3, speed: 0.0, interval: Duration::from_secs(300), seed: 1 };
    let report = replay(Cursor::new(export(30)), plan, &fetcher(), |_, _| ()).await.unwrap();
    assert!(report.converged);
    assert_eq!((report.edits, report.authors, report.pages), (30, 7, 1));
    assert!(report.nodes.iter().filter(|node| node.bytes_sent > 0).count() > 1);
}
