//! Actions on one watch or on many, in short transactions so that checks go on meanwhile.

use std::collections::BTreeSet;

use model::account::Account;
use model::id::WatchId;
use model::watch::{BulkAction, Chosen, WatchDraft};
use model::{Caller, Event, Problem, Timestamp};
use store::{Tx, sql};

use crate::{Watches, edit, no_such_watch, tags};

const WATCHES_PER_TRANSACTION: usize = 256;

impl Watches {
    pub async fn apply_to_one(
        &self,
        caller: &Caller,
        id: WatchId,
        action: BulkAction,
    ) -> Result<(), Problem> {
        match self.apply(caller, Chosen::Ids(vec![id]), action).await? {
            0 => Err(no_such_watch()),
            _ => Ok(()),
        }
    }

    /// Returns how many of the caller's watches were chosen.
    pub async fn apply(
        &self,
        caller: &Caller,
        chosen: Chosen,
        action: BulkAction,
    ) -> Result<usize, Problem> {
        let account = caller.person()?;
        let ids = self.chosen_ids(account, chosen).await?;
        let lent = tags::all_lent(&self.db, account.id).await?;
        let now = Timestamp::now();
        for chunk in ids.chunks(WATCHES_PER_TRANSACTION) {
            let mut tx = self.db.begin().await?;
            let rows = || chunk.iter().map(|id| (*id,));
            match &action {
                BulkAction::Pause => {
                    sql("UPDATE watches SET next_check_at = NULL WHERE id IN ($rows)")
                        .rows(rows())
                        .execute(&mut tx)
                        .await?;
                }
                BulkAction::Resume | BulkAction::Check => {
                    let update = sql(
                        "UPDATE watches SET next_check_at = $1 WHERE (next_check_at IS NULL) = $2 AND id IN ($rows)",
                    );
                    update
                        .bind(now)
                        .bind(action == BulkAction::Resume)
                        .rows(rows())
                        .execute(&mut tx)
                        .await?;
                }
                BulkAction::MarkRead => {
                    let unread = sql(
                        "UPDATE watches SET unread = 0 WHERE unread + 0 > 0 AND id IN ($rows) RETURNING id",
                    );
                    let unread: Vec<WatchId> = unread.rows(rows()).all(&mut tx).await?;
                    let update = sql(
                        "UPDATE watch_versions SET unread = FALSE WHERE unread AND watch_id IN ($rows)",
                    );
                    update.rows(unread.into_iter().map(|id| (id,))).execute(&mut tx).await?;
                }
                BulkAction::Remove => {
                    let delete = sql("DELETE FROM watches WHERE id IN ($rows) RETURNING host");
                    for host in
                        BTreeSet::<String>::from_iter(delete.rows(rows()).all(&mut tx).await?)
                    {
                        self.vacate(&mut tx, account.id, &host).await?;
                    }
                }
                BulkAction::AddTag(tag) => {
                    self.edit_each(&mut tx, account, chunk, &lent, |draft| {
                        draft.tags.push(tag.clone())
                    })
                    .await?;
                }
                BulkAction::RemoveTag(tag) => {
                    self.edit_each(&mut tx, account, chunk, &lent, |draft| {
                        draft.tags.retain(|own| own != tag)
                    })
                    .await?;
                }
                BulkAction::SetIntervalSeconds(seconds) => {
                    let edit = |draft: &mut WatchDraft| {
                        (draft.settings.interval_seconds, draft.settings.cron) =
                            (Some(*seconds), None);
                    };
                    self.edit_each(&mut tx, account, chunk, &lent, edit).await?;
                }
            }
            tx.emit(account.id, Event::WatchUpdated { watch_id: (ids.len() == 1).then(|| ids[0]) });
            tx.commit().await?;
        }
        Ok(ids.len())
    }

    async fn edit_each(
        &self,
        tx: &mut Tx,
        account: &Account,
        ids: &[WatchId],
        lent: &tags::Lent,
        edit: impl Fn(&mut WatchDraft),
    ) -> Result<(), Problem> {
        for id in ids {
            let before = match edit::stored(&mut *tx, account, *id).await {
                Err(Problem::NotFound(_)) => continue,
                before => before?,
            };
            let mut draft = before.draft.clone();
            edit(&mut draft);
            let vetted = self.vet(account, draft, Some(&before), lent).map_err(|refusal| {
                Problem::invalid(
                    refusal.field().unwrap_or_default(),
                    format!("For {}: {refusal}", before.draft.url),
                )
            })?;
            self.rewrite(tx, &before, &vetted, None).await?;
        }
        Ok(())
    }
}
