//! A watch's versions, and the difference between any two.

use leptos::prelude::*;
use model::diff::Diff;
use model::id::{ChangeId, WatchId};
use model::watch::{Version, VersionKind};
use serde::{Deserialize, Serialize};

use super::calls::{list_versions, set_unread, version_diff, version_text};
use super::diff::DiffView;
use super::ignore::IgnoreDialog;
use super::prices::PriceChart;
use crate::Reply;
use crate::ui::{Loaded, Pager, QueryParam, When};

#[derive(Clone, Serialize, Deserialize)]
enum Shown {
    Nothing,
    Text(String),
    Diff(Diff),
}

/// Without a version it shows the latest change, or the latest text if there has been none.
async fn load(
    id: WatchId,
    version: Option<ChangeId>,
    from: Option<ChangeId>,
    as_text: bool,
) -> Reply<(Option<Version>, Shown)> {
    let versions =
        list_versions(id, version.map(|version| version.0.saturating_add(1))).await?.items;
    let latest_change = versions
        .iter()
        .find(|found| version.is_none() && !as_text && found.kind == VersionKind::Change);
    let Some(version) = latest_change.or(versions.first()).cloned() else {
        return Ok((None, Shown::Nothing));
    };
    let shown = if as_text || (version.kind == VersionKind::Baseline && from.is_none()) {
        Shown::Text(version_text(id, version.id).await?)
    } else {
        Shown::Diff(version_diff(id, from, version.id).await?)
    };
    Ok((Some(version), shown))
}

#[component]
pub fn History(id: WatchId, events: Signal<u32>) -> impl IntoView {
    let [version, from, layout, after] =
        ["version", "from", "layout", "older"].map(QueryParam::new);
    let versions = Resource::new(
        move || (after.number(), events.get()),
        move |(after, _)| list_versions(id, after),
    );
    let shown = Resource::new(
        move || (version.number(), from.number(), layout.get(), events.get()),
        move |(version, from, layout, _)| {
            load(id, version.map(ChangeId), from.map(ChangeId), layout.as_deref() == Some("text"))
        },
    );
    let current = move || Some(shown.get()?.ok()?.0?.id);
    // A change that someone has asked for by name has been read.
    Effect::new(move || {
        if let Some(change) = version.number().filter(|asked| {
            shown
                .get()
                .and_then(Result::ok)
                .and_then(|shown| shown.0)
                .is_some_and(|found| found.id.0 == *asked && found.kind == VersionKind::Change)
        }) {
            leptos::task::spawn_local(async move { _ = set_unread(ChangeId(change), false).await });
        }
    });
    let to_ignore = RwSignal::new(None);
    let entry = move |entry: Version| {
        let kind = match entry.kind {
            VersionKind::Baseline => "Baseline",
            VersionKind::Change => "Changed",
            VersionKind::Quiet => "Not reported",
        };
        let is_from = move || from.number() == Some(entry.id.0);
        view! {
            <li>
                <button type="button" class="quiet" aria-pressed=move || (current() == Some(entry.id)).to_string()
                    on:click=move |_| version.set(Some(entry.id.to_string()))>
                    <span>{kind}</span><When at=entry.at />
                </button>
                <button type="button" class="quiet small" title="Compare with this version" aria-pressed=move || is_from().to_string()
                    on:click=move |_| from.set((!is_from()).then(|| entry.id.to_string()))>
                    "Compare"
                </button>
            </li>
        }
    };
    let layouts = [("sides", "Side by side"), ("text", "Whole text")]
        .map(|(key, label)| (key.into(), label.into()));
    view! {
        <div class="history">
            <section class="card" aria-label="Versions">
                <h2>"History"</h2>
                <Loaded from=versions let:versions>
                    <ul class="versions">{versions.items.into_iter().map(entry).collect_view()}</ul>
                    <Pager after next=versions.next />
                </Loaded>
            </section>
            <section class="card" aria-label="What changed">
                <header class="filters">
                    <h2>{move || if from.get().is_some() { "Between two versions" } else { "This version" }}</h2>
                    {layout.choice("Layout", "Inline", layouts.into())}
                </header>
                <Loaded from=shown children=move |(_, shown)| match shown {
                    Shown::Nothing => view! { <p class="muted">"No version has been stored yet."</p> }.into_any(),
                    Shown::Text(text) => view! { <pre class="page-text" dir="auto">{text}</pre> }.into_any(),
                    Shown::Diff(diff) => view! {
                        <DiffView diff side_by_side=layout.get().is_some() on_ignore=Callback::new(move |row| to_ignore.set(Some(row))) />
                    }
                    .into_any(),
                } />
            </section>
        </div>
        <Loaded from=versions let:versions><PriceChart versions=versions.items /></Loaded>
        <IgnoreDialog id line=to_ignore />
    }
}
