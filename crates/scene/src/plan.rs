//! Chooses the patches for a view, and so the tiles that it needs.
//!
//! Squares split as the camera nears them. Each is drawn from the closest tile that has arrived, so
//! a parent stays until its children are there, and the map never has a hole.

use std::{collections::BTreeMap, rc::Rc};

use atlas::{PathTile, Prefix, TileId, hilbert, streets::lot_at};

use crate::{
    Camera, Layer, Request, Theme, city,
    detail::{self, Detail},
    patch::Patch,
    paths, terrain,
    tiles::{Tile, Tiles},
};

/// A square splits when its nearest cells would look wider than this.
const CITY_CELL_PX: f64 = 16.0;
/// In the low-bandwidth mode, cells grow this many times wider before they split.
const FRUGAL_PATIENCE: f64 = 2.0;
/// Worn paths are drawn within this many lots of the eye.
const PATH_SIGHT_LOTS: f64 = 48.0;
/// Place tiles of lengths 2, 6 … 22 are the fullest: 32 cells across.
const CITY_CELLS_ACROSS: f64 = 32.0;
const LAST_CITY_LENGTH: u8 = 22;

/// Built patches kept for views that may come back.
const PATCH_LIMIT: usize = 256;

struct Built {
    patch: Rc<Patch>,
    sources: Vec<Rc<Tile>>,
}

#[derive(Default)]
pub(crate) struct Planner {
    /// By square and layer, with `Commons` for all places.
    built: BTreeMap<(Layer, Prefix), Built>,
    lit: Option<u32>,
}

#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a> {
    pub camera: &'a Camera,
    pub tiles: &'a Tiles,
    pub layers: &'a [Layer],
    pub lit: Option<u32>,
    pub theme: &'a Theme,
    pub frugal: bool,
}

#[derive(Default)]
pub(crate) struct Plan {
    /// Nearest first, so that the depth test spares the pixels behind.
    pub patches: Vec<Rc<Patch>>,
    pub wanted: Vec<Request>,
}

impl Planner {
    pub(crate) fn plan(&mut self, inputs: &Inputs) -> Plan {
        if self.lit != inputs.lit {
            self.lit = inputs.lit;
            self.built.retain(|&(layer, _), _| layer != Layer::Base);
        }
        let mut walk = Walk { planner: self, inputs, plan: Plan::default() };
        if let Some(root) = walk.fetch(Layer::Base, Prefix::ALL)
            && let Some(world) = root.base()
        {
            let detail = Detail::new(inputs.camera, world, walk.patience());
            Prefix::ALL
                .split(detail::FIRST_LENGTH)
                .for_each(|square| walk.terrain(square, &root, 0, detail));
        }
        let roots = inputs
            .layers
            .iter()
            .filter_map(|&layer| Some((layer, walk.fetch(layer, Prefix::ALL)?)));
        let roots: Vec<_> = roots.collect();
        Prefix::ALL.split(2).for_each(|square| walk.city(square, &roots));
        walk.paths();

        let mut plan = walk.plan;
        let distance = |patch: &Patch| inputs.camera.distance_to(patch.area);
        plan.patches.sort_unstable_by(|a, b| distance(a).total_cmp(&distance(b)));
        if self.built.len() > PATCH_LIMIT + plan.patches.len() {
            self.built.retain(|_, built| Rc::strong_count(&built.patch) > 1);
        }
        plan
    }
}

fn request(layer: Layer, square: Prefix) -> Request {
    Request { layer, id: TileId::containing(square.address(), square.length()) }
}

struct Walk<'a> {
    planner: &'a mut Planner,
    inputs: &'a Inputs<'a>,
    plan: Plan,
}

impl Walk<'_> {
    /// `known` is the closest tile at hand that covers `square`, and `coming_length` the length of
    /// the closest that is asked for. Nothing is fetched that the one on its way makes needless.
    fn terrain(&mut self, square: Prefix, known: &Rc<Tile>, coming_length: u8, detail: Detail) {
        let (Some(tile), tiles) = (known.base(), self.inputs.tiles) else { return };
        let known_length = tile.id.prefix().length().max(coming_length);
        let Some(step) = detail.step(square, known_length) else { return };
        let parts = || square.split(square.length() + 2);
        let stands_in =
            step.is_superseded && parts().any(|part| tiles.is_absent(request(Layer::Base, part)));
        let own = if (step.fetches || stands_in) && !terrain::says_all(tile, square) {
            self.fetch(Layer::Base, square)
        } else {
            tiles.get(Layer::Base, request(Layer::Base, square).id)
        };
        let source = own.as_ref().unwrap_or(known);
        if step.splits {
            let is_coming = step.fetches && !tiles.is_absent(request(Layer::Base, square));
            let coming_length = if is_coming { square.length() } else { coming_length };
            return parts().for_each(|part| self.terrain(part, source, coming_length, detail));
        }
        let (Inputs { lit, theme, .. }, Some(tile)) = (*self.inputs, source.base()) else { return };
        let build = || terrain::build(square, tile, detail.world, lit, theme);
        self.show((Layer::Base, square), std::slice::from_ref(source), build);
    }

    fn city(&mut self, square: Prefix, parents: &[(Layer, Rc<Tile>)]) {
        let occupied = |tile: &Tile| {
            tile.places().is_some_and(|tile| !city::cells_in(tile, square).is_empty())
        };
        let mut sources: Vec<_> =
            parents.iter().filter(|(_, tile)| occupied(tile)).cloned().collect();
        if sources.is_empty() {
            return;
        }
        let Some(cell_px) = self.inputs.camera.cell_px(square, CITY_CELLS_ACROSS) else { return };
        let mut arrived = true;
        sources.retain_mut(|(layer, source)| match self.fetch(*layer, square) {
            Some(own) => {
                *source = own;
                true
            }
            None => {
                arrived = false;
                // The root only says where to look: its cells would be towers a region wide.
                square.length() > 2
            }
        });
        if arrived && cell_px > CITY_CELL_PX * self.patience() && square.length() < LAST_CITY_LENGTH
        {
            return square.split(square.length() + 4).for_each(|part| self.city(part, &sources));
        }
        let sources: Vec<_> = sources.into_iter().map(|(_, tile)| tile).collect();
        let tiles: Vec<_> = sources.iter().filter_map(|tile| tile.places()).collect();
        let theme = self.inputs.theme;
        self.show((Layer::Commons, square), &sources, || city::build(square, &tiles, theme));
    }

    fn paths(&mut self) {
        let Inputs { camera, theme, .. } = *self.inputs;
        for (east, south) in (0..25).map(|index| (index % 5 - 2, index / 5 - 2)) {
            let [east, south] = [east, south].map(|tiles| f64::from(tiles) * CITY_CELLS_ACROSS);
            let Some(lot) = lot_at(camera.eye.x + east, camera.eye.y + south) else { continue };
            let square = Prefix::containing(lot, PathTile::LENGTH);
            let area = hilbert::area_of(square);
            if camera.distance_to(area) < PATH_SIGHT_LOTS
                && camera.sees(area, 1.0)
                && let Some(source) = self.fetch(Layer::Paths, square)
                && let Tile::Paths(tile) = &*source
            {
                let sources = std::slice::from_ref(&source);
                self.show((Layer::Paths, square), sources, || paths::build(tile, theme));
            }
        }
    }

    fn patience(&self) -> f64 {
        if self.inputs.frugal { FRUGAL_PATIENCE } else { 1.0 }
    }

    fn fetch(&mut self, layer: Layer, square: Prefix) -> Option<Rc<Tile>> {
        let request = request(layer, square);
        self.plan.wanted.push(request);
        self.inputs.tiles.get(layer, request.id)
    }

    fn show(&mut self, key: (Layer, Prefix), sources: &[Rc<Tile>], build: impl FnOnce() -> Patch) {
        let built = &mut self.planner.built;
        let current =
            |built: &Built| built.sources.iter().map(Rc::as_ptr).eq(sources.iter().map(Rc::as_ptr));
        if !built.get(&key).is_some_and(current) {
            built.insert(key, Built { patch: Rc::new(build()), sources: sources.to_vec() });
        }
        self.plan.patches.push(built[&key].patch.clone());
    }
}
