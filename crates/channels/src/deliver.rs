//! Sends what is queued. A process claims a channel under a lease, sends its next message, and
//! records the outcome only if the lease is still its own.

use std::time::Duration;

use model::channel::DeliveryState;
use model::id::{ChannelId, DeliveryId};
use model::{Event, Timestamp};
use net::Reach;
use store::{Json, Named, Tx, sql, sql_built};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::edit::Stored;
use crate::notice::Notice;
use crate::send::{Attempt, Failure, Limit, Message};
use crate::timing::{Timing, rest_after};
use crate::typed::decode;
use crate::{AFTER_OUTAGE, Channels};

/// Renewed while a message is on its way. After a crash, this is how long it waits.
const LEASE: Duration = Duration::from_secs(8);
const LOOK_EVERY: Duration = Duration::from_millis(500);
const CLAIMED_AT_ONCE: usize = 64;
const MOST_IN_DIGEST: usize = 200;
const GIVE_UP_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

const HAS_WORK: &str = "leased_until <= $1 AND resting_until <= $1
    AND EXISTS (SELECT 1 FROM deliveries WHERE channel_id = channels.id AND state = 'waiting' AND due_at <= $1)";

pub(crate) struct Claim {
    pub channel: Stored,
    pub message_id: String,
    pub notices: Vec<Notice>,
    pub reached: u32,
}

pub(crate) fn new_message_id() -> String {
    format!("msg_{}", accounts::random_secret().0)
}

/// A service may quote what it was sent, so every long word of the address is taken out.
fn without_secrets(reason: &str, address: &str, host: &str) -> String {
    let words = address
        .split([':', '/', '@', '?', '&', '='])
        .skip(1)
        .flat_map(|word| [word.to_owned(), decode(word)]);
    let secrets = words.filter(|word| word.len() >= 6 && !host.contains(&**word));
    Limit::Chars(300).cut(
        &secrets
            .fold(reason.replace(char::is_control, " "), |reason, word| reason.replace(&word, "…")),
    )
}

/// Takes the channel's next message. Its id and its contents are fixed here, before any attempt.
async fn next_message(
    tx: &mut Tx,
    channel: Stored,
    now: Timestamp,
) -> store::Result<Option<Claim>> {
    // In order, except that a message which keeps failing lets the later ones try.
    let first = sql("SELECT id, message_id, is_held, reached FROM deliveries
         WHERE channel_id = $1 AND state = 'waiting' AND due_at <= $2 ORDER BY attempts / 5, id LIMIT 1");
    let first: Option<(DeliveryId, Option<String>, bool, u32)> =
        first.bind(channel.id).bind(now).optional(&mut *tx).await?;
    let Some((first, given_id, is_held, reached)) = first else { return Ok(None) };
    let message_id = given_id.clone().unwrap_or_else(new_message_id);
    if given_id.is_none() {
        sql("UPDATE deliveries SET message_id = $1 WHERE id IN (
                 SELECT id FROM deliveries WHERE channel_id = $2 AND state = 'waiting' AND due_at <= $3
                 AND message_id IS NULL AND (id = $4 OR (is_held AND $5)) ORDER BY id LIMIT $6)")
        .bind(&message_id).bind(channel.id).bind(now).bind(first).bind(is_held).bind(if is_held { MOST_IN_DIGEST } else { 1 })
        .execute(tx)
        .await?;
    }
    let notices =
        sql("SELECT notice FROM deliveries WHERE message_id = $1 ORDER BY id").bind(&message_id);
    let notices = notices.all(tx).await?.into_iter().map(|Json(notice)| notice).collect();
    Ok(Some(Claim { channel, message_id, notices, reached }))
}

impl Channels {
    pub(crate) async fn deliver(&self, shutdown: &CancellationToken) {
        let (mut sending, mut wakeups) = (JoinSet::new(), self.db.wakeups());
        while !shutdown.is_cancelled() {
            match self.claim().await {
                Ok(claims) => claims
                    .into_iter()
                    .for_each(|claim| _ = sending.spawn(self.clone().see_through(claim))),
                Err(error) => {
                    tracing::warn!(%error, "cannot claim notifications");
                    tokio::time::sleep(AFTER_OUTAGE).await;
                }
            }
            // Every commit with an event wakes this, so under load it looks at a bounded rate.
            let woken = async {
                tokio::time::sleep(LOOK_EVERY / 10).await;
                _ = tokio::time::timeout(LOOK_EVERY, wakeups.changed()).await;
            };
            tokio::select! {
                () = shutdown.cancelled() => {}
                () = woken => {}
                Some(_) = sending.join_next() => {}
            }
        }
        while sending.join_next().await.is_some() {}
    }

    /// Frees what was timed by a clock since set back. See [`store::clock`].
    pub async fn mend_times(&self) -> store::Result<()> {
        let (mut tx, now) = (self.db.begin().await?, Timestamp::now());
        sql("UPDATE channels SET leased_until = 0, resting_until = 0
             WHERE leased_until > $1 OR id IN (SELECT channel_id FROM deliveries WHERE at > $1)")
        .bind(now + store::clock::SLACK)
        .execute(&mut tx)
        .await?;
        sql("UPDATE deliveries SET due_at = $1 WHERE state = 'waiting' AND NOT is_held AND due_at > $1")
        .bind(now)
        .execute(&mut tx)
        .await?;
        tx.commit().await
    }

    /// How many messages, of all accounts, have failed at least once and are still being tried.
    pub async fn count_retrying(&self) -> store::Result<u64> {
        sql("SELECT COUNT(*) FROM deliveries WHERE state = 'waiting' AND attempts > 0")
            .one(&self.db)
            .await
    }

    async fn claim(&self) -> store::Result<Vec<Claim>> {
        let (now, with_work) = (
            Timestamp::now(),
            format!(
                "SELECT id FROM channels WHERE {HAS_WORK} ORDER BY resting_until LIMIT {CLAIMED_AT_ONCE}"
            ),
        );
        if sql_built(with_work.clone()).bind(now).optional::<ChannelId>(&self.db).await?.is_none() {
            return Ok(Vec::new());
        }
        let mut tx = self.db.begin().await?;
        let lease = format!(
            "UPDATE channels SET lease = lease + 1, leased_until = $2 WHERE id IN ({with_work} {}) RETURNING {}",
            tx.skip_locked(),
            Stored::COLUMNS
        );
        let mut claims = Vec::new();
        for channel in
            sql_built(lease).bind(now).bind(Timestamp::now() + LEASE).all(&mut tx).await?
        {
            claims.extend(next_message(&mut tx, channel, now).await?);
        }
        tx.commit().await?;
        Ok(claims)
    }

    async fn see_through(self, mut claim: Claim) {
        let (id, lease) = (claim.channel.id, claim.channel.lease);
        let keep_lease = async {
            loop {
                tokio::time::sleep(LEASE / 4).await;
                let renew =
                    sql("UPDATE channels SET leased_until = $3 WHERE id = $1 AND lease = $2");
                if let Ok(0) =
                    renew.bind(id).bind(lease).bind(Timestamp::now() + LEASE).commit(&self.db).await
                {
                    break;
                }
            }
        };
        let outcome = tokio::select! {
            outcome = self.attempt(&mut claim) => outcome,
            () = keep_lease => return,
        };
        if let Err(error) = self.record(&claim, outcome).await {
            tracing::warn!(%error, "cannot record a delivery, so it will be repeated");
        }
    }

    /// On success, returns how long the service wants to be left alone.
    pub(crate) async fn attempt(&self, claim: &mut Claim) -> Result<Duration, Failure> {
        let outage = |_| Failure::passing("The database was not available.");
        let Claim { channel, message_id, notices, reached } = claim;
        let target = self.sender.target(&channel.draft.url).map_err(Failure::lasting)?;
        let host = target.url.host_str().unwrap_or_default();
        let of_account = self.accounts.reach(channel.role).await.map_err(outage)?;
        let reach = if channel.is_public { Reach::Public } else { of_account };
        let cleared = self.sender.fetcher.guard().clear(host, &reach).await?;
        channel.is_public |= cleared.has_public_address();
        let message = Message::new(
            message_id.clone(),
            notices.clone(),
            &channel.draft,
            &self.site().await.map_err(outage)?,
        );
        let attempt = Attempt {
            sender: &self.sender,
            target: &target,
            message: &message,
            reach: cleared.reach,
            signing_secret: &channel.signing_secret,
        };
        let hidden = |failure: Failure| Failure {
            reason: without_secrets(&failure.reason, &channel.draft.url, host),
            ..failure
        };
        attempt.send(reached).await.map(|()| target.gap()).map_err(hidden)
    }

    async fn record(&self, claim: &Claim, outcome: Result<Duration, Failure>) -> store::Result<()> {
        let (channel, now) = (&claim.channel, Timestamp::now());
        let (state, failures, rest) = match &outcome {
            Ok(gap) => (DeliveryState::Sent, 0, now + *gap),
            Err(failure) if failure.is_final => (DeliveryState::Failed, 0, now + AFTER_OUTAGE),
            Err(failure) => {
                let again = now + rest_after(channel.failures + 1, failure.retry_after);
                (
                    DeliveryState::Waiting,
                    channel.failures + 1,
                    Timing::new(&channel.draft).map_or(again, |timing| timing.after_quiet(again)),
                )
            }
        };
        let error = outcome.err().map(|failure| failure.reason);
        let mut tx = self.db.begin().await?;
        // What was learnt of the address holds only if it has not been edited meanwhile.
        let release = sql(
            "UPDATE channels SET leased_until = 0, resting_until = $3, failures = $4, error = $5,
                 is_public = is_public OR ($6 AND settings = $7) WHERE id = $1 AND lease = $2",
        );
        let release = release
            .bind(channel.id)
            .bind(channel.lease)
            .bind(rest)
            .bind(failures)
            .bind(error.as_ref());
        if release.bind(channel.is_public).bind(Json(&channel.draft)).execute(&mut tx).await? == 0 {
            return Ok(());
        }
        sql("UPDATE deliveries SET state = $2, error = $3, reached = $4, attempts = attempts + 1,
                 notice = CASE WHEN $2 = 'sent' THEN '' ELSE notice END WHERE message_id = $1")
        .bind(&claim.message_id)
        .bind(Named(state))
        .bind(error.as_ref())
        .bind(claim.reached)
        .execute(&mut tx)
        .await?;
        if state == DeliveryState::Waiting {
            let give_up = sql(
                "UPDATE deliveries SET state = 'failed', error = $3 WHERE channel_id = $1 AND state = 'waiting' AND due_at < $2",
            );
            give_up
                .bind(channel.id)
                .bind(now - GIVE_UP_AFTER)
                .bind(error.as_ref())
                .execute(&mut tx)
                .await?;
        }
        tx.emit(channel.account, Event::ChannelUpdated);
        tx.commit().await
    }
}
