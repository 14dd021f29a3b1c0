//! The facts about a range or a network.

use std::cmp::Reverse;

use atlas::{Place, Prefix};
use model::Problem;
use model::world::{Building, NetworkDetails, NetworkShare, RangeDetails, Totals};
use store::{Result, sql};

use super::reserved_for;
use super::tiles::Cell;
use crate::{Layer, Viewer, World};

const LISTED: usize = 8;

impl World {
    pub async fn range(&self, viewer: Viewer, range: Prefix) -> Result<RangeDetails, Problem> {
        let mut details = self.bare_range(range);
        let length = range.length().next_multiple_of(4).max(8);
        for layer in viewer.layers() {
            let cells = self.cells(layer, range, length).await?;
            let totals =
                if layer == Layer::Commons { &mut details.commons } else { &mut details.mine };
            for cell in &cells {
                totals.hosts += u64::from(cell.totals.hosts);
                totals.names += u64::from(cell.totals.names);
                totals.hits += cell.totals.hits;
            }
            for building in self.busiest(layer, cells, length).await? {
                if details.busiest.iter().all(|listed| listed.place != building.place) {
                    details.busiest.push(building);
                }
            }
        }
        details.busiest.sort_by_key(|building| Reverse(building.hits));
        details.busiest.truncate(LISTED);
        Ok(details)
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
            let below = sql("SELECT lot, hosts, names, hits, busiest FROM cells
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
        let summary = self.base_map().summary(range);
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

    pub fn network(&self, asn: u32) -> Result<NetworkDetails, Problem> {
        let unknown = || Problem::NotFound(format!("AS{asn} routes no IPv4 range on this map."));
        let network = self.base_map().network(asn).ok_or_else(unknown)?;
        let routes: Vec<_> = self.base_map().routes_of(asn).collect();
        let mut prefixes: Vec<_> = routes.iter().flat_map(|route| route.prefixes()).collect();
        prefixes.sort_by_key(|prefix| prefix.length());
        prefixes.truncate(LISTED);
        Ok(NetworkDetails {
            asn,
            name: network.name.into(),
            addresses: network.addresses,
            range_count: routes.len(),
            largest_prefixes: prefixes,
        })
    }
}
