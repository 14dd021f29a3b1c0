//! The packer on small tables, and the embedded map against known facts.

use std::{io::Write, net::Ipv4Addr};

use atlas::{BaseTile, Prefix, TileId, tile::BaseCell};
use basemap::{BaseMap, PackError, pack, root_servers};

const HINTS: &str = "; A 1\n. 3600 NS A.ROOT.TEST.\nA.ROOT.TEST. 3600 A 0.0.1.1\n";

fn map_of(table: &str) -> BaseMap {
    BaseMap::unpack(
        &pack(table.as_bytes(), &root_servers(HINTS).expect("good hints")).expect("a good table"),
    )
    .expect("a good file")
}

fn asn_at(map: &BaseMap, address: u32) -> Option<u32> {
    map.route_of(address.into()).map(|route| route.network.asn)
}

fn compressed_size(tile: &BaseTile) -> usize {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(&tile.encode()).expect("memory takes writes");
    encoder.finish().expect("memory takes writes").len()
}

#[test]
fn overlaps_go_to_the_range_that_starts_later() {
    let map =
        map_of("900,1100,3,Late\n0,999,1,Outer\n100,199,2,Inner\n4294967295,4294967295,4,End");
    let found = [0, 99, 100, 199, 200, 899, 900, 1100, 1101, u32::MAX].map(|at| asn_at(&map, at));
    assert_eq!(found.map(|asn| asn.unwrap_or(0)), [1, 1, 2, 2, 1, 1, 3, 3, 0, 4]);
    assert_eq!(map.network(1).unwrap().addresses, 800);
    assert_eq!(map.routes_of(1).count(), 2);
    assert_eq!(map.home_of(1), "0.0.1.0/24".parse().ok());
}

#[test]
fn a_table_saved_by_a_spreadsheet_packs_the_same() {
    let tabbed =
        b"0.0.0.0\t0.0.0.255\t1\tUS\tOne, Inc.\n256\t511\t2\tDE\tTwo\n::\t::1\t3\tUS\tSix\n";
    let clean = pack(b"0,255,1,\"One, Inc.\"\n256,511,2,Two\n", &[]).unwrap();
    assert_eq!(pack(tabbed, &[]).unwrap(), clean);
    let saved = pack(b"\xef\xbb\xbf0,255,1,\"One,\n Inc.\"\r\n256,511,2,Two\r\n\r\n", &[]).unwrap();
    assert_eq!(clean, saved);
}

#[test]
fn bad_tables_and_files_are_refused() {
    assert!(matches!(pack(b"0,1,1,A\n9,8,1,A", &[]), Err(PackError::Backwards(2))));
    assert!(matches!(pack(b"first,last,asn,name\n0,1,x,A", &[]), Err(PackError::Row(2))));
    assert!(matches!(pack(b"0,1,0,Not routed", &[]), Err(PackError::Empty)));
    assert!(matches!(root_servers("X. 1 A ::1"), Err(PackError::Hints(_))));
    let packed = pack(b"0,1,1,A", &[]).unwrap();
    assert!((0..packed.len()).all(|length| BaseMap::unpack(&packed[..length]).is_err()));
}

#[test]
fn search_prefers_the_number_then_word_starts_then_size() {
    let map = map_of("0,9,1,Net 4\n10,999,2,Telenet\n1000,1099,3,Big NET net\n2000,2000,4,Other");
    let found = |query| map.search(query, 9).iter().map(|network| network.asn).collect::<Vec<_>>();
    assert_eq!(found("net"), [3, 1, 2]);
    assert_eq!(found("4"), [4, 1]);
    assert_eq!(found(" as2 "), [2]);
    assert!(found("").is_empty() && found("4\nTele").is_empty());
}

#[test]
fn summaries_and_cells_count_only_what_lies_inside() {
    let map = map_of("0,319,1,\"Wide Co.,Ltd.\"\n384,511,2,Narrow");
    let summary = map.summary("0.0.1.0/24".parse().unwrap());
    assert_eq!((summary.routed_addresses, summary.ranges, summary.networks), (192, 2, 2));
    assert_eq!((summary.largest[0].0.name, summary.largest[0].1), ("Narrow", 128));

    let tile = map.tile(TileId::new(Ipv4Addr::UNSPECIFIED, 12).unwrap());
    let cell = |asn, ranges, routed_quarters| BaseCell { asn, ranges, routed_quarters };
    assert_eq!(tile.cells[..3], [cell(1, 1, 4), cell(2, 2, 3), cell(0, 0, 0)]);
    assert_eq!(tile.labels[0].name, "Wide");
    assert_eq!(tile.landmarks[0].name, "a.root.test");
}

#[test]
fn the_world_labels_64_networks_and_a_closer_tile_24() {
    let closer = TileId::new(Ipv4Addr::UNSPECIFIED, 12).unwrap();
    for (id, limit) in [(TileId::ROOT, 64), (closer, 24)] {
        for count in [limit, limit + 1] {
            let row = |n| format!("{},{},{n},Net{n}\n", n * 256, n * 256 + 255);
            let map = map_of(&(1..=count).map(row).collect::<String>());
            assert_eq!(map.tile(id).labels.len(), limit);
        }
    }
}

#[test]
fn the_embedded_map_is_the_whole_table() {
    let map = BaseMap::embedded();
    let world = map.summary(Prefix::ALL);
    assert_eq!((world.ranges, world.networks), (411_961, 84_159));
    assert_eq!(map.route_of(Ipv4Addr::new(1, 0, 0, 1)).unwrap().network.name, "Cloudflare, Inc.");
    assert_eq!(map.route_of(Ipv4Addr::new(10, 0, 0, 1)), None);
    assert_eq!(map.search("google", 1)[0].name, "Google LLC");
    assert_eq!(map.landmarks().len(), 13);
}

#[test]
fn tiles_keep_to_their_download_budgets() {
    let map = BaseMap::embedded();
    let world = map.tile(TileId::ROOT);
    assert_eq!(BaseTile::decode(&world.encode()).unwrap(), world);
    let regions = Prefix::ALL.split(6).map(|region| TileId::containing(region.address(), 6));
    let largest = regions.map(|id| compressed_size(&map.tile(id))).max().unwrap();
    println!("world {} bytes, largest /6 {largest}", compressed_size(&world));
    assert!(compressed_size(&world) < 150_000);
    assert!(largest < 20_000);
}
