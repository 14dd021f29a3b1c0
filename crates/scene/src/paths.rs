//! Builds patches of worn paths: a strip for each side of a street, brighter the more it is walked.

use atlas::{
    PathTile, hilbert,
    streets::{HALF_WIDTH, Way},
};
use three_d::vec2;

use crate::{
    Theme,
    camera::corners_of,
    patch::{Block, Form, Patch, Shape},
};

pub(crate) fn build(tile: &PathTile, theme: &Theme) -> Patch {
    let mut patch = Patch::new(hilbert::area_of(tile.id.prefix()), Form::Paths);
    // The three turns at an intersection share its one mark.
    let marks = tile.hits.chunk_by(|(a, _), (b, _)| {
        a.lot == b.lot && a.way == Way::Intersection && b.way == Way::Intersection
    });
    for mark in marks {
        let (spot, hits) = (mark[0].0, mark.iter().map(|(_, hits)| hits).sum());
        let aside = (f64::from(spot.side as u8) - 1.0) * HALF_WIDTH * 2.0 / 3.0;
        let (offset, shape, wear, half_width) = match spot.way {
            Way::North => (vec2(0.5, aside), Shape::EastWest, &theme.street_wear, 0.05),
            Way::West => (vec2(aside, 0.5), Shape::NorthSouth, &theme.street_wear, 0.05),
            Way::Intersection => (vec2(0.0, 0.0), Shape::Plain, &theme.intersection_wear, 0.14),
        };
        patch.blocks.push(Block {
            centre: patch.local(corners_of(hilbert::area_of(spot.lot.into())).0 + offset),
            half_width: half_width * (0.45 + 0.55 * wear.rank(hits)),
            height: 0.004,
            colour: wear.of(hits),
            shape,
            subject: spot.lot.into(),
        });
    }
    patch
}
