//! One program for all parsers, since linking is slow. `scripts/fuzz` chooses with `FUZZ_PARSER`.

#![no_main]

use std::sync::LazyLock;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use atlas::MapLink;
use atlas::tile::{BaseTile, PathTile, PlaceTile};
use xmlql::{Document, Limits, Query};

static PARSER: LazyLock<fn(&[u8])> =
    LazyLock::new(|| match std::env::var("FUZZ_PARSER").as_deref() {
        Ok("tiles") => tiles,
        Ok("links") => |bytes| as_text(bytes, link),
        Ok("xmlql") => |bytes| as_text(bytes, query),
        Ok("robot") => |bytes| as_text(bytes, robot),
        Ok("updates") => |bytes| as_text(bytes, updates),
        Ok("irc") => |bytes| as_text(bytes, irc),
        Ok("places") => |bytes| _ = formats::read(bytes, formats::Hints::default(), &mut Nowhere),
        Ok("watches") => |bytes| _ = watchlists::read(bytes),
        other => panic!("{other:?} is not a folder of fuzz/seeds"),
    });

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| PARSER(bytes));

fn as_text(bytes: &[u8], parse: fn(&str)) {
    parse(&String::from_utf8_lossy(bytes));
}

fn tiles(bytes: &[u8]) {
    if let Ok(tile) = BaseTile::decode(bytes) {
        assert!(BaseTile::decode(&tile.encode()).is_ok());
    }
    if let Ok(tile) = PlaceTile::decode(bytes) {
        assert!(PlaceTile::decode(&tile.encode()).is_ok());
    }
    _ = PathTile::decode(bytes);
}

fn link(text: &str) {
    if let Ok(link) = MapLink::from_query(text) {
        assert!(MapLink::from_query(link.to_path().trim_start_matches('/')).is_ok());
        _ = link.camera.map(|camera| camera.ranges());
    }
}

/// A query, and after `|||` the document that it reads.
fn query(text: &str) {
    let (query, document) = text.split_once("|||").unwrap_or((text, "<a/>"));
    let (Ok(query), Ok(document)) = (Query::parse(query), Document::parse(document)) else {
        return;
    };
    let (deadline, cancelled) = (Instant::now() + Duration::from_secs(1), &AtomicBool::new(false));
    _ = query.answer(
        &|_| Some(&document),
        Limits { rows: 1000, output_bytes: 1 << 16, deadline, cancelled },
    );
}

fn robot(text: &str) {
    _ = text
        .parse::<crawl::query::Query>()
        .map(|query| query.matches_link("http://a.test/b.mp3", text));
}

fn updates(text: &str) {
    for revision in notes::read_update_document(text).unwrap_or_default() {
        _ = revision.delta.apply("A pier, built in 1899 — of wood.");
    }
}

fn irc(text: &str) {
    _ = chat::irc::line::parse(text);
}

struct Nowhere;

impl formats::Sink for Nowhere {
    fn see(&mut self, _: u64, _: formats::Sighting<'_>) -> std::io::Result<()> {
        Ok(())
    }
    fn skip(&mut self, _: u64, _: &str) {}
    fn note(&mut self, _: String) {}
    fn grows_from(&mut self, _: &str) {}
    fn cut_off(&mut self) {}
}
