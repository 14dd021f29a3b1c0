//! Reading watches: one, a filtered list, or the few that the map's panel shows.

use model::account::Account;
use model::id::WatchId;
use model::settings::{DEFAULT_INTERVAL_SECONDS, Settings};
use model::watch::{Chosen, Overview, Watch, WatchFilter, WatchState, WatchSummary};
use model::{Caller, Listing, Paging, Problem};
use store::{Json, Named, Packed, Query, ROWS_PER_STATEMENT, Row, sql, sql_built};

use crate::versions::Summary;
use crate::{Watches, address, no_such_watch, secrets, tags};

const IN_OVERVIEW: usize = 30;

/// `|| ''` keeps the planner off the index of all changes, which it walks for each row if it thinks it small.
fn columns() -> String {
    format!(
        "id, url, title, page_title, settings, place, checked_at, next_check_at, changed_at, error, failures,
         unread, offer, {}, (SELECT summary FROM watch_versions WHERE watch_id = watches.id AND kind || '' = 'change'
                             ORDER BY id DESC LIMIT 1) AS summary",
        tags::NAMES_COLUMN
    )
}

fn read(row: &Row) -> store::Result<Watch> {
    let url: String = row.get("url")?;
    let next_check_at: Option<_> = row.get("next_check_at")?;
    let Json::<Settings>(mut settings) = row.get("settings")?;
    secrets::mask(&mut settings.request);
    settings.interval_seconds.get_or_insert(DEFAULT_INTERVAL_SECONDS);
    let error: Option<String> = row.get("error")?;
    let summary = WatchSummary {
        id: row.get("id")?,
        title: address::title(row.get("title")?, row.get("page_title")?, &url),
        url,
        paused: next_check_at.is_none(),
        tags: tags::names(row)?,
        place: row.get::<Named<_>>("place")?.0,
        checked_at: row.get("checked_at")?,
        next_check_at,
        changed_at: row.get("changed_at")?,
        needs_browser: error == Some(page::Unreadable::NeedsScripts.to_string()),
        error,
        failures: row.get("failures")?,
        unread: row.get("unread")?,
        excerpt: row.get::<Option<Packed<Summary>>>("summary")?.map(|summary| summary.0.excerpt),
        offer: row.get::<Option<Json<_>>>("offer")?.map(|offer| offer.0),
    };
    Ok(Watch { summary, settings })
}

/// For `LIKE ... ESCAPE '!'`: matches any text that holds `text`, in lower case.
fn containing(text: Option<&str>) -> String {
    let literal = text.unwrap_or_default().trim().to_lowercase();
    format!("%{}%", store::like_literal(&literal))
}

/// Takes `$1` to `$3`; `rest` may use more.
fn select(columns: &str, account: &Account, filter: &WatchFilter, rest: &str) -> Query {
    let state = match filter.state {
        None => "",
        Some(WatchState::Unread) => "AND unread > 0",
        Some(WatchState::Failing) => "AND failures > 0",
        Some(WatchState::Paused) => "AND next_check_at IS NULL",
    };
    let search =
        if filter.search.is_some() { "search_text LIKE $2 ESCAPE '!'" } else { "$2 <> ''" };
    let tag = match filter.tag {
        Some(_) => "id IN (SELECT watch_id FROM watch_tags WHERE account_id = $1 AND tag = $3)",
        None => "$3 = ''",
    };
    sql_built(format!(
        "SELECT {columns} FROM watches WHERE account_id = $1 AND {search} AND {tag} {state} {rest}"
    ))
    .bind(account.id)
    .bind(containing(filter.search.as_deref()))
    .bind(filter.tag.as_deref().unwrap_or_default())
}

impl Watches {
    pub async fn get(&self, caller: &Caller, id: WatchId) -> Result<Watch, Problem> {
        let query =
            select(&columns(), caller.person()?, &WatchFilter::default(), "AND id = $4").bind(id);
        Ok(read(&query.optional(&self.db).await?.ok_or_else(no_such_watch)?)?)
    }

    /// Newest first.
    pub async fn list(
        &self,
        caller: &Caller,
        filter: &WatchFilter,
        paging: Paging,
    ) -> Result<Listing<Watch>, Problem> {
        let query =
            select(&columns(), caller.person()?, filter, "AND id < $4 ORDER BY id DESC LIMIT $5");
        let rows: Vec<Row> =
            query.bind(paging.below()).bind(paging.rows_to_read()).all(&self.db).await?;
        Ok(paging
            .listing(rows.iter().map(read).collect::<Result<_, _>>()?, |watch| watch.summary.id.0))
    }

    pub async fn count(&self, caller: &Caller, filter: &WatchFilter) -> Result<u64, Problem> {
        Ok(select("COUNT(*)", caller.person()?, filter, "").one(&self.db).await?)
    }

    pub async fn overview(&self, caller: &Caller) -> Result<Overview, Problem> {
        let query = select(
            &columns(),
            caller.person()?,
            &WatchFilter::default(),
            "ORDER BY active_at DESC LIMIT $4",
        );
        let rows: Vec<Row> = query.bind(IN_OVERVIEW + 1).all(&self.db).await?;
        let recent = rows.iter().take(IN_OVERVIEW).map(|row| read(row).map(|watch| watch.summary));
        Ok(Overview {
            recent: recent.collect::<Result<_, _>>()?,
            has_more: rows.len() > IN_OVERVIEW,
        })
    }

    pub async fn unread_count(&self, caller: &Caller) -> Result<u64, Problem> {
        let sum = sql(
            "SELECT CAST(COALESCE(SUM(unread), 0) AS BIGINT) FROM watches WHERE account_id = $1 AND unread > 0",
        );
        Ok(sum.bind(caller.person()?.id).one(&self.db).await?)
    }

    /// Only the account's own.
    pub(crate) async fn chosen_ids(
        &self,
        account: &Account,
        chosen: Chosen,
    ) -> store::Result<Vec<WatchId>> {
        let named = match chosen {
            Chosen::Matching(filter) => {
                return select("id", account, &filter, "ORDER BY id").all(&self.db).await;
            }
            Chosen::Ids(ids) => ids,
        };
        let mut own = Vec::new();
        for chunk in named.chunks(ROWS_PER_STATEMENT) {
            let query =
                select("id", account, &WatchFilter::default(), "AND id IN ($rows) ORDER BY id");
            own.extend(query.rows(chunk.iter().map(|id| (*id,))).all::<WatchId>(&self.db).await?);
        }
        Ok(own)
    }
}
