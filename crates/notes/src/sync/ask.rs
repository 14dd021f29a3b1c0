//! The side of sync between peers that calls: it finds what differs, fetches, and then sends.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

use model::id::PeerId;
use model::{Problem, Timestamp};
use net::{HeaderValue, Method, header};
use peers::Peer;
use store::sql;
use tokio::task::JoinSet;

use super::answer::{
    Answer, Call, MESSAGE_LIMIT_BYTES, Question, Response, Sums, Wants, proof_message,
};
use crate::revision::{Hash, Key, heads_of, key_of, sign};
use crate::sharing::announce;
use crate::{Notes, Result};

const BUCKETS_AT_ONCE: usize = 256;
const NOTES_AT_ONCE: usize = 512;
/// Besides the heads, this many of a note's latest revisions are named, and then ever fewer.
const LATEST_NAMED: usize = 8;
const PAUSE: Duration = Duration::from_millis(50);
const FIRST_RETRY: Duration = Duration::from_millis(200);
const LONGEST_RETRY: Duration = Duration::from_secs(10);

fn failed(why: impl ToString) -> Problem {
    Problem::Unavailable(why.to_string())
}

fn off_topic() -> Problem {
    failed("Its answer does not fit the question.")
}

fn differing<K: Ord + Clone, V: PartialEq>(
    ours: &BTreeMap<K, V>,
    theirs: &BTreeMap<K, V>,
) -> Vec<K> {
    let keys: BTreeSet<_> = ours.keys().chain(theirs.keys()).collect();
    keys.into_iter().filter(|key| ours.get(key) != theirs.get(key)).cloned().collect()
}

struct Link {
    notes: Notes,
    peer: Peer,
    their_key: Option<Key>,
    /// Revisions, since the state was last stored.
    sent: usize,
    received: usize,
}

impl Notes {
    pub(crate) async fn keep_peers_in_sync(&self) {
        let (mut wakeups, mut tasks) = (self.db.wakeups(), JoinSet::new());
        let mut running = HashMap::<PeerId, tokio::task::AbortHandle>::new();
        loop {
            if let Ok(mut peers) = self.peers.all().await {
                peers.retain(|peer| peer.summary.sync_notes);
                let ids: Vec<_> = peers.iter().map(|peer| peer.summary.id).collect();
                running.extract_if(|id, _| !ids.contains(id)).for_each(|(_, task)| task.abort());
                for (id, peer) in ids.into_iter().zip(peers) {
                    let link =
                        Link { notes: self.clone(), peer, their_key: None, sent: 0, received: 0 };
                    running.entry(id).or_insert_with(|| tasks.spawn(link.run()));
                }
                while tasks.try_join_next().is_some() {}
            }
            tokio::time::sleep(PAUSE).await;
            if wakeups.changed().await.is_err() {
                return;
            }
        }
    }
}

impl Link {
    async fn run(mut self) {
        let (mut retry, mut stored) = (FIRST_RETRY, None);
        let key =
            sql("SELECT public_key FROM note_peers WHERE peer_id = $1").bind(self.peer.summary.id);
        self.their_key = key.one::<Option<Key>>(&self.notes.db).await.ok().flatten();
        loop {
            let outcome = self.step(stored == Some(None)).await;
            let error = outcome.err().map(|problem| problem.to_string());
            if stored.as_ref() != Some(&error) || self.sent + self.received > 0 {
                stored = self.store_state(error.as_deref()).await.ok().map(|()| error.clone());
            }
            if error.is_none() {
                retry = FIRST_RETRY;
                tokio::time::sleep(PAUSE).await;
            } else {
                // An edit here is worth an early try.
                let edited = async { self.notes.root_leaves(self.notes.root().await?).await };
                _ = tokio::join!(
                    tokio::time::timeout(retry, edited),
                    tokio::time::sleep(FIRST_RETRY)
                );
                retry = (retry * 2).min(LONGEST_RETRY);
            }
        }
    }

    async fn store_state(&mut self, error: Option<&str>) -> Result<()> {
        let agreed_at = error.is_none().then(Timestamp::now);
        let row =
            (self.peer.summary.id, self.their_key, agreed_at, error, self.sent, self.received);
        let mut tx = self.notes.db.begin().await?;
        sql("INSERT INTO note_peers (peer_id, public_key, agreed_at, error, sent, received) VALUES $rows
             ON CONFLICT (peer_id) DO UPDATE SET public_key = excluded.public_key, error = excluded.error,
                 agreed_at = COALESCE(excluded.agreed_at, note_peers.agreed_at),
                 sent = note_peers.sent + excluded.sent, received = note_peers.received + excluded.received")
            .rows([row]).execute(&mut tx).await?;
        (self.sent, self.received) = (0, 0);
        announce(tx).await
    }

    async fn ask(&mut self, question: Question) -> Result<Answer> {
        let mut response = self.call(question.clone()).await?;
        if self.their_key.replace(response.key) != Some(response.key) {
            self.store_state(Some("Connecting.")).await?;
            response = self.call(question).await?;
        }
        match response.answer {
            Answer::NotAllowed => Err(failed("Its owner has not turned on sync with this server.")),
            answer => Ok(answer),
        }
    }

    async fn call(&self, question: Question) -> Result<Response> {
        let identity = self.notes.peers.identity().await?;
        let proof = self.their_key.map(|key| sign(identity, &proof_message(&key)));
        let body =
            serde_json::to_vec(&Call { key: key_of(identity), proof, question }).map_err(failed)?;
        let mut request = self.peer.request("/api/v1/note-sync")?;
        (request.method, request.body) = (Method::POST, Some(body.into()));
        request.headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        (request.limits.body_bytes, request.limits.total) =
            (MESSAGE_LIMIT_BYTES, Duration::from_secs(300));
        let reply = peers::call(&self.notes.fetcher, &request).await?;
        serde_json::from_slice(&reply.body).map_err(|_| off_topic())
    }

    /// With `wait`, first waits a while for a change on either side.
    async fn step(&mut self, wait: bool) -> Result<()> {
        let notes = self.notes.clone();
        let root = notes.root().await?;
        let mut answer = tokio::select! {
            answer = self.ask(Question::Compare { root, wait }) => Some(answer?),
            changed = notes.root_leaves(root), if wait => changed.map(|()| None)?,
        };
        let mut fruitless = 0;
        loop {
            let before = self.sent + self.received;
            match answer {
                Some(Answer::Same) => return Ok(()),
                // One fruitless pass may only have raced with the peer's own.
                Some(Answer::Sums(_)) if fruitless == 2 => {
                    return Err(failed(
                        "The two still differ. Revisions may be set aside, here or there.",
                    ));
                }
                Some(Answer::Sums(sums)) => {
                    self.exchange(&sums).await?;
                    fruitless = if self.sent + self.received > before { 0 } else { fruitless + 1 };
                }
                Some(_) => return Err(off_topic()),
                None => {}
            }
            let root = notes.root().await?;
            answer = Some(self.ask(Question::Compare { root, wait: false }).await?);
        }
    }

    async fn exchange(&mut self, their_groups: &Sums) -> Result<()> {
        let groups = differing(&self.notes.group_sums().await?, their_groups);
        let ours = self.notes.bucket_sums(&groups).await?;
        let Answer::Sums(theirs) = self.ask(Question::Buckets { groups }).await? else {
            return Err(off_topic());
        };
        for buckets in differing(&ours, &theirs).chunks(BUCKETS_AT_ONCE) {
            let Answer::Versions(theirs) =
                self.ask(Question::Versions { buckets: buckets.to_vec() }).await?
            else {
                return Err(off_topic());
            };
            let ours = self.notes.versions(buckets).await?;
            let heads = |versions: &BTreeMap<String, String>, title: &String| {
                versions.get(title).and_then(|version| heads_of(version)).unwrap_or_default()
            };
            let titles = differing(&ours, &theirs).into_iter();
            let notes = Vec::from_iter(
                titles.map(|title| (heads(&ours, &title), heads(&theirs, &title), title)),
            );
            for chunk in notes.chunks(NOTES_AT_ONCE) {
                self.exchange_notes(chunk).await?;
            }
        }
        Ok(())
    }

    /// Each note comes with our heads and theirs.
    async fn exchange_notes(&mut self, notes: &[(Vec<Hash>, Vec<Hash>, String)]) -> Result<()> {
        let (mut wants, mut offers) = (Wants::new(), Wants::new());
        for (ours, theirs, title) in notes {
            let query = sql(
                "SELECT hash FROM note_revisions WHERE title = $1 AND NOT private ORDER BY id DESC",
            );
            let held: Vec<Hash> = query.bind(title).all(&self.notes.db).await?;
            if !theirs.iter().all(|head| held.contains(head)) {
                let named = held
                    .iter()
                    .enumerate()
                    .filter(|(age, _)| *age < LATEST_NAMED || age.is_power_of_two());
                wants.push((
                    title.clone(),
                    named.map(|(_, hash)| *hash).chain(ours.clone()).collect(),
                ));
            }
            if !ours.is_empty() {
                offers.push((title.clone(), theirs.clone()));
            }
        }
        if !wants.is_empty() {
            let Answer::Document(document) = self.ask(Question::Fetch(wants)).await? else {
                return Err(off_topic());
            };
            self.received += self.notes.take_document(document).await?;
        }
        // Their heads are known here by now, so this is exactly what they lack.
        let document = self.notes.lacking(&offers).await?;
        if document.contains("<revision ") {
            let Answer::Added(count) = self.ask(Question::Take(document)).await? else {
                return Err(off_topic());
            };
            self.sent += count.min(u32::MAX as usize);
        }
        Ok(())
    }
}
