//! Starting a sweep, from the Survey page or from a range on the map.

use leptos::prelude::*;
use leptos_router::hooks::use_navigate;
use model::job::Job;

use super::calls::{start_sweep, watch_surveyed};
use crate::ui::{ActionButton, Field, Fields, Form, JobProgress, Submit};
use crate::{Reply, use_viewer};

/// A large sweep first says what it will take. `None` if that put the user off.
async fn start(range: String, rate: String) -> Reply<Option<Job>> {
    Ok(match start_sweep(range.clone(), rate.clone(), false).await? {
        Ok(job) => Some(job),
        Err(plan) if window().confirm_with_message(&format!("{plan} Start?")) == Ok(true) => {
            start_sweep(range, rate, true).await?.ok()
        }
        Err(_) => None,
    })
}

#[component]
pub fn SweepCard() -> impl IntoView {
    let submit = |fields: Fields| async move {
        start(fields.text("range"), fields.text("rate")).await.map(drop)
    };
    view! {
        <section class="card">
            <h2>"Sweep a range"</h2>
            <p class="hint">
                "Asks DNS for the name of every address, and contacts none of them. A public range goes to the commons, a private one to your own map."
            </p>
            <Form class="row" submit>
                <Field name="range" label="Range" placeholder="192.168.1.0/24" required=true />
                <Field name="rate" label="Queries a second" value=model::survey::GENTLE_RATE.to_string() />
                <Submit label="Sweep" />
            </Form>
        </section>
    }
    .into_any()
}

/// For the panel of a range. Guests get nothing.
#[component]
pub fn SurveyBlock(range: String) -> impl IntoView {
    let (range, job, navigate) =
        (StoredValue::new(range), RwSignal::new(None), StoredValue::new(use_navigate()));
    let survey = move || async move {
        start(range.get_value(), String::new()).await.map(|started| _ = job.try_set(started))
    };
    let watch = move || async move {
        let (navigate, path) = (navigate.get_value(), watch_surveyed(range.get_value()).await?);
        navigate(&path, Default::default());
        Ok(())
    };
    use_viewer().is_signed_in().then(|| {
        view! {
            <div class="row">
                <ActionButton label="Survey this block" class="small primary" action=survey />
                <ActionButton label="Watch for new hosts" class="small" action=watch />
            </div>
            {move || job.get().map(|job| view! { <JobProgress job /> })}
        }
        .into_any()
    })
}
