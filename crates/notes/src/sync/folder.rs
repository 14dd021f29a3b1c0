//! Sync through a folder that something else carries between servers.
//!
//! A round reads the documents that it has not seen, then writes every revision that no document
//! now in the folder carries. It keeps no cursor, so a restored server or an emptied folder needs
//! no special case.

use std::collections::{HashMap, HashSet};
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use serde::Serialize;
use store::{ROWS_PER_STATEMENT, sql};

use super::MESSAGE_LIMIT_BYTES;
use super::document::{self, Writer};
use crate::batch::Body;
use crate::revision::{Bytes, Hash, Revision};
use crate::{Notes, Result, compute, file_problem};

const REVISIONS_AT_ONCE: usize = 8192;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct FolderRound {
    /// Revisions.
    pub exported: usize,
    pub imported: usize,
    pub waiting: usize,
    pub set_aside: usize,
    /// Files that are half-copied, or are not update documents.
    pub unreadable: usize,
    pub bytes_written: usize,
}

struct Document {
    hash: Hash,
    stamp: i64,
    revisions: Vec<Hash>,
    is_complete: bool,
}

fn hash_in_name(path: &Path) -> Option<Hash> {
    let hex = path.file_stem()?.to_str()?.rsplit('-').next()?;
    Some(Bytes(blake3::Hash::from_hex(hex).ok()?.into()))
}

/// Changes with a file's size or time, which saves reading every file in every round.
fn stamp_of(facts: &Metadata) -> i64 {
    let age = facts.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    (age.unwrap_or_default().as_nanos() as u64 ^ facts.len().rotate_left(32)).cast_signed()
}

/// The XML files, oldest first, which is mostly the order that needs no waiting.
fn list(folder: &Path) -> std::io::Result<Vec<(PathBuf, Metadata)>> {
    std::fs::create_dir_all(folder)?;
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("xml"))
            && let Ok(facts) = path.metadata()
            && facts.is_file()
        {
            files.push((path, facts));
        }
    }
    files.sort_unstable_by_key(|(_, facts)| facts.modified().ok());
    Ok(files)
}

/// Under its name only once it is whole. It is not flushed: a later round replaces a damaged one.
fn write(path: &Path, text: &str) -> std::io::Result<i64> {
    let partial = path.with_extension(format!("{}.part", std::process::id()));
    std::fs::write(&partial, text)?;
    std::fs::rename(partial, path)?;
    Ok(stamp_of(&path.metadata()?))
}

impl Notes {
    pub async fn keep_folder_in_sync(self, folder: PathBuf, every: Duration) {
        loop {
            if let Err(problem) = self.sync_folder(&folder).await {
                tracing::warn!(%problem, "notes were not synced");
            }
            tokio::time::sleep(every).await;
        }
    }

    pub async fn sync_folder(&self, folder: &Path) -> Result<FolderRound> {
        let read = self.read_folder(folder).await?;
        self.write_folder(folder, read).await
    }

    pub(crate) async fn write_folder(
        &self,
        folder: &Path,
        mut round: FolderRound,
    ) -> Result<FolderRound> {
        while self.export_some(folder, &mut round).await? {}
        Ok(round)
    }

    pub(crate) async fn read_folder(&self, folder: &Path) -> Result<FolderRound> {
        let seen: Vec<(Hash, i64, bool)> =
            sql("SELECT hash, stamp, complete FROM note_documents").all(&self.db).await?;
        let owned = folder.to_owned();
        let files =
            compute(move || list(&owned)).await?.map_err(|error| file_problem(folder, error))?;
        let complete: HashMap<_, _> =
            seen.iter().filter(|it| it.2).map(|it| (it.0, it.1)).collect();
        let (mut round, mut present, mut fresh) =
            (FolderRound::default(), HashSet::new(), Vec::new());
        let (mut incoming, mut carriers, mut unsent) = (Vec::new(), HashMap::new(), 0);

        for (path, facts) in files {
            let (stamp, bytes) = (stamp_of(&facts), facts.len());
            if let Some(hash) =
                hash_in_name(&path).filter(|hash| complete.get(hash) == Some(&stamp))
            {
                present.insert(hash);
                continue;
            }
            let text =
                (bytes <= MESSAGE_LIMIT_BYTES as u64).then(|| tokio::fs::read_to_string(&path));
            let text = futures::future::OptionFuture::from(text)
                .await
                .and_then(Result::ok)
                .unwrap_or_default();
            let hash = Bytes(blake3::hash(text.as_bytes()).into());
            if complete.contains_key(&hash) || present.contains(&hash) {
                if complete.contains_key(&hash) && hash_in_name(&path) == Some(hash) {
                    fresh.push((
                        Document { hash, stamp, revisions: Vec::new(), is_complete: true },
                        true,
                    ));
                }
                present.insert(hash);
                continue;
            }
            let Some(revisions) = compute(move || document::read(&text)).await? else {
                round.unreadable += 1;
                continue;
            };
            present.insert(hash);
            // One that was altered on the way may hold good revisions, but is not relied on to.
            let is_intact = hash_in_name(&path).is_none_or(|named| named == hash);
            let hashes = Vec::from_iter(revisions.iter().map(|it| it.hash));
            carriers.extend(hashes.iter().filter(|_| is_intact).map(|revision| (*revision, hash)));
            unsent += hashes.len();
            fresh.push((Document { hash, stamp, revisions: hashes, is_complete: true }, is_intact));
            incoming.extend(revisions);
            if unsent >= REVISIONS_AT_ONCE {
                (incoming, unsent) = (self.take_in(incoming, &carriers, &mut round).await?, 0);
            }
        }
        let waiting: HashSet<_> =
            self.take_in(incoming, &carriers, &mut round).await?.iter().map(|it| it.hash).collect();
        round.waiting = waiting.len();

        let gone: Vec<_> =
            seen.iter().map(|it| (it.0,)).filter(|it| !present.contains(&it.0)).collect();
        let fresh = fresh.into_iter().map(|(mut document, is_intact)| {
            document.is_complete = !document.revisions.iter().any(|it| waiting.contains(it));
            document.revisions.retain(|_| is_intact);
            document
        });
        self.record(&gone, Vec::from_iter(fresh)).await?;
        Ok(round)
    }

    /// Returns the revisions that still wait.
    async fn take_in(
        &self,
        revisions: Vec<Revision>,
        carriers: &HashMap<Hash, Hash>,
        round: &mut FolderRound,
    ) -> Result<Vec<Revision>> {
        let received = self.receive(revisions, carriers.clone()).await?;
        round.imported += received.added;
        round.set_aside += received.set_aside;
        Ok(received.waiting)
    }

    async fn record(&self, gone: &[(Hash,)], documents: Vec<Document>) -> Result<()> {
        if gone.is_empty() && documents.is_empty() {
            return Ok(());
        }
        let mut tx = self.db.begin().await?;
        for chunk in gone.chunks(ROWS_PER_STATEMENT) {
            sql("DELETE FROM note_documents WHERE hash IN ($rows)")
                .rows(chunk.to_vec())
                .execute(&mut tx)
                .await?;
        }
        for Document { hash, stamp, is_complete, .. } in &documents {
            sql("INSERT INTO note_documents (hash, stamp, complete) VALUES $rows
                 ON CONFLICT (hash) DO UPDATE SET stamp = excluded.stamp, complete = excluded.complete")
            .rows([(*hash, *stamp, *is_complete)])
            .execute(&mut tx)
            .await?;
        }
        if !gone.is_empty() {
            sql("UPDATE note_revisions SET carrier = NULL WHERE carrier NOT IN (SELECT hash FROM note_documents)").execute(&mut tx).await?;
        }
        for document in &documents {
            for chunk in document.revisions.chunks(ROWS_PER_STATEMENT) {
                let mark = sql("UPDATE note_revisions SET carrier = $1 WHERE carrier IS NULL AND hash IN ($rows)")
                    .bind(document.hash).rows(chunk.iter().map(|hash| (*hash,)));
                mark.execute(&mut tx).await?;
            }
        }
        Ok(tx.commit().await?)
    }

    /// Writes one document. False if that was the last.
    async fn export_some(&self, folder: &Path, round: &mut FolderRound) -> Result<bool> {
        let query = sql(
            "SELECT body FROM note_revisions WHERE carrier IS NULL AND NOT private ORDER BY id LIMIT $1",
        );
        let bodies: Vec<Body> = query.bind(REVISIONS_AT_ONCE).all(&self.db).await?;
        let (mut writer, mut revisions) = (Writer::default(), Vec::new());
        for Body(revision) in &bodies {
            if !writer.is_full() {
                writer.add(revision);
                revisions.push(revision.hash);
            }
        }
        if revisions.is_empty() {
            return Ok(false);
        }
        let has_more = writer.is_full() || bodies.len() == REVISIONS_AT_ONCE;
        let text = writer.finish();
        let (hash, bytes) = (blake3::hash(text.as_bytes()), text.len());
        let domain = &self.peers.identity().await?.domain;
        let path = folder.join(format!("{domain:.100}-{hash}.xml"));
        let stamp =
            compute(move || write(&path, &text).map_err(|error| file_problem(&path, error)))
                .await??;
        round.exported += revisions.len();
        round.bytes_written += bytes;
        let document = Document { hash: Bytes(hash.into()), stamp, revisions, is_complete: true };
        self.record(&[], vec![document]).await?;
        Ok(has_more)
    }
}
