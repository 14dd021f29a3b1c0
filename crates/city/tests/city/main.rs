//! The city on SQLite and on PostgreSQL. Public addresses here are only stored, never contacted.
#![allow(clippy::unwrap_used)]

mod data;
mod visitors;

use accounts::Accounts;
use city::City;
use model::account::Role;
use model::{Caller, Timestamp};
use net::testing::DnsServer;
use store::Db;
use world::{HostName, Layer, Observation, Source, World};

struct Rig {
    db: Db,
    world: World,
    city: City,
    owner: Caller,
    member: Caller,
}

impl Rig {
    async fn new(db: Db) -> Self {
        let accounts = Accounts::new(&db);
        let owner = Caller::Account(accounts.owner().await.unwrap());
        let member = Caller::Account(accounts.named("member", Role::Member).await.unwrap());
        let world = World::new(db.clone(), DnsServer::start().await.resolver());
        let city = City::new(&db, &world);
        Self { db, world, city, owner, member }
    }

    /// Adds a host to someone's own layer.
    async fn add(&self, caller: &Caller, name: &str, address: &str, hits: u32) {
        let (name, address) = (HostName::parse(name), address.parse().ok());
        let seen = [Observation { name, address, hits, at: Timestamp::now() }];
        let (mut tx, layer) =
            (self.db.begin().await.unwrap(), Layer::Account(caller.person_id().unwrap()));
        self.world.observe(&mut tx, layer, Source::LOOK_UPS, &seen).await.unwrap();
        tx.commit().await.unwrap();
    }

    async fn publish(&self, caller: &Caller, address: &str, published: bool) {
        self.world.set_place_published(caller, &address.parse().unwrap(), published).await.unwrap();
    }
}
