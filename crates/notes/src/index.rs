//! How other services find notes: the text index, backlinks, XML-QL and watches.

use std::time::Duration;

use futures::future::BoxFuture;
use model::note::NoteFormat;
use model::{Caller, Event, Problem};
use net::Url;
use store::events::Audience;
use store::text_index::{self, Entry};
use store::{ROWS_PER_STATEMENT, Row, sql, sql_built};
use xmlql::{Builder, Constraint};

use crate::read::{NOTE_COLUMNS, note_of};
use crate::{Notes, Result, render, title};

pub(crate) const KIND: &str = "note";
const DOCUMENT_LIMIT_BYTES: usize = 256 << 20;
const PAUSE: Duration = Duration::from_millis(250);

impl Notes {
    /// Indexes every note that has changed. Storing revisions leaves that for later.
    pub async fn index(&self) -> Result<()> {
        while self.index_some().await? {}
        Ok(())
    }

    pub(crate) async fn keep_indexed(&self) {
        let mut wakeups = self.db.wakeups();
        loop {
            // A failure of storage is in the log already, and the next change tries again.
            _ = self.index().await;
            tokio::time::sleep(PAUSE).await;
            if wakeups.changed().await.is_err() {
                return;
            }
        }
    }

    /// Notes stored by an earlier version may have addresses in their titles that it did not see.
    pub async fn hide_private(&self) -> Result<()> {
        let dotted = sql("SELECT title FROM note_pages WHERE NOT private AND title LIKE '%.%.%.%'");
        for title in dotted.all::<String>(&self.db).await? {
            if title::is_private(&title) {
                let mut tx = self.db.begin().await?;
                for update in [
                    "UPDATE note_pages SET private = TRUE, is_indexed = FALSE WHERE title = $1",
                    "UPDATE note_revisions SET private = TRUE WHERE title = $1",
                ] {
                    sql(update).bind(&title).execute(&mut tx).await?;
                }
                tx.commit().await?;
            }
        }
        Ok(())
    }

    /// False if there were none left.
    pub(crate) async fn index_some(&self) -> Result<bool> {
        let query = format!(
            "SELECT {NOTE_COLUMNS} FROM note_pages WHERE NOT is_indexed ORDER BY id DESC LIMIT 64"
        );
        let rows: Vec<Row> = sql_built(query).all(&self.db).await?;
        if rows.is_empty() {
            return Ok(false);
        }
        let mut tx = self.db.begin().await?;
        let mut entries = Vec::new();
        for row in rows {
            let note = note_of(&row)?;
            let claim = sql(
                "UPDATE note_pages SET is_indexed = TRUE WHERE title = $1 AND version = $2 AND NOT is_indexed",
            );
            if claim.bind(&note.title).bind(&note.version).execute(&mut tx).await? == 0 {
                continue;
            }
            sql("DELETE FROM note_links WHERE source = $1")
                .bind(&note.title)
                .execute(&mut tx)
                .await?;
            for targets in render::links(note.format, &note.text).chunks(ROWS_PER_STATEMENT) {
                let insert = sql("INSERT INTO note_links (source, target) VALUES $rows")
                    .rows(targets.iter().map(|target| (&note.title, target)));
                insert.execute(&mut tx).await?;
            }
            if !note.format.has_text() {
                text_index::remove(&mut tx, KIND, &note.title).await?;
                continue;
            }
            let entry = Entry {
                kind: KIND,
                key: note.title.clone(),
                for_peers: !note.private,
                link: title::link(&note.title),
                place: title::place(&note.title).map(|place| place.to_string()),
                title: note.title,
                text: note.text,
                ..Entry::default()
            };
            entries.push(entry.prepare()?);
        }
        text_index::put(&mut tx, &entries).await?;
        tx.emit(Audience::Everyone, Event::NotesChanged);
        tx.commit().await?;
        Ok(true)
    }
}

impl search::OwnDocument for Notes {
    fn name(&self) -> &'static str {
        "notes"
    }

    fn record(&self) -> &'static str {
        KIND
    }

    fn fields(&self) -> &'static [&'static str] {
        &["title", "format", "clash", "text"]
    }

    fn can_be_shared(&self) -> bool {
        true
    }

    fn fill<'a>(
        &'a self,
        caller: &'a Caller,
        _: &'a [Constraint],
        into: &'a mut Builder,
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            let mut after = 0;
            while into.size_bytes() <= DOCUMENT_LIMIT_BYTES {
                let notes = self.some_after(after, caller.person().is_ok()).await?;
                let Some((last, _)) = notes.last() else { return Ok(()) };
                after = *last;
                for (_, note) in notes {
                    let clash = note.clash.to_string();
                    let values = [&*note.title, note.format.name(), &clash, &note.text].map(Some);
                    search::add_record(into, KIND, self.fields().iter().copied().zip(values))?;
                }
            }
            Err(Problem::invalid(
                "query",
                "“notes” holds more than 256 MiB of text. Search with plain words.",
            ))
        })
    }
}

/// `cyberscape:note?title=TITLE`.
impl watch::BuiltIn for Notes {
    fn text<'a>(&'a self, caller: &'a Caller, url: &'a Url) -> BoxFuture<'a, Result<String>> {
        let title = watch::parameter(url, "title");
        Box::pin(async move {
            let title = title.ok_or_else(|| {
                Problem::invalid("url", "Write it as cyberscape:note?title=TITLE.")
            })?;
            let note = self.latest(caller, &title).await?;
            let lead = match note.format {
                NoteFormat::Absent => "There is no such note.",
                NoteFormat::Moved => "Renamed to ",
                _ => "",
            };
            Ok(format!("Note: {}\n{lead}{}", note.title, note.text))
        })
    }
}
