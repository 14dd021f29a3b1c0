//! Every note as a Markdown file.

use std::collections::HashSet;
use std::path::Path;

use model::Caller;
use model::note::NoteFormat;

use crate::{Notes, Result, file_problem, to_html};

const STEM_LIMIT_BYTES: usize = 200;

/// A name that every common file system takes.
fn stem(title: &str) -> String {
    let title = &title[..title.floor_char_boundary(STEM_LIMIT_BYTES)];
    title.trim_start_matches('.').replace(['/', '\\', ':', '*', '?', '"', '<', '>', '|'], "_")
}

impl Notes {
    /// Returns how many files were written. Other formats become HTML, which Markdown can hold.
    pub async fn export(&self, caller: &Caller, folder: &Path) -> Result<usize> {
        caller.owner()?;
        tokio::fs::create_dir_all(folder).await.map_err(|error| file_problem(folder, error))?;
        let (mut after, mut taken) = (0, HashSet::new());
        loop {
            let notes = self.some_after(after, true).await?;
            if notes.is_empty() {
                return Ok(taken.len());
            }
            for (id, note) in notes {
                let mut name = stem(&note.title);
                while name.is_empty() || !taken.insert(name.to_lowercase()) {
                    name = format!("{name} ({id})");
                }
                let body = match note.format {
                    NoteFormat::Markdown => note.text,
                    format => to_html(format, &note.text),
                };
                let file =
                    format!("---\ntitle: {}\n---\n\n{body}", serde_json::Value::from(note.title));
                let path = folder.join(name + ".md");
                tokio::fs::write(&path, file).await.map_err(|error| file_problem(&path, error))?;
                after = id;
            }
        }
    }
}
