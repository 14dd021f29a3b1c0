//! Makes a tour: stops with captions, and the path taken between them.

use leptos::prelude::*;
use model::city::{Stop, Tour};

use super::calls::add_tour;
use crate::map::use_map;
use crate::places::counted;
use crate::share::OutsideLink;
use crate::ui::{Field, Fields, Form, Submit, panel_header};

#[component]
pub fn Recorder(open: RwSignal<bool>) -> impl IntoView {
    let link = use_map().link();
    let (stops, tracing) = (RwSignal::new(Vec::<Stop>::new()), RwSignal::new(false));
    let saved = RwSignal::new(None::<String>);
    let add = move |caption, passing| {
        let atlas::MapLink { camera, selection, .. } = link.get_untracked();
        stops.write().push(Stop { at: camera, selection, caption, passing });
    };
    Effect::new(move || {
        link.track();
        let has_room = stops.read_untracked().len() < Tour::MOST_STOPS;
        match (tracing.get(), has_room) {
            (true, false) => tracing.set(false),
            (true, true) => add(String::new(), true),
            (false, _) => {}
        }
    });
    let add_stop = move |fields: Fields| async move {
        add(fields.text("caption"), false);
        fields.clear();
        Ok(())
    };
    let save = move |fields: Fields| async move {
        tracing.set(false);
        let path =
            add_tour(Tour { title: fields.text("title"), stops: stops.get_untracked() }).await?;
        saved.try_set(Some(path));
        Ok(())
    };
    let count = move || {
        let passing = stops.read().iter().filter(|stop| stop.passing).count() as u64;
        format!(
            "{}, {}",
            counted(stops.read().len() as u64 - passing, "stop"),
            counted(passing, "path point")
        )
    };
    // A path goes as a whole.
    let undo = move |_| {
        tracing.set(false);
        let mut stops = stops.write();
        while stops.pop().is_some_and(|gone| gone.passing)
            && stops.last().is_some_and(|last| last.passing)
        {}
    };
    let content = move || {
        match saved.get() {
        Some(path) => view! {
            <p>"Anyone with this link can play the tour. It is in your bookmarks too."</p>
            <OutsideLink label="Link to the tour" path />
        }
        .into_any(),
        None => view! {
            <Form class="row" submit=add_stop>
                <Field name="caption" label="Caption" placeholder="A caption for this view" bare=true />
                <Submit label="Add stop" />
            </Form>
            <div class="row">
                <button type="button" class="small" on:click=move |_| tracing.update(|on| *on = !*on)>
                    {move || if tracing.get() { "Stop recording" } else { "Record my path" }}
                </button>
                <button type="button" class="quiet small" on:click=undo>"Undo"</button>
                <span class="muted">{count}</span>
            </div>
            <Form class="row" submit=save>
                <Field name="title" label="Title" placeholder="Title" bare=true required=true />
                <Submit label="Save tour" />
            </Form>
        }
        .into_any(),
    }
    };
    view! {
        <section class="panel tour" aria-label="New tour">
            {panel_header("New tour".into(), "Close the recorder", Callback::new(move |()| open.set(false)))}
            {content}
        </section>
    }
}
