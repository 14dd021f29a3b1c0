//! A statement written once, with `$1` placeholders, and run on either database.
//!
//! The futures that reach the drivers are boxed. Otherwise each caller would hold, and compile, a
//! copy of them: tens of kilobytes for every open socket, and megabytes of code.

use std::borrow::Cow;
use std::fmt::Write;

use futures::FutureExt;
use futures::future::BoxFuture;
use sqlx::{AssertSqlSafe, Encode, Type};

use crate::db::Pool;
use crate::tx::Connection;
use crate::{Bind, BindRow, Db, Dialect, FromRow, Result, Row, Tx, Value};

/// Give `rows` no more than this. SQLite takes 32,766 values in one statement.
pub const ROWS_PER_STATEMENT: usize = 1024;

pub fn sql(text: &'static str) -> Query {
    Query { text: text.into(), values: Vec::new(), rows: Vec::new(), row_width: 0 }
}

/// For text put together from the program's own fragments. What users typed goes through `bind`.
pub fn sql_built(text: String) -> Query {
    Query { text: text.into(), ..sql("") }
}

#[must_use]
pub struct Query {
    text: Cow<'static, str>,
    values: Vec<Value>,
    rows: Vec<Value>,
    row_width: usize,
}

/// Where a statement runs: `&db` for a read, `&mut tx` for anything in a transaction.
pub enum Target<'a> {
    Db(&'a Db),
    Tx(&'a mut Tx),
}

impl<'a> From<&'a Db> for Target<'a> {
    fn from(db: &'a Db) -> Self {
        Self::Db(db)
    }
}

impl<'a> From<&'a mut Tx> for Target<'a> {
    fn from(tx: &'a mut Tx) -> Self {
        Self::Tx(tx)
    }
}

impl Query {
    pub fn bind(mut self, value: impl Bind) -> Self {
        self.values.push(value.value());
        self
    }

    /// Fills the marker `$rows`, as in `VALUES $rows` or `IN ($rows)`.
    /// With no rows the statement is not run, and returns nothing.
    pub fn rows<R: BindRow>(mut self, rows: impl IntoIterator<Item = R>) -> Self {
        self.row_width = R::WIDTH;
        rows.into_iter().for_each(|row| row.push_to(&mut self.rows));
        self
    }

    /// As [`Query::rows`], for rows whose width is known only at run time.
    pub(crate) fn values(self, row_width: usize, rows: Vec<Value>) -> Self {
        Self { rows, row_width, ..self }
    }

    pub async fn all<'a, T: FromRow>(self, on: impl Into<Target<'a>>) -> Result<Vec<T>> {
        self.boxed_fetch(on.into()).await?.into_iter().map(T::from_row).collect()
    }

    pub async fn optional<'a, T: FromRow>(self, on: impl Into<Target<'a>>) -> Result<Option<T>> {
        self.boxed_fetch(on.into()).await?.into_iter().next().map(T::from_row).transpose()
    }

    pub async fn one<'a, T: FromRow>(self, on: impl Into<Target<'a>>) -> Result<T> {
        self.optional(on).await?.ok_or_else(|| sqlx::Error::RowNotFound.into())
    }

    /// Returns the number of rows changed.
    #[inline(never)]
    pub fn execute(self, tx: &mut Tx) -> BoxFuture<'_, Result<u64>> {
        self.change(tx).boxed()
    }

    async fn change(self, tx: &mut Tx) -> Result<u64> {
        if self.lacks_rows() {
            return Ok(0);
        }
        Ok(match tx.connection() {
            Connection::Sqlite(on) => self.for_sqlite().execute(on).await?.rows_affected(),
            Connection::Postgres(on) => self.for_postgres().execute(on).await?.rows_affected(),
        })
    }

    /// Runs a write in a transaction of its own.
    pub async fn commit(self, db: &Db) -> Result<u64> {
        let mut tx = db.begin().await?;
        let changed = self.execute(&mut tx).await?;
        tx.commit().await?;
        Ok(changed)
    }

    #[inline(never)]
    fn boxed_fetch(self, target: Target<'_>) -> BoxFuture<'_, Result<Vec<Row>>> {
        self.fetch(target).boxed()
    }

    async fn fetch(self, target: Target<'_>) -> Result<Vec<Row>> {
        if self.lacks_rows() {
            return Ok(Vec::new());
        }
        let sqlite = |rows: Vec<_>| rows.into_iter().map(Row::Sqlite).collect();
        let postgres = |rows: Vec<_>| rows.into_iter().map(Row::Postgres).collect();
        Ok(match target {
            Target::Db(db) => match db.pool() {
                Pool::Sqlite { readers, .. } => sqlite(self.for_sqlite().fetch_all(readers).await?),
                Pool::Postgres(pool) => postgres(self.for_postgres().fetch_all(pool).await?),
            },
            Target::Tx(tx) => match tx.connection() {
                Connection::Sqlite(on) => sqlite(self.for_sqlite().fetch_all(on).await?),
                Connection::Postgres(on) => postgres(self.for_postgres().fetch_all(on).await?),
            },
        })
    }

    fn lacks_rows(&self) -> bool {
        self.row_width > 0 && self.rows.is_empty()
    }

    fn for_sqlite(self) -> Prepared<sqlx::Sqlite> {
        let keep = self.worth_keeping_prepared();
        self.expand(Dialect::Sqlite).prepare().persistent(keep)
    }

    fn for_postgres(self) -> Prepared<sqlx::Postgres> {
        let keep = self.worth_keeping_prepared();
        self.expand(Dialect::Postgres).prepare().persistent(keep)
    }

    /// Each number of rows is another statement, and the odd ones would flush the cache.
    fn worth_keeping_prepared(&self) -> bool {
        let count = self.rows.len() / self.row_width.max(1);
        count <= 4 || count == ROWS_PER_STATEMENT
    }

    /// Writes `$rows` out. SQLite looks numbered placeholders up in a list, which is quadratic
    /// in their number, so there they all become `?`.
    fn expand(self, dialect: Dialect) -> Self {
        let Self { text, values: numbered, mut rows, row_width } = self;
        if row_width == 0 {
            return Self { text, values: numbered, rows, row_width };
        }
        let mut expanded = String::with_capacity(text.len() + rows.len() * 6);
        let mut values = Vec::with_capacity(numbered.len() + rows.len());
        let mut place = |expanded: &mut String, value| {
            values.push(value);
            match dialect {
                Dialect::Sqlite => expanded.push('?'),
                Dialect::Postgres => _ = write!(expanded, "${}", values.len()),
            }
        };
        let mut parts = text.split('$');
        expanded.extend(parts.next());
        for part in parts {
            let after_digits = part.trim_start_matches(|c: char| c.is_ascii_digit());
            if let Ok(number) = part[..part.len() - after_digits.len()].parse::<usize>() {
                place(&mut expanded, numbered[number - 1].clone());
                expanded.push_str(after_digits);
            } else if let Some(rest) = part.strip_prefix("rows") {
                for (index, value) in rows.drain(..).enumerate() {
                    let new_row = if index == 0 { "(" } else { "),(" };
                    expanded.push_str(if index % row_width == 0 { new_row } else { "," });
                    place(&mut expanded, value);
                }
                expanded.extend([")", rest]);
            } else {
                expanded.extend(["$", part]);
            }
        }
        Self { text: expanded.into(), values, rows, row_width: 0 }
    }

    fn prepare<D: sqlx::Database>(self) -> Prepared<D>
    where
        Option<i64>: Encode<'static, D> + Type<D>,
        Option<f64>: Encode<'static, D> + Type<D>,
        Option<bool>: Encode<'static, D> + Type<D>,
        Option<String>: Encode<'static, D> + Type<D>,
        Option<Vec<u8>>: Encode<'static, D> + Type<D>,
    {
        let query = sqlx::query(AssertSqlSafe(self.text));
        self.values.into_iter().fold(query, |query, value| match value {
            Value::Integer(value) => query.bind(value),
            Value::Real(value) => query.bind(value),
            Value::Boolean(value) => query.bind(value),
            Value::Text(value) => query.bind(value),
            Value::Bytes(value) => query.bind(value),
        })
    }
}

type Prepared<D> = sqlx::query::Query<'static, D, <D as sqlx::Database>::Arguments>;

/// `text` as part of a pattern for `LIKE ... ESCAPE '!'`, matching only itself.
pub fn like_literal(text: &str) -> String {
    text.replace('!', "!!").replace('%', "!%").replace('_', "!_")
}
