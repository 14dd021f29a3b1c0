//! The delivery log: reading it, trying again, and the test button.

use std::time::Duration;

use model::channel::{Delivery, DeliveryState};
use model::id::{ChannelId, DeliveryId};
use model::{Caller, Event, Listing, Paging, Problem, Timestamp};
use store::{FromRow, Json, Named, Row, sql};

use crate::deliver::{Claim, new_message_id};
use crate::{Channels, notice};

fn read(row: Row) -> store::Result<Delivery> {
    let (id, channel, title, at, Named(state), attempts, due_at, resting_until, error, message_id) =
        FromRow::from_row(row)?;
    let due_at = (state == DeliveryState::Waiting).then_some(Timestamp::max(due_at, resting_until));
    Ok(Delivery { id, channel, title, at, state, attempts, due_at, error, message_id })
}

impl Channels {
    /// Newest first.
    pub async fn deliveries(
        &self,
        caller: &Caller,
        paging: Paging,
    ) -> Result<Listing<Delivery>, Problem> {
        let select = sql("SELECT deliveries.id, name, title, at, state, attempts, due_at, resting_until, deliveries.error, message_id
             FROM deliveries JOIN channels ON channels.id = channel_id
             WHERE deliveries.account_id = $1 AND deliveries.id < $2 ORDER BY deliveries.id DESC LIMIT $3");
        let rows: Vec<Row> = select
            .bind(caller.person()?.id)
            .bind(paging.below())
            .bind(paging.rows_to_read())
            .all(&self.db)
            .await?;
        Ok(paging.listing(rows.into_iter().map(read).collect::<Result<_, _>>()?, |delivery| {
            delivery.id.0
        }))
    }

    /// Sends a failed or waiting delivery now, under the message id that it had.
    pub async fn retry(&self, caller: &Caller, id: DeliveryId) -> Result<(), Problem> {
        let account = caller.person()?.id;
        let find =
            sql("SELECT channel_id, message_id FROM deliveries WHERE id = $1 AND account_id = $2")
                .bind(id)
                .bind(account);
        let (channel, message_id): (ChannelId, Option<String>) =
            find.optional(&self.db).await?.ok_or_else(|| Problem::not_found("delivery"))?;
        let mut tx = self.db.begin().await?;
        sql("UPDATE channels SET resting_until = 0 WHERE id = $1")
            .bind(channel)
            .execute(&mut tx)
            .await?;
        let requeue = sql(
            "UPDATE deliveries SET state = 'waiting', due_at = $3 WHERE (id = $1 OR message_id = $2) AND state <> 'sent'",
        );
        if requeue.bind(id).bind(message_id).bind(Timestamp::now()).execute(&mut tx).await? == 0 {
            return Err(Problem::Conflict("This has been sent already.".into()));
        }
        tx.emit(account, Event::ChannelUpdated);
        Ok(tx.commit().await?)
    }

    /// Sends an example at once, whatever the hour, and returns its entry in the log.
    pub async fn test(&self, caller: &Caller, id: ChannelId) -> Result<Delivery, Problem> {
        let channel = self.own(caller, id).await?;
        let notice =
            notice::Notice { kind: "channel.test".into(), ..notice::example(&self.site().await?) };
        let mut claim = Claim {
            channel,
            message_id: new_message_id(),
            notices: vec![notice.clone()],
            reached: 0,
        };
        let error = self.attempt(&mut claim).await.err().map(|failure| failure.reason);
        let state = if error.is_some() { DeliveryState::Failed } else { DeliveryState::Sent };
        let Claim { channel, message_id, reached, .. } = claim;
        let mut tx = self.db.begin().await?;
        sql("UPDATE channels SET error = $2 WHERE id = $1")
            .bind(id)
            .bind(error.as_ref())
            .execute(&mut tx)
            .await?;
        let insert = sql("INSERT INTO deliveries (channel_id, account_id, at, due_at, title, notice, state, is_held, message_id, reached, attempts, error)
                          VALUES $rows RETURNING id");
        let row = (
            id,
            channel.account,
            notice.at,
            notice.at,
            &notice.title,
            Json(&notice),
            Named(state),
            false,
            &message_id,
            reached,
            1,
            error.as_ref(),
        );
        let id = insert.rows([row]).one(&mut tx).await?;
        tx.emit(channel.account, Event::ChannelUpdated);
        tx.commit().await?;
        Ok(Delivery {
            id,
            channel: channel.draft.name,
            title: notice.title,
            at: notice.at,
            state,
            attempts: 1,
            due_at: None,
            error,
            message_id: Some(message_id),
        })
    }

    /// Entries outlive their events, so that an event which is read again is not sent again.
    pub(crate) async fn prune_log(&self) {
        const HOUR: Duration = Duration::from_secs(60 * 60);
        loop {
            let prune = sql("DELETE FROM deliveries WHERE at < $1 AND state <> 'waiting'");
            if let Err(error) = prune
                .bind(Timestamp::now() - store::events::KEPT_FOR - HOUR * 24)
                .commit(&self.db)
                .await
            {
                tracing::warn!(%error, "cannot remove old deliveries");
            }
            tokio::time::sleep(HOUR).await;
        }
    }
}
