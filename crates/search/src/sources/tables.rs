//! Tables of outside databases, read with a query's conditions pushed down to SQL.
//!
//! SQL only narrows: every row that could match is returned, and the evaluator has the last word.

use model::Problem;
use model::search::OutsideTable;
use net::Reach;
use store::{Db, Dialect, Location, Row, sql, sql_built};
use xmlql::{Builder, Comparison, Constraint, Document, Field, Query, to_name};

use super::{ROWS_READ, add_record, shape, too_many};
use crate::Search;

struct Table {
    db: Db,
    /// Quoted, as are the columns' own names.
    name: String,
    columns: Vec<Column>,
}

struct Column {
    element: String,
    quoted: String,
    is_integer: bool,
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

fn refused(why: impl ToString) -> Problem {
    Problem::invalid("database_url", why)
}

impl Search {
    pub(super) async fn table_shape(&self, table: &OutsideTable) -> Result<String, Problem> {
        let table = self.open_table(table).await?;
        Ok(shape::of_records(
            "table",
            "row",
            &Vec::from_iter(table.columns.iter().map(|column| &*column.element)),
        ))
    }

    pub(super) async fn read_table(
        &self,
        id: i64,
        name: &str,
        query: &Query,
    ) -> Result<Document, Problem> {
        let down = |why: String| Problem::Unavailable(format!("“{name}” cannot be read: {why}"));
        let outside = serde_json::from_str(&store::unpack(&self.content(id).await?, "")?)
            .map_err(|error| down(error.to_string()))?;
        let table = self.open_table(&outside).await.map_err(|problem| down(problem.to_string()))?;

        let mut patterns = Vec::new();
        let conditions = query
            .constraints(name, "table", "row")
            .into_iter()
            .filter_map(|constraint| table.condition(&constraint, &mut patterns));
        let conditions =
            conditions.fold("TRUE".to_owned(), |all, one| format!("{all} AND ({one})"));
        let columns = Vec::from_iter(
            table.columns.iter().map(|column| format!("CAST({} AS TEXT)", column.quoted)),
        )
        .join(", ");
        let select = sql_built(format!(
            "SELECT {columns} FROM {} WHERE {conditions} LIMIT {}",
            table.name,
            ROWS_READ + 1
        ));
        let rows: Vec<Row> = patterns
            .iter()
            .fold(select, store::Query::bind)
            .all(&table.db)
            .await
            .map_err(|error| down(error.to_string()))?;
        if rows.len() > ROWS_READ {
            return Err(too_many(name, "Compare a column with a value in the pattern for <row>."));
        }
        let mut builder = Builder::new("table");
        for row in rows {
            // A value that is not text, such as a blob, is left out like a null.
            let values = Vec::from_iter(
                (0..table.columns.len())
                    .map(|index| row.at::<Option<String>>(index).unwrap_or_default()),
            );
            add_record(
                &mut builder,
                "row",
                table
                    .columns
                    .iter()
                    .zip(&values)
                    .map(|(column, value)| (&*column.element, value.as_deref())),
            )?;
        }
        Ok(builder.finish())
    }

    async fn open_table(&self, outside: &OutsideTable) -> Result<Table, Problem> {
        let mut location: Location = outside.database_url.0.parse().map_err(refused)?;
        if let Some(host) = location.host() {
            let cleared = self.fetcher.guard().clear(host, &Reach::Owner).await.map_err(refused)?;
            cleared.dialable().next().inspect(|address| location.pin(*address));
        }
        let db = Db::read_only(&location).await.map_err(refused)?;
        let name = match (db.dialect(), outside.table.split_once('.')) {
            (Dialect::Postgres, Some((schema, table))) => [quoted(schema), quoted(table)].join("."),
            _ => quoted(&outside.table),
        };
        let (is_ours, columns) = match db.dialect() {
            Dialect::Sqlite => (
                sql("SELECT COUNT(*) FROM sqlite_master WHERE name IN ('credentials', 'watch_versions')"),
                sql("SELECT name, type LIKE '%INT%' FROM pragma_table_info($1)").bind(&outside.table),
            ),
            Dialect::Postgres => (
                sql("SELECT COUNT(DISTINCT relname) FROM pg_class WHERE relname IN ('credentials', 'watch_versions')"),
                sql("SELECT CAST(attname AS TEXT), atttypid IN (20, 21, 23) FROM pg_attribute
                     WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped ORDER BY attnum")
                .bind(&name),
            ),
        };
        // Judged by its content, since one database can go by many addresses.
        if is_ours.one::<i64>(&db).await.map_err(refused)? == 2 {
            return Err(refused(
                "That is a Cyberscape database, which holds everyone's private data.",
            ));
        }
        let columns: Vec<(String, bool)> = columns.all(&db).await.map_err(refused)?;
        if columns.is_empty() {
            return Err(Problem::invalid(
                "table",
                format!("The database has no table named “{}”.", outside.table),
            ));
        }
        let columns = columns.iter().map(|(name, is_integer)| Column {
            element: to_name(name),
            quoted: quoted(name),
            is_integer: *is_integer,
        });
        Ok(Table { db, name, columns: columns.collect() })
    }
}

impl Table {
    /// `None` if SQL cannot be trusted to keep every matching row. Adds to the values to bind.
    fn condition(
        &self,
        Constraint { field, comparison, values }: &Constraint,
        patterns: &mut Vec<String>,
    ) -> Option<String> {
        let mut named =
            self.columns.iter().filter(|column| *field == Field::Child(column.element.clone()));
        let Column { quoted, is_integer, .. } =
            named.next().filter(|_| named.next().is_none() && values.len() <= 100)?;
        let one = |value: &String| {
            let sign = match comparison {
                Comparison::Equal => "=",
                Comparison::NotEqual => "<>",
                Comparison::Less => "<",
                Comparison::LessOrEqual => "<=",
                Comparison::Greater => ">",
                Comparison::GreaterOrEqual => ">=",
                Comparison::Contains => "",
            };
            if let Some(number) = value
                .parse::<i64>()
                .ok()
                .filter(|_| *is_integer && !sign.is_empty() && xmlql::is_number(value))
            {
                return Some(format!("{quoted} {sign} {number}"));
            }
            // Text compares with its white space tidied and numbers by value, so only a part is certain.
            let certain = match comparison {
                Comparison::Equal if xmlql::is_number(value) => {
                    value.trim_start_matches(['-', '0']).split('.').next()?
                }
                Comparison::Equal | Comparison::Contains => value,
                _ => return None,
            };
            // The databases know the case of ASCII only. `%` and `_` in a value only widen the match.
            let pattern = certain
                .to_ascii_lowercase()
                .replace(|c: char| !c.is_ascii_graphic() || c == '\\', "%");
            patterns.push(format!("%{pattern}%"));
            Some(format!("LOWER(CAST({quoted} AS TEXT)) LIKE ${}", patterns.len()))
        };
        Some(values.iter().map(one).collect::<Option<Vec<_>>>()?.join(" OR "))
    }
}
