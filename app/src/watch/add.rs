//! The quick way to start a watch, and the sample that an empty account is offered.

use leptos::prelude::*;

use super::calls::{Object, add_sample_watch, add_watch};
use crate::ui::{ActionButton, Field, Fields, Form, Submit};

#[component]
pub fn AddForm() -> impl IntoView {
    let submit = async |fields: Fields| {
        add_watch(Object::from_iter([("url".into(), fields.text("url").into())])).await?;
        fields.clear();
        Ok(())
    };
    view! {
        <Form class="row" submit>
            <Field name="url" label="Page address" placeholder="example.org/page" bare=true />
            <Submit label="Watch" />
        </Form>
    }
}

#[component]
pub fn SampleOffer() -> impl IntoView {
    view! {
        <div class="sample-offer">
            <p class="hint">
                "Nothing is watched yet. To see how it works, try a built-in page that changes every 20 seconds."
            </p>
            <ActionButton label="Try the sample page" action=async || add_sample_watch().await.map(drop) />
        </div>
    }
}
