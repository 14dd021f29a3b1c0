//! Follows the event log from a stored cursor, and queues a delivery for each channel concerned.
//! An event is queued once for a channel however many processes follow, or start over.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use model::{Event, Timestamp};
use store::events::{Follower, Logged};
use store::{Json, ROWS_PER_STATEMENT, settings, sql};
use tokio::time::{Instant, timeout_at};

use crate::edit::Stored;
use crate::notice::Addressed;
use crate::timing::Timing;
use crate::{AFTER_OUTAGE, Channels};

const CURSOR: &str = "channels_cursor";
const EVENTS_AT_ONCE: usize = 128;
/// How long a burst is gathered, so that it takes one transaction.
const GATHER_FOR: Duration = Duration::from_millis(25);
/// Among events that concern no channel, the cursor is saved only this often.
const UNSAVED_EVENTS: i64 = 4096;

/// A name that no channel has stands for the default ones, so that a slip loses nothing.
fn hears(channel: &Stored, all: &[Stored], addressed: &Addressed) -> bool {
    let names = |name: &String, channel: &Stored| {
        name.trim().to_lowercase() == channel.draft.name.to_lowercase()
    };
    let chosen = &addressed.channels;
    let wants_defaults = chosen.is_empty()
        || chosen.iter().any(|name| !all.iter().any(|channel| names(name, channel)));
    let is_meant = chosen.iter().any(|name| names(name, channel))
        || (wants_defaults && !channel.draft.only_when_chosen);
    is_meant && !(addressed.is_alert && channel.draft.changes_only)
}

impl Channels {
    pub(crate) async fn follow(&self) {
        loop {
            let Err(error) = self.follow_from_cursor().await;
            tracing::warn!(%error, "cannot queue notifications");
            tokio::time::sleep(AFTER_OUTAGE).await;
        }
    }

    pub(crate) async fn site(&self) -> store::Result<String> {
        Ok(settings::get(&self.db, settings::SITE_ADDRESS).await?.unwrap_or_default())
    }

    async fn follow_from_cursor(&self) -> store::Result<Infallible> {
        let mut saved = settings::get(&self.db, CURSOR).await?.unwrap_or(0);
        let mut follower = Follower::resume(&self.db, saved).await?;
        loop {
            let mut events = vec![follower.next().await?];
            let until = Instant::now() + GATHER_FOR;
            while events.len() < EVENTS_AT_ONCE
                && let Ok(event) = timeout_at(until, follower.next()).await
            {
                events.push(event?);
            }
            self.queue(&events, &mut saved).await?;
        }
    }

    async fn queue(&self, events: &[Arc<Logged>], saved: &mut i64) -> store::Result<()> {
        let (site, now) = (self.site().await?, Timestamp::now());
        let (mut by_account, mut rows) = (HashMap::new(), Vec::new());
        for logged in events {
            let (Some(account), seq) = (logged.account, logged.frame.seq) else { continue };
            let channels = match by_account.entry(account) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(Stored::of_account(&self.db, account).await?),
            };
            if channels.iter().all(|channel| channel.after_seq >= seq) {
                continue;
            }
            let Some(addressed) = self.notice_of(&logged.frame.event, logged.at, &site).await?
            else {
                continue;
            };
            for channel in channels
                .iter()
                .filter(|channel| channel.after_seq < seq && hears(channel, channels, &addressed))
            {
                let due = Timing::new(&channel.draft).map_or(now, |timing| timing.due(now));
                let notice = addressed.notice.clone();
                rows.push((
                    channel.id,
                    account,
                    seq,
                    notice.at,
                    notice.title.clone(),
                    Json(notice),
                    "waiting",
                    due,
                    due > now,
                ));
            }
        }
        let last = events.last().map_or(*saved, |event| event.frame.seq);
        if rows.is_empty() && (*saved..*saved + UNSAVED_EVENTS).contains(&last) {
            return Ok(());
        }
        let mut accounts: Vec<_> = rows.iter().map(|row| row.1).collect();
        accounts.dedup();
        let mut tx = self.db.begin().await?;
        // First, as its lock makes followers take turns.
        settings::set(&mut tx, CURSOR, last).await?;
        for chunk in rows.chunks(ROWS_PER_STATEMENT) {
            let insert = sql("INSERT INTO deliveries (channel_id, account_id, event_seq, at, title, notice, state, due_at, is_held)
                              VALUES $rows ON CONFLICT DO NOTHING");
            insert.rows(chunk.iter().cloned()).execute(&mut tx).await?;
        }
        accounts.into_iter().for_each(|account| tx.emit(account, Event::ChannelUpdated));
        tx.commit().await?;
        *saved = last;
        Ok(())
    }
}
