//! The browser's side of the map: the canvas, and the wiring between the page and the scene.

mod browser;
mod driver;
mod input;
mod overlay;
mod presence;
mod street;

use driver::Driver;
use leptos::{ev, html, prelude::*};
use model::Event;
use overlay::{Overlay, Readout};
use presence::Presence;
use scene::{Layer, Scene, Theme};

use super::use_map;
use crate::{Saved, live::use_live, look::use_preferences, use_viewer};

const HELP: &str = "Map of the Internet. Arrow keys pan, plus and minus zoom, Shift with the arrow \
    keys turns and tilts, Enter selects what is in the centre, Home shows the whole world, and \
    G starts or stops walking.";
const NO_WEBGL: &str = "This browser cannot draw the map, which needs WebGL 2. Everything else \
    works, and Go to still shows what is known of a place. The menu has the map as a table.";

/// In the low-bandwidth mode, buildings are fetched again at most this often.
const FRUGAL_REFRESH: std::time::Duration = std::time::Duration::from_secs(20);

/// `trouble` is where it says what is missing.
#[component]
pub(super) fn Stage(trouble: RwSignal<Option<&'static str>>) -> impl IntoView {
    let map = use_map();
    let signed_in = use_viewer().is_signed_in();
    let world_changes = use_live().changes(|event| matches!(event, Event::WorldChanged { .. }));
    let map_changes = use_live().changes(|event| *event == Event::MapChanged);
    let (preferences, saved) = (use_preferences(), use_context::<Saved>());
    let theme = Memo::new(move |_| {
        let look = preferences.look.read();
        look.theme(&preferences.theme.read()).map(|theme| Theme::new(&look, theme))
    });
    let canvas = NodeRef::<html::Canvas>::new();
    let readout = Readout::new();
    let driver = Driver::idle();
    let is_running = Memo::new(move |_| readout.legend.read().is_some());

    Effect::new(move || {
        let Some((canvas, first_theme)) = canvas.get().zip(theme.get_untracked()) else { return };
        if !untrack(|| driver.start(canvas, map, readout, trouble, first_theme, saved.clone())) {
            return trouble.set(Some(NO_WEBGL));
        }
        let (grant, is_saved) =
            (Memo::new(move |_| map.link.read().grant.clone()), saved.is_some());
        Effect::new(move || driver.set_layers(signed_in || is_saved, grant.get()));
        Effect::new(move || {
            readout.legend.set(theme.get());
            driver.change(|scene| theme.get().into_iter().for_each(|theme| scene.set_theme(theme)));
        });
        Effect::new(move || {
            let (frugal, seen) = (preferences.frugal.get(), preferences.seen.get());
            let (sharp, follow) = (preferences.sharp.get(), readout.followed.get());
            let is_still = preferences.reduced_motion.get() || browser::prefers_reduced_motion();
            driver.with(|running| {
                running.keeps_sharp = sharp;
                (running.pose.frugal, running.pose.seen, running.pose.follow) =
                    (frugal, seen, follow);
            });
            driver.change(|scene| scene.set_manner(is_still, frugal));
        });
        if !is_saved {
            meet_others(driver, readout, grant);
        }
        Effect::new(move || driver.change(|scene| scene.set_links(map.links.get())));
        Effect::new(move || {
            map.opened.track();
            driver.with(|running| running.pose.opened = map.opened.write_untracked().take());
            driver.change(|_| ());
        });
        Effect::new(move || {
            map_changes.track();
            driver.change(|scene| scene.refresh(Layer::Base));
        });
        Effect::new(move || driver.change(|scene| scene.select(map.selection().get())));
        Effect::new(move || {
            let beacons = map.beacons.get().into_iter().map(|beacon| (beacon.place, beacon.label));
            driver.change(|scene| scene.set_beacons(beacons.collect()));
        });
        Effect::new(move || driver.change(|scene| scene.set_notes(map.noted.get())));
        Effect::new(move || {
            map.destination.track();
            if let Some(destination) = map.destination.write_untracked().take() {
                readout.followed.set(None);
                driver.fly(destination);
            }
        });
        let is_waiting = StoredValue::new(false);
        let refresh = move || {
            is_waiting.try_set_value(false);
            driver.change(Scene::refresh_places);
        };
        Effect::new(move || {
            map.places_changed.track();
            world_changes.track();
            if !preferences.frugal.get_untracked() {
                refresh();
            } else if !std::mem::replace(&mut *is_waiting.write_value(), true) {
                set_timeout(refresh, FRUGAL_REFRESH);
            }
        });
    });
    let resizing = window_event_listener(ev::resize, move |_| driver.change(|_| ()));
    let typing = window_event_listener(ev::keydown, move |event| input::key(driver, map, &event));
    let lifting = window_event_listener(ev::keyup, move |event| {
        input::hold(driver, &event.code(), false, event.shift_key());
    });
    let leaving = window_event_listener(ev::blur, move |_| input::stand_still(driver));
    on_cleanup(move || {
        [resizing, typing, lifting, leaving].into_iter().for_each(WindowListenerHandle::remove)
    });

    view! {
        <canvas
            node_ref=canvas
            tabindex="0"
            role="application"
            aria-label=HELP
            data-ready="false"
            on:pointerdown=move |event| input::press(driver, &event)
            on:pointermove=move |event| input::drag(driver, &event)
            on:pointerup=move |event| input::release(driver, map, &event)
            on:pointercancel=move |event| input::cancel(driver, &event)
            on:wheel=move |event| input::wheel(driver, &event)
            on:dblclick=move |event| input::double_click(driver, &event)
            on:contextmenu=|event| event.prevent_default()
            on:webglcontextlost=move |event: web_sys::Event| {
                // Without this the browser never restores it.
                event.prevent_default();
                driver.lose_context();
            }
            on:webglcontextrestored=move |_: web_sys::Event| driver.restore_context()
        ></canvas>
        {move || is_running.get().then(|| view! { <Overlay driver readout /> })}
    }
}

/// Keeps the presence socket open, and the camera behind whoever is followed.
fn meet_others(driver: Driver, readout: Readout, grant: Memo<Option<String>>) {
    let reconnect = Trigger::new();
    Effect::new(move || {
        reconnect.track();
        let presence = Presence::connect(grant.get(), readout.others, reconnect, move || {
            driver.change(|_| ())
        });
        driver.with(|running| running.presence = presence);
    });
    let lead = Memo::new(move |_| {
        let id = readout.followed.get()?;
        readout.others.read().iter().find(|other| other.id == id).map(|other| other.at)
    });
    Effect::new(move || _ = lead.get().map(|view| driver.change(|scene| scene.follow(view))));
}
