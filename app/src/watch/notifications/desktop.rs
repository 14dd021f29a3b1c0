//! The system's own notifications, from any open page. The choice is kept in this browser.

use leptos::prelude::*;
use model::id::WatchId;
use model::{Event, Problem};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Notification, NotificationOptions, NotificationPermission, Storage};

use super::calls::is_muted;
use crate::live::use_live;
use crate::ui::ActionButton;

const CHOICE: &str = "desktop-notifications";

fn storage() -> Option<Storage> {
    window().local_storage().ok()?
}

/// The choice is stored only where the browser has notifications, so it is looked at first.
fn is_on() -> bool {
    let is_chosen = storage().and_then(|storage| storage.get_item(CHOICE).ok()?).is_some();
    is_chosen && Notification::permission() == NotificationPermission::Granted
}

pub fn notify_desktop() {
    use_live().on(|event| {
        let (id, title, body) = match event {
            Event::WatchChanged(change) => {
                (change.watch_id, change.title, change.excerpt.to_string())
            }
            Event::WatchFailing(alert) => {
                (alert.watch_id, format!("Failing: {}", alert.title), alert.error)
            }
            Event::WatchRecovered(alert) => {
                (alert.watch_id, format!("Recovered: {}", alert.title), alert.url)
            }
            _ => return,
        };
        if is_on() {
            leptos::task::spawn_local(async move {
                if is_muted(id).await == Ok(false) {
                    show(id, &title, &body);
                }
            });
        }
    });
}

fn show(id: WatchId, title: &str, body: &str) -> Option<()> {
    let options = NotificationOptions::new();
    options.set_body(body);
    // Equal tags replace each other, so several open tabs show one.
    options.set_tag(&format!("{id} {title} {body}"));
    let open = Closure::once_into_js(move || {
        _ = window().focus();
        _ = location().set_href(&format!("/watches/{id}"));
    });
    Notification::new_with_options(title, &options).ok()?.set_onclick(Some(open.unchecked_ref()));
    Some(())
}

async fn turn_on() -> Result<(), Problem> {
    let refused = |why: &str| Problem::Forbidden(why.into());
    let asked = Notification::request_permission().ok().filter(|_| window().is_secure_context());
    let asked = asked.ok_or_else(|| {
        refused("This browser offers notifications only over https:// or on localhost, if at all.")
    })?;
    _ = JsFuture::from(asked).await;
    _ = storage().map(|storage| storage.set_item(CHOICE, "on"));
    is_on().then_some(()).ok_or_else(|| {
        refused("The browser blocks notifications from this site. Allow them in its settings.")
    })
}

#[component]
pub fn Desktop() -> impl IntoView {
    let on = RwSignal::new(false);
    Effect::new(move || on.set(is_on()));
    let toggle = move || async move {
        match on.get_untracked() {
            true => _ = storage().map(|storage| storage.remove_item(CHOICE)),
            false => turn_on().await?,
        }
        on.try_set(is_on());
        Ok(())
    };
    let label = Signal::derive(move || if on.get() { "Turn off" } else { "Turn on" }.to_owned());
    view! {
        <section class="card">
            <h2>"Desktop notifications"</h2>
            <p class="hint">"Shown by this browser while any page of Cyberscape is open."</p>
            <div class="row"><ActionButton label action=toggle /></div>
        </section>
    }
}
