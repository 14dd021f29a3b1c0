//! A crawl in progress: hands out pages within the limits, and tells what came of each.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use crawl::frontier::{Frontier, Lead, PageId};
use crawl::plan::Plan;
use crawl::report;
use crawl::script::Answers;
use model::job::Progress;
use model::robot::Finding;
use model::{counted, thousands};
use net::{Fetcher, Reach};
use serde::{Deserialize, Serialize};
use tokio::task::{self, JoinSet};
use tokio::time::Instant;

use crate::visit::{Outcome, Seen, Visit, Visitor};

const MOST_FINDINGS: usize = 250_000;
/// Pages held for an answer. With more, the crawl waits.
const MOST_HELD: usize = 500;

pub enum News {
    Visited(Box<Visit>),
    /// From the script. Its page waits for [`Crawler::answer`], while other pages go on.
    Question(String),
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    pub pages: u64,
    pub failed: u64,
    pub skipped: u64,
    pub bytes: u64,
    pub elapsed: Duration,
}

/// Dropping it stops its requests.
pub struct Crawler {
    visitor: Arc<Visitor>,
    frontier: Frontier,
    tasks: JoinSet<Outcome>,
    pages_of_tasks: HashMap<task::Id, PageId>,
    answers: Answers,
    held: HashMap<String, Vec<(PageId, Seen)>>,
    unasked: VecDeque<String>,
    found: HashSet<u64>,
    /// Its time is that of earlier runs.
    tally: Tally,
    started: Option<Instant>,
}

impl Crawler {
    pub fn new(plan: Plan, fetcher: &Fetcher, reach: Reach) -> Self {
        Self {
            frontier: Frontier::new(plan.request.radius, plan.request.best_first),
            visitor: Arc::new(Visitor::new(plan, fetcher, reach)),
            tasks: JoinSet::new(),
            pages_of_tasks: HashMap::new(),
            answers: Answers::default(),
            held: HashMap::new(),
            unasked: VecDeque::new(),
            found: HashSet::new(),
            tally: Tally::default(),
            started: None,
        }
    }

    pub fn plan(&self) -> &Plan {
        &self.visitor.plan
    }

    /// `None` at the end. Nothing is lost if this is dropped before it is ready.
    pub async fn next(&mut self) -> Option<News> {
        if self.started.is_none() {
            self.started = Some(Instant::now());
            self.visitor.plan.request.urls.iter().for_each(|url| self.frontier.start(url));
        }
        loop {
            if let Some(question) = self.unasked.pop_front() {
                return Some(News::Question(question));
            }
            self.hand_out();
            let time_left = self.time_left();
            if time_left.is_zero() || (self.tasks.is_empty() && self.held.is_empty()) {
                self.tasks.abort_all();
                return None;
            }
            let ended = tokio::select! {
                Some(ended) = self.tasks.join_next_with_id() => ended,
                () = tokio::time::sleep(time_left) => continue,
            };
            let (task, outcome) = ended.unwrap_or_else(|crash| (crash.id(), self.crashed(&crash)));
            let page = self.pages_of_tasks.remove(&task)?;
            self.frontier.release(page);
            match outcome {
                Outcome::Done(visit) => return Some(News::Visited(self.note(page, visit))),
                Outcome::Asks(question, seen) => self.hold(question, page, seen),
            }
        }
    }

    pub fn answer(&mut self, question: String, answer: String) {
        let held = self.held.remove(&question).unwrap_or_default();
        Arc::make_mut(&mut self.answers).insert(question, answer);
        held.into_iter().for_each(|(page, seen)| self.judge_again(page, seen));
    }

    pub fn is_asking(&self) -> bool {
        !self.held.is_empty()
    }

    pub fn tally(&self) -> Tally {
        let running = self.started.map_or(Duration::ZERO, |started| started.elapsed());
        Tally { elapsed: self.tally.elapsed + running, ..self.tally }
    }

    pub fn progress(&self) -> Progress {
        let Tally { pages, failed, skipped, bytes, .. } = self.tally;
        let mut note =
            format!("{}, {} kB", counted(pages, "page"), thousands(bytes.div_ceil(1000)));
        let counts = [
            (failed, "failed"),
            (skipped, "left alone at their site's wish"),
            (self.frontier.traps(), "left out as traps"),
            (self.held_pages() as u64, "waiting for your answer"),
            (self.frontier.waiting(), "not yet visited"),
        ];
        for (count, what) in counts.into_iter().filter(|(count, _)| *count > 0) {
            note += &format!("; {} {what}", thousands(count));
        }
        if let Some(limit) = self.limit_reached().filter(|_| self.frontier.waiting() > 0) {
            note += &format!(". Stopped at the limit of {}", model::counted(limit.0, limit.1));
        }
        let total = (pages + self.frontier.waiting()).min(self.plan().request.max_pages.into());
        Progress { done: pages, total: Some(total), note: note + "." }
    }

    /// What earlier runs did, before the first call of `next`.
    pub(crate) fn restore(&mut self, tally: Tally, found: &[Finding]) {
        let is_join = self.plan().is_join();
        self.tally = tally;
        self.found = found.iter().map(|finding| report::identity(finding, is_join)).collect();
    }

    pub(crate) fn restore_page(&mut self, url: &str, leads: &[Lead], is_public: bool) {
        self.frontier.restore(url, leads, is_public);
    }

    fn held_pages(&self) -> usize {
        self.held.values().map(Vec::len).sum()
    }

    fn time_left(&self) -> Duration {
        let allowed =
            Duration::from_secs(self.plan().request.max_seconds.unwrap_or(u32::MAX).into());
        allowed.saturating_sub(self.tally().elapsed)
    }

    /// With its unit.
    fn limit_reached(&self) -> Option<(u64, &'static str)> {
        let request = &self.plan().request;
        let limits = [
            (self.tally.pages, request.max_pages.into(), "page"),
            (self.tally.bytes, request.max_bytes.unwrap_or(u64::MAX), "byte"),
            (self.found.len() as u64, MOST_FINDINGS as u64, "result"),
            (
                self.tally().elapsed.as_secs(),
                request.max_seconds.map_or(u64::MAX, u64::from),
                "second",
            ),
        ];
        limits.into_iter().find(|(used, most, _)| used >= most).map(|(_, most, unit)| (most, unit))
    }

    fn hand_out(&mut self) {
        let (request, held) = (&self.plan().request, self.held_pages());
        let pages_left =
            (request.max_pages as usize).saturating_sub(self.tally.pages as usize + held);
        let at_once = pages_left.min(request.connections.into());
        if self.limit_reached().is_some() || held >= MOST_HELD {
            return;
        }
        while self.tasks.len() < at_once
            && let Some(turn) = self.frontier.next_turn()
        {
            let page = turn.id;
            let task = self.tasks.spawn(self.visitor.clone().visit(turn, self.answers.clone()));
            self.pages_of_tasks.insert(task.id(), page);
        }
    }

    fn crashed(&self, crash: &task::JoinError) -> Outcome {
        let page = self.pages_of_tasks.get(&crash.id());
        let url = page.map(|page| self.frontier.url(*page).into()).unwrap_or_default();
        let why = format!("The page could not be read: {crash}.");
        Outcome::Done(Visit { url, is_public: true, ..Visit::default() }.failed(why, None))
    }

    fn hold(&mut self, question: String, page: PageId, seen: Seen) {
        if self.answers.contains_key(&question) {
            return self.judge_again(page, seen);
        }
        self.unasked.extend((!self.held.contains_key(&question)).then(|| question.clone()));
        self.held.entry(question).or_default().push((page, seen));
    }

    fn judge_again(&mut self, page: PageId, seen: Seen) {
        let task = self.tasks.spawn(self.visitor.clone().judge(seen, self.answers.clone()));
        self.pages_of_tasks.insert(task.id(), page);
    }

    fn note(&mut self, page: PageId, mut visit: Visit) -> Box<Visit> {
        self.frontier.record(page, &visit.leads, visit.is_public);
        let is_join = self.plan().is_join();
        visit.found.retain(|finding| {
            self.found.len() < MOST_FINDINGS
                && self.found.insert(report::identity(finding, is_join))
        });
        self.tally.skipped += u64::from(visit.is_skipped);
        self.tally.pages += u64::from(!visit.is_skipped);
        self.tally.failed += u64::from(!visit.is_skipped && visit.error.is_some());
        self.tally.bytes += visit.bytes;
        Box::new(visit)
    }
}
