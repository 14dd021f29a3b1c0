//! Plays a tour. Taking hold of the map pauses it.

use std::time::Duration;

use leptos::prelude::*;
use model::city::{Stop, Tour};

use super::calls::get_tour;
use crate::map::use_map;
use crate::ui::panel_header;

/// As often as the map's link changes while it moves, which is what a path is recorded from.
const PASSING: Duration = Duration::from_millis(350);
/// The longest flight, and a moment to look round.
const STAY: Duration = Duration::from_millis(4500);
const READING_PER_BYTE: Duration = Duration::from_millis(55);

/// The tour in the page's link, if it has one.
#[component]
pub fn LinkedTour() -> impl IntoView {
    let map = use_map();
    let token = Memo::new(move |_| map.link().read().tour.clone());
    let player = move |token: String| {
        let tour = LocalResource::new(move || get_tour(token.clone()));
        move || {
            let reason = match tour.get()? {
                Ok(Some(tour)) => return Some(view! { <Player tour /> }.into_any()),
                Ok(None) => "This tour has been removed.".into(),
                Err(error) => error.to_string(),
            };
            Some(view! {
                <section class="panel tour" aria-label="Tour">
                    <p role="alert">{reason}</p>
                    <button type="button" class="small" on:click=move |_| map.leave_tour()>"Dismiss"</button>
                </section>
            }.into_any())
        }
    };
    move || token.get().map(player)
}

#[component]
pub fn Player(tour: Tour) -> impl IntoView {
    let (map, last) = (use_map(), tour.stops.len().saturating_sub(1));
    let (index, playing, closed) = (RwSignal::new(0), RwSignal::new(true), RwSignal::new(false));
    let stops = StoredValue::new(tour.stops);
    let stop = move || stops.read_value().get(index.get()).cloned().unwrap_or_default();
    Effect::new(move || map.show(stop()));
    Effect::new(move |has_run: Option<()>| {
        map.track_steering();
        has_run.inspect(|()| playing.set(false));
    });
    Effect::new(move || {
        let Stop { passing, caption, .. } = stop();
        let wait = if passing { PASSING } else { STAY + READING_PER_BYTE * caption.len() as u32 };
        let go_on = move || {
            if index.get_untracked() < last { *index.write() += 1 } else { playing.set(false) }
        };
        if playing.get()
            && let Ok(timer) = set_timeout_with_handle(go_on, wait)
        {
            on_cleanup(move || timer.clear());
        }
    });
    // The stops at which a tour waits, and its two ends.
    let is_halt = move |at: &usize| *at == 0 || *at == last || !stops.read_value()[*at].passing;
    let back = move |_| index.set((0..index.get_untracked()).rfind(is_halt).unwrap_or(0));
    let onward =
        move |_| index.set((index.get_untracked() + 1..=last).find(is_halt).unwrap_or(last));
    let toggle = move |_| {
        if !playing.get_untracked() {
            index.update(|at| *at = if *at == last { 0 } else { *at });
        }
        playing.update(|playing| *playing = !*playing);
    };
    let close = move |()| {
        playing.set(false);
        closed.set(true);
        map.leave_tour();
    };
    let caption = Memo::new(move |_| {
        (0..=index.get())
            .rfind(is_halt)
            .and_then(|at| Some(stops.read_value().get(at)?.caption.clone()))
    });
    view! {
        <section class="panel tour" aria-label="Tour" hidden=closed>
            {panel_header(tour.title, "Leave the tour", Callback::new(close))}
            <p aria-live="polite">{move || caption.get()}</p>
            <div class="row">
                <button type="button" class="small" on:click=back>"Previous"</button>
                <button type="button" class="small primary" on:click=toggle>{move || if playing.get() { "Pause" } else { "Play" }}</button>
                <button type="button" class="small" on:click=onward>"Next"</button>
                <progress aria-label="Progress" max=last + 1 value=move || index.get() + 1></progress>
            </div>
        </section>
    }
}
