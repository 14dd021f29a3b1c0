//! The source: all that this server holds, as far as the caller may see it.

use futures::future::BoxFuture;
use model::search::{SourceReport, SourceStatus};
use model::{Caller, Problem};
use xmlql::Query;

use crate::Search;
use crate::engine::{Asked, Contribution, Inquiry, QueryEngine, evaluate};
use crate::sources::Loaded;

pub(crate) struct Local {
    pub search: Search,
    pub caller: Caller,
    pub name: String,
    /// It has had this question by another route, and gives no rows again.
    pub has_answered: bool,
    /// Nobody else's parts will join its own, so it can give the finished answer.
    pub is_alone: bool,
}

impl Local {
    async fn answer(&self, inquiry: &Inquiry) -> Result<Contribution, Problem> {
        match &inquiry.asked {
            _ if self.has_answered => {
                let report = SourceReport {
                    status: SourceStatus::Seen,
                    documents: Some(Vec::new()),
                    ..SourceReport::default()
                };
                Ok(Contribution { report, ..Contribution::default() })
            }
            Asked::Words(words) => self.search.find_words(&self.caller, words, inquiry).await,
            Asked::XmlQl(query) => {
                let load = tokio::time::timeout_at(
                    inquiry.deadline,
                    self.search.load_documents(&self.caller, query),
                )
                .await;
                let loaded = load.map_err(|_| {
                    Problem::invalid(
                        "query",
                        "The documents could not be read within the time limit.",
                    )
                })??;
                run(query.clone(), loaded, self.is_alone, inquiry).await
            }
        }
    }
}

pub(crate) async fn run(
    query: std::sync::Arc<Query>,
    loaded: Loaded,
    is_alone: bool,
    inquiry: &Inquiry,
) -> Result<Contribution, Problem> {
    evaluate(inquiry.deadline, move |limits| {
        let find = |name: &str| loaded.documents.get(name).map(|document| &**document);
        let (parts, whole, rows) = if is_alone {
            query.answer(&find, limits).map(|(xml, rows)| (Vec::new(), Some(xml), rows))?
        } else {
            let parts = query.parts(&find, limits)?;
            let rows = parts.iter().map(|part| part.rows).sum();
            (parts, None, rows)
        };
        let report = SourceReport {
            rows: rows as u64,
            documents: Some(loaded.known),
            ..SourceReport::default()
        };
        Ok(Contribution { parts, whole, report })
    })
    .await
}

impl QueryEngine for Local {
    fn name(&self) -> &str {
        &self.name
    }

    fn ask<'a>(&'a self, inquiry: &'a Inquiry) -> BoxFuture<'a, Result<Contribution, Problem>> {
        Box::pin(self.answer(inquiry))
    }
}
