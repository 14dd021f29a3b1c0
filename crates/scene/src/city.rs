//! Builds patches of places: buildings close by, and one tower for each occupied cell from afar.

use std::{cmp::Reverse, collections::BTreeMap};

use atlas::{PlaceTile, Prefix, Selection, hilbert, look::Measure, tile::PlaceCell};

use crate::{
    LabelKind, Point, Theme,
    camera::centre_of,
    patch::{Block, Form, Patch, Shape, Sign},
};

/// How far the colour of a place long unseen has gone towards that of the haze.
const STALE_FADE: f32 = 0.6;

/// The cells of `tile` that lie in `prefix`.
pub(crate) fn cells_in(tile: &PlaceTile, prefix: Prefix) -> &[PlaceCell] {
    let start = tile.cells.partition_point(|cell| cell.address.to_bits() < prefix.first());
    let end = tile.cells.partition_point(|cell| cell.address.to_bits() <= prefix.last());
    &tile.cells[start..end]
}

/// The patch for `prefix`, from one tile of each layer.
pub(crate) fn build(prefix: Prefix, tiles: &[&PlaceTile], theme: &Theme) -> Patch {
    let mut cells = BTreeMap::<Prefix, PlaceCell>::new();
    for tile in tiles {
        for cell in cells_in(tile, prefix) {
            let square = Prefix::containing(cell.address, tile.id.place_cell_length());
            let merged = cells.entry(square).or_insert(*cell);
            // A published place is in two layers, so a sum would count it twice.
            merged.hosts = merged.hosts.max(cell.hosts);
            merged.names = merged.names.max(cell.names);
            merged.hits = merged.hits.max(cell.hits);
            merged.is_stale &= cell.is_stale;
        }
    }
    let single = cells.keys().all(|square| square.length() == 32);
    let form = if single { Form::Buildings } else { Form::Clusters };
    let mut patch = Patch::new(hilbert::area_of(prefix), form);
    let mut cells: Vec<_> = cells.into_iter().collect();
    // Reversed bits scatter equals over the patch, so that a frame which draws only some has no gap.
    cells.sort_by_cached_key(|(square, cell)| {
        let height = theme.heights.of(count(*cell, theme.height_shows));
        (Reverse(height.to_bits()), square.first().reverse_bits())
    });
    for (square, cell) in cells {
        patch.cell_length = patch.cell_length.min(square.length());
        let mut labels = tiles.iter().rev().flat_map(|tile| &tile.labels);
        let label = labels.find(|label| square.contains(label.address));
        // A lone named host stands on its own lot at every distance.
        let lone = label.filter(|_| cell.hosts == 1).map(|label| Prefix::from(label.address));
        let site = lone.unwrap_or(square);
        let subject =
            if site.length() == 32 { site.address().into() } else { Selection::Prefix(site) };
        let cell_lots = hilbert::area_of(square).width as f32;
        let block =
            block(&patch, centre_of(hilbert::area_of(site)), cell_lots, cell, subject, theme);
        if let Some(label) = label {
            let text = match cell.names {
                0 | 1 => label.name.clone(),
                names => format!("{} +{}", label.name, names - 1),
            };
            patch.signs.push(sign(&patch, &block, text));
        }
        if single {
            patch.blocks.extend(tiers(block, cell, theme));
        } else {
            patch.blocks.push(block);
        }
    }
    patch
}

pub(crate) fn block(
    patch: &Patch,
    centre: Point,
    cell_lots: f32,
    cell: PlaceCell,
    subject: Selection,
    theme: &Theme,
) -> Block {
    let building = theme.heights.of(count(cell, theme.height_shows));
    let (half_width, height) = if cell_lots > 1.0 {
        // A tower is wider with more hosts, and even the lowest clears most of the relief.
        (0.15 + 0.025 * (cell.hosts.max(1) as f32).log2().min(8.0), 2.0 + building * 0.5)
    } else {
        (0.31, building)
    };
    let colour = theme.colours.of(count(cell, theme.colour_shows));
    Block {
        centre: patch.local(centre),
        half_width: half_width * cell_lots,
        height: height * cell_lots,
        colour: std::array::from_fn(|channel| {
            let (own, haze) = (f32::from(colour[channel]), f32::from(theme.haze[channel]));
            (if cell.is_stale { own + (haze - own) * STALE_FADE } else { own }) as u8
        }),
        shape: if cell_lots == 1.0 && cell.names > 0 { Shape::Windowed } else { Shape::Plain },
        subject,
    }
}

fn count(cell: PlaceCell, measure: Measure) -> u64 {
    match measure {
        Measure::Hits => cell.hits,
        // Names per host, so that a tower looks like the buildings it stands for.
        Measure::Names => cell.names.div_ceil(cell.hosts.max(1)).into(),
    }
}

/// A building's form. Shared addresses stand on a podium, and the tallest classes end in a crown.
/// Neither changes its whole height or its colour, which are the data.
pub(crate) fn tiers(whole: Block, cell: PlaceCell, theme: &Theme) -> impl Iterator<Item = Block> {
    let is_shared = cell.names > 1;
    let is_tall = theme.heights.rank(count(cell, theme.height_shows)) >= 0.5;
    let shares: &[(f32, f32)] = match (is_shared, is_tall) {
        (false, false) => &[(1.0, 1.0)],
        (true, false) => &[(1.0, 0.35), (0.74, 1.0)],
        (false, true) => &[(1.0, 0.84), (0.55, 1.0)],
        (true, true) => &[(1.0, 0.25), (0.78, 0.84), (0.4, 1.0)],
    };
    shares.iter().map(move |(width, height)| Block {
        half_width: whole.half_width * width,
        height: whole.height * height,
        subject: whole.subject.clone(),
        ..whole
    })
}

pub(crate) fn sign(patch: &Patch, block: &Block, text: String) -> Sign {
    Sign {
        kind: LabelKind::Place,
        text,
        at: patch.centre_of(block).extend(block.height.into()),
        extent: block.height.into(),
        subject: block.subject.clone(),
    }
}
