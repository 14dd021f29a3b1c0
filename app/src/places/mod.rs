//! Finding places, and reading about the one that is selected.

mod calls;
mod go_to;
mod panel;
mod place;
mod ranges;
#[cfg(feature = "ssr")]
mod sheets;
mod table;

use atlas::Selection;
pub use go_to::GoTo;
use leptos::prelude::*;
pub(crate) use model::counted;
pub use panel::SelectionPanel;
pub use table::TablePage;

use crate::map::use_map;

/// The grant in the link that the page was opened with.
pub(crate) fn use_grant() -> Memo<Option<String>> {
    let link = use_map().link();
    Memo::new(move |_| link.read().grant.clone())
}

/// A selection as people write it, which for a docked host is just its name.
pub(crate) fn title_of(selection: &Selection) -> String {
    match selection {
        Selection::Place(atlas::Place::Dock(host)) => host.clone(),
        other => other.to_string(),
    }
}

fn grant_parameter(grant: Option<&str>) -> String {
    grant.map(|token| format!("&grant={token}")).unwrap_or_default()
}

pub(crate) fn table_path(subject: &str, grant: Option<&str>) -> String {
    format!("/table?sel={subject}{}", grant_parameter(grant))
}

/// `extent` is the export's `range` or `at` parameter.
pub(crate) fn export_links(extent: &str, grant: Option<&str>) -> AnyView {
    let link = |(format, label)| {
        let path = format!("/api/v1/export?{extent}&format={format}{}", grant_parameter(grant));
        view! { <a class="button small" download="" href=path>{label}</a> }
    };
    [("xml", "XML"), ("csv", "CSV"), ("json", "JSON")].map(link).into_any()
}

/// A titled list, each row with a figure beside it.
fn ranking(title: &'static str, rows: Vec<(AnyView, String)>) -> Option<AnyView> {
    let row = |(what, figure): (AnyView, String)| view! { <li>{what}<span class="muted">{figure}</span></li> };
    (!rows.is_empty()).then(|| {
        view! { <h3>{title}</h3><ol class="ranking">{rows.into_iter().map(row).collect_view()}</ol> }.into_any()
    })
}

/// Text that flies to `to` when pressed, or in the table view leads to its table.
fn jump(to: Selection, text: String) -> AnyView {
    if let Some(table::InTable(grant)) = use_context() {
        return view! { <a class="jump" href=table_path(&to.to_string(), grant.as_deref())>{text}</a> }.into_any();
    }
    let map = use_map();
    view! { <button type="button" class="jump" on:click=move |_| map.go_to(to.clone())>{text}</button> }
        .into_any()
}

/// One line of a `<dl class="facts">`.
fn fact(term: &'static str, value: impl IntoView + 'static) -> AnyView {
    view! { <dt>{term}</dt><dd>{value.into_any()}</dd> }.into_any()
}
