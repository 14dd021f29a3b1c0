//! Carries a question to another server, with one layer fewer and less time.

use std::time::Duration;

use futures::future::BoxFuture;
use model::Problem;
use net::{Fetcher, HeaderValue, Method, header};
use peers::Peer;
use tokio::time::{Instant, timeout_at};

use crate::engine::{Contribution, Inquiry, OUTPUT_LIMIT_BYTES, QueryEngine};
use crate::wire;

/// Kept back at each hop, at least, for the answer's way home.
const LEAST_MARGIN: Duration = Duration::from_millis(20);

pub(crate) struct Gateway {
    pub peer: Peer,
    pub fetcher: Fetcher,
}

/// Whatever a peer does wrong, it is the peer that is unavailable, not the query that is invalid.
fn failed(why: impl ToString) -> Problem {
    Problem::Unavailable(why.to_string())
}

impl Gateway {
    async fn call(&self, inquiry: &Inquiry) -> Result<Contribution, Problem> {
        let left = inquiry.deadline.saturating_duration_since(Instant::now());
        let onward = left.saturating_sub((left / 8).max(LEAST_MARGIN));
        let mut request = self.peer.request("/mediator").map_err(failed)?;
        request.method = Method::POST;
        request.headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/xml"));
        request.body = Some(wire::write_request(inquiry, onward).into());
        // The deadline comes first, so that lateness is reported as that.
        (request.limits.total, request.limits.idle) = (left * 2, left * 2);
        request.limits.body_bytes = OUTPUT_LIMIT_BYTES;

        let late = |_| failed(format!("It did not answer within {} ms.", left.as_millis()));
        let reply = timeout_at(inquiry.deadline, peers::call(&self.fetcher, &request))
            .await
            .map_err(late)??;
        let asked = inquiry.asked.clone();
        crate::compute(move || {
            wire::read_response(&reply.body, &asked)
                .map_err(|why| failed(format!("Its answer cannot be used: {why}")))
        })
        .await
    }
}

impl QueryEngine for Gateway {
    fn name(&self) -> &str {
        &self.peer.summary.name
    }

    fn ask<'a>(&'a self, inquiry: &'a Inquiry) -> BoxFuture<'a, Result<Contribution, Problem>> {
        Box::pin(self.call(inquiry))
    }
}
