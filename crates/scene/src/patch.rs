//! A square of the map, ready to draw and to pick: its ground, the boxes on it and their signs.

use std::cell::Cell;

use atlas::{
    Selection,
    hilbert::{Area, SIDE},
};
use three_d::{Vector2, vec2};

use crate::{Camera, LabelKind, Point, Position, Rgb, camera::corners_of, terrain};

/// Relief whose cells look wider than this rises no higher for it, lest it hide what is behind.
const TALLEST_CELL_PX: f64 = 30.0;

pub(crate) struct Patch {
    pub area: Area,
    pub ground: Option<Ground>,
    pub form: Form,
    /// The prefix length of the cells that it was built from.
    pub cell_length: u8,
    /// The share of their height at which its boxes are drawn.
    pub growth: Cell<f64>,
    /// Tallest first, but for paths. The tiers of one building stay together.
    pub blocks: Vec<Block>,
    pub signs: Vec<Sign>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    /// The base map's slabs and peaks.
    Relief,
    /// Each box stands for all the buildings in a cell.
    Clusters,
    Buildings,
    /// Marks on the streets.
    Paths,
}

/// `box.glsl` knows these by number.
#[derive(Clone, Copy)]
pub(crate) enum Shape {
    Plain,
    Windowed,
    /// As long as a street, and as wide as the block says.
    EastWest,
    NorthSouth,
}

/// A square image, row by row from the north. Alpha holds the flags below.
pub(crate) struct Ground {
    pub side: u32,
    pub texels: Vec<[u8; 4]>,
}

impl Ground {
    /// The cell's west, east, north and south edges that border another network.
    pub(crate) const BORDERS: [u8; 4] = [1, 2, 4, 8];
    pub(crate) const RESERVED: u8 = 16;
}

pub(crate) struct Block {
    /// From the patch's north-west corner.
    pub centre: Vector2<f32>,
    pub half_width: f32,
    pub height: f32,
    pub colour: Rgb,
    pub shape: Shape,
    /// What a click on it selects.
    pub subject: Selection,
}

/// Text that would like to be shown at a point of the world.
#[derive(Clone)]
pub(crate) struct Sign {
    pub kind: LabelKind,
    pub text: String,
    pub at: Position,
    /// The width in lots of what it names. It is shown once that looks large enough.
    pub extent: f64,
    pub subject: Selection,
}

/// Nothing that stands on `area` is taller than this.
pub(crate) fn ceiling_of(area: Area) -> f64 {
    (f64::from(area.width) / 4.0).max(8.0)
}

impl Patch {
    pub(crate) fn new(area: Area, form: Form) -> Self {
        let (blocks, signs) = (Vec::new(), Vec::new());
        Self { area, ground: None, form, cell_length: 32, growth: Cell::new(1.0), blocks, signs }
    }

    pub(crate) fn cell_lots(&self) -> f64 {
        f64::from(SIDE >> (self.cell_length / 2))
    }

    /// The share of their height that its boxes keep, where the ground is coarser than it should be.
    pub(crate) fn restraint(&self, camera: &Camera) -> f64 {
        if self.form != Form::Relief {
            return 1.0;
        }
        let cell_lots = f64::from(self.area.width) / terrain::CELLS_ACROSS;
        (TALLEST_CELL_PX * camera.distance_to(self.area) / camera.focal_px / cell_lots).min(1.0)
    }

    pub(crate) fn holds(&self, point: Point) -> bool {
        let (low, high) = corners_of(self.area);
        (low.x..high.x).contains(&point.x) && (low.y..high.y).contains(&point.y)
    }

    pub(crate) fn origin(&self) -> Point {
        corners_of(self.area).0
    }

    pub(crate) fn local(&self, point: Point) -> Vector2<f32> {
        (point - self.origin()).map(|n| n as f32)
    }

    pub(crate) fn centre_of(&self, block: &Block) -> Point {
        self.origin() + vec2(f64::from(block.centre.x), f64::from(block.centre.y))
    }
}
