//! The server's side of the table view: a range's parts, buildings and paths, as text.

use std::net::Ipv4Addr;

use atlas::Prefix;
use atlas::streets::Way;
use model::Problem;
use world::Viewer;

use super::calls::Sheet;
use crate::server::Services;
use crate::ui::thousands;

const LOTS_PER_PAGE: usize = 100;
const NAMES_SHOWN: usize = 3;

fn sheet(title: &str, columns: &[&str], rows: Vec<Vec<String>>, next: Option<Ipv4Addr>) -> Sheet {
    let columns = columns.iter().map(|&name| name.into()).collect();
    Sheet { title: title.into(), columns, rows, next: next.map(|address| address.to_string()) }
}

/// Later pages, `after` an address, hold only buildings and paths.
pub(super) async fn of_range(
    services: &Services,
    viewer: Viewer,
    range: Prefix,
    after: Option<Ipv4Addr>,
) -> Result<Vec<Sheet>, Problem> {
    let first = after.map_or(0, |after| after.to_bits().saturating_add(1)).max(range.first());
    let mut buildings =
        services.world.buildings(viewer, (first, range.last()), LOTS_PER_PAGE).await?;
    let mut ways = services.city.worn_ways((first, range.last()), LOTS_PER_PAGE).await?;
    // The page ends where the first of the two lists to fill up does.
    let mut worn_lots: Vec<_> = ways.iter().map(|way| way.lot).collect();
    worn_lots.dedup();
    let ends = [
        buildings.get(LOTS_PER_PAGE - 1).map(|last| last.address),
        worn_lots.get(LOTS_PER_PAGE - 1).copied(),
    ];
    let next = ends.into_iter().flatten().min();
    buildings.retain(|building| next.is_none_or(|end| building.address <= end));
    ways.retain(|way| next.is_none_or(|end| way.lot <= end));

    let buildings = buildings.into_iter().map(|building| {
        let mut names = building.names[..building.names.len().min(NAMES_SHOWN)].join(", ");
        if building.names.len() > NAMES_SHOWN {
            names += &format!(" and {} more", building.names.len() - NAMES_SHOWN);
        }
        vec![building.address.to_string(), names, thousands(building.hits)]
    });
    let ways = ways.into_iter().map(|worn| {
        let way = match worn.way {
            Way::North => "Street to the north",
            Way::West => "Street to the west",
            Way::Intersection => "Intersection to the north-west",
        };
        [worn.lot.to_string(), way.into()].into_iter().chain(worn.hits.map(thousands)).collect()
    });
    let parts = if after.is_none() { parts(services, viewer, range).await? } else { Vec::new() };
    let sheets = [
        sheet(
            "Parts",
            &["Range", "Largest network", "Networks", "Hosts in the commons", "Your hosts"],
            parts,
            None,
        ),
        sheet("Buildings", &["Address", "Names", "Hits"], buildings.collect(), next),
        sheet("Worn paths", &["Lot", "Way", "Left", "Centre", "Right"], ways.collect(), next),
    ];
    Ok(sheets.into_iter().filter(|sheet| !sheet.rows.is_empty()).collect())
}

async fn parts(
    services: &Services,
    viewer: Viewer,
    range: Prefix,
) -> Result<Vec<Vec<String>>, Problem> {
    let mut rows = Vec::new();
    for part in
        range.split((range.length() + 1).next_multiple_of(4)).filter(|_| range.length() < 24)
    {
        let details = services.world.range(viewer, part).await?;
        let largest =
            details.reserved.or(details.networks.into_iter().next().map(|network| network.name));
        let counts = [details.network_count as u64, details.commons.hosts, details.mine.hosts]
            .map(thousands);
        rows.push(
            [part.to_string(), largest.unwrap_or("Not routed".into())]
                .into_iter()
                .chain(counts)
                .collect(),
        );
    }
    Ok(rows)
}
