//! Ignoring a part of a page. A rule is always shown first, and never added unasked.

use leptos::prelude::*;
use model::Timestamp;
use model::diff::Row;
use model::id::WatchId;
use model::rules::Proposal;
use model::watch::Rehearsal;

use super::calls::{ignore_part, rehearse_ignoring, restless_parts};
use crate::ui::{ActionButton, Dialog, Loaded, When};

#[component]
pub fn IgnoreDialog(id: WatchId, line: RwSignal<Option<Row>>) -> impl IntoView {
    let open = RwSignal::new(false);
    Effect::new(move || open.set(line.get().is_some()));
    let content = move || {
        let rehearsal = Resource::new(
            move || line.get().unwrap_or_default(),
            move |line| rehearse_ignoring(id, line),
        );
        view! { <Loaded from=rehearsal children=move |rehearsal| verdict(id, rehearsal, open) /> }
    };
    view! { <Dialog title="Ignore this" open>{content()}</Dialog> }
}

fn verdict(id: WatchId, rehearsal: Rehearsal, open: RwSignal<bool>) -> impl IntoView {
    let Rehearsal { proposal, silenced, still_reported } = rehearsal;
    let summary = format!(
        "Of the last {} changes, it would have silenced {} and still reported {}.",
        silenced.len() + still_reported.len(),
        silenced.len(),
        still_reported.len()
    );
    let mut changes: Vec<(Timestamp, bool)> = silenced
        .into_iter()
        .map(|at| (at, true))
        .chain(still_reported.into_iter().map(|at| (at, false)))
        .collect();
    changes.sort_by_key(|(at, _)| std::cmp::Reverse(*at));
    let change = |(at, silenced): (Timestamp, bool)| {
        view! { <li class="tag" class:silenced=silenced><When at />{if silenced { ": silenced" } else { ": reported" }}</li> }
    };
    let rule = rule(&proposal);
    let accept = move || {
        let proposal = proposal.clone();
        async move { ignore_part(id, proposal).await.map(|()| open.set(false)) }
    };
    view! {
        {rule}
        <p>{summary}</p>
        <ul class="rehearsal">{changes.into_iter().map(change).collect_view()}</ul>
        <div class="row"><ActionButton label="Add this rule" class="primary" action=accept /></div>
    }
}

pub fn rule(proposal: &Proposal) -> AnyView {
    let what = if proposal.whole_line {
        "Ignore lines that match "
    } else {
        "Ignore the part that matches "
    };
    view! {
        <div>
            <p dir="auto">{proposal.example.clone()}</p>
            <p class="muted">{what}<code>{proposal.pattern.clone()}</code></p>
        </div>
    }
    .into_any()
}

#[component]
pub fn RestlessParts(id: WatchId, events: Signal<u32>) -> impl IntoView {
    let parts = Resource::new(move || events.get(), move |_| restless_parts(id));
    let offer = move |proposal: Proposal| {
        view! { <li>{rule(&proposal)}<ActionButton label="Ignore" action=move || ignore_part(id, proposal.clone()) /></li> }
    };
    let card = move || {
        let parts = parts.get()?.ok().filter(|parts| !parts.is_empty())?;
        Some(view! {
            <section class="card">
                <h2>"These parts were different every time"</h2>
                <ul class="rows">{parts.into_iter().map(offer).collect_view()}</ul>
            </section>
        })
    };
    view! { <Transition>{card}</Transition> }
}
