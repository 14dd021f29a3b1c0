//! What the page adds for life in the streets: other visitors, and the ways to walk and to follow.

use leptos::prelude::*;
use model::city::Visitor;

use super::{driver::Driver, input, overlay::Readout};

/// A distant figure stays large enough to see and to press.
const LEAST_FIGURE_PX: f64 = 16.0;
const TALLEST_FIGURE_PX: f64 = 480.0;

fn name_of(visitor: &Visitor) -> String {
    visitor.name.clone().unwrap_or_else(|| format!("Guest {}", visitor.id))
}

#[component]
pub(super) fn Street(driver: Driver, readout: Readout) -> impl IntoView {
    let Readout { others, followed, camera, .. } = readout;
    let on_foot = Memo::new(move |_| camera.get().is_some_and(|camera| camera.view.is_on_foot()));
    let names = Memo::new(move |_| {
        others.read().iter().map(|other| (other.id, name_of(other))).collect::<Vec<_>>()
    });
    let option = move |(id, name): (u64, String)| {
        view! {
            <option value=id prop:selected=move || followed.get() == Some(id)>{name}</option>
        }
    };
    let pad = [
        ("ArrowLeft", "Turn left", "◀"),
        ("ArrowUp", "Step forward", "▲"),
        ("ArrowDown", "Step back", "▼"),
        ("ArrowRight", "Turn right", "▶"),
    ];
    let pad = pad.map(|(code, label, arrow)| {
        let hold = move |is_down| _ = input::hold(driver, code, is_down, false);
        view! {
            <button aria-label=label on:pointerdown=move |_| hold(true) on:pointerup=move |_| hold(false)
                on:pointerleave=move |_| hold(false) on:contextmenu=|event| event.prevent_default()>{arrow}</button>
        }
    });
    view! {
        <div class="map-people" class:gliding=readout.is_resting>
            <For each=move || names.get() key=|(id, _)| *id children=move |(id, name)| figure(id, name, driver, readout) />
        </div>
        <div class="map-modes">
            <button on:click=move |_| input::toggle_walking(driver)>{move || if on_foot.get() { "Fly" } else { "Walk" }}</button>
            <button hidden=move || !on_foot.get() on:click=move |_| driver.steer(|scene| scene.rise(true))>"Overhead"</button>
            <select aria-label="Follow a visitor" hidden=move || names.read().is_empty()
                on:change=move |event| followed.set(event_target_value(&event).parse().ok())>
                <option value="" prop:selected=move || followed.read().is_none()>
                    {move || match followed.get() { Some(_) => "Stop following".into(), None => format!("{} nearby: follow…", names.read().len()) }}
                </option>
                {move || names.get().into_iter().map(option).collect_view()}
            </select>
            <div class="map-pad" hidden=move || !on_foot.get()>{pad}</div>
        </div>
    }
}

fn figure(id: u64, name: String, driver: Driver, readout: Readout) -> AnyView {
    let style = move || {
        readout.camera.track();
        let at = readout.others.read().iter().find(|other| other.id == id).map(|other| other.at);
        let Some(figure) =
            at.and_then(|at| driver.with(|running| running.scene.figure(at))).flatten()
        else {
            return "display:none".to_owned();
        };
        format!(
            "transform:translate({}px,{}px);--height:{}px;--hue:{};opacity:{}",
            figure.at.x as i32,
            figure.at.y as i32,
            figure.height_px.clamp(LEAST_FIGURE_PX, TALLEST_FIGURE_PX) as i32,
            id * 137 % 360,
            if figure.is_hidden { ".35" } else { "1" },
        )
    };
    view! {
        <div class="figure" style=style aria-hidden="true" on:click=move |_| readout.followed.set(Some(id))>
            <span>{name}</span>
        </div>
    }
    .into_any()
}
