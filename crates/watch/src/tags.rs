//! Tags, and the settings that they lend to their watches.

use std::collections::{BTreeSet, HashMap};

use model::id::{AccountId, WatchId};
use model::settings::{Settings, Tag};
use model::watch::{BulkAction, Chosen, SAMPLE_URL, WatchFilter};
use model::{Caller, Problem};
use store::{Db, Json, Row, Tx, sql};

use crate::settings::{self, Object};
use crate::{Watches, address, secrets};

pub(crate) const NAME_LIMIT_CHARS: usize = 100;
const MOST_PER_WATCH: usize = 50;

/// For a query on `watches`. Names hold no control character.
pub(crate) const NAMES_COLUMN: &str =
    "(SELECT string_agg(tag, '\n') FROM watch_tags WHERE watch_id = watches.id) AS tags";

pub(crate) type Lent = HashMap<String, Settings>;

pub(crate) fn names(row: &Row) -> store::Result<Vec<String>> {
    let joined = row.get::<Option<String>>("tags")?.unwrap_or_default();
    let mut names: Vec<String> = joined.lines().map(Into::into).collect();
    names.sort();
    Ok(names)
}

/// Trimmed, and in the order in which they lend their settings.
pub(crate) fn checked(tags: Vec<String>) -> Result<Vec<String>, Problem> {
    let mut tags: Vec<String> =
        tags.iter().map(|tag| tag.trim().to_owned()).filter(|tag| !tag.is_empty()).collect();
    tags.sort();
    tags.dedup();
    let is_bad = |tag: &String| {
        tag.chars().count() > NAME_LIMIT_CHARS || tag.contains(|c: char| c.is_control() || c == ',')
    };
    if tags.len() > MOST_PER_WATCH || tags.iter().any(is_bad) {
        let rule = format!(
            "A watch takes {MOST_PER_WATCH} tags of up to {NAME_LIMIT_CHARS} characters, without commas."
        );
        return Err(Problem::invalid("tags", rule));
    }
    Ok(tags)
}

pub(crate) async fn lent(db: &Db, account: AccountId, names: &[String]) -> store::Result<Lent> {
    let select = sql("SELECT name, settings FROM tags WHERE account_id = $1 AND name IN ($rows)");
    let names = names.iter().take(store::ROWS_PER_STATEMENT).map(|name| (name.trim(),));
    let rows: Vec<(String, Json<Settings>)> = select.bind(account).rows(names).all(db).await?;
    Ok(rows.into_iter().map(|(name, Json(settings))| (name, settings)).collect())
}

pub(crate) async fn all_lent(db: &Db, account: AccountId) -> store::Result<Lent> {
    let select = sql("SELECT name, settings FROM tags WHERE account_id = $1");
    let rows: Vec<(String, Json<Settings>)> = select.bind(account).all(db).await?;
    Ok(rows.into_iter().map(|(name, Json(settings))| (name, settings)).collect())
}

/// Makes the tags that are new.
pub(crate) async fn attach(
    tx: &mut Tx,
    account: AccountId,
    watch: WatchId,
    tags: &[String],
) -> store::Result<()> {
    attach_all(tx, account, &Vec::from_iter(tags.iter().map(|tag| (watch, tag)))).await
}

pub(crate) async fn attach_all(
    tx: &mut Tx,
    account: AccountId,
    links: &[(WatchId, &String)],
) -> store::Result<()> {
    for chunk in links.chunks(store::ROWS_PER_STATEMENT) {
        let names = BTreeSet::from_iter(chunk.iter().map(|(_, tag)| *tag));
        let make = sql(
            "INSERT INTO tags (account_id, name, settings) VALUES $rows ON CONFLICT DO NOTHING",
        );
        make.rows(names.into_iter().map(|tag| (account, tag, "{}"))).execute(tx).await?;
        let link = sql("INSERT INTO watch_tags (watch_id, account_id, tag) VALUES $rows");
        link.rows(chunk.iter().map(|(watch, tag)| (*watch, account, *tag))).execute(tx).await?;
    }
    Ok(())
}

fn tagged(name: &str) -> Chosen {
    Chosen::Matching(WatchFilter { tag: Some(name.into()), ..WatchFilter::default() })
}

impl Watches {
    /// Secrets are masked.
    pub async fn tags(&self, caller: &Caller) -> Result<Vec<Tag>, Problem> {
        let rows = sql("SELECT name, settings,
                 (SELECT COUNT(*) FROM watch_tags WHERE account_id = tags.account_id AND tag = name)
             FROM tags WHERE account_id = $1 ORDER BY name");
        let rows: Vec<(String, Json<Settings>, u64)> =
            rows.bind(caller.person()?.id).all(&self.db).await?;
        let masked = |(name, Json(mut settings), watches): (_, Json<Settings>, _)| {
            secrets::mask(&mut settings.request);
            Tag { name, watches, settings }
        };
        Ok(rows.into_iter().map(masked).collect())
    }

    /// Reads a tag's settings from JSON, refusing unknown fields.
    pub fn settings_from(fields: Object) -> Result<Settings, Problem> {
        settings::patch(&Settings::default(), fields)
    }

    /// Makes the tag or replaces its settings, which reach all its watches.
    pub async fn set_tag(
        &self,
        caller: &Caller,
        name: &str,
        mut settings: Settings,
    ) -> Result<(), Problem> {
        let account = caller.person()?;
        let name = checked(vec![name.into()])?
            .pop()
            .ok_or_else(|| Problem::invalid("name", "A tag needs a name."))?;
        let before = lent(&self.db, account.id, std::slice::from_ref(&name)).await?.remove(&name);
        secrets::unmask(&mut settings.request, before.as_ref().map(|before| &before.request))?;
        let settings = settings::inherit(&settings, [].iter())?;
        self.check_settings(account, &address::stored(SAMPLE_URL)?, &settings)?;
        sql("INSERT INTO tags (account_id, name, settings) VALUES ($1, $2, $3)
             ON CONFLICT (account_id, name) DO UPDATE SET settings = excluded.settings")
        .bind(account.id)
        .bind(&name)
        .bind(Json(settings::compact(&settings)))
        .commit(&self.db)
        .await?;
        let Err(refusal) =
            self.apply(caller, tagged(&name), BulkAction::AddTag(name.clone())).await
        else {
            return Ok(());
        };
        // They clash with the settings of one of its watches, so the old ones are put back.
        let restore = sql("UPDATE tags SET settings = $3 WHERE account_id = $1 AND name = $2");
        restore
            .bind(account.id)
            .bind(&name)
            .bind(Json(settings::compact(&before.unwrap_or_default())))
            .commit(&self.db)
            .await?;
        self.apply(caller, tagged(&name), BulkAction::AddTag(name.clone())).await?;
        Err(refusal)
    }

    /// Its watches stay, without it.
    pub async fn remove_tag(&self, caller: &Caller, name: &str) -> Result<(), Problem> {
        self.apply(caller, tagged(name), BulkAction::RemoveTag(name.into())).await?;
        let delete = sql("DELETE FROM tags WHERE account_id = $1 AND name = $2");
        match delete.bind(caller.person()?.id).bind(name).commit(&self.db).await? {
            0 => Err(Problem::not_found("tag")),
            _ => Ok(()),
        }
    }
}
