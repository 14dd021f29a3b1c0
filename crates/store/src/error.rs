//! What can go wrong in storage, and what callers are told about it.

use std::sync::Arc;

use model::Problem;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Sql(Arc<sqlx::Error>),
    #[error("a stored value cannot be read: {0}")]
    Corrupt(String),
    #[error("cannot open the database: {0}")]
    Open(String),
    #[error(
        "this data was written by a newer Cyberscape and was left untouched; upgrade to open it"
    )]
    NewerFormat,
    #[error("the database holds data already; restore into a new data folder or database")]
    NotEmpty,
    #[error("the database is closed")]
    Closed,
}

impl Error {
    pub fn is_duplicate(&self) -> bool {
        let Self::Sql(error) = self else { return false };
        error.as_database_error().is_some_and(|error| error.is_unique_violation())
    }

    /// Whether the database is down, locked or full, as opposed to refusing a statement.
    pub fn is_outage(&self) -> bool {
        let Self::Sql(error) = self else { return matches!(self, Self::Closed) };
        match &**error {
            sqlx::Error::Io(_) | sqlx::Error::PoolTimedOut | sqlx::Error::PoolClosed => true,
            sqlx::Error::Database(error) => {
                let code = error.code().unwrap_or_default();
                if error.try_downcast_ref::<sqlx::sqlite::SqliteError>().is_some() {
                    // BUSY, LOCKED, IOERR, FULL and CANTOPEN, in the low byte of an extended code.
                    code.parse::<i32>()
                        .is_ok_and(|code| matches!(code & 0xff, 5 | 6 | 10 | 13 | 14))
                } else {
                    // SQLSTATE classes: connection, rollback, resources, operator intervention.
                    // The last is a transaction that was ended for idling.
                    matches!(code.get(..2), Some("08" | "40" | "53" | "57")) || code == "25P03"
                }
            }
            _ => false,
        }
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        Self::Sql(Arc::new(error))
    }
}

/// The cause goes to the log, since it can name tables and hosts.
impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        tracing::error!(%error, "storage failed");
        if error.is_outage() {
            Self::Unavailable("The database is not available. Try again in a moment.".into())
        } else {
            Self::Internal("The server could not use its database. Its log has the cause.".into())
        }
    }
}
