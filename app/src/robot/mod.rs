//! The Robot page: the form that starts a crawl, recent crawls, and saved jobs.

mod calls;
mod form;
mod results;

use calls::{crawl_to_edit, crawls_and_saved, forget_saved, run_saved};
use leptos::prelude::*;
use leptos_router::location::Url;
use model::Event;
use model::id::JobId;
use model::job::{Job, JobState};
use model::robot::{JOB_KIND, SavedCrawl};
pub use results::CrawlPage;

use crate::frame::Page;
use crate::live::use_live;
use crate::ui::{ActionButton, JobProgress, Loaded, QueryParam, When};

#[component]
pub fn RobotPage() -> impl IntoView {
    view! {
        <Page title="Robot" private=true>
            <div class="survey robot"><Start /><Lists /></div>
        </Page>
    }
}

#[component]
fn Start() -> impl IntoView {
    let [url, saved, again, onward] = ["url", "saved", "again", "onward"].map(QueryParam::new);
    let job = Resource::new(
        move || (url.get(), saved.get(), again.number(), onward.number()),
        |(url, saved, again, onward)| async move {
            let mut job =
                crawl_to_edit(saved, again.or(onward).map(JobId), onward.is_some()).await?;
            job.request.urls.extend(url);
            Ok(job)
        },
    );
    view! { <section class="card"><Loaded from=job let:job><form::CrawlForm job /></Loaded></section> }
        .into_any()
}

#[component]
fn Lists() -> impl IntoView {
    let changes = use_live().changes(|event| {
        matches!(event, Event::JobUpdated { job } if job.kind == JOB_KIND && job.state != JobState::Running)
    });
    let lists = Resource::new(move || changes.get(), |_| crawls_and_saved());
    let reload = Callback::new(move |()| lists.refetch());
    let crawl = |job: Job| {
        let path = format!("/robot/{}", job.id);
        view! { <li><JobProgress job /><a href=path>"Results"</a></li> }
    };
    let show = move |(crawls, saved): (Vec<Job>, Vec<SavedCrawl>)| {
        view! {
            {(!saved.is_empty()).then(|| view! {
                <section class="card" aria-label="Saved jobs">
                    <h2>"Saved jobs"</h2>
                    <ul class="rows">{saved.into_iter().map(|job| saved_row(job, reload)).collect_view()}</ul>
                </section>
            })}
            <section class="card" aria-label="Crawls">
                <h2>"Crawls"</h2>
                {crawls.is_empty().then(|| view! {
                    <p class="muted">"None yet. The hosts that the robot visits become buildings on your map, and its pages can be searched."</p>
                })}
                <ul class="robot-crawls">{crawls.into_iter().map(crawl).collect_view()}</ul>
            </section>
        }
    };
    view! { <div class="stack"><Loaded from=lists let:lists>{show(lists)}</Loaded></div> }
        .into_any()
}

fn saved_row(job: SavedCrawl, reload: Callback<()>) -> AnyView {
    let (path, name) =
        (format!("/robot?saved={}", Url::escape(&job.name)), StoredValue::new(job.name));
    let forget =
        move || async move { forget_saved(name.get_value()).await.map(|()| reload.run(())) };
    view! {
        <li>
            <a href=path>{name.get_value()}</a>
            {job.next_run_at.map(|at| view! { <span class="muted">"Next run "<When at /></span> })}
            <ActionButton label="Run" class="small" action=move || run_saved(name.get_value()) />
            <ActionButton label="Remove" class="small" confirm="Remove this saved job, and its watch if it has one?" action=forget />
        </li>
    }
    .into_any()
}
