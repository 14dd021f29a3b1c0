//! Copies everything from one database to another, of the same kind or not.

use std::path::Path;

use futures::{StreamExt, TryStreamExt};
use sqlx::AssertSqlSafe;

use crate::db::Pool;
use crate::tx::Connection;
use crate::{
    Db, Dialect, Error, Location, ROWS_PER_STATEMENT, Result, Row, Tx, Value, sql, sql_built,
    text_index,
};

/// SQLite takes 32,766 values in one statement.
const VALUES_PER_STATEMENT: usize = 32_000;
const BYTES_PER_STATEMENT: usize = 8 << 20;

struct Table {
    name: String,
    /// Whether its first column is a number that is never given out twice.
    is_numbered: bool,
    /// Each with its declared type.
    columns: Vec<(String, String)>,
}

impl Db {
    /// Writes this moment's data to a new SQLite file, and opens that. Others can go on writing.
    pub async fn snapshot(&self, file: &Path) -> Result<Db> {
        let location = Location::Sqlite(file.into());
        if self.dialect() == Dialect::Sqlite {
            sql("VACUUM INTO $1").bind(&*file.to_string_lossy()).all::<Row>(self).await?;
            return Db::open(&location).await;
        }
        let snapshot = Db::open(&location).await?;
        let mut reading = self.begin().await?;
        sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            .execute(&mut reading)
            .await?;
        let tables = tables(&snapshot).await?;
        let mut writing = snapshot.begin().await?;
        copy(&tables, &mut reading, &mut writing).await?;
        writing.commit().await?;
        Ok(snapshot)
    }

    /// Fills an empty database from a snapshot, once the returned transaction is committed.
    pub async fn restore(&self, snapshot: &Db) -> Result<Tx> {
        assert!(matches!(snapshot.pool(), Pool::Sqlite { .. }), "snapshots are SQLite files");
        let tables = tables(snapshot).await?;
        let mut writing = self.begin().await?;
        for Table { name, .. } in &tables {
            let any = sql_built(format!("SELECT 1 FROM {name} LIMIT 1"));
            if any.optional::<i64>(&mut writing).await?.is_some() {
                return Err(Error::NotEmpty);
            }
        }
        copy(&tables, &mut snapshot.begin().await?, &mut writing).await?;
        Ok(writing)
    }
}

/// In the order that they were made, so each follows those that it refers to. The text index is
/// left out, being different in each database.
async fn tables(sqlite: &Db) -> Result<Vec<Table>> {
    let names: Vec<(String, bool)> =
        sql("SELECT name, sql LIKE '%AUTOINCREMENT%' FROM sqlite_schema
         WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND name NOT GLOB '_sqlx*'
           AND name NOT GLOB 'text_index*' ORDER BY rowid")
        .all(sqlite)
        .await?;
    let mut tables = Vec::new();
    for (name, is_numbered) in names {
        let columns = sql("SELECT name, type FROM pragma_table_info($1) ORDER BY cid");
        let columns: Vec<(String, String)> = columns.bind(&name).all(sqlite).await?;
        // They go into statements, and a snapshot is a file that anyone could have written.
        let is_plain = |name: &str| name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
        if !is_plain(&name) || !columns.iter().all(|(name, _)| is_plain(name)) {
            return Err(Error::Corrupt(format!("the table {name:?} is not one of Cyberscape's")));
        }
        tables.push(Table { name, is_numbered, columns });
    }
    Ok(tables)
}

async fn copy(tables: &[Table], from: &mut Tx, to: &mut Tx) -> Result<()> {
    for table in tables {
        table.copy_rows(from, to).await?;
        if table.is_numbered {
            table.copy_counter(from, to).await?;
        }
    }
    text_index::rebuild(to).await
}

impl Table {
    async fn copy_rows(&self, from: &mut Tx, to: &mut Tx) -> Result<()> {
        let (name, width) = (&self.name, self.columns.len());
        let columns = Vec::from_iter(self.columns.iter().map(|(name, _)| &**name)).join(", ");
        let select = AssertSqlSafe(format!("SELECT {columns} FROM {name} ORDER BY 1"));
        let mut rows = match from.connection() {
            Connection::Sqlite(on) => sqlx::query(select).fetch(on).map_ok(Row::Sqlite).boxed(),
            Connection::Postgres(on) => sqlx::query(select).fetch(on).map_ok(Row::Postgres).boxed(),
        };
        let insert = |values| {
            sql_built(format!("INSERT INTO {name} ({columns}) VALUES $rows")).values(width, values)
        };
        let full = (ROWS_PER_STATEMENT * width).min(VALUES_PER_STATEMENT);
        let (mut values, mut bytes) = (Vec::new(), 0);
        while let Some(row) = rows.try_next().await? {
            for (index, (_, kind)) in self.columns.iter().enumerate() {
                let value = read(&row, index, kind)?;
                bytes += match &value {
                    Value::Text(Some(text)) => text.len(),
                    Value::Bytes(Some(blob)) => blob.len(),
                    _ => 0,
                };
                values.push(value);
            }
            if values.len() >= full || bytes >= BYTES_PER_STATEMENT {
                insert(std::mem::take(&mut values)).execute(to).await?;
                bytes = 0;
            }
        }
        insert(values).execute(to).await.map(drop)
    }

    /// Clients remember ids and event numbers, those of deleted rows too.
    async fn copy_counter(&self, from: &mut Tx, to: &mut Tx) -> Result<()> {
        let (name, column) = (&self.name, &self.columns[0].0);
        let last = match from.dialect() {
            Dialect::Sqlite => sql("SELECT seq FROM sqlite_sequence WHERE name = $1").bind(name),
            Dialect::Postgres => {
                sql("SELECT pg_sequence_last_value(pg_get_serial_sequence($1, $2)::regclass)")
                    .bind(name)
                    .bind(column)
            }
        };
        let last = last.optional::<Option<i64>>(from).await?.flatten();
        let Some(last) = last.filter(|last| *last > 0) else { return Ok(()) };
        let set = match to.dialect() {
            Dialect::Sqlite => {
                sql("DELETE FROM sqlite_sequence WHERE name = $1").bind(name).execute(to).await?;
                sql("INSERT INTO sqlite_sequence (name, seq) VALUES ($1, $2)").bind(name).bind(last)
            }
            Dialect::Postgres => sql("SELECT setval(pg_get_serial_sequence($1, $2), $3)")
                .bind(name)
                .bind(column)
                .bind(last),
        };
        set.execute(to).await.map(drop)
    }
}

fn read(row: &Row, index: usize, declared_type: &str) -> Result<Value> {
    Ok(match declared_type {
        "INTEGER" => Value::Integer(row.at(index)?),
        "REAL" => Value::Real(row.at(index)?),
        "BOOLEAN" => Value::Boolean(row.at(index)?),
        "TEXT" => Value::Text(row.at(index)?),
        _ => Value::Bytes(row.at(index)?),
    })
}
