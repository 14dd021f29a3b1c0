//! The browser's side of the map: the canvas, and the wiring between the page and the scene.

mod browser;
mod driver;
mod input;
mod overlay;

use driver::Driver;
use leptos::{ev, html, prelude::*};
use model::Event;
use overlay::{Overlay, Readout};

use super::use_map;
use crate::{live::use_live, use_viewer};

const HELP: &str = "Map of the Internet. Arrow keys pan, plus and minus zoom, Shift with the arrow \
    keys turns and tilts, Enter selects what is in the centre, and Home shows the whole world.";
const NO_WEBGL: &str = "This browser cannot draw the map, which needs WebGL 2. Everything else \
    works, and Go to still shows what is known of a place.";

/// `trouble` is where it says what is missing.
#[component]
pub(super) fn Stage(trouble: RwSignal<Option<&'static str>>) -> impl IntoView {
    let map = use_map();
    let signed_in = use_viewer().is_signed_in();
    let world_changes = use_live().changes(|event| matches!(event, Event::WorldChanged { .. }));
    let canvas = NodeRef::<html::Canvas>::new();
    let readout = Readout::new();
    let driver = Driver::idle();

    Effect::new(move || {
        let Some(canvas) = canvas.get() else { return };
        if !untrack(|| driver.start(canvas, map, readout, trouble)) {
            return trouble.set(Some(NO_WEBGL));
        }
        let grant = Memo::new(move |_| map.link.read().grant.clone());
        Effect::new(move || driver.set_layers(signed_in, grant.get()));
        Effect::new(move || driver.change(|scene| scene.select(map.selection().get())));
        Effect::new(move || {
            let beacons = map.beacons.get().into_iter().map(|beacon| (beacon.place, beacon.label));
            driver.change(|scene| scene.set_beacons(beacons.collect()));
        });
        Effect::new(move || {
            map.destination.track();
            if let Some(destination) = map.destination.write_untracked().take() {
                driver.fly(destination);
            }
        });
        Effect::new(move || {
            map.places_changed.track();
            world_changes.track();
            driver.change(scene::Scene::refresh_places);
        });
    });
    let resizing = window_event_listener(ev::resize, move |_| driver.change(|_| ()));
    let typing = window_event_listener(ev::keydown, move |event| input::key(driver, map, &event));
    on_cleanup(move || [resizing, typing].into_iter().for_each(WindowListenerHandle::remove));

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
        {move || readout.legend.get().map(|legend| view! { <Overlay driver readout legend /> })}
    }
}
