//! Asks several engines at once. One that is slow, dead or garbled costs only its own part.

use futures::future::BoxFuture;
use futures::stream::{FuturesUnordered, StreamExt};
use model::Problem;
use model::search::{SourceReport, SourceStatus};
use tokio::sync::watch;
use tokio::time::Instant;

use crate::engine::{Contribution, Inquiry, QueryEngine};

pub(crate) struct Mediator {
    pub engines: Vec<Box<dyn QueryEngine>>,
    /// What has come so far, with a place for each engine.
    pub gathered: watch::Sender<Vec<Contribution>>,
}

/// The parts in the order of the engines, whichever was faster.
pub(crate) fn merge<'a>(
    each: impl Iterator<Item = &'a Contribution>,
) -> (Vec<xmlql::Part>, Vec<SourceReport>) {
    each.fold(Default::default(), |(mut parts, mut reports), one| {
        parts.extend_from_slice(&one.parts);
        reports.push(one.report.clone());
        (parts, reports)
    })
}

impl Mediator {
    pub fn new(engines: Vec<Box<dyn QueryEngine>>) -> Self {
        let waiting = |name: &str| SourceReport {
            name: name.into(),
            status: SourceStatus::Waiting,
            ..SourceReport::default()
        };
        let gathered = engines.iter().map(|engine| Contribution {
            report: waiting(engine.name()),
            ..Contribution::default()
        });
        Self { gathered: watch::Sender::new(gathered.collect()), engines }
    }

    async fn gather(&self, inquiry: &Inquiry) -> Result<Contribution, Problem> {
        let started = Instant::now();
        let asks = self
            .engines
            .iter()
            .enumerate()
            .map(async |(index, engine)| (index, engine.ask(inquiry).await));
        let mut asks: FuturesUnordered<_> = asks.collect();
        while let Some((index, outcome)) = asks.next().await {
            let is_late = Instant::now() >= inquiry.deadline;
            let mut contribution = match outcome {
                Ok(contribution) => contribution,
                // A fault in the query itself gives no partial answer.
                Err(problem @ Problem::Invalid { .. }) if !is_late => return Err(problem),
                Err(problem) => {
                    let status = if is_late { SourceStatus::Timeout } else { SourceStatus::Error };
                    let report = SourceReport {
                        status,
                        error: Some(problem.to_string()),
                        ..SourceReport::default()
                    };
                    Contribution { report, ..Contribution::default() }
                }
            };
            contribution.report.name = self.engines[index].name().into();
            contribution.report.ms = started.elapsed().as_millis() as u64;
            self.gathered.send_modify(|gathered| gathered[index] = contribution);
        }
        let mut all = Contribution::default();
        for one in self.gathered.send_replace(Vec::new()) {
            all.parts.extend(one.parts);
            all.whole = all.whole.or(one.whole);
            all.report.rows += one.report.rows;
            all.report.sources.push(one.report);
        }
        Ok(all)
    }
}

impl QueryEngine for Mediator {
    fn name(&self) -> &str {
        "mediator"
    }

    fn ask<'a>(&'a self, inquiry: &'a Inquiry) -> BoxFuture<'a, Result<Contribution, Problem>> {
        Box::pin(self.gather(inquiry))
    }
}
