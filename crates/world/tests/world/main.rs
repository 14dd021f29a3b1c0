//! The world on SQLite and on PostgreSQL. Public addresses here are only stored, never contacted.
#![allow(clippy::unwrap_used)]

mod go_to;
mod grants;
mod hosts;
mod layers;
mod limits;
mod links;
mod sources;

use accounts::Accounts;
use atlas::{Place, PlaceTile, TileId};
use model::account::Role;
use model::id::AccountId;
use model::world::PlaceDetails;
use model::{Caller, Timestamp};
use net::testing::DnsServer;
use store::Db;
use world::{HostName, Layer, Observation, Source, World};

struct Rig {
    db: Db,
    dns: DnsServer,
    world: World,
    ada: Caller,
    bob: Caller,
}

impl Rig {
    async fn new(db: Db) -> Self {
        let (dns, accounts) = (DnsServer::start().await, Accounts::new(&db));
        let ada = Caller::Account(accounts.owner().await.unwrap());
        let bob = Caller::Account(accounts.named("member", Role::Member).await.unwrap());
        Self { world: World::new(db.clone(), dns.resolver()), db, dns, ada, bob }
    }

    async fn observe(&self, layer: Layer, source: Source, rows: &[(&str, &str, u32)]) {
        let seen: Vec<_> =
            rows.iter().map(|&(name, ip, hits)| observation(name, ip, hits)).collect();
        let mut tx = self.db.begin().await.unwrap();
        self.world.observe(&mut tx, layer, source, &seen).await.unwrap();
        tx.commit().await.unwrap();
    }

    async fn add(&self, caller: &Caller, rows: &[(&str, &str, u32)]) {
        self.observe(layer(caller), Source::LOOK_UPS, rows).await;
    }

    async fn details(&self, caller: &Caller, at: &str) -> PlaceDetails {
        self.world.place(caller.into(), &place(at)).await.unwrap()
    }

    async fn own_tile(&self, caller: &Caller, id: TileId) -> PlaceTile {
        self.world.own_tile(caller, id).await.unwrap()
    }

    async fn commons(&self) -> (u32, u32, u64) {
        totals(&self.world.commons_tile(TileId::ROOT).await.unwrap())
    }

    async fn suggested(&self, caller: &Caller, text: &str) -> Vec<String> {
        let found = self.world.suggest(caller.into(), text).await;
        found.into_iter().map(|destination| destination.label).collect()
    }

    async fn last_event(&self) -> i64 {
        store::events::latest_seq(&self.db).await.unwrap()
    }

    async fn assert_nothing_is_stored(&self) {
        for table in ["observations", "daily_hits", "host_names", "cells", "former_addresses"] {
            let count = store::sql_built(format!("SELECT COUNT(*) FROM {table}"));
            assert_eq!(count.one::<i64>(&self.db).await.unwrap(), 0, "{table}");
        }
    }
}

fn observation(name: &str, address: &str, hits: u32) -> Observation {
    Observation {
        name: HostName::parse(name),
        address: address.parse().ok(),
        hits,
        at: Timestamp::now(),
    }
}

fn account(caller: &Caller) -> AccountId {
    caller.person_id().unwrap()
}

fn layer(caller: &Caller) -> Layer {
    Layer::Account(account(caller))
}

fn place(text: &str) -> Place {
    text.parse().unwrap()
}

/// Hosts, names and hits.
fn totals(tile: &PlaceTile) -> (u32, u32, u64) {
    let add = |(hosts, names, hits), cell: &atlas::tile::PlaceCell| {
        (hosts + cell.hosts, names + cell.names, hits + cell.hits)
    };
    tile.cells.iter().fold((0, 0, 0), add)
}
