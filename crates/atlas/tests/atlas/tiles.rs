//! Tiles survive encoding, and damaged ones are refused without a panic.

use std::collections::BTreeMap;

use atlas::{
    BaseTile, PlaceTile, Prefix, TileError, TileId,
    tile::{BaseCell, DockedHost, Landmark, NetworkLabel, PlaceCell, PlaceLabel, ROLL_UP_LENGTHS},
};
use proptest::{collection::vec, prelude::*, sample::Index};

fn tile_id() -> impl Strategy<Value = TileId> {
    (any::<u32>(), 2..=24u8).prop_map(|(bits, length)| TileId::containing(bits.into(), length))
}

prop_compose! {
    fn base_tile()(id in tile_id(), runs in vec((any::<u32>(), any::<u8>(), 0..=4u8, 1..900usize), 1..9), name: String) -> BaseTile {
        let cells = runs.iter().flat_map(|&(asn, ranges, routed_quarters, length)| {
            std::iter::repeat_n(BaseCell { asn, ranges, routed_quarters }, length)
        });
        let address = id.prefix().last().into();
        BaseTile {
            id,
            cells: cells.cycle().take(id.prefix().split(id.base_cell_length()).count()).collect(),
            labels: vec![NetworkLabel { asn: runs[0].0, name: name.clone(), anchor: address, addresses: 256 }],
            landmarks: vec![Landmark { name, address }],
        }
    }
}

prop_compose! {
    fn place_tile()(id in tile_id(), counts: Vec<(Index, u32, u32, u64)>, name: String) -> PlaceTile {
        let squares: Vec<_> = id.prefix().split(id.place_cell_length()).map(Prefix::address).collect();
        let cells = counts.into_iter().map(|(index, hosts, names, hits)| {
            let address = *index.get(&squares);
            (address, PlaceCell { address, hosts, names, hits, is_stale: hits % 2 == 1 })
        });
        PlaceTile {
            id,
            cells: cells.collect::<BTreeMap<_, _>>().into_values().collect(),
            labels: vec![PlaceLabel { address: id.prefix().last().into(), name: name.clone() }],
            docked: vec![DockedHost { name, hits: u64::MAX }],
        }
    }
}

proptest! {
    #[test]
    fn tiles_decode_to_what_was_encoded(base in base_tile(), places in place_tile()) {
        prop_assert!(PlaceTile::decode(&base.encode()).is_err());
        prop_assert_eq!(BaseTile::decode(&base.encode()), Ok(base));
        prop_assert_eq!(PlaceTile::decode(&places.encode()), Ok(places));
    }

    #[test]
    fn damage_is_refused_or_leaves_a_sound_tile(base in base_tile(), places in place_tile(), at: Index, noise: [u8; 3]) {
        for mut bytes in [base.encode(), places.encode()] {
            let at = at.index(bytes.len());
            prop_assert!(BaseTile::decode(&bytes[..at]).is_err() && PlaceTile::decode(&bytes[..at]).is_err());
            bytes[at..].iter_mut().zip(noise).for_each(|(byte, noise)| *byte = noise);
            if let Ok(tile) = BaseTile::decode(&bytes) {
                prop_assert_eq!(tile.cells.len(), tile.id.prefix().split(tile.id.base_cell_length()).count());
            }
            if let Ok(tile) = PlaceTile::decode(&bytes) {
                prop_assert!(tile.cells.is_sorted_by(|a, b| a.address < b.address));
                prop_assert!(tile.cells.iter().all(|cell| tile.id.prefix().contains(cell.address)));
            }
        }
    }
}

#[test]
fn every_even_length_is_a_tile_of_a_bounded_number_of_roll_ups() {
    for length in 0..=33 {
        match TileId::new(0.into(), length) {
            Ok(id) => {
                let cell = id.place_cell_length();
                assert!(cell - length <= 10 && (cell == 32 || ROLL_UP_LENGTHS.contains(&cell)));
            }
            Err(error) => {
                assert!(error == TileError::NoSuchLength && (length % 2 == 1 || length > 24))
            }
        }
    }
}
