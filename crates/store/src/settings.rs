//! Values that hold for the whole instance, stored as JSON under a name.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Db, Json, Result, Target, Tx, sql};

/// Where `serve` leaves the address that it was last reached at.
pub const SITE_ADDRESS: &str = "site_address";

pub async fn get<'a, T: DeserializeOwned>(
    on: impl Into<Target<'a>>,
    name: &str,
) -> Result<Option<T>> {
    let value = sql("SELECT value FROM settings WHERE name = $1").bind(name).optional(on).await?;
    Ok(value.map(|Json(value)| value))
}

pub async fn set(tx: &mut Tx, name: &str, value: impl Serialize) -> Result<()> {
    let upsert = sql("INSERT INTO settings (name, value) VALUES ($1, $2)
                      ON CONFLICT (name) DO UPDATE SET value = excluded.value");
    upsert.bind(name).bind(Json(value)).execute(tx).await.map(drop)
}

pub async fn remove(tx: &mut Tx, name: &str) -> Result<()> {
    sql("DELETE FROM settings WHERE name = $1").bind(name).execute(tx).await.map(drop)
}

/// Stores `first` only if there is no value yet, so that racing processes agree on one.
pub async fn get_or_init<T: Serialize + DeserializeOwned>(
    db: &Db,
    name: &str,
    first: T,
) -> Result<T> {
    if let Some(value) = get(db, name).await? {
        return Ok(value);
    }
    let mut tx = db.begin().await?;
    let keep_first = sql("INSERT INTO settings (name, value) VALUES ($1, $2)
                          ON CONFLICT (name) DO UPDATE SET value = settings.value RETURNING value");
    let Json(value) = keep_first.bind(name).bind(Json(first)).one(&mut tx).await?;
    tx.commit().await?;
    Ok(value)
}
