//! One check, top to bottom: a request for a group of watches, and a verdict recorded for each.

mod due;
mod extract;
mod fetch;
mod pdf;
mod record;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use due::{Due, Memo};
pub(crate) use extract::{Extractor, Purpose};
pub(crate) use fetch::{Body, Failure, Loaded, browser_steps, build_request};
use model::account::Role;
use model::id::WatchId;
use model::watch::Outcome;
use model::{Caller, Problem, Timestamp};
use net::Reach;
use page::Reading;
pub use pdf::{PDF_COMMAND, PDF_TIME_LIMIT};
pub(crate) use record::{Routine, record_routine};
use store::sql_built;

use crate::{Confinement, Watches, fingerprint, no_such_watch};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Urgency {
    Scheduled,
    /// Someone is waiting, and wants the page itself rather than the server's word on it.
    Now,
}

/// Watches that send the same request with the same reach. Never empty.
pub(crate) struct Group {
    pub reach: Reach,
    pub watches: Vec<Due>,
}

pub(crate) enum Verdict {
    Same,
    /// The text differs from the stored one, or there is none to compare it with.
    New {
        reading: Arc<Reading>,
        by_previous_rules: Option<Arc<Reading>>,
        screenshot: Option<bytes::Bytes>,
    },
    Failed(String),
}

impl Verdict {
    fn name(&self) -> &'static str {
        match self {
            Self::Same => "same",
            Self::New { .. } => "new",
            Self::Failed(_) => "error",
        }
    }
}

/// What a check found for one watch.
pub(crate) struct Finding {
    pub verdict: Verdict,
    pub memo: Memo,
    pub at: Timestamp,
    pub retry_after: Option<Duration>,
}

#[derive(Default)]
pub(crate) struct Checked {
    /// Of the watches that were recorded. One that was edited or checked meanwhile has none.
    pub outcomes: Vec<Outcome>,
    /// Results with nothing to tell, left for the caller to record many at a time.
    pub routine: Vec<Routine>,
    /// Set if the host said that it gets too many requests.
    pub host_retry_after: Option<Duration>,
}

impl Watches {
    /// Checks at once, even if the watch is paused, and waits for the outcome.
    pub async fn check_now(&self, caller: &Caller, id: WatchId) -> Result<Outcome, Problem> {
        const ATTEMPTS: usize = 4;
        let account = caller.person()?.id;
        for _ in 0..ATTEMPTS {
            let select = sql_built(format!(
                "SELECT {} FROM watches WHERE id = $1 AND account_id = $2",
                Due::COLUMNS
            ));
            let due = select.bind(id).bind(account).all(&self.db).await?;
            let group = self.by_request(due).await?.pop().ok_or_else(no_such_watch)?;
            let mut checked = self.check(group, Urgency::Now).await?;
            if let Some(outcome) = checked.outcomes.pop() {
                return Ok(outcome);
            }
            if !checked.routine.is_empty() {
                let mut tx = self.db.begin().await?;
                record_routine(&mut tx, &checked.routine).await?;
                tx.commit().await?;
                return Ok(Outcome::Unchanged);
            }
        }
        Err(Problem::Conflict(
            "The watch kept being edited or checked meanwhile. Try again.".into(),
        ))
    }

    pub(crate) async fn by_request(&self, due: Vec<Due>) -> store::Result<Vec<Group>> {
        let mut reaches = HashMap::<Role, Reach>::new();
        let mut groups = HashMap::<_, Vec<Due>>::new();
        for watch in due {
            let of_role = match reaches.get(&watch.role) {
                Some(reach) => reach.clone(),
                None => self.accounts.reach(watch.role).await?,
            };
            reaches.insert(watch.role, of_role.clone());
            let request = &watch.settings.request;
            let own_cookies = request.keep_cookies.then_some(watch.id);
            let proxy_role = request.proxy.as_ref().map(|_| watch.role);
            let reader = crate::built_in::is_built_in(&watch.url).then_some(watch.account);
            let reach = Confinement::narrow(watch.confinement, of_role);
            groups
                .entry((reach, watch.url.clone(), request.clone(), own_cookies, proxy_role, reader))
                .or_default()
                .push(watch);
        }
        Ok(groups.into_iter().map(|((reach, ..), watches)| Group { reach, watches }).collect())
    }

    pub(crate) async fn check(&self, group: Group, urgency: Urgency) -> store::Result<Checked> {
        let loaded = self.fetch(&group, urgency).await;
        let (at, _in_hand) = (Timestamp::now(), self.extractor.take_in_hand());
        let mut checked = Checked::default();
        let mut readings = HashMap::new();
        let mut eventful = Vec::new();
        for watch in group.watches {
            let finding = match &loaded {
                Ok(loaded) => self.compare(&watch, loaded, at, &mut readings).await,
                Err(Failure { message, retry_after, too_many_requests }) => {
                    checked.host_retry_after = retry_after.filter(|_| *too_many_requests);
                    let verdict = Verdict::Failed(message.clone());
                    Finding { verdict, memo: watch.memo.clone(), at, retry_after: *retry_after }
                }
            };
            metrics::counter!("cyberscape_checks_total", "found" => finding.verdict.name())
                .increment(1);
            match Routine::of(&watch, &finding) {
                Some(routine) => checked.routine.push(routine),
                None => eventful.push((watch, finding)),
            }
        }
        let is_new = |(_, finding): &(_, Finding)| matches!(finding.verdict, Verdict::New { .. });
        let linked_hosts = match loaded.as_ref().ok().and_then(|loaded| loaded.body.as_ref()) {
            Some(body) if eventful.iter().any(is_new) => self.extractor.linked_hosts(body).await,
            _ => Vec::new(),
        };
        let links = fingerprint(&[linked_hosts.join(" ").as_bytes()]);
        for (_, finding) in eventful.iter_mut().filter(|entry| is_new(entry)) {
            finding.memo.links = Some(links);
        }
        // The body is let go before the wait for the disk.
        let site = loaded.ok().map(|loaded| fetch::Site { linked_hosts, ..loaded.into_site() });
        checked.outcomes = self.record(eventful, site.as_ref()).await?;
        Ok(checked)
    }

    /// Stops early: at a 304, then at equal bytes, then at equal text.
    async fn compare(
        &self,
        watch: &Due,
        loaded: &Loaded,
        at: Timestamp,
        readings: &mut extract::Readings,
    ) -> Finding {
        let mut memo = watch.memo.after(loaded, at);
        let finding = |verdict, memo| Finding { verdict, memo, at, retry_after: None };
        let Some(body) = loaded.body.as_ref().filter(|_| memo.body != watch.memo.body) else {
            return finding(Verdict::Same, memo);
        };
        let reading = match self.extractor.read_once(body, (&watch.settings).into(), readings).await
        {
            Ok(reading) => reading,
            Err(why) => return finding(Verdict::Failed(why), watch.memo.clone()),
        };
        memo.text = Some(fingerprint(&[reading.text.as_bytes()]));
        if memo.text == watch.memo.text {
            return finding(Verdict::Same, memo);
        }
        let by_previous_rules = match &watch.previous_rules {
            Some(rules) => {
                self.extractor.read_once(body, Purpose::Text(rules.clone()), readings).await.ok()
            }
            None => None,
        };
        finding(
            Verdict::New { reading, by_previous_rules, screenshot: body.screenshot.clone() },
            memo,
        )
    }
}
