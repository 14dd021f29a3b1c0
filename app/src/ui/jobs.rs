//! Background jobs as they run: a bar, what has been found, and buttons to steer them.

use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use model::Event;
use model::id::JobId;
use model::job::{Job, JobAction, JobState};

use super::{ActionButton, Loaded, When, thousands};
use crate::AppError;
use crate::live::use_live;

#[server(endpoint = "recent_jobs", input = Json)]
async fn recent_jobs(kinds: Vec<String>, most: u32) -> Result<Vec<Job>, AppError> {
    let (services, caller) = crate::server::visit().await?;
    let (mut jobs, paging) = (Vec::new(), model::Paging::first(most));
    for kind in kinds.iter().take(16) {
        jobs.extend(store::jobs::list(&services.db, &caller, Some(kind), paging).await?.items);
    }
    jobs.sort_by_key(|job| std::cmp::Reverse(job.id));
    jobs.truncate(most as usize);
    Ok(jobs)
}

#[server(endpoint = "control_job", input = Json)]
async fn control_job(id: JobId, action: JobAction) -> Result<Job, AppError> {
    let (services, caller) = crate::server::visit().await?;
    Ok(store::jobs::control(&services.db, &caller, id, action).await?)
}

/// The caller's latest jobs of these kinds, newest first. New ones appear by themselves.
#[component]
pub fn JobList(kinds: &'static [&'static str], #[prop(default = 8)] most: u32) -> impl IntoView {
    let queued = use_live().changes(move |event| {
        matches!(event, Event::JobUpdated { job }
            if job.state != JobState::Running && kinds.contains(&job.kind.as_str()))
    });
    let names = move || kinds.iter().map(|kind| kind.to_string()).collect();
    let jobs = Resource::new(move || queued.get(), move |_| recent_jobs(names(), most));
    let row = |job| view! { <JobProgress job /> };
    view! { <Loaded from=jobs let:jobs><div class="jobs">{jobs.into_iter().map(row).collect_view()}</div></Loaded> }
}

/// One job, which follows its own events from the state given.
#[component]
pub fn JobProgress(job: Job) -> impl IntoView {
    let (id, title, created_at) = (job.id, job.title.clone(), job.created_at);
    let job = RwSignal::new(job);
    use_live().on(move |event| match event {
        Event::JobUpdated { job: newer } if newer.id == id => job.set(newer),
        _ => {}
    });
    let state = Memo::new(move |_| job.read().state);
    let button = move |label: &'static str, action| {
        let action = move || async move {
            control_job(id, action).await.map(|newer| _ = job.try_set(newer))
        };
        view! { <ActionButton label class="small" action /> }
    };
    let buttons = move || match state.get() {
        JobState::Queued | JobState::Running => {
            vec![button("Pause", JobAction::Pause), button("Cancel", JobAction::Cancel)]
        }
        JobState::Paused => {
            vec![button("Resume", JobAction::Resume), button("Cancel", JobAction::Cancel)]
        }
        JobState::Failed => vec![button("Retry", JobAction::Resume)],
        JobState::Done | JobState::Cancelled => Vec::new(),
    };
    let share = move || {
        let progress = &job.read().progress;
        progress.total.map(|total| progress.done as f64 / total.max(1) as f64)
    };
    let status = move || match (state.get(), share()) {
        (JobState::Running, Some(share)) => format!("{}%", (share * 100.0) as u32),
        (JobState::Running, None) => thousands(job.read().progress.done),
        (state, _) => format!("{state:?}"),
    };
    let is_over =
        move || matches!(state.get(), JobState::Done | JobState::Cancelled | JobState::Failed);
    view! {
        <article class="job" aria-label=title.clone()>
            <header>
                <strong>{title.clone()}</strong>
                <span class="muted"><When at=created_at />" · "{status}</span>
                {buttons}
            </header>
            <progress aria-label="Progress" hidden=is_over value=share></progress>
            <p class=move || if state.get() == JobState::Failed { "error" } else { "hint" }>
                {move || job.read().progress.note.clone()}
            </p>
        </article>
    }
    .into_any()
}
