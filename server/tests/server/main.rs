//! The built program, driven from outside.

#![allow(clippy::unwrap_used)]

mod api;
mod backup;
mod faults;
mod instance;
mod limits;
mod machines;
mod mediators;
mod nginx;
mod notes;
mod operating;
mod pdf;
mod permissions;
mod released;
mod robot;
mod survey;
mod telling;
mod watch_cases;
