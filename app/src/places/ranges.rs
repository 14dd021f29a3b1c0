//! The facts about a range or a network.

use atlas::Selection;
use leptos::prelude::*;
use model::world::{Building, NetworkDetails, NetworkShare, RangeDetails, Totals};

use super::{counted, fact, jump};
use crate::ui::thousands;

pub(super) fn range_view(details: RangeDetails) -> AnyView {
    let size = details.range.size();
    let mut facts = vec![fact("Size", counted(size, "address"))];
    facts.push(match (details.reserved, details.network_count as u64) {
        (Some(purpose), _) => fact("Reserved", purpose),
        (None, 0) => fact("Routed", "None of it"),
        (None, networks) => {
            let share = percent(details.routed_addresses, size);
            fact("Routed", format!("{share}, by {}", counted(networks, "network")))
        }
    });
    for (term, Totals { hosts, hits, .. }) in
        [("Commons", details.commons), ("Your map", details.mine)]
    {
        let known = format!("{}, {}", counted(hosts, "host"), counted(hits, "hit"));
        facts.extend((hosts > 0).then(|| fact(term, known)));
    }
    let networks = details.networks.into_iter().map(|NetworkShare { asn, name, addresses }| {
        (jump(Selection::Network(asn), name), percent(addresses, size))
    });
    let busiest = details.busiest.into_iter().map(|Building { place, name, hits }| {
        let label = name.unwrap_or_else(|| place.to_string());
        (jump(place.into(), label), counted(hits, "hit"))
    });
    view! {
        <dl class="facts">{facts}</dl>
        {ranking("Busiest hosts", busiest.collect())}
        {ranking("Largest networks", networks.collect())}
    }
    .into_any()
}

pub(super) fn network_view(details: NetworkDetails) -> AnyView {
    let prefixes = details.largest_prefixes.into_iter().map(|prefix| {
        (jump(Selection::Prefix(prefix), prefix.to_string()), counted(prefix.size(), "address"))
    });
    view! {
        <p class="names">{details.name}</p>
        <dl class="facts">
            {fact("Addresses", thousands(details.addresses))}
            {fact("Ranges", thousands(details.range_count as u64))}
        </dl>
        {ranking("Largest ranges", prefixes.collect())}
    }
    .into_any()
}

fn ranking(title: &'static str, rows: Vec<(AnyView, String)>) -> Option<AnyView> {
    let row = |(what, figure): (AnyView, String)| view! { <li>{what}<span class="muted">{figure}</span></li> };
    (!rows.is_empty()).then(|| {
        view! { <h3>{title}</h3><ol class="ranking">{rows.into_iter().map(row).collect_view()}</ol> }.into_any()
    })
}

/// Rounded down, so that only the whole is 100%.
fn percent(part: u64, whole: u64) -> String {
    match part * 100 / whole {
        0 => "<1%".into(),
        percent => format!("{percent}%"),
    }
}
