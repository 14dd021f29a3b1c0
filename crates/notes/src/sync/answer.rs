//! The messages of sync between peers, and the side that answers them.
//!
//! Each note has a digest of its heads, and falls in a bucket by its title. Two servers compare the
//! sum of all digests, then the sums of groups of buckets, then of buckets, then versions.

use std::collections::{BTreeMap, HashMap};
use std::sync::PoisonError;
use std::time::Duration;

use model::account::Role;
use model::{Caller, Problem};
use serde::{Deserialize, Serialize};
use store::{ROWS_PER_STATEMENT, sql};

use super::document::{self, Writer};
use crate::batch::{BUCKETS, Body, load_history};
use crate::revision::{Bytes, Hash, Key, is_signed_by, key_of};
use crate::{Notes, Result, compute};

/// A full document, and one more revision of the largest size with every character escaped.
pub const MESSAGE_LIMIT_BYTES: usize = 96 << 20;
const BUCKETS_IN_GROUP: i64 = BUCKETS.isqrt();
/// Shorter than the time for which a server that is stopping waits for its requests.
const LONGEST_WAIT: Duration = Duration::from_secs(4);

pub(super) type Sums = BTreeMap<i64, i64>;
/// For each title, some revisions that the asker has.
pub(super) type Wants = Vec<(String, Vec<Hash>)>;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Question {
    /// With `wait`, agreement is reported only once it has lasted a while.
    Compare {
        root: i64,
        wait: bool,
    },
    Buckets {
        groups: Vec<i64>,
    },
    Versions {
        buckets: Vec<i64>,
    },
    Fetch(Wants),
    Take(String),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Answer {
    NotAllowed,
    Same,
    Sums(Sums),
    Versions(BTreeMap<String, String>),
    Document(String),
    Added(usize),
}

#[derive(Serialize, Deserialize)]
pub struct Call {
    pub(super) key: Key,
    /// The caller's signature of the callee's key, which is of no use towards any other server.
    pub(super) proof: Option<Bytes<64>>,
    pub(super) question: Question,
}

#[derive(Serialize, Deserialize)]
pub struct Response {
    pub(super) key: Key,
    pub(super) answer: Answer,
}

pub(super) fn proof_message(callee: &Key) -> Vec<u8> {
    [b"cyberscape note sync\0", &callee.0[..]].concat()
}

impl Notes {
    /// Refuses all but peers, so that a door need not read anyone else's message.
    pub fn admit(&self, caller: &Caller) -> Result<model::id::AccountId> {
        match caller {
            Caller::Account(account) if account.role == Role::Peer => Ok(account.id),
            Caller::Account(_) => Err(Problem::Forbidden("Syncing takes a peer's token.".into())),
            Caller::Guest => Err(Problem::Unauthenticated("Syncing takes a peer's token.".into())),
        }
    }

    /// A token is not enough: this server's owner must have turned on sync with the caller too.
    pub async fn answer(&self, caller: &Caller, call: Call) -> Result<Response> {
        let (account, key) = (self.admit(caller)?, key_of(self.peers.identity().await?));
        let proven = call
            .proof
            .filter(|proof| is_signed_by(&call.key, &proof_message(&key), proof))
            .map(|_| call.key);
        let is_allowed = sql("SELECT EXISTS (SELECT 1 FROM note_callers WHERE account_id = $1) OR EXISTS
            (SELECT 1 FROM note_peers JOIN peers ON id = peer_id WHERE sync_notes AND public_key = $2)");
        if !is_allowed.bind(account).bind(proven).one::<bool>(&self.db).await? {
            return Ok(Response { key, answer: Answer::NotAllowed });
        }
        let answer = match call.question {
            Question::Compare { root, wait } => {
                if wait {
                    _ = tokio::time::timeout(LONGEST_WAIT, self.root_leaves(root)).await;
                }
                if self.root().await? == root {
                    Answer::Same
                } else {
                    Answer::Sums(self.group_sums().await?)
                }
            }
            Question::Buckets { groups } => Answer::Sums(self.bucket_sums(&groups).await?),
            Question::Versions { buckets } => Answer::Versions(self.versions(&buckets).await?),
            Question::Fetch(wants) => Answer::Document(self.lacking(&wants).await?),
            Question::Take(document) => Answer::Added(self.take_document(document).await?),
        };
        Ok(Response { key, answer })
    }

    pub(super) async fn root(&self) -> Result<i64> {
        let newest = sql("SELECT COALESCE(MAX(id), 0) FROM note_revisions").one(&self.db).await?;
        let cached = *self.root.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((root, _)) = cached.filter(|(_, as_of)| *as_of == newest) {
            return Ok(root);
        }
        let root = self.group_sums().await?.values().sum();
        *self.root.lock().unwrap_or_else(PoisonError::into_inner) = Some((root, newest));
        Ok(root)
    }

    /// Returns once the root is another.
    pub(super) async fn root_leaves(&self, root: i64) -> Result<()> {
        let mut wakeups = self.db.wakeups();
        while self.root().await? == root {
            wakeups.changed().await.map_err(|_| store::Error::Closed)?;
        }
        Ok(())
    }

    pub(super) async fn group_sums(&self) -> Result<Sums> {
        let query = sql(
            "SELECT bucket / $1, CAST(SUM(digest) AS BIGINT) FROM note_pages WHERE NOT private GROUP BY 1",
        );
        Ok(query.bind(BUCKETS_IN_GROUP).all::<(i64, i64)>(&self.db).await?.into_iter().collect())
    }

    pub(super) async fn bucket_sums(&self, groups: &[i64]) -> Result<Sums> {
        let buckets = (0..BUCKETS).filter(|bucket| groups.contains(&(bucket / BUCKETS_IN_GROUP)));
        let query = sql("SELECT bucket, CAST(SUM(digest) AS BIGINT) FROM note_pages WHERE NOT private AND bucket IN ($rows) GROUP BY 1")
            .rows(buckets.map(|bucket| (bucket,)));
        Ok(query.all::<(i64, i64)>(&self.db).await?.into_iter().collect())
    }

    pub(super) async fn versions(&self, buckets: &[i64]) -> Result<BTreeMap<String, String>> {
        let query =
            sql("SELECT title, version FROM note_pages WHERE NOT private AND bucket IN ($rows)")
                .rows(buckets.iter().take(ROWS_PER_STATEMENT).map(|bucket| (*bucket,)));
        Ok(query.all::<(String, String)>(&self.db).await?.into_iter().collect())
    }

    /// One document's worth of the revisions that the other side lacks.
    pub(super) async fn lacking(&self, wants: &Wants) -> Result<String> {
        let mut writer = Writer::default();
        for (title, theirs) in wants.iter().take(ROWS_PER_STATEMENT) {
            let held = load_history(&self.db, title).await?.ancestry(theirs);
            let query =
                sql("SELECT body FROM note_revisions WHERE title = $1 AND NOT private ORDER BY id");
            for Body(revision) in query.bind(title).all(&self.db).await? {
                if writer.is_full() {
                    return Ok(writer.finish());
                } else if !held.contains(&revision.hash) {
                    writer.add(&revision);
                }
            }
        }
        Ok(writer.finish())
    }

    pub(super) async fn take_document(&self, document: String) -> Result<usize> {
        let revisions = compute(move || document::read(&document)).await?;
        let revisions = revisions
            .ok_or_else(|| Problem::invalid("document", "That is not an update document."))?;
        Ok(self.receive(revisions, HashMap::new()).await?.added)
    }
}
