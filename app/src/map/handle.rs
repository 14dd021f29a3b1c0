//! How the rest of the page talks to the map. It works on the server and without WebGL too, where
//! it only holds the selection.

use atlas::{MapLink, Place, Prefix, Selection, Viewpoint};
use leptos::prelude::*;
use model::city::Stop;

/// A light on a place, with a label that flies there when pressed.
#[derive(Debug, Clone, PartialEq)]
pub struct Beacon {
    pub place: Place,
    pub label: String,
}

#[cfg_attr(not(target_arch = "wasm32"), expect(dead_code, reason = "only a browser flies"))]
pub(super) enum Destination {
    Subject(Selection),
    View(Viewpoint),
    /// The next point of a path.
    Passing(Viewpoint),
}

#[derive(Clone, Copy)]
pub struct MapHandle {
    pub(super) link: RwSignal<MapLink>,
    selection: Memo<Option<Selection>>,
    /// Where to fly. It waits here until a map is on the page to take it.
    pub(super) destination: RwSignal<Option<Destination>>,
    pub(super) beacons: RwSignal<Vec<Beacon>>,
    /// The places that have a note.
    pub(super) noted: RwSignal<Vec<(Place, String)>>,
    pub(super) places_changed: Trigger,
    /// The places linked with the selection, and their names.
    pub(super) links: RwSignal<Vec<(Place, String)>>,
    /// The building last entered or opened.
    pub(super) opened: RwSignal<Option<Selection>>,
    pub(super) steered: Trigger,
}

/// The handle that [`MapHandle::provide`] made higher up the page.
pub fn use_map() -> MapHandle {
    expect_context()
}

impl MapHandle {
    pub fn provide() -> Self {
        let link = RwSignal::new(MapLink::default());
        let handle = Self {
            link,
            selection: Memo::new(move |_| link.with(|link| link.selection.clone())),
            destination: RwSignal::new(None),
            beacons: RwSignal::new(Vec::new()),
            noted: RwSignal::default(),
            places_changed: Trigger::new(),
            links: RwSignal::default(),
            opened: RwSignal::default(),
            steered: Trigger::new(),
        };
        provide_context(handle);
        handle
    }

    pub fn selection(self) -> Signal<Option<Selection>> {
        self.selection.into()
    }

    /// The current view, with the grant that the page was opened with, if any.
    pub fn link(self) -> Signal<MapLink> {
        self.link.into()
    }

    /// Selects something and flies to it. A network is shown lit up across the whole world.
    pub fn go_to(self, selection: Selection) {
        self.select(Some(selection.clone()));
        self.destination.set(Some(Destination::Subject(selection)));
    }

    /// Selects a network and flies to one of its ranges.
    pub fn go_to_network(self, asn: u32, home: Prefix) {
        self.select(Some(Selection::Network(asn)));
        self.destination.set(Some(Destination::Subject(Selection::Prefix(home))));
    }

    pub fn clear_selection(self) {
        self.select(None);
    }

    pub fn set_beacons(self, beacons: Vec<Beacon>) {
        self.beacons.set(beacons);
    }

    pub fn set_noted(self, places: Vec<(Place, String)>) {
        if self.noted.try_get_untracked().is_some_and(|noted| noted != places) {
            self.noted.set(places);
        }
    }

    /// Draws an arc from the selection to each place.
    pub fn set_links(self, links: Vec<(Place, String)>) {
        self.links.set(links);
    }

    /// Counts a hit on a building.
    pub fn note_opened(self, building: Selection) {
        self.opened.set(Some(building));
    }

    /// Subscribes to the user's taking hold of the camera.
    pub fn track_steering(self) {
        self.steered.track();
    }

    pub fn show(self, Stop { at, selection, passing, .. }: Stop) {
        let view = if passing { Destination::Passing } else { Destination::View };
        self.destination.set(at.map(view).or(selection.clone().map(Destination::Subject)));
        self.select(selection);
    }

    pub fn leave_tour(self) {
        self.link.write().tour = None;
    }

    /// Fetches the buildings in view again. The old ones stand until the new ones arrive.
    pub fn refresh_places(self) {
        self.places_changed.notify();
    }

    /// Shows what a link holds. With no camera it frames the selection, or else the world.
    pub fn open(self, link: MapLink) {
        let subject = link.selection.clone().unwrap_or(Selection::Prefix(Prefix::ALL));
        self.destination
            .set(Some(link.camera.map_or(Destination::Subject(subject), Destination::View)));
        self.link.set(link);
    }

    pub(super) fn select(self, selection: Option<Selection>) {
        self.link.update(|link| link.selection = selection);
    }
}
