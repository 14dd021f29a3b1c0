//! The wiki: its list of notes, and what its pages share.

mod calls;
mod history;
mod on_map;
mod page;
mod sharing;

pub use history::{NoteChangesPage, NoteHistoryPage};
use leptos::prelude::*;
use leptos_router::components::A;
use leptos_router::location::Url;
use model::Event;
use model::note::NoteSummary;
pub use on_map::{PlaceNote, mark_noted_places};
pub use page::{NoteEditPage, NotePage};
pub use sharing::NoteSharingPage;

use crate::frame::Page;
use crate::live::use_live;
use crate::ui::{Loaded, Pager, QueryParam, SearchBox};
use crate::use_viewer;

/// `part` is `page`, `edit` or `history`.
fn path(part: &str, title: &str) -> String {
    format!("/notes/{part}?title={}", Url::escape(title))
}

fn note_changes() -> Signal<u32> {
    use_live().changes(|event| matches!(event, Event::NotesChanged))
}

#[component]
fn Tabs() -> impl IntoView {
    view! {
        <nav class="tabs" aria-label="Notes">
            <A href="/notes" exact=true>"All notes"</A>
            <A href="/notes/changes">"Recent changes"</A>
            {use_viewer().is_owner().then(|| view! { <A href="/notes/sharing">"Sharing and sync"</A> })}
        </nav>
    }
    .into_any()
}

#[component]
pub fn NotesPage() -> impl IntoView {
    let [words, show, after] = ["q", "show", "after"].map(QueryParam::new);
    let changes = note_changes();
    let notes = Resource::new(
        move || (changes.get(), words.get(), show.get(), after.number()),
        |(_, words, show, after)| {
            calls::list_notes(words.unwrap_or_default(), show.is_some(), after)
        },
    );
    let row = |note: NoteSummary| {
        let href = path("page", &note.title);
        view! { <li><a href=href>{note.title}</a>{note.clash.then(|| view! { <span class="tag">"Clash"</span> })}</li> }
    };
    let new = use_viewer().is_signed_in().then(|| view! {
        <form class="card" action="/notes/edit"><div class="row">
            <input name="title" aria-label="Title of a new note" placeholder="A topic, address, range, AS number or name" required />
            <button type="submit" class="primary">"Write a note"</button>
        </div></form>
    });
    view! {
        <Page title="Notes">
            <Tabs />
            {new}
            <section class="card">
                <div class="row filters">
                    <SearchBox label="Search notes" param=words />
                    {show.choice("Show", "Every note", vec![("clashes".into(), "With a clash".into())])}
                </div>
                <Loaded from=notes let:notes>
                    {notes.items.is_empty().then(|| view! { <p class="muted">"No notes here."</p> })}
                    <ul class="rows">{notes.items.into_iter().map(row).collect_view()}</ul>
                    <Pager after next=notes.next />
                </Loaded>
            </section>
        </Page>
    }
    .into_any()
}
