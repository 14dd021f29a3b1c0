//! What floats over the canvas: labels, the breadcrumb and legend, the minimap and its buttons.

use atlas::{Prefix, Selection, Viewpoint, hilbert::SIDE, look::Measure};
use leptos::{html, prelude::*};
use model::city::Visitor;
use scene::{Camera, Label, LabelKind, Nudge, Point, Rgb, Scale, Scene, Theme};

use super::{browser, driver::Driver, input, street::Street};
use crate::map::{handle::Destination, use_map};

/// What the last frame showed.
#[derive(Clone, Copy)]
pub(super) struct Readout {
    /// `None` until the map runs.
    pub legend: RwSignal<Option<Theme>>,
    labels: RwSignal<Vec<Label>>,
    pub camera: RwSignal<Option<Camera>>,
    pub is_resting: RwSignal<bool>,
    pub others: RwSignal<Vec<Visitor>>,
    pub followed: RwSignal<Option<u64>>,
    /// The breadcrumb, and the name of the network at its end.
    whereabouts: RwSignal<(Vec<Prefix>, Option<String>)>,
}

impl Readout {
    pub(super) fn new() -> Self {
        Self {
            legend: RwSignal::new(None),
            labels: RwSignal::default(),
            camera: RwSignal::new(None),
            is_resting: RwSignal::default(),
            others: RwSignal::default(),
            followed: RwSignal::default(),
            whereabouts: RwSignal::default(),
        }
    }

    pub(super) fn show(self, scene: &Scene, is_resting: bool) {
        self.is_resting.set(is_resting);
        // In a fixed order, so that no element moves in the page and fades in again.
        let mut labels = scene.labels().to_vec();
        labels.sort_unstable_by_key(|label| label.key);
        self.labels.set(labels);
        self.camera.set(Some(*scene.camera()));
        if scene.is_flying() {
            return;
        }
        let crumbs = scene.breadcrumb();
        let name = crumbs.last().and_then(|_| scene.centre_name());
        let whereabouts = (crumbs, name);
        if self.whereabouts.read_untracked() != whereabouts {
            self.whereabouts.set(whereabouts);
        }
    }
}

#[component]
pub(super) fn Overlay(driver: Driver, readout: Readout) -> impl IntoView {
    view! {
        <div class="map-labels">
            <For
                each=move || readout.labels.get()
                key=|label| label.key
                children=move |label| label_view(label, readout)
            />
        </div>
        <Street driver readout />
        <div class="map-guide">{breadcrumb(driver, readout)} {move || readout.legend.read().as_ref().map(legend_view)}</div>
        <div class="map-compass">{buttons(driver, readout)} {minimap(driver, readout)}</div>
    }
}

fn label_view(label: Label, readout: Readout) -> AnyView {
    let Label { key, kind, text, frame, subject, .. } = label;
    let position = move || {
        let labels = readout.labels.read();
        let centre = labels.iter().find(|label| label.key == key)?.frame.centre;
        Some(format!("translate({}px,{}px)", centre.x.round() as i32, centre.y.round() as i32))
    };
    let width = format!("{}px", frame.size.x as i32);
    let class = match kind {
        LabelKind::Beacon => {
            let map = use_map();
            let go = move |_| map.go_to(subject.clone());
            return view! {
                <button class="map-label beacon" style:transform=position style:max-width=width on:click=go>
                    {text}
                </button>
            }
            .into_any();
        }
        LabelKind::Selection => "map-label selected",
        LabelKind::Landmark => "map-label landmark",
        LabelKind::Street => "map-label street",
        LabelKind::Door => "map-label door",
        LabelKind::Note => "map-label noted",
        LabelKind::Place => "map-label place",
        LabelKind::Dock => "map-label flat dock",
        LabelKind::Reserved => "map-label flat reserved",
        LabelKind::Network => "map-label flat network",
    };
    view! { <span class=class style:transform=position style:max-width=width>{text}</span> }
        .into_any()
}

fn breadcrumb(driver: Driver, readout: Readout) -> impl IntoView {
    let map = use_map();
    let crumb = move |prefix: Prefix| {
        view! { <button on:click=move |_| map.go_to(Selection::Prefix(prefix))>{prefix.to_string()}</button> }
    };
    view! {
        <nav aria-label="Where you are">
            <button on:click=move |_| input::show_world(driver)>"Internet"</button>
            {move || readout.whereabouts.get().0.into_iter().map(crumb).collect_view()}
        </nav>
        <p class="map-network">{move || readout.whereabouts.get().1}</p>
    }
}

fn legend_view(theme: &Theme) -> AnyView {
    let row = |term: &'static str, class: &'static str, styles: Vec<String>, thresholds: &[u64]| {
        let last = thresholds.last().copied().unwrap_or(0);
        let last = if last >= 1000 { format!("{}k", last / 1000) } else { last.to_string() };
        let marks = styles.into_iter().map(|style| view! { <i style=style></i> });
        view! { <dt>{term}</dt><dd><span class=class>{marks.collect_view()}</span>{format!("0 to {last}+")}</dd> }
    };
    let swatches = |term, scale: &Scale<Rgb>| {
        let styles = scale.values.iter().map(|[r, g, b]| format!("background:rgb({r} {g} {b})"));
        row(term, "swatches", styles.collect(), &scale.thresholds)
    };
    let term = |measure| if measure == Measure::Hits { "Hits" } else { "Names" };
    let tallest = theme.heights.values.iter().copied().fold(0.0, f32::max);
    let bars = theme
        .heights
        .values
        .iter()
        .map(|lots| format!("height:{}%", (lots / tallest * 100.0) as u32));
    view! {
        <dl class="map-legend">
            {swatches(term(theme.colour_shows), &theme.colours)}
            {row(term(theme.height_shows), "bars", bars.collect(), &theme.heights.thresholds)}
            {swatches("Walks", &theme.street_wear)}
            <dt>"Land"</dt>
            <dd>"Colour is the network, relief its ranges"</dd>
        </dl>
    }
    .into_any()
}

fn buttons(driver: Driver, readout: Readout) -> impl IntoView {
    let zoom = move |zoom| driver.steer(|scene| scene.ease(Nudge { zoom, ..Nudge::default() }));
    let face_north = move |_| {
        driver.change(|scene| scene.fly(Viewpoint { heading_degrees: 0.0, ..scene.camera().view }));
    };
    let needle = move || {
        readout.camera.get().map(|camera| format!("{}deg", -camera.view.heading_degrees as i32))
    };
    view! {
        <div class="map-buttons">
            <button aria-label="Zoom in" on:click=move |_| zoom(1.0)>"+"</button>
            <button aria-label="Zoom out" on:click=move |_| zoom(-1.0)>"−"</button>
            <button aria-label="Face north" on:click=face_north>
                <i class="needle" style:rotate=needle></i>
            </button>
        </div>
    }
}

/// The world from above, with the ground in view outlined. A click flies there.
fn minimap(driver: Driver, readout: Readout) -> impl IntoView {
    let picture = NodeRef::<html::Img>::new();
    // Cutting the whole world takes a while, so it is done again only for another theme or base map.
    let source = Memo::new(move |_| {
        readout.camera.track();
        driver.with(|running| running.scene.minimap_source()).flatten()
    });
    Effect::new(move || {
        // Read, because a memo that is only tracked never runs.
        source.with(|_| ());
        let image = driver.with(|running| running.scene.minimap()).flatten();
        let url = image.and_then(|(side, rgba)| browser::image_url(side, &rgba));
        if let Some((picture, url)) = picture.get().zip(url) {
            picture.set_src(&url);
        }
    });
    // To about half a pixel, since each change has the page laid out and painted again.
    let coarse = |lots: f64| lots as i32 & !0xff;
    let footprint = Memo::new(move |_| {
        let camera = readout.camera.get()?;
        let corners = [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)].map(|(x, y)| {
            let ground = camera.ground_at(Point::new(camera.size.x * x, camera.size.y * y));
            format!("{},{} ", coarse(ground.x), coarse(ground.y))
        });
        Some(corners.concat())
    });
    let centre = move |axis: fn(Viewpoint) -> f64| {
        move || readout.camera.get().map(|camera| coarse(axis(camera.view)))
    };
    let fly = move |event: web_sys::MouseEvent| {
        let Some((picture, camera)) = picture.get().zip(readout.camera.get()) else { return };
        let spot = input::point_of(&event) * f64::from(SIDE) / f64::from(picture.client_width());
        driver.fly(Destination::View(Viewpoint { x: spot.x, y: spot.y, ..camera.view }));
    };
    view! {
        <div class="minimap">
            <img node_ref=picture alt="" draggable="false" on:click=fly />
            <svg viewBox="0 0 65536 65536" aria-hidden="true">
                <polygon points=footprint />
                <circle r="1400" cx=centre(|view| view.x) cy=centre(|view| view.y) />
            </svg>
        </div>
    }
}
