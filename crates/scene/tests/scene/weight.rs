//! What a view of the base map costs to download, and what it shows for that.

use std::{collections::BTreeMap, io::Read};

use atlas::{Prefix, Selection};

use crate::{CENTRE, bytes_of, run, scene_at};

const BUDGET_BYTES: usize = 40_000;

/// As the server compresses it.
fn sent_bytes(tile: &[u8]) -> usize {
    brotli::CompressorReader::new(tile, 4096, 7, 20)
        .read_to_end(&mut Vec::new())
        .expect("in memory")
}

/// Ranges of every size in the most finely divided ground, and a few elsewhere.
fn subjects() -> impl Iterator<Item = Prefix> {
    let dense = ["45.130", "91.200", "103.5", "185.10", "192.30", "193.0", "200.1", "203.0"];
    let addresses = dense.into_iter().chain(["8.8", "198.41"]).map(|start| format!("{start}.0.4"));
    let ranges = addresses.flat_map(|address| {
        let address = address.parse().expect("an address");
        [8, 10, 12, 14, 16, 17, 18, 20, 32].map(|length| Prefix::containing(address, length))
    });
    ranges.chain(["103.16.0.0/14", "8.8.8.8/32"].map(|range| range.parse().expect("a range")))
}

#[test]
fn a_flight_into_the_densest_ground_keeps_to_the_budget_and_shows_what_it_came_for() {
    let (mut faults, mut replies) = (Vec::new(), BTreeMap::new());
    let mut reply =
        |request| Some(replies.entry(request).or_insert_with(|| bytes_of(request)).clone());
    for subject in subjects() {
        let mut scene = scene_at(Selection::Prefix(Prefix::ALL));
        run(&mut scene, 0.0, &mut reply);
        scene.fly_to(Selection::Prefix(subject));
        let tiles = run(&mut scene, 0.0, &mut reply);
        let bytes: usize =
            tiles.into_iter().map(|request| sent_bytes(&reply(request).expect("a tile"))).sum();
        let seen = scene.pick(CENTRE);
        println!("{subject}: {bytes} bytes");
        let is_hidden = matches!(seen, Some(Selection::Prefix(seen)) if !seen.overlaps(subject));
        faults.extend((bytes > BUDGET_BYTES || is_hidden).then_some((subject, bytes, seen)));
    }
    assert_eq!(faults, []);
}
