//! Lets in revisions from elsewhere, in any order, and sets aside those that cannot be trusted.

use std::collections::{HashMap, HashSet, VecDeque};

use model::{Event, Timestamp};
use store::events::Audience;
use store::sql;

use crate::batch::{Batch, Body, known};
use crate::revision::{
    COMMENT_LIMIT_CHARS, Hash, Key, PARENTS_LIMIT, Revision, is_printable, key_of,
};
use crate::{Notes, Result, compute, title};

const SET_ASIDE_KEPT: i64 = 1000;
const NEW_KEY: &str = "Its domain is known under another key.";

#[derive(Default)]
pub(super) struct Received {
    pub added: usize,
    pub set_aside: usize,
    /// Those whose parents have not come yet.
    pub waiting: Vec<Revision>,
}

/// What can be told without the text.
fn fault(revision: &Revision) -> Option<&'static str> {
    let header = &revision.header;
    let is_line = |text: &String| {
        text.chars().count() <= COMMENT_LIMIT_CHARS && text.chars().all(is_printable)
    };
    let is_well_formed =
        [&header.author, &header.comment, &revision.domain].into_iter().all(is_line)
            && !revision
                .domain
                .contains(|c: char| !c.is_ascii_graphic() || c.is_ascii_uppercase() || c == '@')
            && header.parents.len() <= PARENTS_LIMIT
            && header.parents.is_sorted_by(|a, b| a < b)
            && title::parse(&header.title).is_ok_and(|title| title == header.title);
    if !is_well_formed {
        Some("Its title, author, summary or parents are not well formed.")
    } else if title::is_private(&header.title) {
        Some("It is about a private place, which means something else here.")
    } else {
        (!revision.is_signed()).then_some("Its signature is wrong.")
    }
}

impl Notes {
    /// `carriers` tells which update document in the folder each revision came in.
    pub(super) async fn receive(
        &self,
        revisions: Vec<Revision>,
        carriers: HashMap<Hash, Hash>,
    ) -> Result<Received> {
        if revisions.is_empty() {
            return Ok(Received::default());
        }
        let identity = self.peers.identity().await?;
        let (titles, hashes): (Vec<_>, Vec<_>) =
            revisions.iter().map(|it| (it.header.title.clone(), it.hash)).unzip();
        let checked = move || Vec::from_iter(revisions.into_iter().map(|it| (fault(&it), it)));
        let mut queue = VecDeque::from(compute(checked).await?);

        let mut batch = Batch::open(self, titles).await?;
        batch.carriers = carriers;
        let mut stored = known(&mut batch.tx, &hashes).await?;
        let keys: Vec<(String, Key)> =
            sql("SELECT domain, public_key FROM note_keys").all(&mut batch.tx).await?;
        let mut keys: HashSet<_> =
            keys.into_iter().chain([(identity.domain.clone(), key_of(identity))]).collect();
        let (mut waiting, mut refused) = (HashMap::<Hash, Vec<Revision>>::new(), Vec::new());

        while let Some((fault, revision)) = queue.pop_front() {
            if let Some(reason) = fault {
                refused.push((reason, revision));
                continue;
            } else if stored.contains(&revision.hash) {
                continue;
            }
            let parents = &revision.header.parents;
            let history = batch.history(&revision.header.title, parents).await?;
            if let Some(missing) = parents.iter().find(|parent| !history.has(parent)) {
                waiting.entry(*missing).or_default().push(revision);
                continue;
            }
            let text = revision.delta.apply(&history.first_text(parents)?);
            let Some(text) =
                text.filter(|text| revision.header.hash(&revision.domain, text) == revision.hash)
            else {
                refused.push(("Its content does not match its hash.", revision));
                continue;
            };
            let signer = (revision.domain.clone(), revision.key);
            if !keys.contains(&signer) {
                if keys.iter().any(|(domain, _)| *domain == revision.domain) {
                    refused.push((NEW_KEY, revision));
                    continue;
                }
                sql("INSERT INTO note_keys (domain, public_key) VALUES $rows")
                    .rows([signer.clone()])
                    .execute(&mut batch.tx)
                    .await?;
                keys.insert(signer);
            }
            stored.insert(revision.hash);
            queue.extend(
                waiting
                    .remove(&revision.hash)
                    .unwrap_or_default()
                    .into_iter()
                    .map(|child| (None, child)),
            );
            batch.add(revision, &text)?;
        }

        let mut newly_refused = 0;
        for (reason, revision) in refused.iter().take(SET_ASIDE_KEPT as usize) {
            let row = (
                revision.hash,
                *reason,
                *reason == NEW_KEY,
                Timestamp::now(),
                Body::encode(revision)?,
            );
            newly_refused += sql("INSERT INTO note_set_aside (hash, reason, new_key, at, body) VALUES $rows ON CONFLICT DO NOTHING")
                .rows([row]).execute(&mut batch.tx).await?;
        }
        if newly_refused > 0 {
            sql("DELETE FROM note_set_aside WHERE id NOT IN (SELECT id FROM note_set_aside ORDER BY id DESC LIMIT $1)")
                .bind(SET_ASIDE_KEPT).execute(&mut batch.tx).await?;
            batch.tx.emit(Audience::Everyone, Event::NotesChanged);
        }
        let added = batch.commit().await?;
        Ok(Received {
            added,
            set_aside: refused.len(),
            waiting: waiting.into_values().flatten().collect(),
        })
    }
}
