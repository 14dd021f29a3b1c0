//! What a view of the base map costs to download.

use std::io::Read;

use atlas::{Prefix, Selection};

use crate::{bytes_of, load, scene_at};

const BUDGET_BYTES: usize = 40_000;

/// As the server compresses it.
fn sent_bytes(tile: &[u8]) -> usize {
    brotli::CompressorReader::new(tile, 4096, 7, 20)
        .read_to_end(&mut Vec::new())
        .expect("in memory")
}

#[test]
fn a_flight_from_the_world_into_the_densest_ground_keeps_to_the_budget() {
    let mut over = Vec::new();
    for subject in [
        "185.0.0.0/8",
        "185.0.0.0/10",
        "193.0.0.0/12",
        "103.16.0.0/14",
        "192.30.0.0/16",
        "198.41.0.4",
        "8.8.8.8",
        "45.128.0.0/14",
        "200.0.0.0/10",
        "103.0.0.0/12",
        "91.192.0.0/12",
    ] {
        let mut scene = scene_at(Selection::Prefix(Prefix::ALL));
        load(&mut scene);
        scene.fly_to(subject.parse().expect("a selection"));
        let tiles = load(&mut scene);
        let bytes: usize = tiles.into_iter().map(|request| sent_bytes(&bytes_of(request))).sum();
        println!("{subject}: {bytes} bytes");
        over.extend((bytes > BUDGET_BYTES).then_some((subject, bytes)));
    }
    assert_eq!(over, []);
}
