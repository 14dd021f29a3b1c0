//! The proxy's rules, and keeping the map current.

use leptos::prelude::*;
use leptos_router::hooks::use_navigate;

use super::calls::{refresh_names, set_proxy_rules, survey_settings, watch_surveyed};
use crate::ui::{ActionButton, Checkbox, Field, Fields, Form, Loaded, Submit};

#[component]
pub fn Settings() -> impl IntoView {
    let settings = Resource::new(|| (), |()| survey_settings());
    view! {
        <Loaded from=settings let:settings>
            <Proxy paused=settings.0 never=settings.1 />
            <Current every_days=settings.2 />
        </Loaded>
    }
}

fn saved_note(saved: RwSignal<bool>) -> AnyView {
    view! { <span class="success" role="status">{move || saved.get().then_some("Saved.")}</span> }
        .into_any()
}

#[component]
fn Proxy(paused: bool, never: String) -> impl IntoView {
    let saved = RwSignal::new(false);
    let submit = move |fields: Fields| async move {
        saved.set(false);
        set_proxy_rules(fields.checked("paused"), fields.lines("never"))
            .await
            .map(|()| _ = saved.try_set(true))
    };
    view! {
        <section class="card" aria-label="Browsing proxy">
            <h2>"Browsing proxy"</h2>
            <p class="hint">
                "It counts visits by host, and never records a path or content. Start the server with "
                <code>"--proxy-listen 127.0.0.1:8421"</code>", or on your own machine run "
                <code>"cyberscape proxy --server URL --token TOKEN"</code>". Then give your browser "
                <code>"http://127.0.0.1:8421/proxy.pac"</code>". To add your counts to the commons without your name, publish it in the list of sources."
            </p>
            <Form submit>
                <Field name="never" label="Never record these hosts, or names under them" rows=2 value=never />
                <Checkbox name="paused" label="Pause recording" checked=paused />
                <div class="row"><Submit label="Save" />{saved_note(saved)}</div>
            </Form>
        </section>
    }
    .into_any()
}

#[component]
fn Current(every_days: Option<String>) -> impl IntoView {
    let (saved, navigate) = (RwSignal::new(false), StoredValue::new(use_navigate()));
    let schedule = move |fields: Fields| async move {
        saved.set(false);
        refresh_names(Some(fields.text("every_days"))).await.map(|()| _ = saved.try_set(true))
    };
    let watch = move |fields: Fields| async move {
        let (navigate, path) =
            (navigate.get_value(), watch_surveyed(fields.text("subject")).await?);
        navigate(&path, Default::default());
        Ok(())
    };
    view! {
        <section class="card" aria-label="Keeping current">
            <h2>"Keeping current"</h2>
            {every_days.map(|value| view! {
                <Form class="row" submit=schedule>
                    <Field name="every_days" label="Days between checks" placeholder="Never" value />
                    <Submit label="Save" />
                    <ActionButton label="Check now" action=|| refresh_names(None) />
                    {saved_note(saved)}
                </Form>
                <p class="hint">"A check looks up everyone's names and repeats finished sweeps. A site that has moved takes its history along."</p>
            })}
            <Form class="row" submit=watch>
                <Field name="subject" label="Tell me when this name moves, or this range gains a host" placeholder="example.org or 192.168.1.0/24" required=true />
                <Submit label="Watch" />
            </Form>
        </section>
    }
    .into_any()
}
