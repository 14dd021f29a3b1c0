//! Stores a MediaWiki export as revisions. One thread reads and signs while another stores.

use std::io::Read;

use model::Caller;
use model::note::NoteFormat;
use peers::Identity;
use serde::Serialize;
use tokio::sync::mpsc;

use crate::batch::{Batch, known};
use crate::mediawiki::Export;
use crate::revision::{Header, Revision, one_line};
use crate::{Notes, Result, compute};

const BATCH_REVISIONS: usize = 4096;
const BATCH_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Imported {
    /// Read from the file.
    pub pages: u64,
    pub revisions: u64,
    /// Revisions that were not here before.
    pub added: u64,
}

/// Revisions with their texts, and how far into the file they reach.
type Part = (Vec<(Revision, String)>, u64);

/// Each revision follows the one before it in the file, whatever their times say.
fn read(
    file: impl Read + Send + 'static,
    identity: &Identity,
    parts: mpsc::Sender<Part>,
) -> Result<u64> {
    let mut export = Export::open(file)?;
    let (mut part, mut bytes) = (Vec::new(), 0);
    let (mut title, mut parents, mut previous) = (String::new(), Vec::new(), String::new());
    loop {
        let entry = export.next();
        let is_last = !matches!(entry, Ok(Some(_)));
        if is_last || part.len() == BATCH_REVISIONS || bytes >= BATCH_BYTES {
            bytes = 0;
            if parts.blocking_send((std::mem::take(&mut part), export.position())).is_err() {
                return Ok(export.pages);
            }
        }
        let Some(entry) = entry? else { return Ok(export.pages) };
        if entry.title != title {
            (title, parents, previous) = (entry.title.clone(), Vec::new(), String::new());
        }
        let header = Header {
            title: entry.title,
            parents,
            author: one_line(&format!("{}@{}", entry.author, export.wiki)),
            imported: true,
            at: entry.at,
            comment: entry.comment,
            format: NoteFormat::Wikitext,
        };
        let text = entry.text.unwrap_or_else(|| previous.clone());
        let revision = Revision::new(identity, header, &previous, &text);
        (parents, bytes) = (vec![revision.hash], bytes + text.len());
        previous.clone_from(&text);
        part.push((revision, text));
    }
}

impl Notes {
    /// What was read before a fault in the file is kept, and importing it again adds nothing twice.
    pub async fn import(
        &self,
        caller: &Caller,
        file: impl Read + Send + 'static,
        on_progress: impl Fn(u64),
    ) -> Result<Imported> {
        caller.owner()?;
        let Identity { domain, key } = self.peers.identity().await?;
        let identity = Identity { domain: domain.clone(), key: key.clone() };
        let (sender, mut parts) = mpsc::channel::<Part>(1);
        let storing = async move {
            let mut counts = Imported::default();
            while let Some((part, position)) = parts.recv().await {
                counts.revisions += part.len() as u64;
                counts.added += self.store_imported(part).await? as u64;
                on_progress(position);
            }
            Result::<_>::Ok(counts)
        };
        let (pages, counts) = tokio::join!(compute(move || read(file, &identity, sender)), storing);
        let counts = counts?;
        self.index().await?;
        Ok(Imported { pages: pages??, ..counts })
    }

    async fn store_imported(&self, part: Vec<(Revision, String)>) -> Result<usize> {
        let (titles, hashes): (Vec<_>, Vec<_>) =
            part.iter().map(|(it, _)| (it.header.title.clone(), it.hash)).unzip();
        let mut batch = Batch::open(self, titles).await?;
        let mut stored = known(&mut batch.tx, &hashes).await?;
        for (revision, text) in part {
            if stored.insert(revision.hash) {
                batch.history(&revision.header.title, &revision.header.parents).await?;
                batch.add(revision, &text)?;
            }
        }
        batch.commit().await
    }
}
