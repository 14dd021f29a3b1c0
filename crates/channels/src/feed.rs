//! An account's changes as an Atom feed, at a secret address of which only a hash is stored.

use accounts::{random_secret, secret_hash};
use model::id::AccountId;
use model::watch::Change;
use model::{Caller, Problem, Timestamp};
use quick_xml::escape::escape;
use store::sql;

use crate::Channels;

impl Channels {
    /// Returns the new address. Any earlier one stops working.
    pub async fn open_feed(&self, caller: &Caller, site: &str) -> Result<String, Problem> {
        let secret = random_secret();
        let upsert = sql("INSERT INTO feeds (account_id, secret_hash) VALUES ($1, $2)
                          ON CONFLICT (account_id) DO UPDATE SET secret_hash = excluded.secret_hash");
        upsert.bind(caller.person()?.id).bind(secret_hash(&secret.0)).commit(&self.db).await?;
        Ok(format!("{site}/api/v1/feed/{}", secret.0))
    }

    pub async fn revoke_feed(&self, caller: &Caller) -> Result<(), Problem> {
        let delete = sql("DELETE FROM feeds WHERE account_id = $1").bind(caller.person()?.id);
        Ok(delete.commit(&self.db).await.map(drop)?)
    }

    pub async fn has_feed(&self, caller: &Caller) -> Result<bool, Problem> {
        let count =
            sql("SELECT COUNT(*) FROM feeds WHERE account_id = $1").bind(caller.person()?.id);
        Ok(count.one::<i64>(&self.db).await? > 0)
    }

    /// Whose changes the holder of `secret` may read.
    pub async fn feed_reader(&self, secret: &str) -> Result<Caller, Problem> {
        let find =
            sql("SELECT account_id FROM feeds WHERE secret_hash = $1").bind(secret_hash(secret));
        let id: AccountId =
            find.optional(&self.db).await?.ok_or_else(|| Problem::not_found("feed"))?;
        self.accounts.get(id).await.map(Caller::Account)
    }
}

/// XML has no way to write most control characters.
fn text(text: &str) -> String {
    escape(text.replace(
        |c: char| (c.is_control() && c != '\n') || matches!(c, '\u{fffe}' | '\u{ffff}'),
        " ",
    ))
    .into_owned()
}

/// `changes` are newest first. Ids are made from `instance`, so they outlast a move to another address.
pub fn atom(changes: &[Change], site: &str, instance: &str) -> String {
    let site = text(site);
    let entry = |change: &Change| {
        let lines = text(&change.excerpt.to_string()).replace('\n', "<br/>");
        format!(
            r#"<entry><id>urn:cyberscape:{instance}:change:{id}</id><title>{}</title><updated>{}</updated>
<link href="{site}/watches/{}?version={id}"/><link rel="related" href="{url}"/>
<content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml"><p>{lines}</p><p><a href="{url}">{url}</a></p></div></content></entry>
"#,
            text(&change.title),
            change.at,
            change.watch_id,
            id = change.id,
            url = text(&change.url),
        )
    };
    format!(
        r#"<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom"><id>urn:cyberscape:{instance}:changes</id><title>Cyberscape changes</title>
<author><name>Cyberscape</name></author><link href="{site}/watches/changes"/><updated>{}</updated>
{}</feed>
"#,
        changes.first().map_or(Timestamp::default(), |change| change.at),
        changes.iter().map(entry).collect::<String>(),
    )
}
