//! Reading notes, lists and histories. Private notes do not exist for anyone but members.

use atlas::MapLink;
use model::diff::Diff;
use model::note::{Note, NoteFormat, NoteRevision, NoteSummary, NoteView};
use model::{Caller, Listing, Paging, Problem};
use store::{Named, Row, sql, sql_built, text_index, unpack};

use crate::batch::{Body, load_history};
use crate::merge::Content;
use crate::revision::{Hash, Revision};
use crate::{Notes, Result, compute, title, to_html};

pub(crate) const NOTE_COLUMNS: &str = "id, title, version, format, clash, private, packed";
pub(crate) const HAS_TEXT: &str = "format NOT IN ('absent', 'moved')";
const MARKS_ON_MAP: usize = 100;
const TEXT_HITS: usize = 50;

pub(crate) fn note_of(row: &Row) -> store::Result<Note> {
    Ok(Note {
        title: row.get("title")?,
        text: unpack(&row.get::<Vec<u8>>("packed")?, "")?,
        version: row.get("version")?,
        format: row.get::<Named<NoteFormat>>("format")?.0,
        clash: row.get("clash")?,
        private: row.get("private")?,
    })
}

impl Notes {
    /// Refuses a caller who may read nothing.
    async fn sees_private(&self, caller: &Caller) -> Result<bool> {
        match caller.person() {
            Ok(_) => Ok(true),
            Err(_) if self.guests_read().await? => Ok(false),
            Err(refusal) => Err(refusal),
        }
    }

    /// A note that has text.
    pub async fn get(&self, caller: &Caller, title: &str) -> Result<Note> {
        let note = self.latest(caller, title).await?;
        match note.format {
            NoteFormat::Absent => Err(Problem::not_found("note")),
            NoteFormat::Moved => {
                Err(Problem::NotFound(format!("This note was renamed to “{}”.", note.text)))
            }
            _ => Ok(note),
        }
    }

    /// Whatever is under a title, which may be nothing yet.
    pub async fn latest(&self, caller: &Caller, title: &str) -> Result<Note> {
        let sees_private = self.sees_private(caller).await?;
        let title = title::parse(title)?;
        let private = title::is_private(&title);
        if private && !sees_private {
            return Err(Problem::not_found("note"));
        }
        let query = sql_built(format!("SELECT {NOTE_COLUMNS} FROM note_pages WHERE title = $1"));
        let row: Option<Row> = query.bind(&title).optional(&self.db).await?;
        let (text, version, format) = (String::new(), String::new(), NoteFormat::Absent);
        let unwritten = Note { title, text, version, format, clash: false, private };
        Ok(row.as_ref().map(note_of).transpose()?.unwrap_or(unwritten))
    }

    pub async fn view(&self, caller: &Caller, title: &str) -> Result<NoteView> {
        let note = self.latest(caller, title).await?;
        let backlinks = sql("SELECT source FROM note_links JOIN note_pages ON title = source
                             WHERE target = $1 AND ($2 OR NOT private) ORDER BY source LIMIT 200");
        let backlinks =
            backlinks.bind(&note.title).bind(caller.person().is_ok()).all(&self.db).await?;
        let readers =
            if caller.person().is_ok() { self.readers(note.private).await? } else { String::new() };
        let map_link = title::place(&note.title)
            .map(|place| MapLink { selection: Some(place), ..MapLink::default() }.to_path());
        compute(move || {
            // Marks of a clash mean other things in Markdown.
            let html =
                to_html(if note.clash { NoteFormat::Plain } else { note.format }, &note.text);
            NoteView { note, html, backlinks, readers, map_link }
        })
        .await
    }

    /// Newest first. With `words`, those that have them in their title, and for members, their text.
    pub async fn list(
        &self,
        caller: &Caller,
        words: &str,
        only_clashes: bool,
        paging: Paging,
    ) -> Result<Listing<NoteSummary>> {
        let (sees_private, words) = (self.sees_private(caller).await?, words.trim());
        let mut with_words = vec![String::new()];
        if let Some(account) = caller.person_id().filter(|_| !words.is_empty()) {
            let phrases: Vec<_> = words.split_whitespace().map(String::from).collect();
            let reader = text_index::Reader::Member(account);
            let found = text_index::search(
                &self.db,
                reader,
                text_index::Among::Kind(crate::index::KIND),
                &phrases,
                TEXT_HITS,
            )
            .await?;
            with_words.extend(found.into_iter().map(|it| it.title));
        }
        let pattern = format!("%{}%", store::like_literal(words));
        let query = sql_built(format!(
            "SELECT id, title, clash FROM note_pages WHERE {HAS_TEXT} AND ($1 OR NOT private) AND (clash OR NOT $2)
             AND id < $3 AND (lower(title) LIKE lower($4) ESCAPE '!' OR title IN ($rows)) ORDER BY id DESC LIMIT $5"
        ));
        let query = query
            .bind(sees_private)
            .bind(only_clashes)
            .bind(paging.below())
            .bind(pattern)
            .bind(paging.rows_to_read())
            .rows(with_words.into_iter().map(|title| (title,)));
        let rows = query.all(&self.db).await?;
        let items = rows.into_iter().map(|(id, title, clash)| NoteSummary { id, title, clash });
        Ok(paging.listing(items.collect(), |note| note.id))
    }

    /// The titles of the newest notes on an address, a range, a network or a name.
    pub async fn places(&self, caller: &Caller) -> Result<Vec<String>> {
        let query = sql(
            "SELECT title FROM note_pages WHERE on_map AND ($1 OR NOT private) ORDER BY id DESC LIMIT $2",
        );
        Ok(query.bind(self.sees_private(caller).await?).bind(MARKS_ON_MAP).all(&self.db).await?)
    }

    /// Latest arrivals first: of every note, or of one, including those under its former titles.
    pub async fn changes(
        &self,
        caller: &Caller,
        title: Option<&str>,
        paging: Paging,
    ) -> Result<Listing<NoteRevision>> {
        let of_note = "AND title IN (
            WITH RECURSIVE titles (name) AS (
                SELECT CAST($4 AS TEXT) UNION SELECT source FROM titles JOIN note_links ON target = name
                JOIN note_pages ON note_pages.title = source AND format = 'moved')
            SELECT name FROM titles)";
        let of_note = if title.is_some() { of_note } else { "" };
        let mut query = sql_built(format!(
            "SELECT id, bytes, body FROM note_revisions WHERE ($1 OR NOT private) AND id < $2 {of_note} ORDER BY id DESC LIMIT $3"
        ));
        query = query
            .bind(self.sees_private(caller).await?)
            .bind(paging.below())
            .bind(paging.rows_to_read());
        if let Some(title) = title {
            query = query.bind(title::parse(title)?);
        }
        let rows: Vec<(i64, u64, Body)> = query.all(&self.db).await?;
        let items = rows.into_iter().map(|(id, bytes, Body(revision))| NoteRevision {
            id,
            hash: revision.hash.to_string(),
            author: revision.author(),
            title: revision.header.title,
            imported: revision.header.imported,
            at: revision.header.at,
            comment: revision.header.comment,
            format: revision.header.format,
            bytes,
        });
        Ok(paging.listing(items.collect(), |revision| revision.id))
    }

    /// A revision's text, and how it differs from what its author saw.
    pub async fn change(&self, caller: &Caller, revision: &str) -> Result<(String, Diff)> {
        let (_, before, after) = self.revision(caller, revision).await?;
        compute(move || {
            let diff = page::diff(&before.text, &after.text);
            (after.text, diff)
        })
        .await
    }

    /// With the content before it and after it.
    pub(crate) async fn revision(
        &self,
        caller: &Caller,
        hash: &str,
    ) -> Result<(Revision, Content, Content)> {
        let query = sql("SELECT body FROM note_revisions WHERE hash = $1 AND ($2 OR NOT private)");
        let query = query.bind(Hash::parse(hash)).bind(self.sees_private(caller).await?);
        let Body(revision) =
            query.optional(&self.db).await?.ok_or_else(|| Problem::not_found("revision"))?;
        let mut history = load_history(&self.db, &revision.header.title).await?;
        let (before, after) =
            (history.content(&revision.header.parents)?, history.content(&[revision.hash])?);
        Ok((revision, before, after))
    }

    /// Some notes that have text, from after the number `after`, each with its own number.
    pub(crate) async fn some_after(
        &self,
        after: i64,
        with_private: bool,
    ) -> Result<Vec<(i64, Note)>> {
        let query = sql_built(format!(
            "SELECT {NOTE_COLUMNS} FROM note_pages WHERE id > $1 AND {HAS_TEXT} AND ($2 OR NOT private) ORDER BY id LIMIT 64"
        ));
        let rows: Vec<Row> = query.bind(after).bind(with_private).all(&self.db).await?;
        rows.iter().map(|row| Ok((row.get("id")?, note_of(row)?))).collect()
    }
}
