//! Looking many names up at a pace that a home router bears.

use std::net::IpAddr;

use futures::{StreamExt, stream};
use model::Timestamp;
use net::LookupError;
use world::{HostName, Observation};

use crate::Survey;

/// How many names to look up before storing them, so that buildings rise meanwhile.
pub(crate) const BATCH: usize = 96;
const AT_ONCE: usize = 32;

/// Empty if the name has no address, and `None` if DNS gave no answer.
pub(crate) type Answer = Option<Vec<IpAddr>>;

impl Survey {
    /// One answer for each name, in order.
    pub(crate) async fn look_up(&self, names: Vec<String>) -> Vec<Answer> {
        let ask = |name: String| async move {
            // The final dot keeps the system's search domains from being tried.
            match self.resolver.lookup(&format!("{name}.")).await {
                Ok(addresses) => Some(addresses),
                Err(LookupError::NotFound(_) | LookupError::Invalid(_)) => Some(Vec::new()),
                Err(_) => None,
            }
        };
        stream::iter(names).map(ask).buffered(AT_ONCE).collect().await
    }
}

/// Whether the resolver seems to be gone, as opposed to a few names being broken.
pub(crate) fn is_silence(answers: &[Answer]) -> bool {
    answers.len() >= AT_ONCE && answers.iter().all(Option::is_none)
}

pub(crate) fn standing_at(name: &HostName, addresses: &[IpAddr]) -> Vec<Observation> {
    let at = Timestamp::now();
    let seen = |address: &IpAddr| Observation {
        name: Some(name.clone()),
        address: Some(*address),
        hits: 0,
        at,
    };
    addresses.iter().map(seen).collect()
}
