//! Finding places, and reading about the one that is selected.

mod calls;
mod go_to;
mod panel;
mod place;
mod ranges;

use atlas::Selection;
pub use go_to::GoTo;
use leptos::prelude::*;
pub use panel::SelectionPanel;

use crate::map::use_map;
use crate::ui::thousands;

/// The grant in the link that the page was opened with.
pub(crate) fn use_grant() -> Memo<Option<String>> {
    let link = use_map().link();
    Memo::new(move |_| link.read().grant.clone())
}

/// `1 host`, `2 hosts`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    let ending = match count {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", thousands(count))
}

/// A selection as people write it, which for a docked host is just its name.
pub(crate) fn title_of(selection: &Selection) -> String {
    match selection {
        Selection::Place(atlas::Place::Dock(host)) => host.clone(),
        other => other.to_string(),
    }
}

/// Text that flies to `to` when pressed.
fn jump(to: Selection, text: String) -> AnyView {
    let map = use_map();
    view! { <button type="button" class="jump" on:click=move |_| map.go_to(to.clone())>{text}</button> }
        .into_any()
}

/// One line of a `<dl class="facts">`.
fn fact(term: &'static str, value: impl IntoView + 'static) -> AnyView {
    view! { <dt>{term}</dt><dd>{value.into_any()}</dd> }.into_any()
}
