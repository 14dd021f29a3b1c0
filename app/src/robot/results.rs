//! One crawl: its progress, its script's questions, and its results as they come in.

use leptos::prelude::*;
use leptos_router::hooks::{use_navigate, use_params_map};
use leptos_router::location::Url;
use model::id::JobId;
use model::robot::{Chart, ChartBar, CrawlResults, Finding};
use model::{Event, counted};

use super::calls::{answer_crawl, remove_crawl, results_of_crawl};
use crate::frame::Page;
use crate::live::use_live;
use crate::ui::{ActionButton, Field, Fields, Form, JobProgress, Loaded, QueryParam, thousands};

const PAGES_NAMED: usize = 5;

#[component]
pub fn CrawlPage() -> impl IntoView {
    let id = use_params_map().read_untracked().get("id").and_then(|id| id.parse().ok());
    let id = JobId(id.unwrap_or(0));
    view! { <Page title="Crawl" private=true><Crawl id /></Page> }
}

#[component]
fn Crawl(id: JobId) -> impl IntoView {
    let after = QueryParam::new("after");
    let changes =
        use_live().changes(move |event| matches!(event, Event::JobUpdated { job } if job.id == id));
    let results = Resource::new(
        move || (changes.get(), after.number()),
        move |(_, after)| results_of_crawl(id, after),
    );
    // Outside `Loaded` and keyed, so that a half-typed answer survives the results around it.
    let questions = RwSignal::new(Vec::new());
    Effect::new(move || {
        if let Some(Ok(results)) = results.get() {
            questions.set(results.questions);
        }
    });
    let ask = move |question: String| {
        let asked = StoredValue::new(question.clone());
        let submit = move |fields: Fields| async move {
            answer_crawl(id, asked.get_value(), fields.text("answer"))
                .await
                .map(|()| results.refetch())
        };
        view! {
            <section class="card robot-question" aria-label=question.clone()>
                <h2>{question.clone()}</h2>
                <Form class="row" submit><Field name="answer" label="Your answer" /><crate::ui::Submit label="Answer" /></Form>
            </section>
        }
    };
    view! {
        <div class="stack robot">
            <For each=move || questions.get() key=String::clone children=ask />
            <Loaded from=results let:results>{show(results, after.number().is_some())}</Loaded>
        </div>
    }
    .into_any()
}

fn show(results: CrawlResults, is_later_part: bool) -> AnyView {
    let CrawlResults { job, charts, total, items, next, .. } = results;
    let (id, navigate) = (job.id, StoredValue::new(use_navigate()));
    let remove = move || async move {
        let navigate = navigate.get_value();
        remove_crawl(id).await.map(|()| navigate("/robot", Default::default()))
    };
    let export = |format| format!("/api/v1/robot/crawls/{id}/export/{format}");
    let download = |format: &'static str| {
        view! {
            <a class="button small" href=export(format) download=format!("crawl-{id}.{format}")>{format.to_uppercase()}</a>
        }
    };
    view! {
        <section class="card">
            <JobProgress job />
            <div class="row">
                <a class="button small" href=export("html") target="_blank" rel="noopener">"Open as a page, with pictures"</a>
                {Vec::from(["html", "csv", "json"].map(download))}
                <a class="button small" href=format!("/robot?again={id}")>"Change and run again"</a>
                <a class="button small" href=format!("/robot?onward={id}")>"Start from these results"</a>
                <ActionButton label="Remove" class="small" confirm="Remove this crawl and its results?" action=remove />
            </div>
        </section>
        {(!charts.is_empty()).then(|| view! { <div class="robot-charts">{charts.into_iter().map(chart).collect_view()}</div> })}
        <section class="card" aria-label="Results">
            <h2>{counted(total, "result")}</h2>
            <ul class="rows robot-results">{items.into_iter().map(row).collect_view()}</ul>
            <div class="row">
                {is_later_part.then(|| view! { <a class="button" href=format!("/robot/{id}")>"First"</a> })}
                {next.map(|next| view! { <a class="button" href=format!("/robot/{id}?after={next}")>"Next"</a> })}
            </div>
        </section>
    }
    .into_any()
}

fn chart(chart: Chart) -> AnyView {
    let most = chart.bars.iter().map(|bar| bar.count).max().unwrap_or(1);
    let bar = |ChartBar { label, count }| {
        let width = format!("width: {}%", count * 100 / most);
        view! { <li><span>{label}</span><span><i style=width></i></span><span>{thousands(count)}</span></li> }
    };
    view! { <section class="card"><h2>{chart.title}</h2><ul>{chart.bars.into_iter().map(bar).collect_view()}</ul></section> }
        .into_any()
}

fn outward(url: String, text: String) -> impl IntoView {
    view! { <a href=url target="_blank" rel="noopener noreferrer">{text}</a> }
}

fn row(row: Finding) -> AnyView {
    let (is_error, escaped) = (row.is_error(), Url::escape(&row.url));
    let is_page = row.kind == Finding::PAGE || row.kind == "link";
    let mut facts = if row.title.is_empty() { Vec::new() } else { vec![row.url.clone()] };
    facts.push(format!("depth {}", row.depth));
    facts.extend(row.size.map(|bytes| format!("{} kB", thousands(bytes.div_ceil(1000)))));
    let title = if row.title.is_empty() { row.url.clone() } else { row.title };
    let more = row.pages.len().saturating_sub(PAGES_NAMED);
    let page = |url: String| view! { " "{outward(url.clone(), url)} };
    let pages = (!row.pages.is_empty()).then(|| {
        view! {
            <p class="hint">
                "On"{row.pages.into_iter().take(PAGES_NAMED).map(page).collect_view()}
                {(more > 0).then(|| format!(" and {more} more"))}
            </p>
        }
    });
    view! {
        <li>
            <div>
                <span class="tag">{row.kind}</span>" "{outward(row.url, title)}
                <p class="hint">{facts.join(" · ")}</p>
                {(!row.note.is_empty()).then(|| view! { <p class:error=is_error>{row.note}</p> })}
                {pages}
            </div>
            <a class="button small" href=format!("/watches/new?url={escaped}")>"Watch"</a>
            {is_page.then(|| view! { <a class="button small" href=format!("/robot?url={escaped}")>"Start here"</a> })}
        </li>
    }
    .into_any()
}
