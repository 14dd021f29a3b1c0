//! The built program, driven from outside.

#![allow(clippy::unwrap_used)]

mod api;
mod backup;
mod faults;
mod instance;
mod mediators;
mod notes;
mod pdf;
mod robot;
mod survey;
mod telling;
mod watch_cases;
