//! Values on their way out of a statement.

use model::Timestamp;
use serde::de::{DeserializeOwned, IntoDeserializer};
use sqlx::Row as _;

use crate::{Error, Json, Named, Result};

pub enum Row {
    Sqlite(sqlx::sqlite::SqliteRow),
    Postgres(sqlx::postgres::PgRow),
}

impl Row {
    pub fn get<T: Column>(&self, name: &str) -> Result<T> {
        let index = match self {
            Self::Sqlite(row) => sqlx::Column::ordinal(row.try_column(name)?),
            Self::Postgres(row) => sqlx::Column::ordinal(row.try_column(name)?),
        };
        self.at(index)
    }

    pub fn at<T: Column>(&self, index: usize) -> Result<T> {
        T::read(self, index)?.ok_or_else(|| corrupt("an unexpected null"))
    }
}

fn corrupt<E: ToString>(cause: E) -> Error {
    Error::Corrupt(cause.to_string())
}

pub trait Column: Sized {
    /// `None` for a null.
    fn read(row: &Row, index: usize) -> Result<Option<Self>>;
}

macro_rules! native {
    ($($type:ty),+) => {$(
        impl Column for $type {
            fn read(row: &Row, index: usize) -> Result<Option<Self>> {
                Ok(match row {
                    Row::Sqlite(row) => row.try_get(index)?,
                    Row::Postgres(row) => row.try_get(index)?,
                })
            }
        }
    )+};
}
native!(f64, bool, String, Vec<u8>);

impl Column for i64 {
    fn read(row: &Row, index: usize) -> Result<Option<Self>> {
        Ok(match row {
            Row::Sqlite(row) => row.try_get(index)?,
            // Literals and functions such as `length` are 32 bits wide there.
            Row::Postgres(row) => row
                .try_get(index)
                .or_else(|_| row.try_get::<Option<i32>, _>(index).map(|n| n.map(i64::from)))?,
        })
    }
}

macro_rules! converted {
    ($stored:ty: $($type:ty => $convert:expr),+ $(,)?) => {$(
        impl Column for $type {
            fn read(row: &Row, index: usize) -> Result<Option<Self>> {
                <$stored>::read(row, index)?.map($convert).transpose()
            }
        }
    )+};
}

fn narrow<T: TryFrom<i64, Error: ToString>>(number: i64) -> Result<T> {
    T::try_from(number).map_err(corrupt)
}

converted!(i64:
    u8 => narrow, u16 => narrow, u32 => narrow, u64 => narrow, usize => narrow, i32 => narrow,
    Timestamp => |millis| Ok(Timestamp::from_millis(millis)),
);

macro_rules! read_ids {
    ($($id:ident,)+) => { converted!(i64: $(model::id::$id => |n| Ok(model::id::$id(n))),+); };
}
model::with_id_types!(read_ids);

impl<T: Column> Column for Option<T> {
    fn read(row: &Row, index: usize) -> Result<Option<Self>> {
        T::read(row, index).map(Some)
    }
}

impl<T: DeserializeOwned> Column for Json<T> {
    fn read(row: &Row, index: usize) -> Result<Option<Self>> {
        let parse = |text: String| serde_json::from_str(&text).map(Json).map_err(corrupt);
        String::read(row, index)?.map(parse).transpose()
    }
}

impl<T: DeserializeOwned> Column for Named<T> {
    fn read(row: &Row, index: usize) -> Result<Option<Self>> {
        let parse = |name: String| T::deserialize(name.into_deserializer()).map(Named);
        String::read(row, index)?.map(parse).transpose().map_err(corrupt::<serde::de::value::Error>)
    }
}

/// A whole row: a tuple of columns, a single column, or a [`Row`] to read by name.
pub trait FromRow: Sized {
    fn from_row(row: Row) -> Result<Self>;
}

impl FromRow for Row {
    fn from_row(row: Row) -> Result<Self> {
        Ok(row)
    }
}

impl<T: Column> FromRow for T {
    fn from_row(row: Row) -> Result<Self> {
        row.at(0)
    }
}

macro_rules! read_tuples {
    ($last:ident) => {};
    ($first:ident $($rest:ident)+) => {
        impl<$first: Column, $($rest: Column),+> FromRow for ($first, $($rest),+) {
            fn from_row(row: Row) -> Result<Self> {
                let mut index = 0;
                Ok((row.at::<$first>(0)?, $({ index += 1; row.at::<$rest>(index)? }),+))
            }
        }
        read_tuples!($($rest)+);
    };
}
read_tuples!(A B C D E F G H I J K L);
