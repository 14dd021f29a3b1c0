//! Ids, requests, replies and events that cross the wire.

pub mod diff;
pub mod rules;
