//! An answer: its hits or its table, and the tree of who answered.

use leptos::prelude::*;
use leptos_router::hooks::use_navigate;
use leptos_router::location::Url;
use model::counted;
use model::search::{Hit, Question, SourceReport, SourceStatus, Table};

use super::calls::{Snapshot, save_search};
use crate::ui::{ActionButton, download};

const XML_SHOWN_BYTES: usize = 100_000;

#[component]
pub fn Results(question: Question, update: Snapshot) -> impl IntoView {
    let Snapshot { answer, table } = update;
    let (is_final, words) = (!answer.is_waiting(), question.words);
    let (count, content) = match words {
        true => (answer.hits.len() as u64, view! { <ul class="watch-rows">{answer.hits.into_iter().map(|found| hit(found, &question.query)).collect_view()}</ul> }.into_any()),
        false => (table.total, grid(table)),
    };
    let shown = answer.xml[..answer.xml.floor_char_boundary(XML_SHOWN_BYTES)].to_owned();
    let navigate = use_navigate();
    let save = move || {
        let (saved, navigate) = (save_search(question.clone()), navigate.clone());
        async move { saved.await.map(|id| navigate(&format!("/watches/{id}"), Default::default())) }
    };
    view! {
        <section class="card" aria-label="Results">
            <header>
                <h2 role="status">{counted(count, "result") + if is_final { "" } else { " so far" }}</h2>
                {is_final.then(|| view! {
                    <div class="row">
                        <button type="button" on:click=move |_| _ = download("answer.xml", &answer.xml)>"Download XML"</button>
                        <ActionButton label="Watch this search" action=save />
                    </div>
                })}
            </header>
            {(is_final && answer.partial).then(|| view! { <p class="notice warning">"This answer is partial: not every source gave its part."</p> })}
            {content}
            {(is_final && !words).then(|| view! { <details><summary>"As XML"</summary><pre class="page-text" tabindex="0">{shown}</pre></details> })}
        </section>
        <section class="card" aria-label="Who answered"><h2>"Who answered"</h2>{tree(answer.sources)}</section>
    }
}

fn hit(Hit { kind, title, snippet, url, link, place, server }: Hit, words: &str) -> AnyView {
    let sought = Vec::from_iter(
        words
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .map(str::to_lowercase),
    );
    let word = |word: &str| match sought
        .contains(&word.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase())
    {
        true => view! { <mark>{word.trim_end().to_owned()}</mark>" " }.into_any(),
        false => word.to_owned().into_any(),
    };
    let on_map = (!place.is_empty()).then(|| format!("/?sel={}", Url::escape(&place)));
    let heading = match Some(link)
        .filter(|link| !link.is_empty())
        .or(Some(url.clone()).filter(|url| !url.is_empty()))
        .or(on_map.clone())
    {
        Some(target) => view! { <a href=target>{title}</a> }.into_any(),
        None => view! { <strong>{title}</strong> }.into_any(),
    };
    view! {
        <li>
            <div>
                <div class="heading">{heading}<span class="status">{kind}{(!server.is_empty()).then(|| format!(" on {server}"))}</span></div>
                <p dir="auto">{snippet.split_inclusive(' ').map(word).collect_view()}</p>
                <div class="footing">
                    <span class="muted">{url}</span>
                    {on_map.map(|target| view! { <a class="button quiet small" href=target>"Show on map"</a> })}
                </div>
            </div>
        </li>
    }
    .into_any()
}

fn grid(Table { columns, rows, total }: Table) -> AnyView {
    let note = (total > rows.len() as u64)
        .then(|| view! { <p class="muted">{format!("The first {} are shown.", rows.len())}</p> });
    let row = |cells: Vec<String>| view! { <tr>{cells.into_iter().map(|cell| view! { <td>{cell}</td> }).collect_view()}</tr> };
    view! {
        <div class="answer-table" tabindex="0" role="group" aria-label="Table">
            <table>
                <thead><tr>{columns.into_iter().map(|column| view! { <th>{column}</th> }).collect_view()}</tr></thead>
                <tbody>{rows.into_iter().map(row).collect_view()}</tbody>
            </table>
        </div>
        {note}
    }
    .into_any()
}

fn tree(sources: Vec<SourceReport>) -> AnyView {
    let branch = |SourceReport { name, status, rows, ms, error, sources, .. }| {
        let state = match status {
            SourceStatus::Ok | SourceStatus::Partial => {
                format!("{}, {ms} ms", counted(rows, "row"))
            }
            SourceStatus::Seen => "answered by another route".into(),
            SourceStatus::Waiting => "no answer yet".into(),
            SourceStatus::Timeout => format!("timed out after {ms} ms"),
            SourceStatus::Error => format!("failed after {ms} ms"),
        };
        let error = error.map(|error| view! { <span class="error">{error}</span> });
        view! { <li>{name}" "<span class="muted">{state}</span>" "{error}{(!sources.is_empty()).then(|| tree(sources))}</li> }
    };
    view! { <ul class="source-tree">{sources.into_iter().map(branch).collect_view()}</ul> }
        .into_any()
}
