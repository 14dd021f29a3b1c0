//! A made-up world for benchmarks and demonstrations: the same for the same seed, and clustered as
//! real hosts are. Every name ends in `.example`.

use std::net::Ipv4Addr;

use model::Timestamp;

use crate::{HostName, Observation};

/// The first town fills this many lots from 11.0.0.0, with no gaps.
const CAPITAL_HOSTS: u32 = 20_000;
/// Towns stand in the districts from 11.0.0.0 to 98.255.0.0, which are all public.
const FIRST_DISTRICT: u32 = 0x0b00;
const DISTRICTS: u32 = 0x5800;
/// Shares no factor with `DISTRICTS`, so no district is used twice.
const DISTRICT_STRIDE: u32 = 7919;
const SYLLABLES: [&str; 32] = [
    "al", "ba", "cor", "da", "el", "fin", "ga", "hel", "is", "jo", "ka", "lu", "mar", "ne", "or",
    "pa", "qui", "ro", "sta", "te", "ul", "ve", "wen", "xi", "yo", "za", "net", "web", "lab",
    "hub", "ton", "sky",
];

/// The finaliser of SplitMix64.
fn scramble(number: u64) -> u64 {
    let number = (number ^ number >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let number = (number ^ number >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    number ^ number >> 31
}

/// One observation for each address, town by town: about 90 million in all. A town spans 64 to
/// 32,768 lots and builds on a quarter to all of them. Hits follow a power law.
pub fn observations(seed: u64) -> impl Iterator<Item = Observation> {
    let at = Timestamp::now();
    let draw = move |key: u64| {
        scramble(scramble(seed).wrapping_add(key.wrapping_mul(0x9e37_79b9_7f4a_7c15)))
    };
    (0..DISTRICTS).flat_map(move |town| {
        let (district, luck) =
            (FIRST_DISTRICT + town * DISTRICT_STRIDE % DISTRICTS, draw(town.into()));
        let (start, lots, built_percent) = match town {
            0 => (0, CAPITAL_HOSTS, 100),
            _ => ((luck >> 32) as u32 & 0x7f00, 64 << (luck % 10), 25 + (luck >> 8) % 76),
        };
        (0..lots).filter_map(move |lot| {
            let address = district << 16 | (start + lot);
            let luck = draw(address.into());
            (luck % 100 < built_percent).then(|| {
                let word =
                    [8, 13, 18, 23].map(|bit| SYLLABLES[(luck >> bit) as usize % 32]).concat();
                Observation {
                    name: HostName::parse(&format!("{word}{lot}.town{town}.example")),
                    address: Some(Ipv4Addr::from_bits(address).into()),
                    hits: (1 << 20) / ((luck >> 44) as u32 + 1) - 1,
                    at,
                }
            })
        })
    })
}
