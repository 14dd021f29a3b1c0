//! How fine the base map is drawn in each square, so that a view keeps within its download budget.

use std::net::Ipv4Addr;

use atlas::{BaseTile, Prefix, hilbert, streets::lot_at};

use crate::{Camera, terrain};

/// The world tile is drawn as squares of this length, which have as many cells as any other tile.
pub(crate) const FIRST_LENGTH: u8 = 4;
const LAST_LENGTH: u8 = 20;
/// A square splits when its nearest cells would look wider than this, if the budget allows.
const CELL_PX: f64 = 14.0;
/// For the base tiles of one view. It leaves room for the buildings within 40 KB.
const BUDGET_BYTES: f64 = 30_000.0;
/// About what a tile weighs, compressed: an empty one, and one with a range in every cell.
const LIGHTEST_BYTES: f64 = 400.0;
const HEAVIEST_BYTES: f64 = 10_000.0;
const HEAVY_BYTES: f64 = 2000.0;

#[derive(Clone, Copy)]
pub(crate) struct Detail<'a> {
    camera: &'a Camera,
    pub world: &'a BaseTile,
    cell_px: f64,
    /// How many times coarser the budget makes it.
    thrift: f64,
    centre: Option<Ipv4Addr>,
}

pub(crate) struct Step {
    pub splits: bool,
    /// Whether the square's own tile is worth fetching.
    pub fetches: bool,
    /// It is not, only because closer tiles will cover all of it that matters.
    pub is_superseded: bool,
}

impl<'a> Detail<'a> {
    /// The finest that the budget allows, and `patience` times coarser at the least. It does not
    /// depend on which tiles have arrived, so a view always asks for the same ones.
    pub(crate) fn new(camera: &'a Camera, world: &'a BaseTile, patience: f64) -> Self {
        let mut detail = Self {
            camera,
            world,
            cell_px: CELL_PX * patience,
            thrift: 1.0,
            centre: lot_at(camera.view.x, camera.view.y),
        };
        let squares = || Prefix::ALL.split(FIRST_LENGTH);
        while squares().map(|square| detail.bytes(square, FIRST_LENGTH)).sum::<f64>()
            > BUDGET_BYTES / patience
        {
            detail.thrift *= 1.2;
        }
        detail
    }

    /// For a square that is in view. `known_length` is that of the closest tile that covers it.
    pub(crate) fn step(&self, square: Prefix, known_length: u8) -> Option<Step> {
        let coarseness = self.coarseness(square)?;
        let splits = coarseness > 1.0 && square.length() < LAST_LENGTH;
        let levels_above = (square.length() - known_length.max(FIRST_LENGTH)) / 2;
        let known_coarseness = coarseness * f64::from(1 << levels_above);
        let is_needed = levels_above > 0 && known_coarseness > 1.0;
        let is_covered = |part| self.coarseness(part).is_none_or(|coarseness| coarseness > 0.5);
        // Once a square splits, its own tile serves only the parts that are not looked at.
        let is_superseded = is_needed
            && splits
            && (known_coarseness <= self.favour(square)
                || self.tile_bytes(square) > HEAVY_BYTES
                    && square.split(square.length() + 2).all(is_covered));
        Some(Step { splits, fetches: is_needed && !is_superseded, is_superseded })
    }

    fn bytes(&self, square: Prefix, known_length: u8) -> f64 {
        let Some(step) = self.step(square, known_length) else { return 0.0 };
        let (own, known_length) = if step.fetches {
            (self.tile_bytes(square), square.length())
        } else {
            (0.0, known_length)
        };
        let parts = square.split(square.length() + 2).filter(|_| step.splits);
        own + parts.map(|part| self.bytes(part, known_length)).sum::<f64>()
    }

    /// An estimate, from the ranges that the world tile counts there.
    fn tile_bytes(&self, square: Prefix) -> f64 {
        let cells = terrain::cells_in(self.world, square);
        let per_district = f64::from(cells.iter().map(|cell| u32::from(cell.ranges)).sum::<u32>());
        let ranges = per_district * (square.size() as f64 / 65_536.0).min(1.0);
        LIGHTEST_BYTES
            + HEAVIEST_BYTES * (ranges / terrain::CELLS_ACROSS.powi(2)).min(1.0).powf(0.65)
    }

    /// Above 1 if the cells of the square's own tile look too large. `None` if it is out of view.
    fn coarseness(&self, square: Prefix) -> Option<f64> {
        let cell_px = self.camera.cell_px(square, terrain::CELLS_ACROSS)?;
        // Ground seen at a slant covers fewer pixels, and needs less detail.
        let slant = (self.camera.eye.z / self.camera.distance_to(hilbert::area_of(square))).sqrt();
        Some(cell_px * slant * self.favour(square) / (self.cell_px * self.thrift))
    }

    /// How many times finer than the rest it is drawn: what is being looked at gives way last.
    fn favour(&self, square: Prefix) -> f64 {
        let is_central = self.centre.is_some_and(|centre| square.contains(centre));
        if is_central { self.thrift / self.thrift.cbrt() } else { 1.0 }
    }
}
