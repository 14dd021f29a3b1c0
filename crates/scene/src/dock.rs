//! The dock: a pier off the map's southern edge, where hosts with no IPv4 address stand in name order.

use std::{collections::BTreeMap, net::Ipv4Addr};

use atlas::{
    Place, PlaceTile,
    hilbert::{Area, SIDE},
    tile::PlaceCell,
};

use crate::{
    LabelKind, Theme,
    camera::centre_of,
    city,
    patch::{Form, Ground, Patch, Sign},
    theme::mix,
};

pub(crate) const PIER: Area = Area { x: SIDE / 2, y: SIDE, width: 32, height: 32 };
/// Berths fill the pier's middle outwards in square rings, with a lot free at each edge.
const BERTHS: usize = 29 * 29;

/// Hits by host name.
#[derive(Default, PartialEq)]
pub(crate) struct Dock(BTreeMap<String, u64>);

impl Dock {
    pub(crate) fn new<'a>(roots: impl Iterator<Item = &'a PlaceTile>) -> Self {
        let mut hosts = BTreeMap::new();
        for host in roots.flat_map(|tile| &tile.docked).take(BERTHS - 1) {
            let hits = hosts.entry(host.name.clone()).or_default();
            *hits = host.hits.max(*hits);
        }
        Self(hosts)
    }

    /// The lot of `host`, or the first free one for a host that this viewer cannot see.
    pub(crate) fn berth_of(&self, host: &str) -> Area {
        berth(self.0.keys().position(|name| name == host).unwrap_or(self.0.len()))
    }

    pub(crate) fn build(&self, theme: &Theme) -> Patch {
        let mut patch = Patch::new(PIER, Form::Buildings);
        let [r, g, b] = mix(theme.unrouted, theme.network(0), 0.8);
        patch.ground =
            Some(Ground { side: 1, texels: vec![[r, g, b, Ground::BORDERS.iter().sum()]] });
        for (index, (name, &hits)) in self.0.iter().enumerate() {
            let cell = PlaceCell {
                address: Ipv4Addr::UNSPECIFIED,
                hosts: 1,
                names: 1,
                hits,
                is_stale: false,
            };
            let subject = Place::Dock(name.clone()).into();
            let block = city::block(&patch, centre_of(berth(index)), 1.0, cell, subject, theme);
            patch.signs.push(city::sign(&patch, &block, name.clone()));
            patch.blocks.extend(city::tiers(block, cell, theme));
        }
        patch.signs.extend(self.0.keys().next().map(|first| Sign {
            kind: LabelKind::Dock,
            text: "Dock: no IPv4 address".to_owned(),
            at: centre_of(Area { y: PIER.y + 4, ..PIER }).extend(0.0),
            extent: f64::INFINITY,
            subject: Place::Dock(first.clone()).into(),
        }));
        patch
    }
}

fn berth(index: usize) -> Area {
    // Berths come in L-shaped shells; each axis then alternates to either side of the middle.
    let shell = index.isqrt();
    let along = index - shell * shell;
    let (column, row) = if along <= shell { (shell, along) } else { (along - shell - 1, shell) };
    let spread = |n: usize| (if n.is_multiple_of(2) { 15 - n / 2 } else { 16 + n / 2 }) as u32;
    Area { x: PIER.x + spread(column), y: PIER.y + spread(row), width: 1, height: 1 }
}
