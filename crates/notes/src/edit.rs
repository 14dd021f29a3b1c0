//! What members do to notes. Each is one more revision on top of the version that they saw.

use model::note::{Note, NoteEdit, NoteFormat};
use model::{Caller, Problem, Timestamp};

use crate::batch::Batch;
use crate::merge::Content;
use crate::revision::{COMMENT_LIMIT_CHARS, Hash, Header, PARENTS_LIMIT, heads_of, one_line};
use crate::{Notes, Result, TEXT_LIMIT_BYTES, title};

/// The revisions that `base` names, and the content that they merge to.
async fn seen(batch: &mut Batch, title: &str, base: Option<&str>) -> Result<(Vec<Hash>, Content)> {
    let Some(base) = base else { return batch.latest(title).await };
    let unknown = || Problem::invalid("base", "That is not a version of this note on this server.");
    let mut heads =
        heads_of(base).filter(|heads| heads.len() <= PARENTS_LIMIT).ok_or_else(unknown)?;
    heads.sort();
    heads.dedup();
    let history = batch.history(title, &heads).await?;
    if !heads.iter().all(|head| history.has(head)) {
        return Err(unknown());
    }
    let content = history.content(&heads)?;
    Ok((heads, content))
}

impl Notes {
    /// Returns the note as it now is, merged with any edits that were made meanwhile.
    pub async fn save(&self, caller: &Caller, title: &str, edit: NoteEdit) -> Result<Note> {
        let (mut batch, title) = self.begin(caller, title).await?;
        if edit.text.len() > TEXT_LIMIT_BYTES {
            return Err(Problem::invalid("text", "A note holds up to 4 MiB."));
        } else if edit.format.is_some_and(|format| !format.has_text()) {
            return Err(Problem::invalid("format", "Choose markdown, plain, html or wikitext."));
        } else if edit.comment.chars().count() > COMMENT_LIMIT_CHARS {
            return Err(Problem::invalid("comment", "A summary is up to 1,000 characters."));
        }
        let (parents, old) = seen(&mut batch, &title, edit.base.as_deref()).await?;
        let format =
            edit.format.or(Some(old.format).filter(|it| it.has_text())).unwrap_or_default();
        let new = Content { format, text: edit.text };
        if new != old {
            self.write(&mut batch, caller, &title, parents, &edit.comment, &new).await?;
        }
        self.finish(batch, caller, &title).await
    }

    /// Its history stays, and reverting brings it back.
    pub async fn delete(&self, caller: &Caller, title: &str, base: Option<&str>) -> Result<Note> {
        let (mut batch, title) = self.begin(caller, title).await?;
        let (parents, old) = seen(&mut batch, &title, base).await?;
        if old.format == NoteFormat::Absent {
            return Err(Problem::not_found("note"));
        }
        self.write(&mut batch, caller, &title, parents, "Deleted", &Content::ABSENT).await?;
        self.finish(batch, caller, &title).await
    }

    /// Leaves a pointer under the old title.
    pub async fn rename(
        &self,
        caller: &Caller,
        from: &str,
        to: &str,
        base: Option<&str>,
    ) -> Result<Note> {
        caller.person()?;
        let (from, to) = (title::parse(from)?, title::parse(to)?);
        if title::is_private(&from) != title::is_private(&to) {
            let why = "One of these titles names a private place and the other does not, so renaming would change who can read the note. Copy the text instead.";
            return Err(Problem::invalid("title", why));
        }
        self.peers.identity().await?;
        let mut batch = Batch::open(self, vec![from.clone(), to.clone()]).await?;
        let (parents, content) = seen(&mut batch, &from, base).await?;
        let (replaced, there) = batch.latest(&to).await?;
        if !content.format.has_text() {
            return Err(Problem::not_found("note"));
        } else if there.format.has_text() || from == to {
            return Err(Problem::Conflict("There is a note of that title already.".into()));
        }
        let pointer = Content { format: NoteFormat::Moved, text: to.clone() };
        self.write(&mut batch, caller, &from, parents, &format!("Renamed to {to}"), &pointer)
            .await?;
        self.write(&mut batch, caller, &to, replaced, &format!("Renamed from {from}"), &content)
            .await?;
        self.finish(batch, caller, &to).await
    }

    /// Makes the note read as it did at `revision`.
    pub async fn revert(&self, caller: &Caller, title: &str, revision: &str) -> Result<Note> {
        caller.person()?;
        let (was, _, content) = self.revision(caller, revision).await?;
        if title::is_private(&was.header.title) && !title::is_private(title) {
            return Err(Problem::not_found("revision"));
        }
        let (mut batch, title) = self.begin(caller, title).await?;
        let (parents, old) = batch.latest(&title).await?;
        if old != content {
            let comment = format!("Reverted to the version by {}", was.author());
            self.write(&mut batch, caller, &title, parents, &comment, &content).await?;
        }
        self.finish(batch, caller, &title).await
    }

    async fn begin(&self, caller: &Caller, title: &str) -> Result<(Batch, String)> {
        caller.person()?;
        let title = title::parse(title)?;
        // The first reading of the identity writes, which cannot be done inside a transaction.
        self.peers.identity().await?;
        Ok((Batch::open(self, vec![title.clone()]).await?, title))
    }

    async fn write(
        &self,
        batch: &mut Batch,
        caller: &Caller,
        title: &str,
        parents: Vec<Hash>,
        comment: &str,
        content: &Content,
    ) -> Result<()> {
        let header = Header {
            title: title.into(),
            parents,
            author: one_line(&caller.person()?.name),
            imported: false,
            at: Timestamp::now(),
            comment: one_line(comment),
            format: content.format,
        };
        batch.write(self.peers.identity().await?, header, &content.text).await
    }

    async fn finish(&self, batch: Batch, caller: &Caller, title: &str) -> Result<Note> {
        batch.commit().await?;
        self.index_some().await?;
        self.latest(caller, title).await
    }
}
