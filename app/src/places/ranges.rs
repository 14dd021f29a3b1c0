//! The facts about a range or a network.

use atlas::Selection;
use leptos::prelude::*;
use model::world::{Building, NetworkDetails, NetworkShare, RangeDetails, Totals};

use super::{counted, fact, jump, ranking};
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
    facts.extend(known(details.commons, details.mine));
    let networks = details.networks.into_iter().map(|NetworkShare { asn, name, addresses }| {
        (jump(Selection::Network(asn), name), percent(addresses, size))
    });
    view! {
        <dl class="facts">{facts}</dl>
        {busiest(details.busiest)}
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
            {known(details.commons, details.mine).collect_view()}
        </dl>
        {busiest(details.busiest)}
        {ranking("Largest ranges", prefixes.collect())}
    }
    .into_any()
}

fn known(commons: Totals, mine: Totals) -> impl Iterator<Item = AnyView> {
    let layers = [("Commons", commons), ("Your map", mine)]
        .into_iter()
        .filter(|(_, totals)| totals.hosts > 0);
    layers.map(|(term, Totals { hosts, hits, .. })| {
        fact(term, format!("{}, {}", counted(hosts, "host"), counted(hits, "hit")))
    })
}

fn busiest(buildings: Vec<Building>) -> Option<AnyView> {
    let row = |Building { place, name, hits }| {
        let label = name.unwrap_or_else(|| place.to_string());
        (jump(place.into(), label), counted(hits, "hit"))
    };
    ranking("Busiest hosts", buildings.into_iter().map(row).collect())
}

/// Rounded down, so that only the whole is 100%.
fn percent(part: u64, whole: u64) -> String {
    match part * 100 / whole {
        0 => "<1%".into(),
        percent => format!("{percent}%"),
    }
}
