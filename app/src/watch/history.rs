//! A watch's versions, and the difference between any two.

use leptos::prelude::*;
use model::diff::{Diff, Row};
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
struct Shown {
    version: Version,
    /// The version that it is compared with.
    earlier: Option<Version>,
    content: Content,
}

#[derive(Clone, Serialize, Deserialize)]
enum Content {
    Text(String),
    Diff(Diff),
}

/// Without a version it shows the latest change, or the latest text if there has been none.
async fn load(
    id: WatchId,
    version: Option<ChangeId>,
    from: Option<ChangeId>,
    as_text: bool,
) -> Reply<Option<Shown>> {
    let from_here_back = async |start: Option<ChangeId>| {
        list_versions(id, start.map(|start| start.0.saturating_add(1))).await
    };
    let versions = from_here_back(version).await?.items;
    let latest_change = versions
        .iter()
        .position(|found| version.is_none() && !as_text && found.kind == VersionKind::Change);
    let mut versions = versions.into_iter().skip(latest_change.unwrap_or_default());
    let Some(version) = versions.next() else { return Ok(None) };
    let earlier = match from {
        Some(_) => from_here_back(from).await?.items.into_iter().next(),
        None => versions.next(),
    };
    let content = if as_text || (version.kind == VersionKind::Baseline && from.is_none()) {
        Content::Text(version_text(id, version.id).await?)
    } else {
        Content::Diff(version_diff(id, from, version.id).await?)
    };
    Ok(Some(Shown { version, earlier, content }))
}

fn draw(shown: Option<Shown>, side_by_side: bool, on_ignore: Callback<Row>) -> AnyView {
    let Some(Shown { version, earlier, content }) = shown else {
        return view! { <p class="muted">"No version has been stored yet."</p> }.into_any();
    };
    let screenshot = |caption: &'static str, version: Option<Version>| {
        let source = format!(
            "/api/v1/changes/{}/screenshot",
            version.filter(|version| version.has_screenshot)?.id
        );
        Some(
            view! { <figure tabindex="0"><figcaption class="muted">{caption}</figcaption><img src=source alt=caption /></figure> },
        )
    };
    let content = match content {
        Content::Text(text) => {
            view! { <pre class="page-text" dir="auto" tabindex="0">{text}</pre> }.into_any()
        }
        Content::Diff(diff) => view! { <DiffView diff side_by_side on_ignore /> }.into_any(),
    };
    let screenshots = version.has_screenshot.then(|| view! {
        <div class="screenshots">{screenshot("Before", earlier)}{screenshot("After", Some(version))}</div>
    });
    (content, screenshots).into_any()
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
    let current = move || Some(shown.get()?.ok()??.version);
    // A change that someone has asked for by name has been read.
    Effect::new(move || {
        let is_asked_for = |found: &Version| {
            found.kind == VersionKind::Change && version.number() == Some(found.id.0)
        };
        if let Some(change) = current().filter(is_asked_for) {
            leptos::task::spawn_local(async move { _ = set_unread(change.id, false).await });
        }
    });
    let to_ignore = RwSignal::new(None);
    let on_ignore = Callback::new(move |row| to_ignore.set(Some(row)));
    let entry = move |entry: Version| {
        let kind = match entry.kind {
            VersionKind::Baseline => "Baseline",
            VersionKind::Change => "Changed",
            VersionKind::Quiet => "Not reported",
        };
        let is_from = move || from.number() == Some(entry.id.0);
        view! {
            <li>
                <button type="button" class="quiet" aria-pressed=move || current().is_some_and(|shown| shown.id == entry.id).to_string()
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
                    {versions.items.is_empty().then(|| view! { <p class="muted">"No check has succeeded yet."</p> })}
                    <ul class="versions">{versions.items.into_iter().map(entry).collect_view()}</ul>
                    <Pager after next=versions.next />
                </Loaded>
            </section>
            <section class="card" aria-label="What changed">
                <header class="filters">
                    <h2>{move || if from.get().is_some() { "Between two versions" } else { "This version" }}</h2>
                    {layout.choice("Layout", "Inline", layouts.into())}
                </header>
                <Loaded from=shown children=move |shown| draw(shown, layout.get().is_some(), on_ignore) />
            </section>
        </div>
        <Loaded from=versions let:versions><PriceChart versions=versions.items /></Loaded>
        <IgnoreDialog id line=to_ignore />
    }
}
