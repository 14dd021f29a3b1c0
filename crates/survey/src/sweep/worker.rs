//! One process's work on a sweep: it leases parts, surveys their blocks in order, and stores the
//! names together with how far it came.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use futures::future::{BoxFuture, ready};
use futures::stream::{self, BoxStream};
use futures::{FutureExt, StreamExt, TryStreamExt};
use model::{Problem, Timestamp};
use store::{Db, Tx, sql, sql_built};
use tokio::sync::mpsc;
use world::Observation;

use super::Sweep;
use super::asker::Asker;
use super::blocks::{District, Findings};
use crate::Survey;

const LEASE: Duration = Duration::from_secs(4);
const RENEW_EVERY: Duration = Duration::from_secs(1);
const STORE_EVERY: Duration = Duration::from_millis(150);
const BLOCKS_PER_TRANSACTION: usize = 256;
const MOST_BLOCKS_AT_ONCE: usize = 48;

type Blocks = BoxStream<'static, Result<BoxFuture<'static, Result<Findings, Problem>>, Problem>>;

#[derive(Clone)]
struct Worker {
    db: Db,
    sweep: Sweep,
    name: String,
    asker: Arc<Asker>,
}

impl Survey {
    /// Returns when no part is left for this worker to take. Others may still be at theirs.
    pub(super) async fn work_on(&self, sweep: Sweep) -> Result<(), Problem> {
        let no_server = || {
            Problem::Conflict("This machine has no usable DNS settings. Give --resolver.".into())
        };
        let server = self.resolver.server().ok_or_else(no_server)?;
        let asker = Asker::start(server, sweep.rate.into()).await;
        let asker = asker
            .map_err(|error| Problem::Unavailable(format!("{server} cannot be asked: {error}.")))?;
        let worker = Worker {
            db: self.db.clone(),
            sweep,
            name: accounts::random_secret().0,
            asker: asker.into(),
        };
        let (sender, mut surveyed) = mpsc::channel(4 * BLOCKS_PER_TRANSACTION);
        let storing = async {
            let mut blocks = Vec::new();
            while surveyed.recv_many(&mut blocks, BLOCKS_PER_TRANSACTION).await > 0 {
                let pause = tokio::time::sleep(STORE_EVERY);
                self.store(&worker, std::mem::take(&mut blocks)).await?;
                if surveyed.len() < BLOCKS_PER_TRANSACTION && !surveyed.is_closed() {
                    pause.await;
                }
            }
            Ok::<_, Problem>(())
        };
        tokio::select! {
            ended = async { tokio::try_join!(worker.survey(sender), storing) } => ended.map(drop),
            failed = worker.keep_leases() => failed,
        }
    }

    async fn store(&self, worker: &Worker, blocks: Vec<Findings>) -> Result<(), Problem> {
        let (source, at, mut seen) = (worker.sweep.source, Timestamp::now(), Vec::new());
        let runs: Vec<_> = blocks.chunk_by(|a, b| a.first >> 16 == b.first >> 16).collect();
        let mut tx = self.db.begin().await?;
        for run in runs {
            if worker.advance(&mut tx, run).await? {
                let names = run.iter().flat_map(|block| &block.names);
                seen.extend(names.map(|(address, name)| Observation {
                    name: Some(name.clone()),
                    address: Some((*address).into()),
                    hits: 0,
                    at,
                }));
            }
        }
        self.world.observe(&mut tx, worker.sweep.layer, source.into(), &seen).await?;
        Ok(tx.commit().await?)
    }
}

impl Worker {
    async fn survey(&self, results: mpsc::Sender<Findings>) -> Result<(), Problem> {
        // A few seconds' worth: enough to hide a slow block, and little to repeat after a crash.
        let at_once = match self.sweep.rate as usize {
            0 => MOST_BLOCKS_AT_ONCE,
            rate => (rate / 80).clamp(2, MOST_BLOCKS_AT_ONCE),
        };
        let parts = stream::try_unfold(self.clone(), Self::next_part);
        let mut blocks = parts.try_flatten().try_buffered(at_once).boxed();
        while let Some(findings) = blocks.try_next().await? {
            if findings.failed == 256
                && self.sweep.range.length() < 24
                && self.asker.is_silent().await
            {
                let silence = "The DNS server does not answer. The sweep can be resumed.";
                return Err(Problem::Unavailable(silence.into()));
            }
            _ = results.send(findings).await;
        }
        Ok(())
    }

    async fn next_part(self) -> Result<Option<(Blocks, Self)>, Problem> {
        // A task, so that the claim's transaction ends even while nobody waits for the next part.
        let claimed = tokio::spawn(self.clone().claim()).await;
        let Some(part) = claimed.map_err(|error| Problem::Internal(error.to_string()))?? else {
            return Ok(None);
        };
        let (district, last) =
            (Arc::new(District::new(self.asker.clone(), self.sweep.range)), *part.end());
        let survey =
            |first: u32| district.clone().survey(first..=last.min(first | 0xff)).map(Ok).boxed();
        let blocks = match district.dismiss(&part).await {
            Some(findings) => vec![ready(Ok(findings)).boxed()],
            None => part.step_by(256).map(survey).collect(),
        };
        Ok(Some((stream::iter(blocks).map(Ok).boxed(), self)))
    }

    async fn claim(self) -> store::Result<Option<RangeInclusive<u32>>> {
        let (mut tx, now) = (self.db.begin().await?, Timestamp::now());
        let claim = sql_built(format!(
            "UPDATE sweep_parts SET worker = $2, leased_until = $4 WHERE source_id = $1 AND last_address = (
                 SELECT last_address FROM sweep_parts WHERE source_id = $1 AND leased_until <= $3
                 AND worker <> $2 ORDER BY last_address LIMIT 1 {})
             RETURNING next_address, last_address",
            tx.skip_locked()
        ));
        let claim = claim.bind(self.sweep.source).bind(&self.name).bind(now).bind(now + LEASE);
        let part: Option<(u32, u32)> = claim.optional(&mut tx).await?;
        tx.commit().await.map(|()| part.map(|(next, last)| next..=last))
    }

    /// Also shares the rate out among the workers. Returns only with an error.
    async fn keep_leases(&self) -> Result<(), Problem> {
        loop {
            tokio::time::sleep(RENEW_EVERY).await;
            let (source, now) = (self.sweep.source, Timestamp::now());
            let renew = sql(
                "UPDATE sweep_parts SET leased_until = $3 WHERE source_id = $1 AND worker = $2",
            );
            renew.bind(source).bind(&self.name).bind(now + LEASE).commit(&self.db).await?;
            let workers = sql("SELECT COUNT(DISTINCT worker) FROM sweep_parts
                               WHERE source_id = $1 AND leased_until > $2");
            let workers: u32 = workers.bind(source).bind(now).one(&self.db).await?;
            self.asker.set_rate(f64::from(self.sweep.rate) / f64::from(workers.max(1)));
        }
    }

    /// Moves a part on past `run` and counts it, unless another worker has taken the part over.
    async fn advance(&self, tx: &mut Tx, run: &[Findings]) -> store::Result<bool> {
        let (Some(head), Some(tail)) = (run.first(), run.last()) else { return Ok(false) };
        let (source, part) =
            (self.sweep.source, (head.first | 0xffff).min(self.sweep.range.last()));
        let held =
            "WHERE source_id = $1 AND last_address = $2 AND worker = $3 AND next_address = $4";
        let step = |start| {
            sql_built(format!("{start} {held}"))
                .bind(source)
                .bind(part)
                .bind(&self.name)
                .bind(head.first)
        };
        let step = match tail.last == part {
            true => step("DELETE FROM sweep_parts"),
            false => step("UPDATE sweep_parts SET next_address = $5").bind(tail.last + 1),
        };
        if step.execute(tx).await? == 0 {
            return Ok(false);
        }
        let sum = |figure: fn(&Findings) -> u64| run.iter().map(figure).sum::<u64>();
        sql("UPDATE sweeps SET asked = asked + $2, found = found + $3, failed = failed + $4,
                 skipped = skipped + $5 WHERE source_id = $1")
        .bind(source)
        .bind(sum(|block| block.asked))
        .bind(sum(|block| block.found))
        .bind(sum(|block| block.failed))
        .bind(sum(|block| block.skipped))
        .execute(tx)
        .await?;
        let failures = sql("INSERT INTO sweep_failures (source_id, block, addresses, reason)
                            VALUES $rows ON CONFLICT DO NOTHING")
        .rows(
            run.iter()
                .filter_map(|block| Some((source, block.first, block.failed, block.failure?))),
        );
        failures.execute(tx).await.map(|_| true)
    }
}
