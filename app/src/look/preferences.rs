//! What a visitor has chosen. It is kept in their browser, so guests have preferences too.

use std::sync::Arc;

use atlas::look::Look;
use leptos::prelude::*;
use model::Event;

use super::calls::current_look;
use crate::live::use_live;
use crate::use_viewer;

#[derive(Clone, Copy)]
pub struct Preferences {
    pub look: RwSignal<Arc<Look>>,
    /// A theme's name. If there is none such, the first is used.
    pub theme: RwSignal<String>,
    pub frugal: RwSignal<bool>,
    pub reduced_motion: RwSignal<bool>,
    /// Never lowers the resolution to keep up.
    pub sharp: RwSignal<bool>,
    pub seen: RwSignal<bool>,
}

pub fn use_preferences() -> Preferences {
    expect_context()
}

fn stored(key: &str) -> Option<String> {
    window().local_storage().ok()??.get_item(key).ok()?
}

fn store(key: &str, value: &str) -> Option<()> {
    window().local_storage().ok()??.set_item(key, value).ok()
}

/// A switch that is read from storage once the page runs, and written back as it changes.
fn switch(key: String) -> RwSignal<bool> {
    let is_on = RwSignal::new(false);
    Effect::new(move |has_run: Option<()>| {
        if has_run.is_none() {
            is_on.set(stored(&key).is_some_and(|value| value == "on"));
        }
        store(&key, if is_on.get() { "on" } else { "off" });
    });
    is_on
}

impl Preferences {
    pub(crate) fn provide() {
        let viewer = use_viewer();
        // One member's consent to be seen must not pass to the next who signs in on this browser.
        let account = viewer.account.map_or(0, |account| account.id.0);
        let this = Self {
            look: RwSignal::new(viewer.look),
            theme: RwSignal::default(),
            frugal: switch("low-bandwidth".into()),
            reduced_motion: switch("reduced-motion".into()),
            sharp: switch("full-resolution".into()),
            seen: switch(format!("seen-{account}")),
        };
        provide_context(this);
        Effect::new(move |has_run: Option<()>| {
            if has_run.is_none() {
                this.theme.set(stored("theme").unwrap_or_default());
            }
            let is_day =
                this.look.read().theme(&this.theme.read()).is_some_and(|theme| theme.daylight);
            // The document's first script reads this, so that no page starts dark and turns light.
            store("daylight", if is_day { "on" } else { "off" });
            if let Some(root) = document().document_element() {
                _ = root.class_list().toggle_with_force("daylight", is_day);
                _ = root
                    .class_list()
                    .toggle_with_force("reduced-motion", this.reduced_motion.get());
            }
        });
        use_live().on(move |event| {
            if matches!(event, Event::MapChanged | Event::Reset) {
                leptos::task::spawn_local(async move {
                    _ = current_look().await.map(|look| this.look.try_set(look));
                });
            }
        });
    }
}

#[component]
pub fn PreferenceForm() -> impl IntoView {
    let Preferences { look, theme, frugal, reduced_motion, sharp, seen } = use_preferences();
    let checkbox = |label: &'static str, is_on: RwSignal<bool>| {
        view! {
            <label class="checkbox">
                <input type="checkbox" prop:checked=is_on on:change=move |event| is_on.set(event_target_checked(&event)) />
                {label}
            </label>
        }
    };
    let options = move || {
        let option = |name: String| view! { <option selected=name == theme.get_untracked() value=name.clone()>{name.clone()}</option> };
        look.read().themes.iter().map(|known| option(known.name.clone())).collect_view()
    };
    let choose = move |event| {
        theme.set(event_target_value(&event));
        store("theme", &theme.read_untracked());
    };
    view! {
        <div class="field"><label><span>"Theme"</span><select aria-label="Theme" on:change=choose>{options}</select></label></div>
        {use_viewer().is_signed_in().then(|| checkbox("Let other visitors see me, by name", seen))}
        {checkbox("Low bandwidth: fetch detail only from closer by", frugal)}
        {checkbox("Reduce motion", reduced_motion)}
        {checkbox("Keep full resolution while moving", sharp)}
    }
}
