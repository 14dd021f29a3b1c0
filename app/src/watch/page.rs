//! One watch: its state, what can be done with it, and its history.

use leptos::prelude::*;
use leptos_router::hooks::use_navigate;
use model::Problem;
use model::id::WatchId;
use model::watch::{BulkAction, Outcome, WatchSummary};

use super::calls::{apply_to_watch, check_watch, get_watch};
use super::history::History;
use super::ignore::RestlessParts;
use super::{id_in_path, summary, watch_events};
use crate::AppError;
use crate::frame::Page;
use crate::ui::{ActionButton, Loaded, When, use_clock};

/// Checks that find nothing send no event, so the times are read again this often.
const REFRESH_MS: i64 = 10_000;

#[component]
pub fn WatchPage() -> impl IntoView {
    let id = id_in_path();
    let gone = RwSignal::new(None);
    let content = move || {
        match id.get() {
        id if gone.get() == Some(id) => view! {
            <p class="card">"There is no such watch. It may have been removed. "<a href="/watches">"See your watches"</a>"."</p>
        }
        .into_any(),
        id => view! { <Details id gone /> }.into_any(),
    }
    };
    view! { <Page title="Watch" private=true>{content}</Page> }
}

#[component]
fn Details(id: WatchId, gone: RwSignal<Option<WatchId>>) -> impl IntoView {
    let (all_events, clock, removing) =
        (watch_events(Some(id)), use_clock(), StoredValue::new(false));
    // The event of its removal can come before the reply, and there is then nothing to load.
    let events = Memo::new(move |last| {
        let latest = all_events.get();
        last.copied().filter(|_| removing.get_value()).unwrap_or(latest)
    });
    let events = Signal::from(events);
    let watch = Resource::new(
        move || (events.get(), clock.now().millis() / REFRESH_MS),
        move |_| get_watch(id),
    );
    Effect::new(move || {
        if let Some(Err(AppError(Problem::NotFound(_)))) = watch.get() {
            gone.set(Some(id));
        }
    });
    let outcome = RwSignal::new(None);
    let check = move || async move {
        outcome.set(None);
        outcome.set(Some(match check_watch(id).await? {
            Outcome::Baseline => "Checked: the first version is stored.",
            Outcome::Unchanged => "Checked: no change.",
            Outcome::Changed { .. } => "Checked: the page has changed.",
            Outcome::Error { .. } => "The check failed.",
        }));
        watch.refetch();
        Ok(())
    };
    let navigate = use_navigate();
    let remove = move || {
        let navigate = navigate.clone();
        async move {
            removing.set_value(true);
            apply_to_watch(id, BulkAction::Remove)
                .await
                .inspect_err(|_| removing.set_value(false))?;
            navigate("/watches", Default::default());
            Ok(())
        }
    };
    view! {
        <section class="card">
            <Loaded from=watch children=state />
            <div class="row">
                <ActionButton label="Check now" class="primary" action=check />
                <Loaded from=watch children=move |watch: WatchSummary| {
                    let (label, action) = if watch.paused { ("Resume", BulkAction::Resume) } else { ("Pause", BulkAction::Pause) };
                    view! {
                        <ActionButton label action=move || apply_to_watch(id, action.clone()) />
                        <a class="button" href=format!("/watches/{id}/edit")>"Edit"</a>
                        <a class="button" href=summary::map_link(&watch.place)>"Show on map"</a>
                        {(watch.unread > 0).then(|| view! {
                            <ActionButton label=format!("Mark {} read", watch.unread) action=move || apply_to_watch(id, BulkAction::MarkRead) />
                        })}
                    }
                } />
                <ActionButton label="Remove" class="danger" action=remove
                    confirm="Remove this watch and its history? This cannot be undone." />
                <span class="muted" role="status">{outcome}</span>
            </div>
        </section>
        <History id events />
        <RestlessParts id events />
    }
}

fn state(watch: WatchSummary) -> impl IntoView {
    let remedy = summary::browser_offer(&watch);
    let failure = watch.error.map(|error| {
        let streak = if watch.failures > 1 {
            format!("The last {} checks failed. ", watch.failures)
        } else {
            "The last check failed. ".into()
        };
        view! { <p class="notice warning">{streak}{error}</p> }
    });
    let next = match watch.next_check_at {
        Some(at) => view! { "Next check "<When at />"." }.into_any(),
        None => "Paused.".into_any(),
    };
    view! {
        <div>
            <h2>{watch.title}</h2>
            <a href=summary::page_link(&watch.url) target="_blank" rel="external noopener noreferrer">{watch.url.clone()}</a>
            {watch.tags.into_iter().map(|tag| view! { <span class="tag">{tag}</span> }).collect_view()}
        </div>
        <p class="muted">{watch.checked_at.map(|at| view! { "Checked "<When at />". " })}{next}</p>
        {failure}
        {remedy}
    }
}
