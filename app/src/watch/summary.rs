//! The parts of a watch that several pages show.

use atlas::{MapLink, Place, Selection};
use leptos::prelude::*;
use model::rules::Offer;
use model::watch::{SAMPLE_URL, WatchSummary};

use super::calls::{Object, edit_watch};
use crate::ui::{ActionButton, When};

/// Where a browser can open the watched page.
pub fn page_link(url: &str) -> String {
    match (url.strip_prefix(SAMPLE_URL), url.strip_prefix("cyberscape:")) {
        (Some(query), _) => format!("/sample{query}"),
        (_, Some(rest)) => format!("/built-in/{rest}"),
        _ => url.into(),
    }
}

pub fn site_name(url: &str) -> String {
    match url.starts_with("cyberscape:") {
        true if url.starts_with(SAMPLE_URL) => "built-in sample",
        true => "built in",
        false => url.split('/').nth(2).unwrap_or_default(),
    }
    .into()
}

pub fn map_link(place: &Place) -> String {
    MapLink { selection: Some(Selection::Place(place.clone())), ..MapLink::default() }.to_path()
}

pub fn offer_in_words(offer: &Offer) -> String {
    let price = offer
        .price
        .map(|price| format!("{price} {}", offer.currency.as_deref().unwrap_or_default()));
    let stock = offer
        .in_stock
        .map(|in_stock| if in_stock { "in stock" } else { "out of stock" }.to_owned());
    Vec::from_iter(price.map(|price| price.trim().to_owned()).into_iter().chain(stock)).join(", ")
}

/// The one thing most worth knowing about a watch's state.
pub fn status(watch: &WatchSummary) -> AnyView {
    match (watch.changed_at, watch.checked_at) {
        (Some(at), _) if watch.unread > 0 => {
            view! { <span class="status unread"><When at /></span> }.into_any()
        }
        _ if watch.paused => view! { <span class="status">"paused"</span> }.into_any(),
        _ if watch.error.is_some() => {
            view! { <span class="status failing">"failing"</span> }.into_any()
        }
        (Some(at), _) => view! { <span class="status"><When at /></span> }.into_any(),
        (None, Some(_)) => view! { <span class="status">"no change yet"</span> }.into_any(),
        (None, None) => view! { <span class="status">"checking…"</span> }.into_any(),
    }
}

/// Why it is failing, or else its latest change.
pub fn news(watch: &WatchSummary) -> impl IntoView + use<> {
    let excerpt = watch.excerpt.as_ref().filter(|_| watch.error.is_none() || watch.unread > 0);
    let error = watch.error.clone().map(|error| view! { <p class="error">{error}</p> });
    (error, browser_offer(watch), excerpt.map(super::diff::excerpt))
}

pub fn browser_offer(watch: &WatchSummary) -> Option<AnyView> {
    let id = watch.id;
    let turn_on = move || edit_watch(id, Object::from_iter([("browser".into(), true.into())]));
    watch.needs_browser.then(|| view! { <div class="row remedy"><ActionButton label="Use a browser" class="small" action=turn_on /></div> }.into_any())
}
