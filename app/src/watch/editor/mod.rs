//! The full form for a watch, beside a live preview of the text that would be compared.

mod fields;
mod picker;
mod preview;
mod table;

pub use fields::{Sections, parse_interval, read_fields};
use leptos::html;
use leptos::prelude::*;
use leptos_router::hooks::{use_navigate, use_query_map};
use model::id::WatchId;
use wasm_bindgen::JsCast;

use super::calls::{Object, add_watch, edit_watch, watch_fields};
use super::id_in_path;
use crate::frame::Page;
use crate::ui::{Fields, Form, Loaded, Submit};

/// `?url=` fills in the address, for the bookmarklet. Nothing is fetched until the person asks.
#[component]
pub fn NewPage() -> impl IntoView {
    let url = use_query_map().read_untracked().get("url").unwrap_or_default();
    let values = Object::from_iter([("url".into(), url.into())]);
    view! { <Page title="New watch" private=true><Editor id=None values /></Page> }
}

#[component]
pub fn EditPage() -> impl IntoView {
    let id = id_in_path();
    let values = Resource::new(move || id.get(), watch_fields);
    view! {
        <Page title="Edit watch" private=true>
            <Loaded from=values let:values><Editor id=Some(id.get()) values /></Loaded>
        </Page>
    }
}

/// The form as the preview and the picker see it.
#[derive(Clone, Copy)]
struct Draft {
    id: Option<WatchId>,
    form: NodeRef<html::Form>,
    edits: RwSignal<u32>,
}

impl Draft {
    fn fields(self) -> Option<Fields> {
        Fields::of(self.form.get_untracked()?)
    }

    fn read(self) -> Result<Object, model::Problem> {
        self.fields().map_or_else(|| Ok(Object::new()), |fields| read_fields(&fields, true))
    }

    /// Adds to a field as if it had been typed, after `separator` if the field holds something.
    fn append(self, name: &str, separator: &str, text: &str) -> Option<()> {
        let old = self.fields()?.optional(name).map(|old| old + separator).unwrap_or_default();
        let input =
            self.form.get_untracked()?.query_selector(&format!("[name='{name}']")).ok()??;
        js_sys::Reflect::set(input.unchecked_ref(), &"value".into(), &(old + text).into()).ok()?;
        input.closest("details").ok()??.set_attribute("open", "").ok()?;
        self.edits.update(|edits| *edits += 1);
        Some(())
    }
}

#[component]
fn Editor(id: Option<WatchId>, values: Object) -> impl IntoView {
    let draft = Draft { id, form: NodeRef::new(), edits: RwSignal::new(0) };
    let navigate = StoredValue::new(use_navigate());
    let submit = move |_| async move {
        let id = match id {
            Some(id) => edit_watch(id, draft.read()?).await.map(|()| id)?,
            None => add_watch(draft.read()?).await?.id,
        };
        navigate.get_value()(&format!("/watches/{id}"), Default::default());
        Ok(())
    };
    view! {
        <div class="editor">
            <div on:change=move |_| draft.edits.update(|edits| *edits += 1)>
                <Form class="card" node_ref=draft.form submit>
                    <Sections values for_watch=true />
                    <Submit label="Save" />
                </Form>
            </div>
            <preview::PreviewCard draft />
        </div>
    }
}
