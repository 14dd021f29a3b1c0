//! Lists of revisions, of one note or of all, each of which opens to show what it changed.

use leptos::prelude::*;
use model::diff::Diff;
use model::note::NoteRevision;

use super::calls::{self, Act, change_note, note_change};
use super::{Tabs, note_changes, path};
use crate::frame::Page;
use crate::ui::{ActionButton, Loaded, Pager, QueryParam, When};
use crate::use_viewer;
use crate::watch::diff;

/// The revision that is open, with its text and its difference.
type Opened = RwSignal<Option<(String, (String, Diff))>>;

#[component]
pub fn NoteChangesPage() -> impl IntoView {
    view! { <Page title="Notes"><Tabs /><Revisions /></Page> }.into_any()
}

#[component]
pub fn NoteHistoryPage() -> impl IntoView {
    let title = QueryParam::new("title");
    let heading = move || {
        title.get().map(|title| {
            let href = path("page", &title);
            view! { <h2>"History of "<a href=href>{title}</a></h2> }
        })
    };
    view! { <Page title="Notes"><Tabs />{heading}<Revisions /></Page> }.into_any()
}

#[component]
fn Revisions() -> impl IntoView {
    let [title, after] = ["title", "after"].map(QueryParam::new);
    let (changes, opened) = (note_changes(), Opened::new(None));
    let revisions = Resource::new(
        move || (changes.get(), title.get(), after.number()),
        |(_, title, after)| calls::note_changes(title, after),
    );
    view! {
        <section class="card">
            <Loaded from=revisions let:revisions>
                {revisions.items.is_empty().then(|| view! { <p class="muted">"No edits yet."</p> })}
                <ol class="note-revisions">{revisions.items.into_iter().map(|revision| row(revision, title, opened)).collect_view()}</ol>
                <Pager after next=revisions.next />
            </Loaded>
        </section>
    }
    .into_any()
}

fn row(revision: NoteRevision, of_note: QueryParam, opened: Opened) -> AnyView {
    let NoteRevision { hash, title, author, imported, at, comment, bytes, .. } = revision;
    let (hash, href) = (StoredValue::new(hash), path("page", &title));
    let change = move || {
        Some(opened.get().filter(|(open, _)| hash.try_get_value().as_ref() == Some(open))?.1)
    };
    let toggle = move || async move {
        let hash = hash.get_value();
        let is_open = opened.get_untracked().is_some_and(|(open, _)| open == hash);
        opened.set(if is_open { None } else { Some((hash.clone(), note_change(hash).await?)) });
        Ok(())
    };
    // A note's history holds revisions from before it was renamed.
    let reverted = StoredValue::new(of_note.get().unwrap_or(title.clone()));
    let revert = move || async move {
        change_note(reverted.get_value(), Act::Revert { revision: hash.get_value() })
            .await
            .map(drop)
    };
    let can_edit = use_viewer().is_signed_in();
    let details = move || {
        change().map(|(text, change)| view! {
        {diff::excerpt(&change)}
        <details><summary>"Whole text"</summary><div class="note-text"><pre>{text}</pre></div></details>
        {can_edit.then(|| view! { <ActionButton label="Revert to this version" action=revert /> })}
    })
    };
    view! {
        <li>
            <div class="row">
                <a href=href>{title}</a>
                <span>{author}</span>
                {imported.then(|| view! { <span class="tag">"Imported"</span> })}
                <span class="muted"><When at />" · "{model::counted(bytes, "byte")}</span>
                <span class="muted" dir="auto">{comment}</span>
                <ActionButton label="Changes" class="quiet small" action=toggle />
            </div>
            {details}
        </li>
    }
    .into_any()
}
