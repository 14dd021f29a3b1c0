//! Recognises what is watched already, so that importing a file twice adds nothing.

use std::collections::{HashMap, HashSet};

use model::Problem;
use model::id::AccountId;
use model::settings::Settings;
use serde_json::Value;
use store::sql;
use url::Url;
use watchlists::Watchlist;

use crate::{Watches, fingerprint, secrets, settings};

#[derive(Default)]
pub struct Known {
    keys: HashSet<i64>,
    /// Each with whether it was watched before this import.
    pages: HashMap<i64, bool>,
    in_file: Copies,
}

impl Known {
    pub async fn of(watches: &Watches, account: AccountId) -> Result<Self, Problem> {
        let select =
            sql("SELECT url, title, own_settings, import_key FROM watches WHERE account_id = $1");
        let rows: Vec<(String, Option<String>, String, Option<i64>)> =
            select.bind(account).all(&watches.db).await?;
        let gather = move || {
            let (mut known, mut copies, mut identities) =
                (Self::default(), Copies::default(), HashMap::new());
            for (url, title, own, import_key) in rows {
                let identity = identities.entry(own).or_insert_with_key(|own| {
                    identity(serde_json::from_str(own).unwrap_or_default())
                });
                known.pages.insert(fingerprint(&[url.as_bytes()]), true);
                known.keys.insert(copies.numbered(key(&url, title.as_deref(), identity)));
                known.keys.extend(import_key);
            }
            known
        };
        watches.extractor.compute(gather).await
    }

    /// The key to store with an item of `list`, unless it is watched already.
    pub fn admit(
        &mut self,
        url: &Url,
        title: Option<&str>,
        identity: &str,
        is_bare: bool,
        list: &Watchlist,
    ) -> Option<i64> {
        let (key, page) =
            (key(url.as_str(), title, identity), fingerprint(&[url.as_str().as_bytes()]));
        let key = if list.is_exact { self.in_file.numbered(key) } else { key };
        let is_covered = self
            .pages
            .get(&page)
            .is_some_and(|was_watched| is_bare || (*was_watched && list.is_summary));
        self.pages.entry(page).or_default();
        (!is_covered && self.keys.insert(key)).then_some(key)
    }
}

/// Tells apart watches that differ only in their tags or secrets, and so share a key.
#[derive(Default)]
struct Copies(HashMap<i64, u32>);

impl Copies {
    fn numbered(&mut self, key: i64) -> i64 {
        match *self.0.entry(key).and_modify(|copies| *copies += 1).or_default() {
            0 => key,
            copy => fingerprint(&[&key.to_be_bytes(), &copy.to_be_bytes()]),
        }
    }
}

/// Settings without what differs between two imports of one watch.
pub fn identity(mut settings: Settings) -> String {
    secrets::mask(&mut settings.request);
    secrets::drop_masked(&mut settings.request);
    settings.channels.clear();
    Value::from(settings::compact(&settings)).to_string()
}

fn key(url: &str, title: Option<&str>, identity: &str) -> i64 {
    fingerprint(&[url, title.unwrap_or_default(), identity].map(str::as_bytes))
}
