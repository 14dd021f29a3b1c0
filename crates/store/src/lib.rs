//! SQLite and PostgreSQL behind one interface, with the job table and the event log.
//!
//! Services write each query once with [`sql`], run reads on a [`Db`] and writes in a [`Tx`].

pub mod clock;
mod copy;
mod db;
mod error;
pub mod events;
pub mod jobs;
mod migrate;
mod packed;
mod query;
mod roster;
mod row;
pub mod settings;
mod sqlite_writer;
#[cfg(feature = "testing")]
pub mod testing;
pub mod text_index;
mod tx;
mod value;

pub use db::{Db, Dialect, Location};
pub use error::{Error, Result};
pub use packed::{Packed, pack, unpack};
pub use query::{Query, ROWS_PER_STATEMENT, Target, like_literal, sql, sql_built};
pub use roster::Roster;
pub use row::{Column, FromRow, Row};
pub use tx::Tx;
pub use value::{Bind, BindRow, Json, Named, Value};
