//! The survey against DNS servers on loopback, on both databases. Public addresses here are only
//! data and answers; nothing connects to them.

#![allow(clippy::unwrap_used)]

mod imports;
mod names;
mod reverse_dns;
mod sweeps;

use std::path::PathBuf;

use accounts::Accounts;
use model::Caller;
use model::account::Role;
use model::job::{Job, JobState};
use model::survey::ImportOptions;
use model::world::PlaceDetails;
use net::Resolver;
use store::Db;
use store::testing::eventually;
use survey::{Import, Imported, Reporter, Survey};
use tokio_util::sync::{CancellationToken, DropGuard};
use world::World;

struct Bench {
    db: Db,
    accounts: Accounts,
    world: World,
    survey: Survey,
    owner: Caller,
    folder: tempfile::TempDir,
}

impl Bench {
    async fn new(db: Db, resolver: Resolver) -> Self {
        let (accounts, world) = (Accounts::new(&db), World::new(db.clone(), resolver.clone()));
        let survey = Survey::new(&db, &accounts, &world, &resolver);
        let owner = Caller::Account(accounts.owner().await.unwrap());
        Self { db, accounts, world, survey, owner, folder: tempfile::tempdir().unwrap() }
    }

    async fn member(&self) -> Caller {
        Caller::Account(self.accounts.named("member", Role::Member).await.unwrap())
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.path().join(name);
        std::fs::write(&path, contents).unwrap();
        path
    }

    async fn import_with(&self, contents: impl AsRef<[u8]>, options: ImportOptions) -> Imported {
        let import = Import::new(self.write(".import", contents), options);
        self.survey.import(&self.owner, import, &Reporter::default()).await.unwrap()
    }

    async fn import(&self, contents: impl AsRef<[u8]>) -> Imported {
        self.import_with(contents, ImportOptions::default()).await
    }

    async fn seen_by(&self, caller: &Caller, address: &str) -> PlaceDetails {
        self.world.address(caller.into(), address.parse().unwrap()).await.unwrap()
    }

    async fn at(&self, address: &str) -> PlaceDetails {
        self.seen_by(&self.owner, address).await
    }

    /// Runs a worker until the result is dropped.
    fn work(&self) -> DropGuard {
        let shutdown = CancellationToken::new();
        tokio::spawn(self.survey.clone().run(shutdown.clone()));
        shutdown.drop_guard()
    }

    async fn ended(&self, mut job: Job) -> (JobState, String) {
        eventually(async || {
            job = store::jobs::get(&self.db, &self.owner, job.id).await.unwrap();
            matches!(job.state, JobState::Done | JobState::Failed)
        })
        .await;
        (job.state, job.progress.note)
    }
}
