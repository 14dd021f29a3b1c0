//! Keeping current: on the owner's schedule, stored names are looked up and sweeps run again.

use std::time::Duration;

use model::id::{AccountId, SourceId};
use model::job::{Job, Progress};
use model::survey::{RefreshSchedule, SweepRequest};
use model::{Caller, Problem, Timestamp};
use serde::{Deserialize, Serialize};
use store::jobs::{self, Failure, Lease};
use store::{Tx, settings, sql, sql_built};
use world::{KnownName, Layer};

use crate::lookups::{self, BATCH};
use crate::{Survey, counted};

const SETTING: &str = "refresh_schedule";
const DAY: Duration = Duration::from_secs(86_400);
const TITLE: &str = "Checking names again";

#[derive(Default, Serialize, Deserialize)]
struct Checkpoint {
    after: Option<(Option<AccountId>, String, SourceId)>,
    checked: u64,
    moved: u64,
}

impl Survey {
    pub async fn refresh_schedule(&self, caller: &Caller) -> Result<RefreshSchedule, Problem> {
        caller.owner()?;
        Ok(settings::get(&self.db, SETTING).await?.unwrap_or_default())
    }

    pub async fn schedule_refresh(
        &self,
        caller: &Caller,
        every_days: Option<u32>,
    ) -> Result<RefreshSchedule, Problem> {
        caller.owner()?;
        if every_days.is_some_and(|days| !(1..=365).contains(&days)) {
            return Err(Problem::invalid(
                "every_days",
                "Give 1 to 365 days, or nothing for never.",
            ));
        }
        let mut tx = self.db.begin().await?;
        let schedule = RefreshSchedule { every_days, ..locked_schedule(&mut tx).await? };
        settings::set(&mut tx, SETTING, &schedule).await?;
        tx.commit().await?;
        Ok(schedule)
    }

    pub async fn start_refresh(&self, caller: &Caller) -> Result<Job, Problem> {
        let started = self.refresh_when(caller.owner()?.id, |_| true).await?;
        started.ok_or_else(|| Problem::Conflict("Names are being checked already.".into()))
    }

    pub(crate) async fn refresh_if_due(&self) -> Result<(), Problem> {
        let is_due = |schedule: &RefreshSchedule| {
            let waited = Timestamp::now().since(schedule.last_started.unwrap_or_default());
            schedule.every_days.is_some_and(|days| waited >= DAY * days)
        };
        Ok(self.refresh_when(self.accounts.owner().await?.id, is_due).await.map(drop)?)
    }

    async fn refresh_when(
        &self,
        owner: AccountId,
        is_due: fn(&RefreshSchedule) -> bool,
    ) -> store::Result<Option<Job>> {
        let mut tx = self.db.begin().await?;
        let schedule = locked_schedule(&mut tx).await?;
        let running =
            sql("SELECT id FROM jobs WHERE kind = 'refresh' AND state IN ('queued', 'running')");
        if !is_due(&schedule) || running.optional::<i64>(&mut tx).await?.is_some() {
            return Ok(None);
        }
        settings::set(
            &mut tx,
            SETTING,
            RefreshSchedule { last_started: Some(Timestamp::now()), ..schedule },
        )
        .await?;
        let job = jobs::enqueue(&mut tx, owner, "refresh", TITLE, ()).await?;
        tx.commit().await.map(|()| Some(job))
    }

    pub(crate) async fn run_refresh(&self, job: Lease) -> Result<(), Failure> {
        let mut state: Checkpoint = job.checkpoint()?.unwrap_or_default();
        // A reverse name need not resolve forwards, so sweeps are checked by sweeping.
        let swept: Vec<SourceId> = sql("SELECT source_id FROM sweeps").all(&self.db).await?;
        loop {
            let after = state.after.clone().map(|(account, name, source)| KnownName {
                layer: account.map_or(Layer::Commons, Layer::Account),
                name,
                source,
            });
            let mut names = self.world.names_after(after.as_ref(), &swept, BATCH).await?;
            let answers =
                self.look_up(names.iter().map(|known| known.name.clone()).collect()).await;
            if lookups::is_silence(&answers) {
                return Err(Failure::Temporary("The DNS server does not answer.".into()));
            }
            let mut tx = self.db.begin().await?;
            for (known, answer) in names.iter().zip(answers) {
                state.checked += 1;
                state.moved += u64::from(
                    self.world.confirm(&mut tx, known, &answer.unwrap_or_default()).await?,
                );
            }
            let is_last = names.len() < BATCH;
            if let Some(KnownName { layer, name, source }) = names.pop() {
                let account =
                    if let Layer::Account(account) = layer { Some(account) } else { None };
                state.after = Some((account, name, source));
            }
            let note = format!(
                "Checked {}; {} had moved.",
                counted(state.checked, "name"),
                model::thousands(state.moved)
            );
            job.save(&mut tx, &state, &Progress { done: state.checked, total: None, note }).await?;
            tx.commit().await?;
            if is_last {
                return Ok(self.sweep_again().await?);
            }
        }
    }

    /// Only those that were finished: the others were paused or cancelled by someone.
    async fn sweep_again(&self) -> Result<(), Problem> {
        let finished: Vec<(AccountId, String, u32)> =
            sql("SELECT account_id, prefix, rate FROM sweeps s
             WHERE NOT EXISTS (SELECT 1 FROM sweep_parts p WHERE p.source_id = s.source_id)")
            .all(&self.db)
            .await?;
        for (account, range, rate) in finished {
            let caller = Caller::Account(self.accounts.get(account).await?);
            if let Err(error) =
                self.start_sweep(&caller, &SweepRequest { range, rate: Some(rate) }).await
            {
                tracing::warn!(%error, "a sweep was not repeated");
            }
        }
        Ok(())
    }
}

/// Workers take turns, so that only one starts what is due.
async fn locked_schedule(tx: &mut Tx) -> store::Result<RefreshSchedule> {
    let lock = sql_built(format!("SELECT 1 FROM settings WHERE name = $1 {}", tx.for_update()));
    lock.bind(SETTING).optional::<i64>(&mut *tx).await?;
    Ok(settings::get(tx, SETTING).await?.unwrap_or_default())
}
