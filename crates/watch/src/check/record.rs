//! Writes what checks found. Each write is conditional on the revision that the check started from.

use std::sync::Arc;
use std::time::Duration;

use atlas::Place;
use model::id::WatchId;
use model::watch::{Alert, Change, Outcome, VersionKind};
use model::{Event, Timestamp};
use page::{Reader, Reading};
use store::{Json, Named, ROWS_PER_STATEMENT, Tx, sql};
use world::Source;

use super::fetch::Site;
use super::{Due, Finding, Memo, Verdict};
use crate::schedule::{FAILURES_BEFORE_ALERT, Schedule};
use crate::versions::{self, Latest, Step};
use crate::{Confinement, Watches, address};

/// Keeps one transaction short when a page has thousands of watches.
const WATCHES_PER_TRANSACTION: usize = 64;

/// A check that found the page as it was, at the same addresses, after one that was good too.
pub(crate) struct Routine {
    id: WatchId,
    revision: i64,
    due_at: Option<Timestamp>,
    next_at: Timestamp,
    at: Timestamp,
    memo: Memo,
}

impl Routine {
    pub fn of(watch: &Due, finding: &Finding) -> Option<Self> {
        let is_routine = matches!(finding.verdict, Verdict::Same)
            && watch.failures == 0
            && finding.memo.addresses == watch.memo.addresses;
        is_routine.then(|| Self {
            id: watch.id,
            revision: watch.revision,
            due_at: watch.due_at,
            next_at: next_check_at(watch, finding, 0),
            at: finding.at,
            memo: finding.memo.clone(),
        })
    }
}

fn next_check_at(watch: &Due, finding: &Finding, failures: u32) -> Timestamp {
    match Schedule::new(&watch.settings) {
        Ok(schedule) => {
            schedule.next_check_at(finding.at, watch.request_hash, failures, finding.retry_after)
        }
        // It was valid when saved, but this machine may lack its time zone.
        Err(_) => finding.at + Duration::from_secs(60 * 60),
    }
}

/// A watch that was paused or asked to be checked again meanwhile keeps that time.
pub(crate) async fn record_routine(tx: &mut Tx, results: &[Routine]) -> store::Result<()> {
    for chunk in results.chunks(ROWS_PER_STATEMENT) {
        sql("WITH result (id, revision, due_at, next_at, at, memo) AS (VALUES $rows)
             UPDATE watches SET checked_at = result.at, memo = result.memo, leased_until = 0,
                 next_check_at = CASE WHEN next_check_at = due_at THEN next_at ELSE next_check_at END
             FROM result WHERE watches.id = result.id AND watches.revision = result.revision")
        .rows(chunk.iter().map(|r| (r.id, r.revision, r.due_at, r.next_at, r.at, Json(&r.memo))))
        .execute(tx)
        .await?;
    }
    Ok(())
}

/// The versions that a new text adds: usually one, and two just after the rules were edited.
fn steps(
    reader: &Reader,
    latest: Option<Latest>,
    is_baseline: bool,
    reading: &Reading,
    by_previous_rules: Option<&Reading>,
) -> store::Result<Vec<Step>> {
    let mut before = latest.map(Latest::unpack).transpose()?;
    let mut steps = Vec::new();
    let kind = |old: &str, new: &str| {
        if reader.reportable(old, new) { VersionKind::Change } else { VersionKind::Quiet }
    };
    // An edit of the rules must not swallow what changed since the last check, nor report
    // once more the very thing that the new rules ignore.
    if let (Some(before), Some(now)) = (&mut before, by_previous_rules) {
        let (old, new) = (reader.refilter(&before.text), reader.refilter(&now.text));
        if old != new {
            steps.push(Step::new(Some(before), kind(&old, &new), &now.text, now.offer.clone())?);
            (before.text, before.count) = (now.text.clone(), before.count + 1);
        }
    }
    let kind = match &before {
        Some(before) if !is_baseline => kind(&before.text, &reading.text),
        _ => VersionKind::Baseline,
    };
    steps.push(Step::new(before.as_ref(), kind, &reading.text, reading.offer.clone())?);
    Ok(steps)
}

impl Watches {
    pub(super) async fn record(
        &self,
        findings: Vec<(Due, Finding)>,
        site: Option<&Site>,
    ) -> store::Result<Vec<Outcome>> {
        let mut outcomes = Vec::new();
        for chunk in findings.chunks(WATCHES_PER_TRANSACTION) {
            // Diffs and compression come first, outside the transaction.
            let mut prepared = Vec::new();
            for (watch, finding) in chunk {
                prepared.push(self.prepare(watch, &finding.verdict).await?);
            }
            let mut tx = self.db.begin().await?;
            for ((watch, finding), steps) in chunk.iter().zip(prepared) {
                outcomes.extend(self.write(&mut tx, watch, finding, steps, site).await?);
            }
            tx.commit().await?;
        }
        Ok(outcomes)
    }

    async fn prepare(&self, watch: &Due, verdict: &Verdict) -> store::Result<Vec<Step>> {
        let Verdict::New { reading, by_previous_rules, .. } = verdict else {
            return Ok(Vec::new());
        };
        let unreadable = |problem: model::Problem| store::Error::Corrupt(problem.to_string());
        let latest = versions::latest(&self.db, watch.id).await?;
        let reader = self.extractor.reader(&watch.settings.rules).map_err(unreadable)?;
        let (is_baseline, reading, previous) =
            (watch.memo.text.is_none(), Arc::clone(reading), by_previous_rules.clone());
        let work = move || steps(&reader, latest, is_baseline, &reading, previous.as_deref());
        self.extractor.compute(work).await.map_err(unreadable)?
    }

    async fn write(
        &self,
        tx: &mut Tx,
        watch: &Due,
        finding: &Finding,
        steps: Vec<Step>,
        site: Option<&Site>,
    ) -> store::Result<Option<Outcome>> {
        let (error, reading) = match &finding.verdict {
            Verdict::Failed(why) => (Some(why), None),
            Verdict::New { reading, .. } => (None, Some(reading)),
            Verdict::Same => (None, None),
        };
        let failures = if error.is_some() { watch.failures + 1 } else { 0 };
        let page_title = reading.map_or(&watch.page_title, |reading| &reading.title);
        let changes = steps.iter().filter(|step| step.kind == VersionKind::Change).count();
        let is_public = site.is_some_and(|site| site.is_public);
        let current = sql("UPDATE watches SET revision = revision + 1, leased_until = 0, checked_at = $3,
                 next_check_at = CASE WHEN next_check_at = $4 THEN $5 ELSE next_check_at END,
                 memo = $6, failures = $7, error = $8, page_title = $9, search_text = $10, confinement = $11,
                 offer = CASE WHEN $12 THEN $13 ELSE offer END,
                 previous_rules = CASE WHEN $12 THEN NULL ELSE previous_rules END,
                 changed_at = CASE WHEN $14 > 0 THEN $3 ELSE changed_at END,
                 active_at = CASE WHEN $14 > 0 THEN $3 ELSE active_at END,
                 unread = unread + $14
             WHERE id = $1 AND revision = $2")
        .bind(watch.id)
        .bind(watch.revision)
        .bind(finding.at)
        .bind(watch.due_at)
        .bind(next_check_at(watch, finding, failures))
        .bind(Json(&finding.memo))
        .bind(failures)
        .bind(error)
        .bind(page_title.as_ref())
        .bind(address::search_text(watch.title.as_deref(), page_title.as_deref(), watch.url.as_str()))
        .bind(is_public.then_some(Confinement::Public).or(watch.confinement).map(Named))
        .bind(reading.is_some())
        .bind(reading.and_then(|reading| reading.offer.as_ref()).map(Json))
        .bind(changes);
        if current.execute(tx).await? == 0 {
            return Ok(None);
        }

        let place = match site.filter(|_| finding.memo.addresses != watch.memo.addresses) {
            Some(site) => self.move_to(tx, watch, site).await?,
            None => watch.place.clone(),
        };
        if let Some(site) = site.filter(|_| finding.memo.links != watch.memo.links) {
            let host = address::host(&watch.url);
            self.world.link_hosts(tx, watch.account, host, &site.linked_hosts).await?;
        }
        let title = address::title(watch.title.clone(), page_title.clone(), watch.url.as_str());
        let alert = |error: &String, failures| Alert {
            watch_id: watch.id,
            title: title.clone(),
            url: watch.url.to_string(),
            error: error.clone(),
            failures,
        };
        match (error, &watch.error) {
            (Some(error), _) if failures == FAILURES_BEFORE_ALERT => {
                tx.emit(watch.account, Event::WatchFailing(alert(error, failures)));
            }
            (None, Some(last)) if watch.failures >= FAILURES_BEFORE_ALERT => {
                tx.emit(watch.account, Event::WatchRecovered(alert(last, watch.failures)));
            }
            _ => {}
        }

        let mut outcome =
            error.map_or(Outcome::Unchanged, |error| Outcome::Error { error: error.clone() });
        for step in steps {
            let id = versions::append(tx, watch.id, watch.account, finding.at, &step).await?;
            if let Verdict::New { screenshot: Some(jpeg), .. } = &finding.verdict {
                let insert =
                    sql("INSERT INTO watch_screenshots (version_id, jpeg) VALUES ($1, $2)");
                insert.bind(id).bind(&jpeg[..]).execute(tx).await?;
            }
            match (step.kind, step.summary.map(|summary| summary.excerpt)) {
                (VersionKind::Change, Some(excerpt)) => {
                    outcome = Outcome::Changed { change_id: id, excerpt: excerpt.clone() };
                    let (title, url, place) = (title.clone(), watch.url.to_string(), place.clone());
                    let change = Change {
                        id,
                        watch_id: watch.id,
                        title,
                        url,
                        place,
                        at: finding.at,
                        unread: true,
                        excerpt,
                    };
                    tx.emit(watch.account, Event::WatchChanged(change));
                }
                (VersionKind::Baseline, _) if outcome == Outcome::Unchanged => {
                    outcome = Outcome::Baseline
                }
                _ => {}
            }
        }
        if reading.is_some() {
            versions::expire(tx, watch.id, &watch.settings, finding.at).await?;
        }
        if changes == 0
            && (outcome == Outcome::Baseline
                || error != watch.error.as_ref()
                || place != watch.place)
        {
            tx.emit(watch.account, Event::WatchUpdated { watch_id: Some(watch.id) });
        }
        Ok(Some(outcome))
    }

    async fn move_to(&self, tx: &mut Tx, watch: &Due, site: &Site) -> store::Result<Place> {
        let host = address::host(&watch.url);
        let place = self
            .world
            .observe_host(tx, watch.account, Source::WATCHES, host, &site.addresses)
            .await?;
        if place != watch.place {
            let update = sql("UPDATE watches SET place = $3 WHERE account_id = $1 AND host = $2");
            update.bind(watch.account).bind(host).bind(Named(&place)).execute(tx).await?;
        }
        Ok(place)
    }
}
