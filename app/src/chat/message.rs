//! One message, with its addresses and links made clickable. The rest is only ever text.

use atlas::{MapLink, Selection};
use leptos::prelude::*;
use model::chat::{Message, Tone};

use crate::map::use_map;
use crate::ui::When;

pub fn draw(Message { from, text, tone, at, .. }: Message) -> AnyView {
    let who =
        if from.nick == from.name { from.name } else { format!("{} ({})", from.nick, from.name) };
    let words = text.split_inclusive(char::is_whitespace).map(word).collect_view();
    view! {
        <div class:action=tone == Tone::Action>
            <strong>{who}</strong>" "<span class="muted"><When at /></span>
            <p dir="auto">{words}</p>
        </div>
    }
    .into_any()
}

fn word(written: &str) -> AnyView {
    let word = written.trim_end_matches(|c: char| c.is_whitespace() || ".,;:!?)".contains(c));
    let (after, label) = (written[word.len()..].to_owned(), word.to_owned());
    let on_this_map = word
        .strip_prefix(&location().origin().unwrap_or_default())
        .and_then(|path| path.strip_prefix("/?"));
    let link = on_this_map
        .and_then(|query| MapLink::from_query(query).ok())
        .filter(|link| link.grant.is_none());
    let selection =
        word.parse::<Selection>().ok().filter(|_| word.contains('.') || word.starts_with("AS"));
    let map = use_map();
    let (label, link) = match (link, selection) {
        (Some(link), _) => ("this place".into(), link),
        (None, Some(selection)) => {
            (label, MapLink { selection: Some(selection), ..MapLink::default() })
        }
        _ if word.starts_with("http://") || word.starts_with("https://") => {
            return view! { <a href=label.clone() target="_blank" rel="external noopener noreferrer">{label.clone()}</a>{after} }.into_any();
        }
        _ => return written.to_owned().into_any(),
    };
    let path = link.to_path();
    let fly = move |click: leptos::ev::MouseEvent| {
        click.prevent_default();
        map.open(link.clone());
    };
    view! { <a href=path on:click=fly>{label}</a>{after} }.into_any()
}
