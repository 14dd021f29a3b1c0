//! The facts about a range or a network.

use std::cmp::Reverse;

use atlas::{Place, Prefix};
use model::Problem;
use model::world::{Building, NetworkDetails, NetworkShare, RangeDetails, Totals};
use store::{ROWS_PER_STATEMENT, Result, sql};

use super::reserved_for;
use super::tiles::Cell;
use crate::observation::Lot;
use crate::{Layer, Viewer, World};

const LISTED: usize = 8;

impl World {
    pub async fn range(&self, viewer: Viewer, range: Prefix) -> Result<RangeDetails, Problem> {
        let (commons, mine, busiest) = self.known_in(viewer, &[range]).await?;
        Ok(RangeDetails { commons, mine, busiest, ..self.bare_range(range) })
    }

    pub async fn network(&self, viewer: Viewer, asn: u32) -> Result<NetworkDetails, Problem> {
        let ranges: Vec<_> =
            self.base_map().routes_of(asn).flat_map(|route| route.prefixes()).collect();
        let (commons, mine, busiest) = self.known_in(viewer, &ranges).await?;
        Ok(NetworkDetails { commons, mine, busiest, ..self.bare_network(asn)? })
    }

    /// The totals of the commons and of the viewer's own layers, and the busiest hosts in either.
    async fn known_in(
        &self,
        viewer: Viewer,
        ranges: &[Prefix],
    ) -> Result<(Totals, Totals, Vec<Building>)> {
        let (mut commons, mut mine, mut busiest) =
            (Totals::default(), Totals::default(), Vec::<Building>::new());
        let length_of = |range: &Prefix| range.length().next_multiple_of(4).max(8);
        for layer in viewer.layers() {
            let totals = if layer == Layer::Commons { &mut commons } else { &mut mine };
            for length in (8..=32).step_by(4) {
                let ranges: Vec<_> =
                    ranges.iter().filter(|range| length_of(range) == length).collect();
                let cells = self.cells_in_all(layer, &ranges, length).await?;
                for cell in &cells {
                    totals.hosts += u64::from(cell.totals.hosts);
                    totals.names += u64::from(cell.totals.names);
                    totals.hits += cell.totals.hits;
                }
                for building in self.busiest(layer, cells, length).await? {
                    if busiest.iter().all(|listed| listed.place != building.place) {
                        busiest.push(building);
                    }
                }
            }
        }
        busiest.sort_by_key(|building| Reverse(building.hits));
        busiest.truncate(LISTED);
        Ok((commons, mine, busiest))
    }

    async fn cells_in_all(
        &self,
        layer: Layer,
        ranges: &[&Prefix],
        length: u8,
    ) -> Result<Vec<Cell>> {
        let mut cells = Vec::new();
        for chunk in ranges.chunks(ROWS_PER_STATEMENT) {
            let bounds = |range: &&Prefix| {
                (Lot::from(range.address()).parent(length), range.first(), range.last())
            };
            let within = sql(
                "SELECT lot, hosts, names, hits, busiest, seen_day FROM (VALUES $rows) AS wanted
                 CROSS JOIN cells WHERE layer = $1 AND length = $2
                 AND parent BETWEEN wanted.column1 AND wanted.column3
                 AND lot BETWEEN wanted.column2 AND wanted.column3",
            );
            let rows = within
                .bind(layer)
                .bind(length)
                .rows(chunk.iter().map(bounds))
                .all(&self.db)
                .await?;
            cells.extend(rows.into_iter().map(Cell::from_row));
        }
        Ok(cells)
    }

    /// The busiest few hosts lie in the few cells with the busiest hosts, at every level down.
    async fn busiest(
        &self,
        layer: Layer,
        mut cells: Vec<Cell>,
        mut length: u8,
    ) -> Result<Vec<Building>> {
        loop {
            cells.sort_unstable_by_key(|cell| Reverse(cell.busiest));
            cells.truncate(LISTED);
            if length == 32 {
                break;
            }
            length += 4;
            let below = sql("SELECT lot, hosts, names, hits, busiest, seen_day FROM cells
                             WHERE layer = $1 AND length = $2 AND parent IN ($rows)")
            .bind(layer)
            .bind(length)
            .rows(cells.iter().map(|cell| (cell.totals.address.to_bits(),)));
            cells = below.all(&self.db).await?.into_iter().map(Cell::from_row).collect();
        }
        let addresses: Vec<_> = cells.iter().map(Cell::busiest_address).collect();
        let labels = self.labels(layer, &addresses).await?;
        let building = |Cell { totals, .. }| {
            let label = labels.iter().find(|label| label.address == totals.address);
            let name = label.map(|label| label.name.clone());
            Building { place: Place::Lot(totals.address), name, hits: totals.hits }
        };
        Ok(cells.into_iter().map(building).collect())
    }

    pub(super) fn bare_range(&self, range: Prefix) -> RangeDetails {
        let routes = self.base_map();
        let summary = routes.summary(range);
        let networks = summary.largest.iter().map(|&(network, addresses)| NetworkShare {
            asn: network.asn,
            name: network.name.into(),
            addresses,
        });
        RangeDetails {
            range,
            routed_addresses: summary.routed_addresses,
            network_count: summary.networks,
            networks: networks.collect(),
            reserved: reserved_for(range),
            commons: Totals::default(),
            mine: Totals::default(),
            busiest: Vec::new(),
        }
    }

    pub(crate) fn bare_network(&self, asn: u32) -> Result<NetworkDetails, Problem> {
        let map = self.base_map();
        let unknown = || Problem::NotFound(format!("AS{asn} routes no IPv4 range on this map."));
        let network = map.network(asn).ok_or_else(unknown)?;
        let routes: Vec<_> = map.routes_of(asn).collect();
        let mut prefixes: Vec<_> = routes.iter().flat_map(|route| route.prefixes()).collect();
        prefixes.sort_by_key(|prefix| prefix.length());
        prefixes.truncate(LISTED);
        Ok(NetworkDetails {
            asn,
            name: network.name.into(),
            addresses: network.addresses,
            range_count: routes.len(),
            largest_prefixes: prefixes,
            commons: Totals::default(),
            mine: Totals::default(),
            busiest: Vec::new(),
        })
    }
}
