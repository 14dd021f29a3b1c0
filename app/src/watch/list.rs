//! All of a person's watches: filtering, and acting on many at once.

use leptos::prelude::*;
use model::Problem;
use model::id::WatchId;
use model::watch::{BulkAction, Chosen, WatchFilter, WatchState, WatchSummary};

use super::add::{AddForm, SampleOffer};
use super::calls::{apply_to_watches, list_tags, list_watches};
use super::editor::parse_interval;
use super::{Tabs, summary, watch_events};
use crate::frame::Page;
use crate::ui::{
    ActionButton, Fields, Form, Loaded, Pager, QueryParam, SearchBox, Submit, thousands,
};

const STATES: [(&str, &str, WatchState); 3] = [
    ("unread", "Unread", WatchState::Unread),
    ("failing", "Failing", WatchState::Failing),
    ("paused", "Paused", WatchState::Paused),
];

#[component]
pub fn ListPage() -> impl IntoView {
    view! {
        <Page title="Watches" private=true>
            <Tabs />
            <div class="card add-card">
                <AddForm />
                <a href="/watches/new">"More options"</a>
            </div>
            <List />
        </Page>
    }
}

#[component]
fn List() -> impl IntoView {
    let [search, tag, state, after] = ["search", "tag", "state", "after"].map(QueryParam::new);
    let filter = Memo::new(move |_| WatchFilter {
        search: search.get(),
        tag: tag.get(),
        state: STATES
            .iter()
            .find(|(key, ..)| state.get().as_deref() == Some(key))
            .map(|(.., state)| *state),
    });
    let events = watch_events(None);
    let watches = Resource::new(
        move || (filter.get(), after.number(), events.get()),
        |(filter, after, _)| list_watches(filter, after),
    );
    let tags = Resource::new(move || events.get(), |_| list_tags());
    let chosen = RwSignal::new(Chosen::Ids(Vec::new()));
    Effect::new(move || {
        filter.track();
        chosen.set(Chosen::Ids(Vec::new()));
    });
    let is_all = move || matches!(chosen.get(), Chosen::Matching(_));
    let choose_all = move |_| {
        chosen.set(if is_all() { Chosen::Ids(Vec::new()) } else { Chosen::Matching(filter.get()) })
    };

    view! {
        <section class="card">
            <div class="row filters">
                <SearchBox label="Filter by title or address" param=search />
                {state.choice("State", "Any state", STATES.map(|(key, label, _)| (key.into(), label.into())).into())}
                <Loaded from=tags let:tags>
                    {tag.choice("Tag", "Any tag", tags.into_iter().map(|(name, _)| (name.clone(), name)).collect())}
                </Loaded>
            </div>
            <Show when=move || chosen.get() != Chosen::Ids(Vec::new())>
                <BulkBar chosen />
            </Show>
            <Loaded from=watches children=move |(watches, count)| {
                let shown = StoredValue::new(watches.items.iter().map(|watch| watch.id).collect::<Vec<_>>());
                let heading = match count {
                    0 if filter.get_untracked() == WatchFilter::default() => view! { <SampleOffer /> }.into_any(),
                    0 => view! { <p class="muted">"No watch matches."</p> }.into_any(),
                    count => view! {
                        <label class="checkbox">
                            <input type="checkbox" prop:checked=is_all on:change=choose_all />
                            {format!("Select all {}", thousands(count))}
                        </label>
                    }
                    .into_any(),
                };
                view! {
                    {heading}
                    <ul class="watch-rows">{watches.items.into_iter().map(|watch| row(watch, chosen, shown)).collect_view()}</ul>
                    <Pager after next=watches.next />
                }
            } />
        </section>
    }
}

fn row(
    watch: WatchSummary,
    chosen: RwSignal<Chosen>,
    shown: StoredValue<Vec<WatchId>>,
) -> impl IntoView {
    let id = watch.id;
    let ids = move || match chosen.get() {
        Chosen::Ids(ids) => ids,
        Chosen::Matching(_) => shown.get_value(),
    };
    let toggle = move |_| {
        let mut ids = ids();
        match ids.iter().position(|other| *other == id) {
            Some(at) => _ = ids.remove(at),
            None => ids.push(id),
        }
        chosen.set(Chosen::Ids(ids));
    };
    view! {
        <li>
            <input type="checkbox" aria-label=format!("Select {}", watch.title) prop:checked=move || ids().contains(&id) on:change=toggle />
            <div>
                <div class="heading">
                    <a href=format!("/watches/{id}")>{watch.title.clone()}</a>
                    {summary::status(&watch)}
                </div>
                <p class="muted">
                    {watch.url.clone()}
                    {watch.offer.as_ref().map(|offer| format!(" · {}", summary::offer_in_words(offer)))}
                    {watch.tags.iter().map(|tag| view! { <span class="tag">{tag.clone()}</span> }).collect_view()}
                </p>
                {summary::news(&watch)}
            </div>
        </li>
    }
}

#[component]
fn BulkBar(chosen: RwSignal<Chosen>) -> impl IntoView {
    let apply = move |action| async move {
        apply_to_watches(chosen.get_untracked(), action).await?;
        chosen.set(Chosen::Ids(Vec::new()));
        Ok(())
    };
    let button = move |(label, action): (&'static str, BulkAction)| {
        view! { <ActionButton label class="small" action=move || apply(action.clone()) /> }
    };
    let simple = [
        ("Check now", BulkAction::Check),
        ("Mark read", BulkAction::MarkRead),
        ("Pause", BulkAction::Pause),
        ("Resume", BulkAction::Resume),
    ];
    let submit = move |fields: Fields| async move {
        let value = fields
            .optional("value")
            .ok_or_else(|| Problem::invalid("bulk", "Type a tag or an interval."))?;
        apply(match &*fields.text("edit") {
            "add" => BulkAction::AddTag(value),
            "remove" => BulkAction::RemoveTag(value),
            _ => BulkAction::SetIntervalSeconds(parse_interval(&value)?),
        })
        .await
    };
    view! {
        <div class="row bulk-bar" role="group" aria-label="Selected watches">
            {simple.map(button)}
            <ActionButton label="Remove" class="small danger" action=move || apply(BulkAction::Remove)
                confirm="Remove the selected watches and their history? This cannot be undone." />
            <Form class="row" submit>
                <select name="edit" aria-label="What to edit">
                    <option value="add">"Add tag"</option>
                    <option value="remove">"Remove tag"</option>
                    <option value="interval">"Check every"</option>
                </select>
                <input name="value" aria-label="Tag or interval" />
                <Submit label="Apply" />
            </Form>
        </div>
    }
}
