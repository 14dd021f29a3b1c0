//! The full-text index that every service adds to: FTS5 on SQLite, `tsvector` on PostgreSQL.

use std::borrow::Cow;
use std::collections::HashMap;

use model::id::{AccountId, ChangeId, JobId};
use model::is_unspaced;

use crate::{Db, Dialect, Result, Row, Tx, pack, sql, sql_built, unpack};

/// Of each text. PostgreSQL's vectors end at a megabyte.
const INDEXED_BYTES: usize = 256 << 10;
/// Of more matches than this, only the newest are ranked, so that a common word costs no more.
const MATCHES_RANKED: usize = 1000;
const ENTRIES_PER_STATEMENT: usize = 64;

#[derive(Clone, Default)]
pub struct Entry {
    /// Such as `page`. With `key`, it names the entry across all accounts.
    pub kind: &'static str,
    pub key: String,
    /// `None` if every member may see it.
    pub account: Option<AccountId>,
    /// Whether peers may see it, once the owner shares its kind.
    pub for_peers: bool,
    /// The entry is removed with this version or job.
    pub version: Option<ChangeId>,
    pub job: Option<JobId>,
    pub title: String,
    /// Of the page on the web, if it is one.
    pub url: String,
    /// Where it is shown in Cyberscape, if anywhere.
    pub link: String,
    /// A map selection, as text.
    pub place: Option<String>,
    pub text: String,
}

/// An entry with its text compressed, which is worth doing outside a transaction.
pub struct Prepared {
    entry: Entry,
    packed: Vec<u8>,
}

impl Entry {
    pub fn prepare(mut self) -> Result<Prepared> {
        self.text.truncate(self.text.floor_char_boundary(INDEXED_BYTES));
        Ok(Prepared { packed: pack(&self.text, "")?, entry: self })
    }
}

pub struct Found {
    pub kind: String,
    pub title: String,
    pub url: String,
    pub link: String,
    pub place: Option<String>,
    pub text: String,
}

#[derive(Clone, Copy)]
pub enum Reader<'a> {
    Member(AccountId),
    /// With the one kind of entry that is shared.
    Peer(&'a str),
}

#[derive(Clone, Copy)]
pub enum Among<'a> {
    All,
    Kind(&'a str),
    /// Without changes and built-in addresses, through which a watched search would find itself.
    Originals,
}

/// Some scripts have no spaces between words, so each character is indexed as one.
fn spaced(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || !text.contains(is_unspaced) {
        return text.into();
    }
    text.chars()
        .flat_map(|c| {
            [Some(' ').filter(|_| is_unspaced(c)), Some(c), Some(' ').filter(|_| is_unspaced(c))]
        })
        .flatten()
        .collect()
}

/// Adds the entries, in place of any of the same kind and key.
pub async fn put(tx: &mut Tx, entries: &[Prepared]) -> Result<()> {
    for chunk in entries.chunks(ENTRIES_PER_STATEMENT) {
        let by_key: HashMap<_, _> =
            chunk.iter().map(|one| ((one.entry.kind, &*one.entry.key), one)).collect();
        let mut ids = Vec::new();
        for ((kind, key), Prepared { entry, packed }) in by_key {
            remove(tx, kind, key).await?;
            let Entry { account, for_peers, version, job, title, url, link, place, .. } = entry;
            let insert = sql("INSERT INTO text_entries
                (kind, key, account_id, for_peers, version_id, job_id, title, url, link, place, packed) VALUES $rows RETURNING id");
            let row = (
                kind,
                key,
                *account,
                *for_peers,
                *version,
                *job,
                title,
                url,
                link,
                place.as_ref(),
                packed,
            );
            ids.push((insert.rows([row]).one::<i64>(&mut *tx).await?, entry));
        }
        let rows = ids.iter().map(|(id, entry)| words(*id, &entry.title, &entry.url, &entry.text));
        index(tx, rows.collect()).await?;
    }
    Ok(())
}

/// Indexes every entry, after they were copied from another database.
pub(crate) async fn rebuild(tx: &mut Tx) -> Result<()> {
    let mut after = 0;
    loop {
        let next = sql(
            "SELECT id, title, url, packed FROM text_entries WHERE id > $1 ORDER BY id LIMIT $2",
        );
        let entries: Vec<(i64, String, String, Vec<u8>)> =
            next.bind(after).bind(ENTRIES_PER_STATEMENT).all(&mut *tx).await?;
        let Some((last, ..)) = entries.last() else { return Ok(()) };
        after = *last;
        let rows = entries
            .iter()
            .map(|(id, title, url, packed)| Ok(words(*id, title, url, &unpack(packed, "")?)));
        index(tx, rows.collect::<Result<_>>()?).await?;
    }
}

fn words(id: i64, title: &str, url: &str, text: &str) -> (i64, String, String) {
    (id, spaced(&format!("{title} {url}")).into_owned(), spaced(text).into_owned())
}

async fn index(tx: &mut Tx, rows: Vec<(i64, String, String)>) -> Result<()> {
    let insert = match tx.dialect() {
        Dialect::Sqlite => "INSERT INTO text_index (rowid, title, body) VALUES $rows",
        Dialect::Postgres => {
            "INSERT INTO text_index
             SELECT id, setweight(to_tsvector('simple', title), 'A') || to_tsvector('simple', body)
             FROM (VALUES $rows) AS given (id, title, body)"
        }
    };
    sql(insert).rows(rows).execute(tx).await.map(drop)
}

pub async fn remove(tx: &mut Tx, kind: &str, key: &str) -> Result<()> {
    sql("DELETE FROM text_entries WHERE kind = $1 AND key = $2")
        .bind(kind)
        .bind(key)
        .execute(tx)
        .await
        .map(drop)
}

fn found(row: &Row) -> Result<Found> {
    let text = unpack(&row.get::<Vec<u8>>("packed")?, "")?;
    Ok(Found {
        kind: row.get("kind")?,
        title: row.get("title")?,
        url: row.get("url")?,
        link: row.get("link")?,
        place: row.get("place")?,
        text,
    })
}

/// Entries that hold every one of `phrases`, best first.
pub async fn search(
    db: &Db,
    reader: Reader<'_>,
    among: Among<'_>,
    phrases: &[String],
    limit: usize,
) -> Result<Vec<Found>> {
    // Within quotes, both query languages take everything as words.
    let quoted = Vec::from_iter(
        phrases.iter().map(|phrase| format!("\"{}\"", spaced(phrase).replace('"', " "))),
    );
    let (score, matches) = match db.dialect() {
        Dialect::Sqlite => ("-bm25(text_index, 8, 1)", "text_index MATCH $1"),
        Dialect::Postgres => (
            "ts_rank(words, websearch_to_tsquery('simple', $1), 1)",
            "words @@ websearch_to_tsquery('simple', $1)",
        ),
    };
    let (account, shared_kind) = match reader {
        Reader::Member(account) => (Some(account), None),
        Reader::Peer(kind) => (None, Some(kind)),
    };
    let (only_kind, originals) = match among {
        Among::All => (None, ""),
        Among::Kind(kind) => (Some(kind), ""),
        Among::Originals => (None, "AND kind <> 'change' AND url NOT LIKE 'cyberscape:%'"),
    };
    let rows: Vec<Row> = sql_built(format!(
        "SELECT kind, title, url, link, place, packed FROM (
             SELECT id, score FROM (
                 SELECT id, {score} AS score FROM text_index CROSS JOIN text_entries
                 WHERE id = text_index.rowid AND {matches} AND kind = COALESCE($5, kind) {originals}
                   AND (account_id = $2 OR account_id IS NULL AND ($2 IS NOT NULL OR for_peers AND kind = $3))
                 ORDER BY text_index.rowid DESC LIMIT {MATCHES_RANKED}) AS newest
             ORDER BY score DESC LIMIT $4) AS best
         JOIN text_entries USING (id) ORDER BY score DESC"
    ))
    .bind(quoted.join(" "))
    .bind(account)
    .bind(shared_kind)
    .bind(limit)
    .bind(only_kind)
    .all(db)
    .await?;
    rows.iter().map(found).collect()
}

/// An account's entries that are pages on the web, with one of `urls` if any are given.
/// Returns some of those after `after`, each with the number to go on from.
pub async fn pages(
    db: &Db,
    account: AccountId,
    urls: Option<&[String]>,
    after: i64,
) -> Result<Vec<(i64, Found)>> {
    let of_urls = if urls.is_some() { "AND url IN ($rows)" } else { "" };
    let query = sql_built(format!(
        "SELECT id, kind, title, url, link, place, packed FROM text_entries
         WHERE account_id = $1 AND kind <> 'change' AND url <> '' AND url NOT LIKE 'cyberscape:search%'
           AND id > $2 {of_urls} ORDER BY id LIMIT 256"
    ));
    let query = query.bind(account).bind(after);
    let rows: Vec<Row> = match urls {
        Some(urls) => query.rows(urls.iter().map(|url| (url,))).all(db).await?,
        None => query.all(db).await?,
    };
    rows.iter().map(|row| Ok((row.get("id")?, found(row)?))).collect()
}
