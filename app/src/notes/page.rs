//! Reading one note, and editing it.

use leptos::prelude::*;
use leptos_router::hooks::use_navigate;
use leptos_router::location::Url;
use model::note::{Note, NoteEdit, NoteFormat, NoteView};

use super::calls::{Act, change_note, preview_note, view_note};
use super::{Tabs, note_changes, path};
use crate::frame::Page;
use crate::ui::{ActionButton, Field, Fields, Form, Loaded, QueryParam, Submit};
use crate::{Reply, use_viewer};

const FORMATS: [(NoteFormat, &str); 4] = [
    (NoteFormat::Markdown, "Markdown"),
    (NoteFormat::Plain, "Plain text"),
    (NoteFormat::Html, "HTML"),
    (NoteFormat::Wikitext, "MediaWiki"),
];

fn clash_notice(clash: bool) -> impl IntoView {
    clash.then(|| view! {
        <p class="notice warning" role="status">
            "Edits that were made at the same time clash, and both are kept between marks. To resolve it, edit the note and remove the marks."
        </p>
    })
}

#[component]
pub fn NotePage() -> impl IntoView {
    let (title, changes) = (QueryParam::new("title"), note_changes());
    let note = Resource::new(
        move || (changes.get(), title.get()),
        |(_, title)| view_note(title.unwrap_or_default()),
    );
    view! { <Page title="Notes"><Tabs /><Loaded from=note children=reading /></Page> }.into_any()
}

fn reading(NoteView { note, html, backlinks, map_link, .. }: NoteView) -> AnyView {
    let Note { title, version, format, clash, private, .. } = note;
    let watched = format!("cyberscape:note?title={}", Url::escape(&title));
    let edit = path("edit", &title);
    let actions = use_viewer().is_signed_in().then(|| view! {
        <a class="button primary" href=edit>{if format.has_text() { "Edit" } else { "Write it" }}</a>
        <a class="button" href=format!("/watches/new?url={}", Url::escape(&watched))>"Watch"</a>
    });
    let history = (!version.is_empty()).then(|| path("history", &title));
    let absence = if version.is_empty() {
        "Nobody has written this note yet."
    } else {
        "This note was deleted."
    };
    let backlink = |title: String| {
        let href = path("page", &title);
        view! { <li><a href=href>{title}</a></li> }
    };
    view! {
        <article class="card">
            <h2>{title}" "{private.then(|| view! { <span class="tag">"Members only"</span> })}</h2>
            <div class="row">
                {actions}
                {history.map(|href| view! { <a class="button" href=href>"History"</a> })}
                {map_link.map(|href| view! { <a class="button" href=href>"Show on map"</a> })}
            </div>
            {clash_notice(clash)}
            {(format == NoteFormat::Absent).then(|| view! { <p class="muted">{absence}</p> })}
            <div class="note-text" dir="auto" inner_html=html></div>
        </article>
        {(!backlinks.is_empty()).then(|| view! {
            <section class="card"><h2>"What links here"</h2><ul class="rows">{backlinks.into_iter().map(backlink).collect_view()}</ul></section>
        })}
    }
    .into_any()
}

/// It does not follow changes: the edit is made from the version that it opened with.
#[component]
pub fn NoteEditPage() -> impl IntoView {
    let title = QueryParam::new("title");
    let note = Resource::new(move || title.get(), |title| view_note(title.unwrap_or_default()));
    view! { <Page title="Notes" private=true><Tabs /><Loaded from=note children=editor /></Page> }
        .into_any()
}

async fn apply(title: String, act: Act, show: Callback<String>) -> Reply<()> {
    change_note(title, act).await.map(|title| show.run(title))
}

fn typed(fields: &Fields) -> (NoteFormat, String) {
    let format = NoteFormat::named(&fields.text("format")).unwrap_or_default();
    (format, fields.text("text").replace("\r\n", "\n"))
}

fn editor(NoteView { note, readers, .. }: NoteView) -> AnyView {
    let Note { title, text, version, format, clash, .. } = note;
    let (form, preview) = (NodeRef::<leptos::html::Form>::new(), RwSignal::new(None));
    let (named, base, navigate) =
        (StoredValue::new(title.clone()), StoredValue::new(version), use_navigate());
    let show =
        Callback::new(move |title: String| navigate(&path("page", &title), Default::default()));
    let save = move |fields: Fields| {
        let (format, text) = typed(&fields);
        let edit = NoteEdit {
            text,
            base: Some(base.get_value()),
            format: Some(format),
            comment: fields.text("comment"),
        };
        apply(named.get_value(), Act::Save(edit), show)
    };
    let rename = move |fields: Fields| {
        apply(
            named.get_value(),
            Act::Rename { to: fields.text("title"), base: base.get_value() },
            show,
        )
    };
    let delete = move || apply(named.get_value(), Act::Delete { base: base.get_value() }, show);
    let render = move || async move {
        let Some(fields) = form.get_untracked().and_then(Fields::of) else { return Ok(()) };
        let (format, text) = typed(&fields);
        preview_note(format, text).await.map(|html| preview.set(Some(html)))
    };
    let formats =
        FORMATS.map(|(format, label)| (format.name().to_owned(), label.to_owned())).to_vec();
    let (text, cancel) =
        (if format.has_text() { text } else { String::new() }, path("page", &title));
    view! {
        <section class="card note-editor">
            <h2>{title}</h2>
            {clash_notice(clash)}
            <Form submit=save node_ref=form>
                <Field name="text" label="Text" rows=18 value=text hint="Link to another note with [[its title]]." />
                <div class="row">
                    <Field name="comment" label="Summary of the edit" />
                    <Field name="format" label="Format" options=formats value=format.name() />
                </div>
                <p class="hint">{readers}</p>
                <div class="row"><Submit label="Save" /><ActionButton label="Preview" action=render /><a href=cancel>"Cancel"</a></div>
            </Form>
        </section>
        {move || preview.get().map(|html| view! { <section class="card note-text" aria-label="Preview" inner_html=html></section> })}
        {format.has_text().then(|| view! {
            <section class="card">
                <Form class="row" submit=rename>
                    <Field name="title" label="New title" required=true />
                    <Submit label="Rename" />
                    <ActionButton label="Delete" class="danger" confirm="Delete this note? Its history stays." action=delete />
                </Form>
            </section>
        })}
    }
    .into_any()
}
