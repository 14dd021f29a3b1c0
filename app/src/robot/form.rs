//! The form that directs the robot. A novice needs only its first fields.

use leptos::prelude::*;
use leptos_router::hooks::use_navigate;
use model::Problem;
use model::robot::{CrawlRequest, Report, SavedCrawl};

use super::calls::start_crawl;
use crate::ui::{Checkbox, Field, Fields, Form, Submit};

const MEGABYTE: u64 = 1_000_000;
const BOOKMARKS_LIMIT_BYTES: f64 = 50e6;
const SCHEDULES: [(&str, &str); 4] =
    [("", "Only when asked"), ("60", "Every hour"), ("1440", "Every day"), ("10080", "Every week")];
const EXAMPLES: [(&str, &str); 6] = [
    ("jazz and (piano or \"double bass\") and not rock", "Pages with these words"),
    ("list mpeg or jpeg or gif over 100 kB", "Files of these types and sizes"),
    ("title:recipe list pdf", "What some of the pages hold"),
    ("join images", "Pages that share an image"),
    ("a video directly followed by an audio file", "Order on the page"),
    ("a video followed by at least three audio files of increasing size", ""),
];
const SCRIPT_EXAMPLE: &str = "fn follow(page, link) {\n    link.host == page.host || ask(`Visit ${link.host}?`) == \"yes\"\n}\nfn keep(page) { page.text.contains(\"tender\") }";

fn number<T: std::str::FromStr>(fields: &Fields, name: &str) -> Result<Option<T>, Problem> {
    let parsed = fields.optional(name).map(|typed| typed.trim().parse());
    parsed
        .transpose()
        .map_err(|_| Problem::invalid(name, "Give a whole number that is not too large."))
}

/// Without the icons, which are most of a bookmark file.
async fn bookmarks(fields: &Fields) -> Result<String, Problem> {
    let Some(file) = fields.file("bookmarks") else { return Ok(String::new()) };
    let refusal =
        || Problem::invalid("bookmarks", "The bookmark file cannot be read, or is over 50 MB.");
    if file.size() > BOOKMARKS_LIMIT_BYTES {
        return Err(refusal());
    }
    let text = wasm_bindgen_futures::JsFuture::from(file.text()).await.ok();
    let text = text.and_then(|text| text.as_string()).ok_or_else(refusal)?;
    let mut pieces = text.split(" ICON=\"");
    let first = pieces.next();
    Ok(first.into_iter().chain(pieces.filter_map(|piece| Some(piece.split_once('"')?.1))).collect())
}

async fn read(fields: Fields) -> Result<SavedCrawl, Problem> {
    let usual = CrawlRequest::default();
    let request = CrawlRequest {
        urls: fields.lines("urls"),
        bookmarks: bookmarks(&fields).await?,
        radius: number(&fields, "radius")?.unwrap_or(usual.radius),
        report: Report::named(&fields.text("report")).unwrap_or_default(),
        query: fields.text("query"),
        script: fields.text("script"),
        same_site: fields.checked("same_site"),
        include: fields.lines("include"),
        exclude: fields.lines("exclude"),
        max_pages: number(&fields, "max_pages")?.unwrap_or(usual.max_pages),
        max_bytes: number::<u32>(&fields, "max_bytes")?.map(|count| u64::from(count) * MEGABYTE),
        max_seconds: number(&fields, "max_seconds")?,
        delay_ms: number(&fields, "delay_ms")?.unwrap_or(usual.delay_ms),
        connections: number(&fields, "connections")?.unwrap_or(usual.connections),
        best_first: fields.checked("best_first"),
        agent: fields.optional("agent").unwrap_or(usual.agent),
        index: fields.checked("index"),
        share: fields.checked("share"),
        peer: fields.optional("peer"),
    };
    let (every_minutes, notify) = (number(&fields, "every_minutes")?, fields.checked("notify"));
    Ok(SavedCrawl { name: fields.text("name"), request, every_minutes, notify, next_run_at: None })
}

fn shown(number: Option<impl ToString>) -> String {
    number.map(|number| number.to_string()).unwrap_or_default()
}

#[component]
pub fn CrawlForm(job: SavedCrawl) -> impl IntoView {
    let navigate = StoredValue::new(use_navigate());
    let submit = move |fields: Fields| async move {
        let navigate = navigate.get_value();
        let id = start_crawl(read(fields).await?).await?;
        navigate(&format!("/robot/{id}"), Default::default());
        Ok(())
    };
    let reports = Report::ALL.map(|(_, name, label)| (name.into(), label.into())).to_vec();
    let example = |(query, meaning)| view! { <li><code>{query}</code>" "<span class="muted">{meaning}</span></li> };
    let request = job.request.clone();
    view! {
        <Form submit>
            <Field name="urls" label="Start from" rows=2 value=request.urls.join("\n") placeholder="https://example.org/"
                hint="Pages or sitemaps, one a line." />
            <div class="row">
                <Field name="report" label="Job" options=reports value=request.report.name() />
                <Field name="radius" label="Radius, in links" value=request.radius.to_string() />
                <Field name="max_pages" label="Most pages" value=request.max_pages.to_string() />
            </div>
            <Checkbox name="same_site" label="Stay on these sites" checked=request.same_site />
            <Field name="query" label="Query" value=request.query.clone() placeholder="Keywords, types and sizes" />
            <details>
                <summary>"Examples of queries"</summary>
                <ul class="robot-examples">{Vec::from(EXAMPLES.map(example))}</ul>
            </details>
            {limits(&request)}
            <details open=!request.script.is_empty()>
                <summary>"Script"</summary>
                <Field name="script" label="Rhai script" rows=8 value=request.script.clone() placeholder=SCRIPT_EXAMPLE />
            </details>
            {saving(job)}
            <Submit label="Start" />
        </Form>
    }
    .into_any()
}

fn limits(request: &CrawlRequest) -> AnyView {
    let request = request.clone();
    view! {
        <details>
            <summary>"Limits, bookmarks and peers"</summary>
            <div class="form">
                <div class="row">
                    <Field name="include" label="Only addresses with" rows=2 value=request.include.join("\n") placeholder="/docs/" />
                    <Field name="exclude" label="No addresses with" rows=2 value=request.exclude.join("\n") placeholder="/login*next=" />
                </div>
                <div class="row">
                    <Field name="max_bytes" label="Most megabytes" value=shown(request.max_bytes.map(|bytes| bytes.div_ceil(MEGABYTE))) />
                    <Field name="max_seconds" label="Most seconds" value=shown(request.max_seconds) />
                    <Field name="delay_ms" label="Pause per host, in ms" value=request.delay_ms.to_string() />
                </div>
                <div class="row">
                    <Field name="connections" label="Hosts at once" value=request.connections.to_string() />
                    <Field name="agent" label="The robot's name" value=request.agent />
                    <Field name="peer" label="Ask this peer instead" value=request.peer.unwrap_or_default() />
                </div>
                <Field name="bookmarks" kind="file" label="Also start from a bookmark file" />
                <Checkbox name="best_first" label="Best matches first" checked=request.best_first />
                <Checkbox name="index" label="Make the text searchable" checked=request.index />
                <Checkbox name="share" label="Let peers ask for the links of its public pages" checked=request.share />
            </div>
        </details>
    }
    .into_any()
}

fn saving(job: SavedCrawl) -> AnyView {
    let every = shown(job.every_minutes);
    let mut schedules: Vec<(String, String)> =
        SCHEDULES.map(|(n, label)| (n.into(), label.into())).into();
    if !schedules.iter().any(|(minutes, _)| *minutes == every) {
        schedules.push((every.clone(), format!("Every {every} minutes")));
    }
    view! {
        <details open=!job.name.is_empty()>
            <summary>"Save and schedule"</summary>
            <div class="form">
                <div class="row">
                    <Field name="name" label="Save as" value=job.name.clone() />
                    <Field name="every_minutes" label="Run again" options=schedules value=every />
                </div>
                <Checkbox name="notify" label="Notify me when the results change" checked=job.notify />
            </div>
        </details>
    }
    .into_any()
}
