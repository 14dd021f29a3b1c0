//! Loads a synthetic, seeded and clustered world, then times tiles and suggestions on it.
//!
//! `cargo bench -p world -- [PAIRS] [postgres]`, with 4 million pairs on SQLite by default.

use std::net::Ipv4Addr;
use std::time::{Duration, Instant};

use anyhow::Result;
use atlas::TileId;
use model::{Caller, Timestamp};
use net::testing::DnsServer;
use store::Dialect;
use store::testing::Scratch;
use world::{HostName, Layer, Load, LoadProgress, Observation, Viewer, World};

const SAMPLES: u64 = 2000;
const HOSTS_PER_BLOCK: u64 = 64;
const BLOCKS_PER_DISTRICT: u64 = 64;

/// The finaliser of SplitMix64.
fn scramble(number: u64) -> u64 {
    let number = (number ^ number >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let number = (number ^ number >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    number ^ number >> 31
}

/// Pairs come in no useful order, and fill a quarter of the lots in a quarter of a district's blocks.
fn pair(index: u64, pairs: u64) -> (String, Ipv4Addr) {
    let districts = pairs.div_ceil(HOSTS_PER_BLOCK * BLOCKS_PER_DISTRICT);
    let (district, within) = (index % districts, index / districts);
    let district = 0x0b00 + district * 7919 % 0x5800;
    let (block, host) = (within % BLOCKS_PER_DISTRICT, within / BLOCKS_PER_DISTRICT);
    let address = district << 16 | (block * 37 % 256) << 8 | (host * 101 % 256);
    let name = format!("{:x}.site{}.example", scramble(index) >> 32, index % 1000);
    (name, Ipv4Addr::from_bits(address as u32))
}

async fn report(title: &str, mut step: impl AsyncFnMut(u64) -> Result<()>) -> Result<()> {
    let mut times = Vec::new();
    for sample in 0..SAMPLES {
        let started = Instant::now();
        step(sample).await?;
        times.push(started.elapsed());
    }
    times.sort();
    let percentile = |percent: usize| times[times.len() * percent / 100];
    println!("{title}: p50 {:.2?}, p99 {:.2?}", percentile(50), percentile(99));
    Ok(())
}

#[tokio::main]
async fn main() -> Result<()> {
    let pairs = std::env::args().find_map(|word| word.parse().ok()).unwrap_or(4_000_000);
    let on_postgres = std::env::args().any(|word| word == "postgres");
    let scratch = Scratch::new(if on_postgres { Dialect::Postgres } else { Dialect::Sqlite }).await;
    let (db, dns) = (scratch.open().await, DnsServer::start().await);
    let world = World::new(db.clone(), dns.resolver());
    let owner = Caller::Account(accounts::Accounts::new(&db).owner().await?);
    let mut tx = db.begin().await?;
    let source = world.create_source(&mut tx, &owner, Layer::Commons, "synthetic").await?;
    tx.commit().await?;

    let (started, at, mut load) = (Instant::now(), Timestamp::now(), Load::default());
    for index in 0..pairs {
        let ((name, address), hits) = (pair(index, pairs), scramble(index).trailing_zeros());
        let (name, address) = (HostName::parse(&name), Some(address.into()));
        load.push(&Observation { name, address, hits, at })?;
    }
    let mut on_map = Duration::ZERO;
    let note = |step| {
        if matches!(step, LoadProgress::Placing { .. }) {
            on_map = started.elapsed();
        }
    };
    world.load(Layer::Commons, source.into(), load, note).await?;
    println!("{pairs} pairs: on the map in {on_map:.1?}, searchable in {:.1?}", started.elapsed());

    let known = |sample| pair(scramble(sample) % pairs, pairs);
    report("Occupied tile, each length in turn", async |sample| {
        let id = TileId::containing(known(sample).1, (sample % 13 * 2) as u8);
        anyhow::ensure!(!world.commons_tile(id).await?.cells.is_empty());
        Ok(())
    })
    .await?;
    report("Suggestions, 1 to 12 letters", async |sample| {
        let mut typed = known(sample).0;
        typed.truncate(1 + sample as usize % 12);
        std::hint::black_box(world.suggest(Viewer::default(), &typed).await);
        Ok(())
    })
    .await
}
