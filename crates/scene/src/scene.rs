//! The state of the map: camera, tiles, selection and beacons, and what they add up to on screen.

use std::{net::Ipv4Addr, rc::Rc};

use atlas::{
    Place, Prefix, Selection, TileId, Viewpoint,
    hilbert::{self, Area},
    special,
};
use three_d::vec2;

use crate::{
    Camera, Frame, Label, LabelKind, Layer, Nudge, Point, Position, Request, Rgb, Theme,
    camera::centre_of,
    dock::Dock,
    labels,
    motion::Flight,
    patch::{Form, Patch, Sign, ceiling_of},
    pick,
    plan::{Inputs, Planner},
    terrain,
    tiles::Tiles,
};

/// A shaft of light that marks a point from any distance.
pub(crate) struct Beam {
    pub foot: Position,
    pub height_px: f64,
    pub colour: Rgb,
    pub ringed: bool,
}

pub struct Scene {
    camera: Camera,
    flight: Option<Flight>,
    /// What is left of the nudges being eased.
    easing: Option<Nudge>,
    /// Where the camera was last sent, until the user takes over. A berth may be known only later.
    destination: Option<Selection>,
    reduced_motion: bool,
    theme: Theme,
    layers: Vec<Layer>,
    tiles: Tiles,
    planner: Planner,
    dock: Dock,
    pier: Rc<Patch>,
    landmarks: Vec<(String, Ipv4Addr, Rc<Patch>)>,
    selection: Option<Selection>,
    beacons: Vec<(Place, String)>,
    /// Something has changed since the fields below were worked out.
    stale: bool,
    pub(crate) patches: Vec<Rc<Patch>>,
    pub(crate) beams: Vec<Beam>,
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
            reduced_motion,
            layers: Vec::new(),
            tiles: Tiles::default(),
            planner: Planner::default(),
            dock: Dock::default(),
            pier: Rc::new(Dock::default().build(&theme)),
            landmarks: Vec::new(),
            theme,
            selection: None,
            beacons: Vec::new(),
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
        self.stale |= self.selection != selection;
        self.selection = selection;
    }

    pub fn set_beacons(&mut self, beacons: Vec<(Place, String)>) {
        self.stale |= self.beacons != beacons;
        self.beacons = beacons;
    }

    /// Moves at once, as the ground must under a finger.
    pub fn drag(&mut self, nudge: Nudge) {
        (self.flight, self.easing, self.destination) = (None, None, None);
        self.set_camera(nudge.apply(&self.camera));
    }

    /// Moves over the next few frames.
    pub fn ease(&mut self, nudge: Nudge) {
        if self.reduced_motion {
            return self.drag(nudge);
        }
        (self.flight, self.destination) = (None, None);
        self.easing = Some(self.easing.unwrap_or_default().plus(nudge, 1.0));
    }

    /// Lets the ground slide on after a flick.
    pub fn glide(&mut self, nudge: Nudge) {
        if !self.reduced_motion {
            self.ease(nudge);
        }
    }

    pub fn fly(&mut self, view: Viewpoint) {
        let target = Camera::new(view, self.camera.size);
        (self.easing, self.destination) = (None, None);
        // Before anything has been shown there is nowhere to fly from.
        if self.reduced_motion || self.tiles.get(Layer::Base, TileId::ROOT).is_none() {
            self.set_camera(target);
        } else {
            self.flight = Some(Flight::new(self.camera.view, target.view));
        }
    }

    pub fn fly_to(&mut self, subject: Selection) {
        let area = self.area_of(&subject).filter(|area| area.width < hilbert::SIDE);
        self.fly(area.map_or(self.camera.overview(), |area| self.camera.framing(area)));
        self.destination = Some(subject);
    }

    pub fn is_moving(&self) -> bool {
        self.flight.is_some() || self.easing.is_some()
    }

    /// Moves time on, and says whether the picture has changed.
    pub fn advance(&mut self, step_ms: f64) -> bool {
        if let Some(flight) = &mut self.flight {
            let (view, landed) = flight.advance(step_ms);
            self.stale |= self.flight.take_if(|_| landed).is_some();
            self.set_camera(Camera::new(view, self.camera.size));
        }
        if let Some(rest) = self.easing {
            let share =
                if rest.is_slight() { 1.0 } else { 1.0 - (-step_ms / Nudge::EASE_MS).exp() };
            self.easing = (share < 1.0).then(|| rest.plus(rest, -share));
            self.set_camera(Nudge::default().plus(rest, share).apply(&self.camera));
        }
        let changed = self.stale;
        if changed {
            self.compose();
        }
        changed
    }

    /// The tiles to fetch now. Answer each with [`Self::settle`].
    pub fn take_requests(&mut self, now_ms: f64) -> Vec<Request> {
        self.tiles.take_requests(now_ms)
    }

    /// Takes a tile's bytes, or `None` if it could not be fetched.
    pub fn settle(&mut self, request: Request, bytes: Option<&[u8]>, now_ms: f64) {
        self.stale |= self.tiles.settle(request, bytes, now_ms);
    }

    pub fn refresh_places(&mut self) {
        self.tiles.refresh_places();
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

    /// The world from above: the side of a square image, and its RGBA bytes.
    pub fn minimap(&self) -> Option<(u32, Vec<u8>)> {
        let world = self.tiles.get(Layer::Base, TileId::ROOT)?;
        let ground =
            terrain::build(Prefix::ALL, world.base()?, world.base()?, None, &self.theme).ground?;
        Some((ground.side, ground.texels.iter().flat_map(|&[r, g, b, _]| [r, g, b, 255]).collect()))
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
        let Self { camera, tiles, layers, theme, .. } = self;
        let inputs = Inputs { camera, tiles, layers, lit, theme };
        let plan = self.planner.plan(&inputs);
        // A flight fetches for where it lands. What it passes over is drawn from the tiles at hand.
        let landing = self.flight.as_ref().map(|flight| Camera::new(flight.to, camera.size));
        let ahead = landing.map(|camera| self.planner.plan(&Inputs { camera: &camera, ..inputs }));
        self.tiles.want(ahead.map_or(plan.wanted, |ahead| ahead.wanted));
        let fixtures = self.landmarks.iter().map(|(_, _, mast)| mast).chain([&self.pier]);
        let fixtures =
            fixtures.filter(|patch| self.camera.sees(patch.area, ceiling_of(patch.area))).cloned();
        self.patches = fixtures.chain(plan.patches).collect();

        let (signs, beams): (Vec<_>, Vec<_>) = self.marks().into_iter().unzip();
        self.beams = beams.into_iter().flatten().collect();
        let signs = signs.iter().chain(self.patches.iter().flat_map(|patch| &patch.signs));
        let is_hidden = |sign: &Sign| pick::is_hidden(&self.camera, &self.patches, sign);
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

    /// The signs and beams of beacons, landmarks and the selection.
    fn marks(&self) -> Vec<(Sign, Option<Beam>)> {
        let theme = &self.theme;
        let mark = |kind, text: &str, subject: Selection, height_px: f64, colour| {
            let area = self.area_of(&subject)?;
            let at = centre_of(area).extend(self.roof_of(&subject));
            let beam = Beam { foot: at, height_px, colour, ringed: kind != LabelKind::Landmark };
            // In a small window's view of the world a landmark is only its beam.
            let extent = if kind == LabelKind::Landmark { 2800.0 } else { f64::INFINITY };
            Some((
                Sign { kind, text: text.to_owned(), at, extent, subject },
                (area.width == 1).then_some(beam),
            ))
        };
        let beacons = self.beacons.iter().map(|(place, text)| {
            mark(LabelKind::Beacon, text, place.clone().into(), 230.0, theme.beacon)
        });
        let landmarks = self.landmarks.iter().map(|(name, address, _)| {
            mark(LabelKind::Landmark, name, (*address).into(), 80.0, theme.landmark)
        });
        let selected = self.selection.iter().map(|subject| {
            let signs = self.patches.iter().flat_map(|patch| &patch.signs);
            let mut names = signs.filter(|sign| sign.subject == *subject).map(|sign| &sign.text);
            let landmark = self.landmarks.iter().find(|(_, at, _)| *subject == (*at).into());
            let name = landmark.map(|(name, ..)| name).or_else(|| names.next());
            let text = name.cloned().unwrap_or_else(|| subject.to_string());
            let lit = self.beacons.iter().any(|(place, _)| *subject == place.clone().into());
            let (sign, beam) =
                mark(LabelKind::Selection, &text, subject.clone(), 110.0, theme.selection)?;
            Some((sign, beam.filter(|_| !lit)))
        });
        beacons.chain(landmarks).chain(selected).flatten().collect()
    }

    /// The height of what stands for `subject`, if anything does.
    fn roof_of(&self, subject: &Selection) -> f64 {
        let Some(area) = self.area_of(subject) else { return 0.0 };
        let holds = |whole: Area| {
            area.x.wrapping_sub(whole.x) < whole.width
                && area.y.wrapping_sub(whole.y) < whole.height
        };
        let patches =
            self.patches.iter().filter(|patch| patch.form != Form::Relief && holds(patch.area));
        let blocks =
            patches.flat_map(|patch| &patch.blocks).filter(|block| block.subject == *subject);
        blocks.map(|block| f64::from(block.height)).fold(0.0, f64::max)
    }
}
