//! Loopback servers for tests: an HTTP origin and a DNS server. Each stops when dropped.
#![allow(clippy::unwrap_used, reason = "a broken fixture should fail the test that uses it")]

mod dns;
mod origin;

pub use dns::DnsServer;
pub use origin::{Ending, Origin, Page, Received};
