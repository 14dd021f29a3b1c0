//! Moving in and out: importing a file, exporting, and the bookmarklet.

use leptos::prelude::*;
use model::Problem;
use model::counted;
use model::watchlist::{ImportReport, Skipped};

use super::Tabs;
use crate::frame::Page;
use crate::ui::{Checkbox, Field, Fields, Form, Submit, thousands};

const SKIPPED_SHOWN: usize = 500;

#[component]
pub fn MovingPage() -> impl IntoView {
    view! { <Page title="Watches" private=true><Tabs /><Import /><Export /><Bookmarklet /></Page> }
}

async fn upload(file: web_sys::File, paused: bool) -> Result<ImportReport, Problem> {
    crate::ui::upload(
        gloo_net::http::Request::post(&format!("/api/v1/watches/import?paused={paused}")),
        file,
    )
    .await
}

#[component]
fn Import() -> impl IntoView {
    let report = RwSignal::new(None);
    let submit = move |fields: Fields| async move {
        let file = fields.file("file").ok_or_else(|| Problem::invalid("file", "Choose a file."))?;
        report.set(None);
        report.try_set(Some(upload(file, fields.checked("paused")).await?));
        Ok(())
    };
    view! {
        <section class="card">
            <h2>"Import"</h2>
            <p class="hint">
                "A changedetection.io backup with its history, urlwatch's urls.yaml, a Distill export, bookmarks, OPML, "
                "xlsx, CSV, a list of addresses, or an export from here. Importing a file twice makes no duplicates."
            </p>
            <Form submit>
                <Field name="file" label="File" kind="file" required=true />
                <Checkbox name="paused" label="Leave the new watches paused" />
                <Submit label="Import" />
            </Form>
            <div class="stack" role="status">{move || report.get().map(outcome)}</div>
        </section>
    }
}

fn outcome(ImportReport { format, imported, versions, skipped }: ImportReport) -> AnyView {
    let history = if versions > 0 {
        format!(" with {}", counted(versions, "version"))
    } else {
        String::new()
    };
    let row = |Skipped { item, setting, reason }: Skipped| {
        let what = setting.map_or("Skipped".into(), |setting| format!("Without {setting}"));
        view! { <li><div class="entry"><span>{item}</span><span class="hint">{format!("{what}: {reason}")}</span></div></li> }
    };
    let unshown = skipped.len().saturating_sub(SKIPPED_SHOWN) as u64;
    view! {
        <p class="success">
            {format!("Imported {}{history} ({format}). ", counted(imported, "watch"))}<a href="/watches">"See them"</a>
        </p>
        {(!skipped.is_empty()).then(|| view! { <h3>"Not carried over"</h3> })}
        <ul class="rows">{skipped.into_iter().take(SKIPPED_SHOWN).map(row).collect_view()}</ul>
        {(unshown > 0).then(|| view! { <p class="hint">{format!("And {} more, which the command and the API list.", thousands(unshown))}</p> })}
    }
    .into_any()
}

#[component]
fn Export() -> impl IntoView {
    view! {
        <section class="card">
            <h2>"Export"</h2>
            <p class="hint">
                "The full export holds every watch, tag, channel and stored version. Passwords and the addresses of channels are left out; "
                <code>"cyberscape watch export --with-secrets"</code>" includes them."
            </p>
            <div class="row">
                <a class="button" href="/api/v1/watches/export" download="">"Export everything"</a>
                <a class="button" href="/api/v1/watches/export?format=csv" download="">"Export a spreadsheet"</a>
            </div>
        </section>
    }
}

#[component]
fn Bookmarklet() -> impl IntoView {
    let script = RwSignal::new(None);
    Effect::new(move || {
        let opens = |origin| {
            format!(
                "javascript:void(open('{origin}/watches/new?url='+encodeURIComponent(location.href),'_blank','noopener'))"
            )
        };
        script.set(location().origin().ok().map(opens));
    });
    view! {
        <section class="card">
            <h2>"Bookmarklet"</h2>
            <p class="hint">"Drag this to your bookmarks bar. Click it on any page to open a new watch of that page."</p>
            <div class="row"><a class="button" href=script rel="external" on:click=|event| event.prevent_default()>"Watch in Cyberscape"</a></div>
        </section>
    }
}
