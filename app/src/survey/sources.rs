//! What has been added to the map, to publish, withdraw or undo.

use leptos::prelude::*;
use model::Event;
use model::job::JobState;
use model::survey::SurveyedSource;

use super::calls::{change_source, surveyed_sources};
use crate::live::use_live;
use crate::ui::{ActionButton, Loaded, When};

const FIRST_SHOWN: u32 = 20;
const MOST_SHOWN: u32 = 1000;

#[component]
pub fn Sources() -> impl IntoView {
    let changes = use_live().changes(|event| match event {
        Event::JobUpdated { job } => job.state != JobState::Running,
        event => matches!(event, Event::WorldChanged { .. }),
    });
    let most = RwSignal::new(FIRST_SHOWN);
    let sources =
        Resource::new(move || (changes.get(), most.get()), |(_, most)| surveyed_sources(most));
    let row = move |SurveyedSource { source, summary, is_own }| {
        let (id, published) = (source.id, source.published);
        let change = move |to| {
            move || async move { change_source(id, to).await.map(|()| sources.refetch()) }
        };
        let confirm = format!("Take all that “{}” added off the map?", source.label);
        let label = if published { "Withdraw" } else { "Publish" };
        view! {
            <li>
                <strong>{source.label}</strong>
                {published.then(|| view! { <span class="tag">"Commons"</span> })}
                {is_own.then(|| view! { <ActionButton label class="small" action=change(Some(!published)) /> })}
                <ActionButton label="Undo" class="small danger" action=change(None) confirm />
                <p class="hint"><When at=source.created_at />" "{summary.lines().next().map(|line| format!("· {line}"))}</p>
            </li>
        }
    };
    view! {
        <section class="card" aria-label="Sources">
            <header><h2>"On the map"</h2><a href="/">"Open the map"</a></header>
            <Loaded from=sources let:sources>
                {sources.is_empty().then(|| view! { <p class="muted">"Nothing yet. Start with your browser's history, or the well-known sites."</p> })}
                <ul class="rows">{sources.iter().cloned().map(row).collect_view()}</ul>
                {(sources.len() == FIRST_SHOWN as usize && most.get() == FIRST_SHOWN).then(|| view! {
                    <button type="button" on:click=move |_| most.set(MOST_SHOWN)>"Show more"</button>
                })}
            </Loaded>
        </section>
    }
    .into_any()
}
