//! The Survey page: every way to fill the map, what is running, and what has been added.

mod calls;
mod import;
mod settings;
mod sources;
mod sweep;

use calls::start_names;
use leptos::prelude::*;
use model::survey::JOB_KINDS;
pub use sweep::SurveyBlock;

use crate::frame::Page;
use crate::ui::{ActionButton, Field, Fields, Form, JobList, Submit};

#[component]
pub fn SurveyPage() -> impl IntoView {
    view! {
        <Page title="Survey" private=true>
            <div class="survey">
                <div class="stack">
                    <import::Import />
                    <sweep::SweepCard />
                    <Names />
                    <settings::Settings />
                </div>
                <div class="stack survey-results">
                    <section class="card survey-jobs" aria-label="Jobs">
                        <h2>"Jobs"</h2>
                        <JobList kinds=&JOB_KINDS most=5 />
                    </section>
                    <sources::Sources />
                </div>
            </div>
        </Page>
    }
}

#[component]
fn Names() -> impl IntoView {
    let submit = |fields: Fields| async move {
        let suffixes = fields.text("suffixes").split([' ', ',']).map(Into::into).collect();
        let names = fields.text("names").lines().map(Into::into).collect();
        start_names(names, suffixes, false).await.map(|()| fields.clear())
    };
    view! {
        <section class="card">
            <header>
                <h2>"Look up names"</h2>
                <ActionButton label="Add the 500 well-known sites" action=|| start_names(Vec::new(), Vec::new(), true) />
            </header>
            <Form submit>
                <Field name="names" label="Names or words, one a line" rows=3 required=true />
                <Field name="suffixes" label="Suffixes" placeholder="example.org example.net"
                    hint="With suffixes, each word is tried before each of them." />
                <Submit label="Look up" />
            </Form>
        </section>
    }
    .into_any()
}
