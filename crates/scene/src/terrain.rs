//! Builds patches of the base map: ground coloured by network, with relief where ranges are dense.

use std::net::Ipv4Addr;

use atlas::{
    BaseTile, Prefix, Selection,
    hilbert::{self, Area},
    special,
    tile::BaseCell,
};

use three_d::vec2;

use crate::{
    LabelKind, Rgb, Theme,
    camera::{centre_of, corners_of},
    patch::{Block, Form, Ground, Patch, Shape, Sign},
    pick::address_at,
    theme::mix,
};

/// Relief is measured against a 64th of the patch, whatever the cells that stand in for it.
pub(crate) const CELLS_ACROSS: f64 = 64.0;
const WORLD_CELL_LOTS: f32 = 256.0;
/// Ranges per cell below which the ground is flat. A range of four cells counts a quarter in each.
const LEAST_DENSITY: f32 = 1.0 / 64.0;

/// The cells of `tile` that `prefix` touches.
pub(crate) fn cells_in(tile: &BaseTile, prefix: Prefix) -> &[BaseCell] {
    let host_bits = 32 - tile.id.base_cell_length();
    let index = |address: u32| ((address - tile.id.prefix().first()) >> host_bits) as usize;
    &tile.cells[index(prefix.first())..=index(prefix.last())]
}

pub(crate) fn network_name(tile: &BaseTile, asn: u32) -> Option<&str> {
    tile.labels.iter().find(|label| label.asn == asn).map(|label| label.name.as_str())
}

/// Whether a closer tile would add nothing to what `tile` says of `prefix`.
pub(crate) fn says_all(tile: &BaseTile, prefix: Prefix) -> bool {
    cells_in(tile, prefix).chunk_by(|a, b| a == b).all(|run| {
        run[0].is_uniform() && (run[0].asn == 0 || network_name(tile, run[0].asn).is_some())
    })
}

/// The patch for `prefix`, from a tile that covers it, and the `world` tile for its neighbours.
/// With `lit`, other networks are dimmed.
pub(crate) fn build(
    prefix: Prefix,
    tile: &BaseTile,
    world: &BaseTile,
    lit: Option<u32>,
    theme: &Theme,
) -> Patch {
    let cells = cells_in(tile, prefix);
    let side = cells.len().isqrt();
    let mut builder = Builder {
        patch: Patch::new(hilbert::area_of(prefix), Form::Relief),
        side,
        texels: vec![[0; 4]; cells.len()],
        networks: vec![0; cells.len()],
        lit,
        theme,
    };
    builder.add(prefix, cells);
    builder.mark_borders();
    builder.mark_outer_borders(world);
    let Builder { mut patch, texels, .. } = builder;
    patch.blocks.sort_unstable_by(|a, b| b.height.total_cmp(&a.height));
    patch.ground = Some(Ground { side: side as u32, texels });
    patch.cell_length = tile.id.base_cell_length();
    patch.signs = signs(prefix, tile, cells);
    patch
}

struct Builder<'a> {
    patch: Patch,
    side: usize,
    texels: Vec<[u8; 4]>,
    networks: Vec<u32>,
    lit: Option<u32>,
    theme: &'a Theme,
}

impl Builder<'_> {
    /// Adds the largest squares that are all one thing.
    fn add(&mut self, square: Prefix, cells: &[BaseCell]) {
        let cell = cells[0];
        let alike = cell.is_uniform() && cells.iter().all(|other| *other == cell);
        let special =
            special::RANGES.iter().find(|range| cell.asn == 0 && range.prefix.overlaps(square));
        let reserved = special.is_some_and(|range| range.prefix.covers(square));
        if cells.len() > 1 && !(alike && reserved == special.is_some()) {
            let quarters = square.split(square.length() + 2).zip(cells.chunks(cells.len() / 4));
            return quarters.for_each(|(quarter, cells)| self.add(quarter, cells));
        }
        let area = hilbert::area_of(square);
        let cell_lots = (self.patch.area.width as f32 / CELLS_ACROSS as f32).min(WORLD_CELL_LOTS);
        let density = f32::from(cell.ranges) * (cell_lots / area.width as f32).powi(2);
        let colour = if reserved { self.theme.reserved } else { self.colour(cell, density) };
        // The ground under a cell is as dim as the cell is unrouted.
        let routed = if reserved { 1.0 } else { 0.4 + 0.15 * f32::from(cell.routed_quarters) };
        let ground = mix(self.theme.unrouted, colour, routed);
        self.paint(area, ground, if reserved { Ground::RESERVED } else { 0 }, cell.asn);
        if density >= LEAST_DENSITY {
            // A cell that is hardly routed stands thinner.
            let gap = cell_lots * (0.1 + 0.04 * f32::from(4 - cell.routed_quarters));
            self.patch.blocks.push(Block {
                centre: self.patch.local(centre_of(area)),
                half_width: area.width as f32 / 2.0 - gap,
                height: cell_lots * rise(density),
                colour,
                shape: Shape::Plain,
                subject: Selection::Prefix(square),
            });
        }
    }

    fn colour(&self, cell: BaseCell, density: f32) -> Rgb {
        let theme = self.theme;
        if cell.asn == 0 {
            return theme.unrouted;
        }
        // Rising ground first takes its own colour at full strength, and then that of the peaks.
        let altitude = density.max(1.0).log2() / 8.0;
        let vivid = theme
            .network(cell.asn)
            .map(|channel| (f32::from(channel) * (1.0 + altitude * altitude * 1.3)) as u8);
        let colour = mix(vivid, theme.peaks, (altitude * 1.12).min(1.0).powi(5) * 0.8);
        match self.lit {
            Some(asn) if asn == cell.asn => mix(colour, theme.peaks, 0.75),
            Some(_) => mix(theme.unrouted, colour, 0.4),
            None => colour,
        }
    }

    fn paint(&mut self, area: Area, [r, g, b]: Rgb, flags: u8, asn: u32) {
        let whole = self.patch.area;
        let texel = |lots: u32| lots as usize * self.side / whole.width as usize;
        let (x, y, width) = (texel(area.x - whole.x), texel(area.y - whole.y), texel(area.width));
        for row in y..y + width {
            let start = row * self.side + x;
            self.texels[start..start + width].fill([r, g, b, flags]);
            self.networks[start..start + width].fill(asn);
        }
    }

    fn mark_borders(&mut self) {
        let [west, east, north, south] = Ground::BORDERS;
        for index in 0..self.networks.len() {
            if !index.is_multiple_of(self.side) && self.networks[index - 1] != self.networks[index]
            {
                self.texels[index][3] |= west;
                self.texels[index - 1][3] |= east;
            }
            if index >= self.side && self.networks[index - self.side] != self.networks[index] {
                self.texels[index][3] |= north;
                self.texels[index - self.side][3] |= south;
            }
        }
    }

    /// Borders along the patch's own edges, where those are also the edges of the world's cells.
    fn mark_outer_borders(&mut self, world: &BaseTile) {
        let (low, high) = corners_of(self.patch.area);
        let (side, last) = (self.side, self.side - 1);
        for step in 0..side {
            let along = low + (high - low) * ((step as f64 + 0.5) / side as f64);
            let beyond = [
                (step * side, vec2(low.x - 1.0, along.y), low.x),
                (step * side + last, vec2(high.x, along.y), high.x),
                (step, vec2(along.x, low.y - 1.0), low.y),
                (last * side + step, vec2(along.x, high.y), high.y),
            ];
            for ((index, outside, edge), border) in beyond.into_iter().zip(Ground::BORDERS) {
                let neighbour =
                    address_at(outside).filter(|_| edge % f64::from(WORLD_CELL_LOTS) == 0.0);
                if neighbour
                    .is_some_and(|at| cells_in(world, at.into())[0].asn != self.networks[index])
                {
                    self.texels[index][3] |= border;
                }
            }
        }
    }
}

/// Height in cell widths, by routed ranges per cell.
fn rise(density: f32) -> f32 {
    if density < 1.0 { 0.7 * density.powf(0.22) } else { 0.7 + 0.1 * density.log2().powi(2) }
}

fn signs(prefix: Prefix, tile: &BaseTile, cells: &[BaseCell]) -> Vec<Sign> {
    let sign = |kind, text: &str, middle: Prefix, addresses: f64, subject| Sign {
        kind,
        text: text.to_owned(),
        at: centre_of(hilbert::area_of(middle)).extend(0.0),
        extent: addresses.sqrt(),
        subject,
    };
    let sole = cells.iter().all(|cell| cell.asn == cells[0].asn).then_some(cells[0].asn);
    let networks = tile.labels.iter().filter_map(|label| {
        let (middle, addresses) = if prefix.contains(label.anchor) {
            (label.anchor.into(), label.addresses.into())
        } else if sole == Some(label.asn) {
            (prefix, prefix.size() as f64)
        } else {
            return None;
        };
        Some(sign(
            LabelKind::Network,
            &label.name,
            middle,
            addresses,
            Selection::Network(label.asn),
        ))
    });
    let reserved =
        special::RANGES.iter().filter(|range| range.prefix.overlaps(prefix)).map(|range| {
            let part = if range.prefix.covers(prefix) { prefix } else { range.prefix };
            sign(
                LabelKind::Reserved,
                range.name,
                part,
                part.size() as f64,
                Selection::Prefix(range.prefix),
            )
        });
    networks.chain(reserved).collect()
}

/// A root server's mast.
pub(crate) fn landmark(address: Ipv4Addr, theme: &Theme) -> Patch {
    let mut patch = Patch::new(hilbert::area_of(address.into()), Form::Buildings);
    let centre = patch.local(centre_of(patch.area));
    let tiers = [(0.4, 1.3), (0.26, 3.4), (0.13, 5.0)].map(|(half_width, height)| Block {
        centre,
        half_width,
        height,
        colour: theme.landmark,
        shape: Shape::Windowed,
        subject: address.into(),
    });
    patch.blocks.extend(tiers);
    patch
}
