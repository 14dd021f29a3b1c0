//! Ids, requests, replies and events that cross the wire. Compiled for the server and the browser.

pub mod account;
pub mod callback;
pub mod channel;
pub mod city;
pub mod diff;
mod event;
pub mod id;
pub mod job;
mod listing;
pub mod peer;
mod problem;
pub mod rules;
pub mod search;
pub mod settings;
mod time;
pub mod watch;
pub mod watchlist;
pub mod world;

pub use account::Caller;
pub use event::{Event, Frame};
pub use listing::{Listing, Paging};
pub use problem::Problem;
pub use time::Timestamp;
