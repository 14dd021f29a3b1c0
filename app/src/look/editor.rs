//! The owner's page for activity levels, themes and the base map.

use gloo_net::http::Request;
use leptos::prelude::*;
use model::Event;

use super::calls::{Texts, load_routes, look_fields, remove_theme, save_look};
use crate::frame::Page;
use crate::live::use_live;
use crate::ui::{ActionButton, Field, Fields, Form, Loaded, QueryParam, Submit, thousands, upload};

#[derive(Clone, Copy)]
enum Input {
    Text,
    Colour,
    Choice(&'static [(&'static str, &'static str)]),
}

const MEASURE: Input = Input::Choice(&[("hits", "Hits"), ("names", "Names")]);
type Row = (&'static str, &'static str, Input);

const LEVELS: [Row; 7] = [
    ("height_shows", "Height shows", MEASURE),
    ("colour_shows", "Colour shows", MEASURE),
    ("hits", "Hits on a building", Input::Text),
    ("names", "Names at a building", Input::Text),
    ("streets", "Hits on a street", Input::Text),
    ("intersections", "Hits on an intersection", Input::Text),
    ("route_credit", "Credit for your own routing table", Input::Text),
];
const THEME: [Row; 16] = [
    ("name", "Name", Input::Text),
    ("daylight", "Light", Input::Choice(&[("false", "Night"), ("true", "Day")])),
    ("glow", "Glow, in percent", Input::Text),
    ("heights", "Heights, in hundredths of a lot", Input::Text),
    ("buildings", "Building colours", Input::Text),
    ("paths", "Path colours", Input::Text),
    ("networks", "Network colours", Input::Text),
    ("sky", "Sky", Input::Colour),
    ("haze", "Haze", Input::Colour),
    ("unrouted", "Unrouted ground", Input::Colour),
    ("reserved", "Reserved ground", Input::Colour),
    ("peaks", "Peaks", Input::Colour),
    ("street_lights", "Street lights", Input::Colour),
    ("landmark", "Landmarks", Input::Colour),
    ("beacon", "Beacons", Input::Colour),
    ("selection", "Selection", Input::Colour),
];

#[component]
pub fn LookPage() -> impl IntoView {
    let (theme, saved) = (QueryParam::new("theme"), RwSignal::new(false));
    let changes = use_live().changes(|event| *event == Event::MapChanged);
    let fields = Resource::new(
        move || (theme.get(), changes.get()),
        |(theme, _)| look_fields(theme.unwrap_or_default()),
    );
    view! {
        <Page title="Look of the map" private=true>
            <Loaded from=fields let:loaded>{look_form(loaded, theme, saved)}</Loaded>
            <Routes />
        </Page>
    }
}

fn look_form(
    (texts, themes): (Texts, Vec<String>),
    theme: QueryParam,
    saved: RwSignal<bool>,
) -> AnyView {
    let texts = StoredValue::new(texts);
    let value = move |name: &str| {
        texts
            .read_value()
            .iter()
            .find(|(key, _)| key == name)
            .map(|(_, text)| text.clone())
            .unwrap_or_default()
    };
    let field = move |&(name, label, input): &Row| {
        let (kind, options) = match input {
            Input::Text => ("text", &[][..]),
            Input::Colour => ("color", &[][..]),
            Input::Choice(options) => ("text", options),
        };
        let options =
            options.iter().map(|&(key, text)| (key.to_owned(), text.to_owned())).collect();
        view! { <Field name label kind options value=value(name) /> }
    };
    let submit = move |fields: Fields| async move {
        saved.set(false);
        save_look(
            LEVELS.iter().chain(&THEME).map(|row| (row.0.into(), fields.text(row.0))).collect(),
        )
        .await?;
        theme.set(fields.optional("name"));
        saved.set(true);
        Ok(())
    };
    let themes = themes.into_iter().map(|name| (name.clone(), name)).collect();
    view! {
        <Form class="card" submit>
            <h2>"Activity levels"</h2>
            <p class="hint">"Each list holds rising thresholds. A count's class is the number of them that it has reached."</p>
            <div class="look-fields">{LEVELS.iter().map(field).collect_view()}</div>
            <header><h2>"Theme"</h2>{theme.choice("Theme to edit", "The first theme", themes)}</header>
            <p class="hint">"Classes are spread evenly over each list, lowest first. Saving under a new name adds a theme."</p>
            <div class="look-fields">{THEME.iter().map(field).collect_view()}</div>
            <div class="row">
                <Submit label="Save" />
                <ActionButton label="Remove this theme" confirm="Remove this theme for everyone?" action=move || remove_theme(Some(value("name"))) />
                <ActionButton label="Restore the built-in look" confirm="Discard all your levels and themes?" action=|| remove_theme(None) />
            </div>
            <p class="success" role="status">{move || saved.get().then_some("Saved. Open maps show it now.")}</p>
        </Form>
    }
    .into_any()
}

#[derive(serde::Deserialize)]
struct Uploaded {
    ranges: usize,
}

#[component]
fn Routes() -> impl IntoView {
    let ranges = RwSignal::new(None);
    let submit = move |fields: Fields| async move {
        ranges.set(None);
        ranges.try_set(Some(match fields.file("file") {
            Some(file) => upload::<Uploaded>(Request::put("/api/v1/base-map"), file).await?.ranges,
            None => load_routes(Some(fields.text("url"))).await?,
        }));
        Ok(())
    };
    let restore =
        move || async move { load_routes(None).await.map(|count| _ = ranges.try_set(Some(count))) };
    view! {
        <Form class="card" submit>
            <h2>"Base map"</h2>
            <p class="hint">"Load a newer routing table: rows of first address, last address, AS number and name, as CSV or TSV, gzipped or not."</p>
            <Field name="file" label="From a file" kind="file" />
            <Field name="url" label="Or from an address" />
            <div class="row"><Submit label="Load routes" /><ActionButton label="Restore the built-in routes" action=restore /></div>
            <p class="success" role="status">{move || ranges.get().map(|count| format!("The base map has {} ranges.", thousands(count as u64)))}</p>
        </Form>
    }
}
