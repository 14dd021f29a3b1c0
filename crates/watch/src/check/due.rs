//! A watch as a check sees it, and what one check leaves for the next.

use std::time::Duration;

use atlas::Place;
use model::Timestamp;
use model::account::Role;
use model::id::{AccountId, WatchId};
use model::rules::Rules;
use model::settings::Settings;
use net::{CookieJar, Validators};
use serde::{Deserialize, Serialize};
use store::{FromRow, Json, Named, Row};
use url::Url;

use super::Loaded;
use crate::{Confinement, address};

/// Some servers answer 304 wrongly, so the whole page is asked for at least this often.
const CHECKS_PER_FULL_FETCH: u8 = 10;
const FULL_FETCH_AT_LEAST_EVERY: Duration = Duration::from_secs(23 * 60 * 60);

pub(crate) struct Due {
    pub id: WatchId,
    pub account: AccountId,
    pub role: Role,
    pub url: Url,
    pub title: Option<String>,
    pub page_title: Option<String>,
    pub settings: Settings,
    pub previous_rules: Option<Rules>,
    pub confinement: Option<Confinement>,
    pub request_hash: i64,
    pub place: Place,
    pub due_at: Option<Timestamp>,
    pub revision: i64,
    pub memo: Memo,
    pub failures: u32,
    pub error: Option<String>,
}

impl Due {
    pub const COLUMNS: &str = "id, account_id, url, title, page_title, settings, previous_rules, \
        confinement, request_hash, place, next_check_at, revision, memo, failures, error, \
        (SELECT role FROM accounts WHERE accounts.id = watches.account_id) AS role";
}

impl FromRow for Due {
    fn from_row(row: Row) -> store::Result<Self> {
        Ok(Self {
            id: row.get("id")?,
            account: row.get("account_id")?,
            role: row.get::<Named<_>>("role")?.0,
            url: address::stored(&row.get::<String>("url")?)?,
            title: row.get("title")?,
            page_title: row.get("page_title")?,
            settings: row.get::<Json<_>>("settings")?.0,
            previous_rules: row.get::<Option<Json<_>>>("previous_rules")?.map(|rules| rules.0),
            confinement: row.get::<Option<Named<_>>>("confinement")?.map(|named| named.0),
            request_hash: row.get("request_hash")?,
            place: row.get::<Named<_>>("place")?.0,
            due_at: row.get("next_check_at")?,
            revision: row.get("revision")?,
            memo: row.get::<Json<_>>("memo")?.0,
            failures: row.get("failures")?,
            error: row.get("error")?,
        })
    }
}

/// Saved only from good checks. `body`, `text`, `addresses` and `links` are fingerprints.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Memo {
    pub body: Option<i64>,
    /// `None` makes the next text a baseline.
    pub text: Option<i64>,
    pub addresses: Option<i64>,
    pub links: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub validators: Option<Validators>,
    /// Replies of 304 since the last whole page.
    pub unseen: u8,
    pub seen_at_ms: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cookies: Option<CookieJar>,
}

impl Memo {
    pub fn trusted_validators(&self, now: Timestamp) -> Option<&Validators> {
        let recent = now.since(Timestamp::from_millis(self.seen_at_ms)) < FULL_FETCH_AT_LEAST_EVERY;
        self.validators.as_ref().filter(|_| recent && self.unseen + 1 < CHECKS_PER_FULL_FETCH)
    }

    pub fn after(&self, loaded: &Loaded, now: Timestamp) -> Self {
        let mut memo = Self {
            addresses: Some(loaded.site.fingerprint()),
            cookies: loaded.cookies.clone(),
            ..self.clone()
        };
        match &loaded.body {
            None => memo.unseen += 1,
            Some(body) => {
                memo.body = Some(body.fingerprint);
                memo.validators.clone_from(&loaded.validators);
                (memo.unseen, memo.seen_at_ms) = (0, now.millis());
            }
        }
        memo
    }
}
