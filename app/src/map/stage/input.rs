//! Passes the browser's pointer, wheel and key events to the scene.

use atlas::{Prefix, Selection};
use leptos::prelude::*;
use scene::{Gestures, Nudge, Point, Stride};
use web_sys::{Element, KeyboardEvent, MouseEvent, PointerEvent, WheelEvent};

use super::{browser::now_ms, driver::Driver};
use crate::map::{MapHandle, handle::Destination};

const LINE_PX: f64 = 32.0;
/// A trackpad's pinch arrives as Ctrl and a wheel, in much smaller steps.
const PINCH_GAIN: f64 = 4.0;

pub(super) fn point_of(event: &MouseEvent) -> Point {
    Point::new(event.offset_x().into(), event.offset_y().into())
}

pub(super) fn press(driver: Driver, event: &PointerEvent) {
    let orbit = event.button() != 0 || event.shift_key() || event.ctrl_key();
    driver.with(|running| {
        _ = running.canvas.set_pointer_capture(event.pointer_id());
        running.gestures.press(event.pointer_id(), point_of(event), orbit, now_ms());
    });
}

pub(super) fn drag(driver: Driver, event: &PointerEvent) {
    let at = point_of(event);
    let nudge = driver.with(|running| {
        let over_label = !running.gestures.is_pressed() && running.scene.label_at(at).is_some();
        _ = running.canvas.class_list().toggle_with_force("over-label", over_label);
        running.gestures.drag(event.pointer_id(), at, now_ms())
    });
    if let Some(nudge) = nudge.flatten() {
        driver.steer(|scene| scene.drag(nudge));
    }
}

pub(super) fn release(driver: Driver, map: MapHandle, event: &PointerEvent) {
    let released = driver.with(|running| running.gestures.release(event.pointer_id(), now_ms()));
    let (click, glide) = released.unwrap_or_default();
    driver.change(|scene| glide.into_iter().for_each(|glide| scene.glide(glide)));
    let Some(at) = click else { return };
    match driver.with(|running| running.scene.is_on_foot() && running.scene.travel_to(at)) {
        Some(true) => driver.steer(|_| ()),
        _ => select_at(driver, map, Some(at)),
    }
}

pub(super) fn cancel(driver: Driver, event: &PointerEvent) {
    driver.with(|running| running.gestures.cancel(event.pointer_id()));
}

pub(super) fn wheel(driver: Driver, event: &WheelEvent) {
    event.prevent_default();
    let unit = if event.delta_mode() == WheelEvent::DOM_DELTA_PIXEL { 1.0 } else { LINE_PX };
    let gain = if event.ctrl_key() { PINCH_GAIN } else { 1.0 };
    driver
        .steer(|scene| scene.ease(Gestures::wheel(point_of(event), event.delta_y() * unit * gain)));
}

pub(super) fn double_click(driver: Driver, event: &MouseEvent) {
    let closer = Nudge { anchor: Some(point_of(event)), zoom: 2.0, ..Nudge::default() };
    driver.steer(|scene| scene.ease(closer));
}

/// Keys steer the map while it, or nothing, has the focus.
pub(super) fn key(driver: Driver, map: MapHandle, event: &KeyboardEvent) {
    let for_map = matches!(event_target::<Element>(event).tag_name().as_str(), "BODY" | "CANVAS");
    if !for_map || event.ctrl_key() || event.meta_key() || event.alt_key() {
        return;
    }
    let is_on_foot = driver.with(|running| running.scene.is_on_foot()) == Some(true);
    match event.key().as_str() {
        _ if is_on_foot && hold(driver, &event.code(), true, event.shift_key()) => {}
        "g" | "G" => toggle_walking(driver),
        "v" | "V" => driver.steer(|scene| scene.rise(true)),
        "Enter" => select_at(driver, map, None),
        "Escape" => map.clear_selection(),
        "Home" => show_world(driver),
        key => match Gestures::key(key, event.shift_key()) {
            Some(nudge) => driver.steer(|scene| scene.ease(nudge)),
            None => return,
        },
    }
    event.prevent_default();
}

/// Passes on a walking key's going down or up. False if it is no such key.
pub(super) fn hold(driver: Driver, code: &str, is_down: bool, shift: bool) -> bool {
    let stride = driver.with(|running| running.gestures.hold(code, is_down, shift)).flatten();
    match stride {
        Some(stride) if is_down => driver.steer(|scene| scene.set_stride(stride)),
        Some(stride) => _ = driver.with(|running| running.scene.set_stride(stride)),
        None => {}
    }
    stride.is_some()
}

pub(super) fn stand_still(driver: Driver) {
    driver.with(|running| {
        running.gestures.release_keys();
        running.scene.set_stride(Stride::default());
    });
}

pub(super) fn toggle_walking(driver: Driver) {
    driver
        .steer(|scene| if scene.is_on_foot() { scene.rise(false) } else { scene.start_walking() });
    // So that the keys walk at once. Outside the driver, since focus events run before this returns.
    _ = driver.with(|running| running.canvas.clone()).map(|canvas| canvas.focus());
}

pub(super) fn show_world(driver: Driver) {
    driver.steer(|_| ());
    driver.fly(Destination::Subject(Selection::Prefix(Prefix::ALL)));
}

/// Selects what is at a point of the screen, or at its centre.
fn select_at(driver: Driver, map: MapHandle, at: Option<Point>) {
    let picked = driver.with(|running| {
        let scene = &running.scene;
        scene.pick(at.unwrap_or(scene.camera().size / 2.0))
    });
    if let Some(picked) = picked {
        picked.clone().into_iter().for_each(|building| map.note_opened(building));
        map.select(picked);
    }
}
