//! Tags, and the settings that each lends to its watches.

use leptos::prelude::*;
use leptos_router::hooks::{use_navigate, use_params_map};
use leptos_router::location::Url;

use super::Tabs;
use super::calls::{Object, list_tags, remove_tag, set_tag, tag_fields};
use super::editor::{Sections, read_fields};
use crate::frame::Page;
use crate::ui::{ActionButton, Field, Fields, Form, Loaded, Submit};

#[component]
pub fn TagsPage() -> impl IntoView {
    view! { <Page title="Watches" private=true><Tabs /><Tags /></Page> }
}

#[component]
fn Tags() -> impl IntoView {
    let tags = Resource::new(|| (), |()| list_tags());
    let add = move |fields: Fields| async move {
        let name = fields.text("name").trim().to_owned();
        if !list_tags().await?.iter().any(|(existing, _)| *existing == name) {
            set_tag(name, Object::new()).await?;
        }
        fields.clear();
        tags.refetch();
        Ok(())
    };
    let row = move |(name, count): (String, u64)| {
        let (escaped, title) = (Url::escape(&name), name.clone());
        let confirm = format!("Remove the tag “{name}”? Its watches stay, without its settings.");
        let remove = move || {
            let name = name.clone();
            async move { remove_tag(name).await.map(|()| tags.refetch()) }
        };
        view! {
            <li>
                <span>{title}</span>
                <a href=format!("/watches?tag={escaped}")>{model::counted(count, "watch")}</a>
                <a class="button" href=format!("/watches/tags/{escaped}")>"Settings"</a>
                <ActionButton label="Remove" class="danger" action=remove confirm />
            </li>
        }
    };
    view! {
        <section class="card">
            <p class="hint">"A tag lends its settings to its watches. A watch's own value wins; lists add up."</p>
            <Form class="row" submit=add>
                <Field name="name" label="New tag" required=true />
                <Submit label="Add tag" />
            </Form>
            <Loaded from=tags let:tags><ul class="rows">{tags.into_iter().map(row).collect_view()}</ul></Loaded>
        </section>
    }
}

#[component]
pub fn TagPage() -> impl IntoView {
    let name = StoredValue::new(use_params_map().read_untracked().get("name").unwrap_or_default());
    let values = Resource::new(move || name.get_value(), tag_fields);
    let navigate = StoredValue::new(use_navigate());
    let submit = move |fields: Fields| async move {
        set_tag(name.get_value(), read_fields(&fields, false)?).await?;
        navigate.get_value()("/watches/tags", Default::default());
        Ok(())
    };
    view! {
        <Page title=format!("Tag: {}", name.get_value()) private=true>
            <Loaded from=values let:values>
                <Form class="card" submit>
                    <Sections values for_watch=false />
                    <Submit label="Save" />
                </Form>
            </Loaded>
        </Page>
    }
}
