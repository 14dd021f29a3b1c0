//! How a watch's texts are stored: the latest whole, and with each version the way back to the one
//! before, as zstd with the newer text for its prefix. A small edit takes tens of bytes, and the
//! oldest versions can be deleted without touching the rest.

use std::time::Duration;

use model::Timestamp;
use model::diff::Diff;
use model::id::{AccountId, ChangeId, WatchId};
use model::rules::Offer;
use model::settings::Settings;
use model::watch::VersionKind;
use serde::{Deserialize, Serialize};
use store::{Db, Json, Named, Packed, Result, Tx, pack, sql, unpack};

/// Reading any version takes at most this many steps.
const STEPS_BETWEEN_WHOLE_TEXTS: i64 = 128;
const EXCERPT_CHARS: usize = 320;
/// Of one change, this much can be searched.
const SEARCHED_BYTES: usize = 64 << 10;

/// What a change is listed and searched by.
#[derive(Serialize, Deserialize)]
pub(crate) struct Summary {
    pub excerpt: Diff,
    /// The changed lines, as they were and as they are.
    pub lines: String,
}

/// What a version's way back is packed against. The summary holds the removed lines already.
fn prefix(stands_alone: bool, text: &str, summary: Option<&Summary>) -> String {
    [if stands_alone { "" } else { text }, summary.map_or("", |summary| &summary.lines)].concat()
}

pub(crate) struct Latest {
    id: ChangeId,
    count: i64,
    packed: Vec<u8>,
}

pub(crate) struct Text {
    pub text: String,
    /// How many versions there have been, this one included.
    pub count: i64,
}

impl Latest {
    pub fn unpack(self) -> Result<Text> {
        Ok(Text { text: unpack(&self.packed, "")?, count: self.count })
    }
}

pub(crate) async fn latest(db: &Db, watch: WatchId) -> Result<Option<Latest>> {
    let select =
        sql("SELECT version_id, version_count, packed FROM watch_texts WHERE watch_id = $1");
    Ok(select.bind(watch).optional(db).await?.map(|(id, count, packed)| Latest {
        id,
        count,
        packed,
    }))
}

/// A version, ready to be written.
pub(crate) struct Step {
    pub kind: VersionKind,
    pub summary: Option<Summary>,
    offer: Option<Offer>,
    count: i64,
    packed: Vec<u8>,
    undo: Option<Vec<u8>>,
}

impl Step {
    pub fn new(
        before: Option<&Text>,
        kind: VersionKind,
        text: &str,
        offer: Option<Offer>,
    ) -> Result<Self> {
        let count = before.map_or(1, |before| before.count + 1);
        let diff = before
            .filter(|_| kind == VersionKind::Change)
            .map(|before| page::diff(&before.text, text));
        let summary = diff.map(|diff| {
            let mut lines = diff.to_string();
            lines.truncate(lines.floor_char_boundary(SEARCHED_BYTES));
            Summary { excerpt: diff.excerpt(EXCERPT_CHARS), lines }
        });
        let stands_alone = count % STEPS_BETWEEN_WHOLE_TEXTS == 0;
        let undo = before
            .map(|before| pack(&before.text, &prefix(stands_alone, text, summary.as_ref())))
            .transpose()?;
        Ok(Self { kind, summary, offer, count, packed: pack(text, "")?, undo })
    }
}

pub(crate) async fn append(
    tx: &mut Tx,
    watch: WatchId,
    account: AccountId,
    at: Timestamp,
    step: &Step,
) -> Result<ChangeId> {
    let id = sql("INSERT INTO watch_versions
                      (watch_id, account_id, at, kind, unread, offer, summary, stands_alone, undo)
                  VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) RETURNING id")
    .bind(watch)
    .bind(account)
    .bind(at)
    .bind(Named(step.kind))
    .bind(step.kind == VersionKind::Change)
    .bind(step.offer.as_ref().map(Json))
    .bind(step.summary.as_ref().map(Packed))
    .bind(step.count % STEPS_BETWEEN_WHOLE_TEXTS == 0)
    .bind(step.undo.as_ref())
    .one(&mut *tx)
    .await?;
    sql("INSERT INTO watch_texts (watch_id, version_id, version_count, packed) VALUES ($1, $2, $3, $4)
         ON CONFLICT (watch_id) DO UPDATE
         SET version_id = excluded.version_id, version_count = excluded.version_count, packed = excluded.packed")
    .bind(watch)
    .bind(id)
    .bind(step.count)
    .bind(&step.packed)
    .execute(tx)
    .await?;
    Ok(id)
}

/// The versions from some point to the latest, not yet unpacked.
pub(crate) struct Trail {
    latest: Latest,
    /// Newest first.
    undos: Vec<Undo>,
}

type Undo = (ChangeId, bool, Option<Packed<Summary>>, Option<Vec<u8>>);

impl Trail {
    /// Holds the versions from `first` on: all of them if `whole`, or else only those that are needed
    /// to reach it.
    pub async fn back_to(
        db: &Db,
        watch: WatchId,
        first: ChangeId,
        whole: bool,
    ) -> Result<Option<Self>> {
        let Some(latest) = latest(db, watch).await? else { return Ok(None) };
        let undos = sql("SELECT id, stands_alone, summary, undo FROM watch_versions
             WHERE watch_id = $1 AND id >= $2 AND id <= COALESCE((
                 SELECT id FROM watch_versions WHERE watch_id = $1 AND id > $2 AND id <= $3 AND stands_alone AND NOT $4
                 ORDER BY id LIMIT 1), $3)
             ORDER BY id DESC")
        .bind(watch)
        .bind(first)
        .bind(latest.id)
        .bind(whole)
        .all(db)
        .await?;
        Ok(Some(Self { latest, undos }))
    }

    /// The newest version here, if the trail stops short of the latest.
    pub fn next_stretch(&self) -> Option<ChangeId> {
        self.undos.first().map(|undo| undo.0).filter(|id| *id != self.latest.id)
    }

    /// Calls `visit` with each version's id, the text before it and its text, newest first.
    /// A partial trail may give a wrong text for its newest version, but never for `first`.
    pub fn walk(self, mut visit: impl FnMut(ChangeId, &str, &str)) -> Result<()> {
        let mut text = self.latest.unpack()?.text;
        for (id, stands_alone, summary, undo) in self.undos {
            let prefix =
                prefix(stands_alone, &text, summary.as_ref().map(|Packed(summary)| summary));
            let before = undo.map(|undo| unpack(&undo, &prefix)).transpose()?.unwrap_or_default();
            visit(id, &before, &text);
            text = before;
        }
        Ok(())
    }
}

/// Applies the watch's retention settings. The latest version always stays.
pub(crate) async fn expire(
    tx: &mut Tx,
    watch: WatchId,
    settings: &Settings,
    now: Timestamp,
) -> Result<()> {
    const DAY: Duration = Duration::from_secs(24 * 60 * 60);
    if settings.keep_versions.is_none() && settings.keep_days.is_none() {
        return Ok(());
    }
    // Always from the old end, so that the way back to what is kept stays whole.
    let unread: Vec<bool> = sql("DELETE FROM watch_versions WHERE watch_id = $1
             AND id < (SELECT version_id FROM watch_texts WHERE watch_id = $1)
             AND (id <= (SELECT id FROM watch_versions WHERE watch_id = $1 ORDER BY id DESC LIMIT 1 OFFSET $2)
                  OR id < COALESCE((SELECT id FROM watch_versions WHERE watch_id = $1 AND at >= $3 ORDER BY id LIMIT 1), id + 1))
             RETURNING unread")
    .bind(watch)
    .bind(settings.keep_versions.unwrap_or(u32::MAX))
    .bind(settings.keep_days.map_or(Timestamp::default(), |days| now - DAY * days))
    .all(&mut *tx)
    .await?;
    let gone = unread.into_iter().filter(|unread| *unread).count();
    if gone > 0 {
        sql("UPDATE watches SET unread = unread - $2 WHERE id = $1")
            .bind(watch)
            .bind(gone)
            .execute(tx)
            .await?;
    }
    Ok(())
}
