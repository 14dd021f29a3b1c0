//! One server's notes, on a database of its own.

use std::path::Path;

use accounts::Accounts;
use model::note::{Note, NoteEdit};
use model::{Caller, Paging};
use net::{Fetcher, Resolver};
use notes::{FolderRound, Notes};
use peers::Peers;
use store::testing::Scratch;
use store::{Db, Dialect};

pub struct Node {
    pub notes: Notes,
    pub owner: Caller,
    pub db: Db,
    _scratch: Option<Scratch>,
}

/// Nothing here makes a request, and its resolver is on loopback in case that changes.
pub fn fetcher() -> Fetcher {
    Fetcher::new(Resolver::new(Some(([127, 0, 0, 1], 9).into())))
}

impl Node {
    pub async fn on(db: Db, domain: &str) -> Self {
        let peers = Peers::new(&db, &fetcher());
        peers.set_domain(domain).await.unwrap();
        let owner = Caller::Account(Accounts::new(&db).owner().await.unwrap());
        Self { notes: Notes::new(&db, &peers, &fetcher()), owner, db, _scratch: None }
    }

    pub async fn new(domain: &str) -> Self {
        let scratch = Scratch::new(Dialect::Sqlite).await;
        let node = Self::on(scratch.open().await, domain).await;
        Self { _scratch: Some(scratch), ..node }
    }

    pub async fn save_from(&self, title: &str, base: Option<&str>, text: &str) -> Note {
        let edit =
            NoteEdit { text: text.into(), base: base.map(Into::into), ..NoteEdit::default() };
        self.notes.save(&self.owner, title, edit).await.unwrap()
    }

    pub async fn save(&self, title: &str, text: &str) -> Note {
        self.save_from(title, None, text).await
    }

    pub async fn read(&self, title: &str) -> Note {
        self.notes.latest(&self.owner, title).await.unwrap()
    }

    pub async fn sync(&self, folder: &Path) -> FolderRound {
        self.notes.sync_folder(folder).await.unwrap()
    }

    /// Every revision's hash and author, in the order of the hashes.
    pub async fn revisions(&self) -> Vec<(String, String)> {
        let all = self.notes.changes(&self.owner, None, Paging::first(1000)).await.unwrap().items;
        let mut all: Vec<_> = all.into_iter().map(|it| (it.hash, it.author)).collect();
        all.sort();
        all
    }
}

pub fn files(folder: &Path) -> Vec<std::path::PathBuf> {
    std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}
