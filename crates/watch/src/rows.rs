//! Writes new watches, one or a thousand to a statement.

use atlas::Place;
use model::Timestamp;
use model::id::{AccountId, WatchId};
use store::{Named, Tx, sql};
use url::Url;

use crate::edit::Vetted;
use crate::{Confinement, address, fingerprint, settings};

/// The columns that follow from the settings alone, which many watches can share.
pub(crate) struct Columns {
    own_settings: String,
    settings: String,
    request: String,
    pub interval_ms: i64,
}

impl Columns {
    pub fn of(vetted: &Vetted) -> Self {
        let json = |fields| serde_json::Value::Object(fields).to_string();
        Self {
            own_settings: json(settings::compact(&vetted.draft.settings)),
            settings: json(settings::compact(&vetted.settings)),
            request: json(settings::compact(&vetted.settings.request)),
            interval_ms: vetted.schedule.interval.as_millis() as i64,
        }
    }

    pub fn request_hash(&self, url: &Url) -> i64 {
        fingerprint(&[url.as_str().as_bytes(), self.request.as_bytes()])
    }
}

pub(crate) struct NewRow<'a> {
    pub url: &'a Url,
    pub title: Option<&'a str>,
    pub columns: &'a Columns,
    pub place: &'a Place,
    pub next_check_at: Option<Timestamp>,
    pub import_key: Option<i64>,
}

/// Returns each new id with its import key. A row whose key is taken is left out.
pub(crate) async fn insert(
    tx: &mut Tx,
    account: AccountId,
    confinement: Option<Confinement>,
    rows: &[NewRow<'_>],
) -> store::Result<Vec<(Option<i64>, WatchId)>> {
    let values =
        rows.iter().map(|&NewRow { url, title, columns, place, next_check_at, import_key }| {
            (
                url.as_str(),
                address::host(url),
                address::authority(url),
                title,
                address::search_text(title, None, url.as_str()),
                &columns.own_settings,
                &columns.settings,
                columns.request_hash(url),
                columns.interval_ms,
                Named(place),
                next_check_at,
                import_key,
            )
        });
    let insert = sql("INSERT INTO watches (account_id, confinement, created_at, active_at, url, host, authority, title, search_text,
             own_settings, settings, request_hash, interval_ms, place, next_check_at, import_key)
         SELECT $1, $2, $3, $3, given.* FROM (VALUES $rows) AS given WHERE TRUE
         ON CONFLICT DO NOTHING RETURNING import_key, id")
    .bind(account)
    .bind(confinement.map(Named))
    .bind(Timestamp::now())
    .rows(values);
    insert.all(tx).await
}
