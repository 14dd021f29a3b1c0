//! Routes, components and server functions, by feature. Rendered on the server, then hydrated.

#![recursion_limit = "256"]

mod account;
mod chat;
mod error;
mod frame;
mod home;
pub mod live;
mod look;
pub mod map;
mod menu;
mod notes;
mod places;
mod robot;
mod routes;
mod saved;
mod search;
#[cfg(feature = "ssr")]
pub mod server;
mod share;
mod status;
mod survey;
mod tours;
pub mod ui;
mod viewer;
mod watch;

pub use error::{AppError, Reply};
pub use routes::{MapApp, PagesApp, is_map_path};
pub use saved::Saved;
pub use viewer::{Viewer, use_viewer};
