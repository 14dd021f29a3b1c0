//! The one interface that sources, mediators and gateways share.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures::future::BoxFuture;
use model::Problem;
use model::search::{SourceReport, SourceStatus};
use tokio::time::Instant;
use xmlql::{Limits, Part, Query};

pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
pub(crate) const LONGEST_TIMEOUT: Duration = Duration::from_secs(120);
pub(crate) const MOST_LAYERS: u32 = 16;
pub(crate) const OUTPUT_LIMIT_BYTES: usize = 128 << 20;
const ROW_LIMIT: usize = 5_000_000;

pub(crate) trait QueryEngine: Send + Sync {
    fn name(&self) -> &str;

    /// Returns by the inquiry's deadline. Dropping the future stops the work, downstream too.
    fn ask<'a>(&'a self, inquiry: &'a Inquiry) -> BoxFuture<'a, Result<Contribution, Problem>>;
}

#[derive(Clone)]
pub(crate) enum Asked {
    XmlQl(Arc<Query>),
    Words(String),
}

#[derive(Clone)]
pub(crate) struct Inquiry {
    /// The same on every server that the question reaches.
    pub id: String,
    pub asked: Asked,
    pub deadline: Instant,
    pub layers_left: u32,
    /// It is the check of a saved search.
    pub is_watched: bool,
}

#[derive(Default)]
pub(crate) struct Contribution {
    pub parts: Vec<Part>,
    /// Instead of `parts`, from an engine that was told that it answers alone.
    pub whole: Option<String>,
    /// Its name and time are filled in by whoever asked.
    pub report: SourceReport,
}

impl Asked {
    pub fn parse(text: &str, words: bool) -> Result<Self, Problem> {
        match words {
            true if text.len() > 1000 => {
                Err(Problem::invalid("query", "Search for at most 1,000 bytes of words."))
            }
            true => Ok(Self::Words(text.into())),
            false => Ok(Self::XmlQl(Arc::new(Query::parse(text).map_err(query_fault)?))),
        }
    }
}

pub(crate) fn query_fault(error: xmlql::Error) -> Problem {
    Problem::invalid("query", error)
}

/// Whether this source, or any below it, left something out.
pub(crate) fn is_partial(report: &SourceReport) -> bool {
    !matches!(report.status, SourceStatus::Ok | SourceStatus::Seen)
        || report.sources.iter().any(is_partial)
}

/// Evaluates on a thread of its own, which stops at the deadline or when the future is dropped.
pub(crate) async fn evaluate<T: Send + 'static>(
    deadline: Instant,
    work: impl FnOnce(Limits) -> Result<T, xmlql::Error> + Send + 'static,
) -> Result<T, Problem> {
    struct CancelOnDrop(Arc<AtomicBool>);
    impl Drop for CancelOnDrop {
        fn drop(&mut self) {
            self.0.store(true, Ordering::Relaxed);
        }
    }
    let guard = CancelOnDrop(Arc::default());
    let (cancelled, deadline) = (guard.0.clone(), deadline.into_std());
    crate::compute(move || {
        work(Limits {
            rows: ROW_LIMIT,
            output_bytes: OUTPUT_LIMIT_BYTES,
            deadline,
            cancelled: &cancelled,
        })
        .map_err(query_fault)
    })
    .await
}
