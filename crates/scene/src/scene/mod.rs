//! The state of the map: camera, tiles, selection and beacons, and what they add up to on screen.

mod marks;
mod on_foot;
mod steering;

use std::{net::Ipv4Addr, rc::Rc};

use atlas::{
    Place, Prefix, Selection, TileId, Viewpoint,
    hilbert::{self, Area},
    special,
};
use marks::Beam;
pub use marks::Figure;
pub use on_foot::Stride;
use three_d::vec2;

use crate::{
    Camera, Frame, Label, Layer, Nudge, Point, Position, Request, Theme,
    dock::Dock,
    labels,
    morph::Morph,
    motion::Flight,
    patch::{Patch, Sign},
    pick,
    plan::{Inputs, Planner},
    terrain,
    tiles::Tiles,
};

pub struct Scene {
    camera: Camera,
    flight: Option<Flight>,
    /// What is left of the nudges being eased.
    easing: Option<Nudge>,
    /// Where the camera was last sent, until the user takes over. A berth may be known only later.
    destination: Option<Selection>,
    /// A moving view that the camera keeps closing in on.
    chased: Option<Viewpoint>,
    stride: Stride,
    /// Where a click has sent the walker.
    travel: Option<Point>,
    entered: Option<Selection>,
    reduced_motion: bool,
    frugal: bool,
    hurried: bool,
    theme: Theme,
    layers: Vec<Layer>,
    tiles: Tiles,
    planner: Planner,
    dock: Dock,
    pier: Rc<Patch>,
    landmarks: Vec<(String, Ipv4Addr, Rc<Patch>)>,
    selection: Option<Selection>,
    beacons: Vec<(Place, String)>,
    notes: Vec<(Place, String)>,
    links: Vec<(Place, String)>,
    /// Something has changed since the fields below were worked out.
    stale: bool,
    pub(crate) patches: Vec<Rc<Patch>>,
    pub(crate) beams: Vec<Beam>,
    pub(crate) arcs: Vec<[Position; 2]>,
    pub(crate) morph: Morph,
    labels: Vec<Label>,
    covers: Vec<Frame>,
}

impl Scene {
    /// Opens on `view`, or on the whole world.
    pub fn new(size: Point, view: Option<Viewpoint>, theme: Theme, reduced_motion: bool) -> Self {
        let anywhere =
            Viewpoint { x: 0.0, y: 0.0, distance: 0.0, heading_degrees: 0.0, tilt_degrees: 0.0 };
        Self {
            camera: Camera::new(
                view.unwrap_or_else(|| Camera::new(anywhere, size).overview()),
                size,
            ),
            flight: None,
            easing: None,
            destination: None,
            chased: None,
            stride: Stride::default(),
            travel: None,
            entered: None,
            reduced_motion,
            frugal: false,
            hurried: false,
            links: Vec::new(),
            arcs: Vec::new(),
            morph: Morph::default(),
            layers: Vec::new(),
            tiles: Tiles::default(),
            planner: Planner::default(),
            dock: Dock::default(),
            pier: Rc::new(Dock::default().build(&theme)),
            landmarks: Vec::new(),
            theme,
            selection: None,
            beacons: Vec::new(),
            notes: Vec::new(),
            stale: true,
            patches: Vec::new(),
            beams: Vec::new(),
            labels: Vec::new(),
            covers: Vec::new(),
        }
    }

    pub fn camera(&self) -> &Camera {
        &self.camera
    }

    pub fn theme(&self) -> &Theme {
        &self.theme
    }

    pub fn labels(&self) -> &[Label] {
        &self.labels
    }

    pub fn resize(&mut self, size: Point) {
        self.set_camera(Camera::new(self.camera.view, size));
    }

    /// The parts of the screen that the page covers, where labels would be wasted.
    pub fn set_covers(&mut self, covers: Vec<Frame>) {
        self.covers = covers;
    }

    /// The layers of places to show above the base map.
    pub fn set_layers(&mut self, layers: Vec<Layer>) {
        self.stale |= self.layers != layers;
        self.layers = layers;
    }

    pub fn select(&mut self, selection: Option<Selection>) {
        if self.selection != selection {
            (self.links, self.stale) = (Vec::new(), true);
        }
        self.selection = selection;
    }

    pub fn set_beacons(&mut self, beacons: Vec<(Place, String)>) {
        self.stale |= self.beacons != beacons;
        self.beacons = beacons;
    }

    pub fn set_notes(&mut self, notes: Vec<(Place, String)>) {
        self.stale |= self.notes != notes;
        self.notes = notes;
    }

    /// The places that the selection is linked with, and their names.
    pub fn set_links(&mut self, links: Vec<(Place, String)>) {
        self.stale |= self.links != links;
        self.links = links;
    }

    pub fn set_theme(&mut self, theme: Theme) {
        if self.theme != theme {
            self.pier = Rc::new(self.dock.build(&theme));
            self.landmarks.clear();
            (self.theme, self.planner, self.stale) = (theme, Planner::default(), true);
        }
    }

    /// With `frugal`, closer tiles are fetched only at half the usual distance.
    pub fn set_manner(&mut self, reduced_motion: bool, frugal: bool) {
        self.stale |= self.frugal != frugal;
        (self.reduced_motion, self.frugal) = (reduced_motion, frugal);
    }

    /// For a machine that is short of time: what a flight passes over gets no new labels.
    pub fn set_hurried(&mut self, hurried: bool) {
        self.hurried = hurried;
    }

    /// In a flight on a slow device, which has no time for niceties.
    pub(crate) fn is_rushing(&self) -> bool {
        self.hurried && self.is_flying()
    }

    /// Whether boxes are still rising or sinking after a change of detail.
    pub fn is_morphing(&self) -> bool {
        self.morph.is_running()
    }

    /// Moves time on, and says whether the picture has changed.
    pub fn advance(&mut self, step_ms: f64) -> bool {
        self.move_camera(step_ms);
        let changed = self.stale || self.morph.is_running();
        if self.stale {
            self.compose();
        }
        self.morph.advance(if self.reduced_motion { f64::INFINITY } else { step_ms });
        changed
    }

    /// The tiles to fetch now. Answer each with [`Self::settle`].
    pub fn take_requests(&mut self, now_ms: f64) -> Vec<Request> {
        self.tiles.take_requests(now_ms)
    }

    /// Takes a tile's bytes, or `None` if it could not be fetched.
    pub fn settle(&mut self, request: Request, bytes: Option<&[u8]>, now_ms: f64) {
        // A failure changes the plan too, which then asks for the parent.
        self.stale |= self.tiles.settle(request, bytes, now_ms) || bytes.is_none();
    }

    /// Answers a request with the news that there is no such tile, as in a saved file.
    pub fn forgo(&mut self, request: Request) {
        self.tiles.forgo(request);
        self.stale = true;
    }

    pub fn refresh_places(&mut self) {
        self.tiles.refresh(|layer| !matches!(layer, Layer::Base | Layer::Paths));
    }

    pub fn refresh(&mut self, stale: Layer) {
        self.tiles.refresh(|layer| layer == stale);
    }

    pub fn is_loading(&self) -> bool {
        self.tiles.is_loading()
    }

    /// Whether a tile of `layer` that the view needs has failed.
    pub fn is_failing(&self, layer: Layer) -> bool {
        self.tiles.is_failing(layer)
    }

    /// When [`Self::take_requests`] will next have a failed tile to try again.
    pub fn next_retry_ms(&self) -> Option<f64> {
        self.tiles.next_retry_ms()
    }

    /// What a click at `point` selects: a label's subject, a box, or the ground.
    pub fn pick(&self, point: Point) -> Option<Selection> {
        let label = self.label_at(point).map(|label| label.subject.clone());
        label.or_else(|| pick::pick(&self.camera, &self.patches, point))
    }

    pub fn label_at(&self, point: Point) -> Option<&Label> {
        self.labels.iter().find(|label| label.frame.contains(point))
    }

    /// The region, district and block at the centre, as far as they fill the view.
    pub fn breadcrumb(&self) -> Vec<Prefix> {
        let Some(address) = self.centre_address() else { return Vec::new() };
        let closest = pick::smallest_square(self.camera.view.distance / 6.0);
        let lengths = [8, 16, 24].into_iter().filter(|&length| length <= closest);
        lengths.map(|length| Prefix::containing(address, length)).collect()
    }

    /// The name of the network or special range at the centre.
    pub fn centre_name(&self) -> Option<String> {
        let address = self.centre_address()?;
        let ids = (0..=10).rev().map(|half| TileId::containing(address, half * 2));
        let tile = ids.into_iter().find_map(|id| self.tiles.get(Layer::Base, id))?;
        let cell = terrain::cells_in(tile.base()?, address.into())[0];
        let network = terrain::network_name(tile.base()?, cell.asn).filter(|_| cell.is_uniform());
        special::range_of(address).map(|range| range.name).or(network).map(str::to_owned)
    }

    /// Differs whenever [`Self::minimap`] would.
    pub fn minimap_source(&self) -> Option<(usize, Theme)> {
        let world = self.tiles.get(Layer::Base, TileId::ROOT)?;
        Some((Rc::as_ptr(&world).addr(), self.theme.clone()))
    }

    /// The world from above: the side of a square image, and its RGBA bytes.
    pub fn minimap(&self) -> Option<(u32, Vec<u8>)> {
        let world = self.tiles.get(Layer::Base, TileId::ROOT)?;
        let ground =
            terrain::build(Prefix::ALL, world.base()?, world.base()?, None, &self.theme).ground?;
        Some((ground.side, ground.texels.iter().flat_map(|&[r, g, b, _]| [r, g, b, 255]).collect()))
    }

    pub(crate) fn selection(&self) -> Option<&Selection> {
        self.selection.as_ref()
    }

    pub(crate) fn selected_area(&self) -> Option<Area> {
        self.area_of(self.selection.as_ref()?)
    }

    fn centre_address(&self) -> Option<Ipv4Addr> {
        pick::address_at(vec2(self.camera.view.x, self.camera.view.y))
    }

    fn area_of(&self, subject: &Selection) -> Option<Area> {
        match subject {
            Selection::Place(Place::Lot(address)) => Some(hilbert::area_of((*address).into())),
            Selection::Place(Place::Dock(host)) => Some(self.dock.berth_of(host)),
            Selection::Prefix(prefix) => Some(hilbert::area_of(*prefix)),
            Selection::Network(_) => None,
        }
    }

    fn set_camera(&mut self, camera: Camera) {
        self.stale |= self.camera != camera;
        self.camera = camera;
    }

    fn compose(&mut self) {
        self.read_root_tiles();
        self.stale = false;
        let lit = if let Some(Selection::Network(asn)) = self.selection { Some(asn) } else { None };
        let Self { camera, tiles, layers, theme, frugal, .. } = self;
        let inputs = Inputs { camera, tiles, layers, lit, theme, frugal: *frugal };
        let plan = self.planner.plan(&inputs);
        // A flight fetches for where it lands. What it passes over is drawn from the tiles at hand.
        let landing = self.flight.as_ref().map(|flight| Camera::new(flight.to, camera.size));
        let ahead = landing.map(|camera| self.planner.plan(&Inputs { camera: &camera, ..inputs }));
        self.tiles.want(ahead.map_or(plan.wanted, |ahead| ahead.wanted));
        let fixtures = self.landmarks.iter().map(|(_, _, mast)| mast).chain([&self.pier]);
        let fixtures = fixtures.filter(|patch| self.camera.needs(patch.area)).cloned();
        self.morph.follow(&plan.patches);
        self.patches = fixtures.chain(plan.patches).collect();

        let (mut signs, beams): (Vec<_>, Vec<_>) = self.marks().into_iter().unzip();
        self.beams = beams.into_iter().flatten().collect();
        self.arcs = self.link_arcs();
        if self.is_on_foot() {
            signs.extend(self.street_signs());
        }
        let admits_new = !self.is_rushing();
        let is_shown = |sign: &&Sign| self.labels.iter().any(|label| label.subject == sign.subject);
        let passed = self.patches.iter().flat_map(|patch| &patch.signs);
        let signs = signs.iter().chain(passed.filter(|sign| admits_new || is_shown(sign)));
        let is_hidden = |sign: &Sign| {
            pick::is_hidden(&self.camera, &self.patches, sign.at, Some(&sign.subject))
        };
        self.labels = labels::place(&self.camera, signs, &self.labels, &self.covers, is_hidden);
    }

    fn read_root_tiles(&mut self) {
        let world = self.tiles.get(Layer::Base, TileId::ROOT).filter(|_| self.landmarks.is_empty());
        for landmark in world.iter().filter_map(|tile| tile.base()).flat_map(|tile| &tile.landmarks)
        {
            let mast = Rc::new(terrain::landmark(landmark.address, &self.theme));
            self.landmarks.push((landmark.name.clone(), landmark.address, mast));
        }
        let roots: Vec<_> =
            self.layers.iter().filter_map(|&layer| self.tiles.get(layer, TileId::ROOT)).collect();
        let dock = Dock::new(roots.iter().filter_map(|tile| tile.places()));
        if dock != self.dock {
            self.pier = Rc::new(dock.build(&self.theme));
            self.dock = dock;
            if let Some(berth @ Selection::Place(Place::Dock(_))) = self.destination.clone() {
                self.fly_to(berth);
            }
        }
    }
}
