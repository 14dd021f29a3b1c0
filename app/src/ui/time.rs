//! Times as people read them: "3 min ago", with the exact local time on hover.

use std::time::Duration;

use leptos::prelude::*;
use model::Timestamp;

#[derive(Clone, Copy)]
pub struct Clock {
    now: RwSignal<Timestamp>,
    started: RwSignal<bool>,
}

impl Clock {
    /// The server's time, ticking each second, whatever the browser's own clock says.
    pub fn now(self) -> Timestamp {
        self.now.get()
    }

    /// False on the server and until the page has come to life.
    pub fn is_hydrated(self) -> bool {
        self.started.get()
    }
}

pub(crate) fn provide_clock(rendered_at: Timestamp) {
    let clock = Clock { now: RwSignal::new(rendered_at), started: RwSignal::new(false) };
    provide_context(clock);
    Effect::new(move || {
        clock.started.set(true);
        let loaded_at =
            window().performance().map_or_else(js_sys::Date::now, |clock| clock.time_origin());
        let elapsed = move || Duration::from_millis((js_sys::Date::now() - loaded_at) as u64);
        set_interval(move || clock.now.set(rendered_at + elapsed()), Duration::from_secs(1));
    });
}

pub fn use_clock() -> Clock {
    expect_context()
}

/// In the largest unit that fits, rounded down.
pub fn span_in_words(span: Duration) -> String {
    match span.as_secs() {
        seconds @ 0..60 => format!("{seconds} s"),
        seconds @ 60..3600 => format!("{} min", seconds / 60),
        seconds @ 3600..172_800 => format!("{} h", seconds / 3600),
        seconds @ 172_800..63_072_000 => format!("{} days", seconds / 86_400),
        seconds => format!("{} years", seconds / 31_536_000),
    }
}

#[component]
pub fn When(at: Timestamp) -> impl IntoView {
    const MOMENT: Duration = Duration::from_secs(5);
    let clock = use_clock();
    let words = Memo::new(move |_| match (clock.now().since(at), at.since(clock.now())) {
        (past, _) if past >= MOMENT => format!("{} ago", span_in_words(past)),
        (_, future) if future >= MOMENT => format!("in {}", span_in_words(future)),
        _ => "just now".into(),
    });
    let exact = move || {
        clock.is_hydrated().then(|| {
            let date = js_sys::Date::new(&(at.millis() as f64).into());
            String::from(date.to_locale_string("default", &wasm_bindgen::JsValue::UNDEFINED))
        })
    };
    view! { <time datetime=at.to_string() title=exact>{words}</time> }
}
