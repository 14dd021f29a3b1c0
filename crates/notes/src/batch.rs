//! The one way in which revisions are stored: many in a transaction, with what their notes merge to.

use std::collections::{HashMap, HashSet};

use model::{Event, Problem};
use peers::Identity;
use store::events::Audience;
use store::{Dialect, Named, ROWS_PER_STATEMENT, Target, Tx, pack, sql};

use crate::history::{History, Node};
use crate::kept::KeptHistories;
use crate::merge::Content;
use crate::revision::{Hash, Header, Revision, heads_of, version_of};
use crate::{Delta, Notes, Result, title};

/// Bounds the walk from a stored text to any other.
const WHOLE_EVERY: u32 = 128;
pub(crate) const BUCKETS: i64 = 4096;

/// A revision as stored: JSON, which is packed only where that repays the time.
pub(crate) struct Body(pub Revision);

impl Body {
    pub fn encode(revision: &Revision) -> store::Result<Vec<u8>> {
        const PACKED_FROM_BYTES: usize = 1024;
        let json = serde_json::to_string(revision).expect("a revision serialises to JSON");
        if json.len() < PACKED_FROM_BYTES { Ok(json.into_bytes()) } else { pack(&json, "") }
    }
}

impl store::Column for Body {
    fn read(row: &store::Row, index: usize) -> store::Result<Option<Self>> {
        let Some(mut json) = Vec::<u8>::read(row, index)? else { return Ok(None) };
        if !json.starts_with(b"{") {
            json = store::unpack(&json, "")?.into_bytes();
        }
        let revision = serde_json::from_slice(&json);
        revision.map(|it| Some(Self(it))).map_err(|error| store::Error::Corrupt(error.to_string()))
    }
}

pub(crate) async fn load_history<'a>(on: impl Into<Target<'a>>, title: &str) -> Result<History> {
    let query =
        sql("SELECT body, generation, whole FROM note_revisions WHERE title = $1 ORDER BY id");
    let rows: Vec<(Body, u32, Option<Vec<u8>>)> = query.bind(title).all(on).await?;
    let mut history = History::default();
    for (Body(Revision { hash, header, delta, .. }), generation, whole) in rows {
        let Header { parents, format, .. } = header;
        history.insert(hash, Node { parents, generation, format, delta, whole });
    }
    Ok(history)
}

#[derive(Default)]
struct Page {
    history: History,
    /// Most edits follow a note's only head, and need no more of its history than that.
    is_partial: bool,
    /// Its whole history had to be read, now or for an earlier batch.
    was_read: bool,
    /// Which of the batch's revisions are this note's.
    added: Vec<usize>,
}

struct Added {
    revision: Revision,
    generation: u32,
    bytes: usize,
    whole: Option<Vec<u8>>,
}

impl Added {
    fn node(&self) -> Node {
        let Revision { header, delta, .. } = &self.revision;
        Node {
            parents: header.parents.clone(),
            generation: self.generation,
            format: header.format,
            delta: delta.clone(),
            whole: self.whole.clone(),
        }
    }
}

pub(crate) struct Batch {
    pub tx: Tx,
    kept: KeptHistories,
    pages: HashMap<String, Page>,
    added: Vec<Added>,
    /// The update documents that revisions came in.
    pub carriers: HashMap<Hash, Hash>,
}

impl Batch {
    /// Only the notes of `titles` can be read and added to.
    pub async fn open(notes: &Notes, mut titles: Vec<String>) -> Result<Self> {
        titles.sort();
        titles.dedup();
        let mut tx = notes.db.begin().await?;
        if tx.dialect() == Dialect::Postgres {
            sql("SELECT pg_advisory_xact_lock(hashtext('notes'))").execute(&mut tx).await?;
        }
        let mut pages = HashMap::new();
        for chunk in titles.chunks(ROWS_PER_STATEMENT) {
            let query = sql("SELECT title, version, generation, format, packed FROM note_pages WHERE title IN ($rows)")
                .rows(chunk.iter().map(|title| (title,)));
            let rows: Vec<(String, String, _, _, _)> = query.all(&mut tx).await?;
            for (title, version, generation, Named(format), packed) in rows {
                let mut page = Page { is_partial: true, ..Page::default() };
                if let Some(history) = notes.histories.take(&title, &version) {
                    page = Page { history, was_read: true, ..Page::default() };
                } else if let Some(&[head]) = heads_of(&version).as_deref() {
                    let (parents, delta, whole) = (Vec::new(), Delta::default(), Some(packed));
                    page.history.insert(head, Node { parents, generation, format, delta, whole });
                }
                pages.insert(title, page);
            }
        }
        Ok(Self {
            tx,
            kept: notes.histories.clone(),
            pages,
            added: Vec::new(),
            carriers: HashMap::new(),
        })
    }

    /// Enough of a note's history to merge its heads, and to hold those of `needed` that exist.
    pub async fn history(&mut self, title: &str, needed: &[Hash]) -> Result<&mut History> {
        let page = self.pages.entry(title.into()).or_default();
        let is_enough =
            page.history.heads().len() == 1 && needed.iter().all(|it| page.history.has(it));
        if page.is_partial && !is_enough {
            (page.history, page.is_partial) = (load_history(&mut self.tx, title).await?, false);
            page.was_read = true;
            for added in page.added.iter().map(|index| &self.added[*index]) {
                page.history.insert(added.revision.hash, added.node());
            }
        }
        Ok(&mut page.history)
    }

    /// Follows a call of `history` for the revision's parents. The revision must be new.
    pub fn add(&mut self, revision: Revision, text: &str) -> Result<()> {
        let page = self.pages.entry(revision.header.title.clone()).or_default();
        let generation = page.history.generation(&revision.header.parents) + 1;
        let whole = generation.is_multiple_of(WHOLE_EVERY).then(|| pack(text, "")).transpose()?;
        let added = Added { revision, generation, bytes: text.len(), whole };
        page.history.insert(added.revision.hash, added.node());
        page.history.remember_text(added.revision.hash, text.into());
        page.added.push(self.added.len());
        self.added.push(added);
        Ok(())
    }

    /// An edit made on this server.
    pub async fn write(&mut self, identity: &Identity, header: Header, text: &str) -> Result<()> {
        let history = self.history(&header.title, &header.parents).await?;
        let revision =
            Revision::new(identity, header.clone(), &history.first_text(&header.parents)?, text);
        if history.has(&revision.hash) { Ok(()) } else { self.add(revision, text) }
    }

    /// A note's heads, and what they merge to.
    pub async fn latest(&mut self, title: &str) -> Result<(Vec<Hash>, Content)> {
        let history = self.history(title, &[]).await?;
        let heads = history.heads();
        history.content(&heads).map(|content| (heads, content)).map_err(Problem::from)
    }

    /// Returns how many revisions were added.
    pub async fn commit(mut self) -> Result<usize> {
        let changed = self.pages.iter().filter(|(_, page)| !page.added.is_empty());
        let mut changed: Vec<_> =
            changed.map(|(title, page)| (page.added[0], title.clone())).collect();
        changed.sort();
        let (mut pages, mut private) = (Vec::new(), HashMap::new());
        for (_, title) in changed {
            let (heads, content) = self.latest(&title).await?;
            let (version, is_private) = (version_of(&heads), title::is_private(&title));
            let generation = self.pages[&title].history.generation(&heads);
            let (bucket, digest) = (number(&title) % BUCKETS, number(&version));
            let is_placed = title::place(&title).is_some() || title::is_name(&title);
            let (on_map, clash) = (is_placed && content.format.has_text(), content.has_clash());
            let (format, packed) = (Named(content.format), pack(&content.text, "")?);
            private.insert(title.clone(), is_private);
            pages.push((
                title, is_private, version, generation, format, clash, bucket, digest, on_map,
                false, packed,
            ));
        }
        for chunk in self.added.chunks(ROWS_PER_STATEMENT) {
            let mut rows = Vec::new();
            for Added { revision, generation, bytes, whole } in chunk {
                let (hash, title) = (revision.hash, &revision.header.title);
                let (body, carrier) = (Body::encode(revision)?, self.carriers.get(&hash).copied());
                rows.push((
                    hash,
                    title,
                    private[title],
                    *generation,
                    *bytes,
                    body,
                    whole.as_ref(),
                    carrier,
                ));
            }
            sql("INSERT INTO note_revisions (hash, title, private, generation, bytes, body, whole, carrier) VALUES $rows")
                .rows(rows).execute(&mut self.tx).await?;
        }
        while !pages.is_empty() {
            let rest = pages.split_off(pages.len().min(ROWS_PER_STATEMENT));
            sql("INSERT INTO note_pages (title, private, version, generation, format, clash, bucket, digest, on_map, is_indexed, packed)
                 VALUES $rows ON CONFLICT (title) DO UPDATE SET
                     version = excluded.version, generation = excluded.generation, format = excluded.format,
                     clash = excluded.clash, digest = excluded.digest, on_map = excluded.on_map,
                     is_indexed = FALSE, packed = excluded.packed")
                .rows(std::mem::replace(&mut pages, rest)).execute(&mut self.tx).await?;
        }
        if !self.added.is_empty() {
            self.tx.emit(Audience::Everyone, Event::NotesChanged);
        }
        self.tx.commit().await?;
        for (title, page) in self.pages.into_iter().filter(|(_, page)| page.was_read) {
            self.kept.keep(title, page.history);
        }
        Ok(self.added.len())
    }
}

/// Forty bits of a hash, so that the database can add up eight million of them.
fn number(text: &str) -> i64 {
    blake3::hash(text.as_bytes()).as_bytes()[..5]
        .iter()
        .fold(0, |sum, byte| sum << 8 | i64::from(*byte))
}

/// Those of `hashes` that are stored.
pub(crate) async fn known(tx: &mut Tx, hashes: &[Hash]) -> Result<HashSet<Hash>> {
    let mut found = HashSet::new();
    for chunk in hashes.chunks(ROWS_PER_STATEMENT) {
        let query = sql("SELECT hash FROM note_revisions WHERE hash IN ($rows)")
            .rows(chunk.iter().map(|hash| (*hash,)));
        found.extend(query.all::<Hash>(&mut *tx).await?);
    }
    Ok(found)
}
