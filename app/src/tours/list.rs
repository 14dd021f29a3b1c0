//! The list of one's bookmarks and tours.

use atlas::MapLink;
use leptos::prelude::*;
use model::city::Bookmark;

use super::calls::{add_bookmark, list_bookmarks, remove_bookmark};
use crate::map::use_map;
use crate::ui::{ActionButton, Field, Fields, Form, Submit};

/// `open` is the dialog that it stands in, which closes to show the map.
#[component]
pub fn Bookmarks(open: RwSignal<bool>) -> impl IntoView {
    let (map, saved) = (use_map(), LocalResource::new(list_bookmarks));
    let submit = move |fields: Fields| async move {
        add_bookmark(fields.text("title"), map.link().get_untracked().to_path()).await?;
        fields.clear();
        saved.refetch();
        Ok(())
    };
    let row = move |Bookmark { id, title, link }| {
        let link = MapLink::from_query(link.trim_start_matches('/')).unwrap_or_default();
        let badge = link.tour.is_some().then(|| view! { <span class="muted">"Tour"</span> });
        let go = move |_| {
            map.open(link.clone());
            open.set(false);
        };
        let remove = move || async move { remove_bookmark(id).await.map(|()| saved.refetch()) };
        view! {
            <li>
                <button type="button" class="jump" on:click=go>{title}</button>
                {badge}
                <ActionButton label="Remove" class="quiet small" action=remove />
            </li>
        }
    };
    let rows = move || {
        saved.get().map(|saved| match saved {
            Ok(saved) => {
                view! { <ul class="rows">{saved.into_iter().map(row).collect_view()}</ul> }
                    .into_any()
            }
            Err(error) => view! { <p class="error">{error.to_string()}</p> }.into_any(),
        })
    };
    view! {
        <Form class="row" submit>
            <Field name="title" label="Name of the bookmark" placeholder="Name this view" bare=true required=true />
            <Submit label="Bookmark" />
        </Form>
        {rows}
    }
}
