//! The facts about one building or docked host, and what its keeper can do with it.

use std::net::IpAddr;

use atlas::{Place, Selection};
use leptos::prelude::*;
use model::world::{DailyHits, LinkedSite, PlaceDetails, Publication, Routing};

use super::calls::{forget, set_published};
use super::{counted, fact, jump, ranking};
use crate::map::use_map;
use crate::ui::{ActionButton, When, thousands};
use crate::use_viewer;

/// More names or addresses than this are folded away.
const SHOWN_AT_FIRST: usize = 4;

pub(super) fn view(details: PlaceDetails, reload: Callback<()>) -> AnyView {
    let PlaceDetails { place, site, own, daily_hits, links, .. } = details.clone();
    let (map, opened) = (use_map(), Selection::from(place.clone()));
    let is_known = details.first_seen.is_some() || details.is_landmark;
    let note = match (&place, is_known) {
        (Place::Dock(_), true) => {
            Some("It has no IPv4 address that is known, so it waits in the dock.")
        }
        (Place::Dock(_), false) => Some("This host is not on your map."),
        (Place::Lot(_), false) => Some("An empty lot: no names or hits are known here."),
        (Place::Lot(_), true) => details.is_landmark.then_some("A root server of the DNS."),
    };
    let names = details.names.iter().map(|name| name.clone().into_any()).collect();
    view! {
        {(!details.names.is_empty()).then(|| view! { <div class="names">{folded(names, details.name_count)}</div> })}
        {note.map(|text| view! { <p class="muted">{text}</p> })}
        {site.map(|site| {
            let watch = use_viewer().is_signed_in().then(|| view! {
                <a class="button" href=format!("/watches/new?url={}", leptos_router::location::Url::escape(&site))>"Watch this"</a>
                <a class="button" href=format!("/robot?url={}", leptos_router::location::Url::escape(&site))>"Send the robot"</a>
            });
            view! {
                <div class="row">
                    <a class="button primary" href=site target="_blank" rel="noopener noreferrer"
                        on:click=move |_| map.note_opened(opened.clone())>"Open site"</a>
                    {watch}
                </div>
            }
        })}
        <dl class="facts">{facts(details, is_known)}</dl>
        {hit_chart(&daily_hits)}
        {ranking("Related places", links.into_iter().map(related).collect())}
        {own.map(|own| keeping(place, own, reload))}
    }
    .into_any()
}

fn facts(details: PlaceDetails, is_known: bool) -> Vec<AnyView> {
    let mut facts = Vec::new();
    if matches!(details.place, Place::Dock(_)) {
        facts.extend(details.ip.map(|ip| fact("Address", ip.to_string())));
    }
    match (details.network, details.reserved) {
        (_, Some(purpose)) => facts.push(fact("Reserved", purpose)),
        (Some(Routing { asn, name, range }), None) => {
            facts.push(fact("Network", jump(Selection::Network(asn), format!("{name} (AS{asn})"))));
            facts.push(match range.parse() {
                Ok(prefix) => fact("Range", jump(prefix, range)),
                Err(_) => fact("Range", range.replace('-', " – ")),
            });
        }
        (None, None) if matches!(details.place, Place::Lot(_)) => {
            facts.push(fact("Network", "Not routed"))
        }
        (None, None) => {}
    }
    facts.extend(is_known.then(|| fact("Hits", thousands(details.hits))));
    facts.extend(details.first_seen.map(|at| fact("First seen", view! { <When at /> })));
    let first_seen = details.first_seen.unwrap_or_default();
    let last_seen = details.last_seen.filter(|at| at.since(first_seen).as_secs() >= 60);
    facts.extend(last_seen.map(|at| fact("Last seen", view! { <When at /> })));
    if !details.sources.is_empty() {
        facts.push(fact("From", details.sources.join(", ")));
    }
    let former = details.former_addresses.iter().filter_map(|text| text.parse().ok()).collect();
    for (term, addresses) in [("Also at", details.other_addresses), ("Was at", former)] {
        if !addresses.is_empty() {
            let count = addresses.len() as u64;
            facts
                .push(fact(term, folded(addresses.into_iter().map(address_view).collect(), count)));
        }
    }
    facts
}

/// A bar for each of the 60 days up to the latest with hits.
fn hit_chart(days: &[DailyHits]) -> Option<AnyView> {
    const DAYS: usize = 60;
    let (latest, mut bars) = (days.last()?.day, [0; DAYS]);
    for daily in days {
        if let Some(bar) = bars.get_mut(latest.since(daily.day).as_secs() as usize / 86_400) {
            *bar = daily.hits;
        }
    }
    let most = bars.into_iter().max()?.max(1);
    let summary = format!(
        "{} in the {DAYS} days to {}, at most {} a day",
        counted(bars.iter().sum(), "hit"),
        latest.to_string().get(..10)?,
        thousands(most)
    );
    let bar =
        |hits: u64| view! { <i style:height=format!("{}%", (hits * 100).div_ceil(most))></i> };
    Some(
        view! {
            <h3>"Hits over time"</h3>
            <div class="hit-chart">{bars.into_iter().rev().map(bar).collect_view()}</div>
            <p class="hint">{summary}</p>
        }
        .into_any(),
    )
}

fn related(LinkedSite { host, place, links_to, links_from }: LinkedSite) -> (AnyView, String) {
    let way = match (links_to, links_from) {
        (true, true) => "both ways",
        (true, false) => "linked to",
        (false, _) => "links here",
    };
    match place {
        Some(place) => (jump(place.into(), host), way.into()),
        None => (view! { <span>{host}</span> }.into_any(), way.into()),
    }
}

fn address_view(address: IpAddr) -> AnyView {
    match address {
        IpAddr::V4(lot) => jump(lot.into(), lot.to_string()),
        IpAddr::V6(_) => address.to_string().into_any(),
    }
}

/// `total` may exceed the number of `items`, as the server lists only so many.
fn folded(mut items: Vec<AnyView>, total: u64) -> AnyView {
    let unlisted = total.saturating_sub(items.len() as u64);
    let rest = items.split_off(SHOWN_AT_FIRST.min(items.len()));
    let list = |items: Vec<AnyView>| {
        view! { <ul>{items.into_iter().map(|item| view! { <li>{item}</li> }).collect_view()}</ul> }
    };
    let more = (!rest.is_empty()).then(|| view! {
        <details>
            <summary class="muted">{format!("{} more", thousands(rest.len() as u64 + unlisted))}</summary>
            {list(rest)}
            {(unlisted > 0).then(|| view! { <p class="muted">{counted(unlisted, "other")}" not listed"</p> })}
        </details>
    });
    view! { {list(items)} {more} }.into_any()
}

fn keeping(place: Place, own: Publication, reload: Callback<()>) -> AnyView {
    let place = StoredValue::new(place);
    let set = move |published| async move {
        set_published(place.get_value(), published).await.map(|()| _ = reload.try_run(()))
    };
    let remove =
        move || async move { forget(place.get_value()).await.map(|()| _ = reload.try_run(())) };
    let (state, can_publish, can_withdraw) = match own {
        Publication::Private => {
            ("Only you see this. A private place cannot be published or shared.", false, false)
        }
        Publication::Unpublished => ("Only you see this.", true, false),
        Publication::Partly => {
            ("Part of this is in the commons; what you learnt later is not.", true, true)
        }
        Publication::Published => {
            ("This is in the commons, so every visitor sees it.", false, true)
        }
    };
    view! {
        <footer>
            <p class="muted">{state}</p>
            <div class="row">
                {can_publish.then(|| view! { <ActionButton label="Publish to the commons" class="small" action=move || set(true) /> })}
                {can_withdraw.then(|| view! { <ActionButton label="Withdraw" class="small" action=move || set(false) /> })}
                <ActionButton label="Forget" class="quiet small" action=remove
                    confirm="Remove this place from your map, with its names and hits? It returns if it is seen again." />
            </div>
        </footer>
    }
    .into_any()
}
