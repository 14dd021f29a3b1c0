//! Importing files, chosen or dropped anywhere on the page.

use leptos::prelude::*;
use leptos_router::location::Url;
use model::Problem;
use web_sys::{FileList, HtmlInputElement};

use crate::Reply;
use crate::ui::{Checkbox, Field, Fields, Task, upload, use_clock};

async fn send(files: Vec<web_sys::File>, fields: Fields) -> Reply<()> {
    let mut options =
        format!("commons={}&no_resolve={}", fields.checked("commons"), !fields.checked("resolve"));
    options.extend(
        fields.optional("origin").map(|origin| format!("&origin={}", Url::escape(&origin))),
    );
    let mut refusals = Vec::new();
    for file in files {
        let name = file.name();
        let sent = upload::<serde::de::IgnoredAny>(
            gloo_net::http::Request::post(&format!(
                "/api/v1/survey/imports?name={}&{options}",
                Url::escape(&name)
            )),
            file,
        )
        .await;
        refusals.extend(sent.err().map(|problem| format!("{name}: {problem}")));
    }
    if refusals.is_empty() {
        Ok(())
    } else {
        Err(Problem::invalid("file", refusals.join(" ")).into())
    }
}

#[component]
pub fn Import() -> impl IntoView {
    let (form, task, clock) = (NodeRef::<leptos::html::Form>::new(), Task::default(), use_clock());
    let start = move |files: Option<FileList>| {
        let (files, fields) = files.zip(form.get_untracked().and_then(Fields::of))?;
        task.run(send((0..files.length()).filter_map(|index| files.get(index)).collect(), fields));
        Some(())
    };
    Effect::new(move || {
        let over = window_event_listener(leptos::ev::dragover, |event| event.prevent_default());
        let dropped = window_event_listener(leptos::ev::drop, move |event| {
            if let Some(files) = event
                .data_transfer()
                .and_then(|data| data.files())
                .filter(|files| files.length() > 0)
            {
                event.prevent_default();
                start(Some(files));
            }
        });
        on_cleanup(move || [over, dropped].into_iter().for_each(WindowListenerHandle::remove));
    });
    let chosen = move |event| {
        let input: HtmlInputElement = event_target(&event);
        start(input.files());
        input.set_value("");
    };
    view! {
        <section class="card">
            <h2>"Import files"</h2>
            <form class="form" node_ref=form on:submit=|event| event.prevent_default()>
                <label class="drop-zone">
                    <input type="file" multiple class="visually-hidden" on:change=chosen disabled=move || !clock.is_hydrated() />
                    <strong>{move || if task.is_pending() { "Sending…" } else { "Drop files here, or choose them" }}</strong>
                    <span class="hint">
                        "Browser history, bookmarks, HAR, access logs, hosts and zone files, dnsmasq logs, nmap XML, zdns, CSV and exports, plain or gzipped"
                    </span>
                </label>
                {move || task.problem().map(|problem| view! { <p class="error" role="alert">{problem.to_string()}</p> })}
                <div class="row">
                    <Checkbox name="resolve" label="Look up names that have no address" checked=true />
                    <Checkbox name="commons" label="Publish to the commons" />
                </div>
                <details>
                    <summary>"Where is my history?"</summary>
                    <p class="hint">
                        "In Firefox, "<code>"about:profiles"</code>" shows the folder that holds "<code>"places.sqlite"</code>
                        ". In Chrome, Edge and Brave, "<code>"chrome://version"</code>" shows the one that holds "<code>"History"</code>
                        ". Only hosts and counts are kept."
                    </p>
                </details>
                <details>
                    <summary>"For a zone file"</summary>
                    <Field name="origin" label="Origin, if the file does not name it" placeholder="example.org" />
                </details>
            </form>
        </section>
    }
    .into_any()
}
