//! The table view: what the map shows of a place, a range or a network, with no WebGL.

use atlas::{MapLink, Selection};
use leptos::prelude::*;

use super::calls::{Sheet, tabulate};
use super::panel::Facts;
use super::{export_links, table_path, title_of};
use crate::frame::Page;
use crate::ui::{Loaded, QueryParam};

/// In the context on this page, where a jump leads to another table. It holds the page's grant.
#[derive(Clone)]
pub(super) struct InTable(pub Option<String>);

#[component]
pub fn TablePage() -> impl IntoView {
    let [typed, grant, after] = ["sel", "grant", "after"].map(QueryParam::new);
    let grant = StoredValue::new(untrack(|| grant.get()));
    provide_context(InTable(grant.get_value()));
    let table = Resource::new(
        move || (typed.get(), after.get()),
        move |(typed, after)| tabulate(typed, after, grant.get_value()),
    );
    view! {
        <Page title="The map as a table">
            <form class="row" role="search" action="/table">
                <div class="field"><input name="sel" aria-label="Place" placeholder="A name, address, range or network" /></div>
                {grant.get_value().map(|token| view! { <input type="hidden" name="grant" value=token /> })}
                <button type="submit" class="primary">"Show"</button>
            </form>
            <Loaded from=table let:table>{content(table.0, table.1, grant.get_value())}</Loaded>
        </Page>
    }
}

fn content(selection: Selection, sheets: Vec<Sheet>, grant: Option<String>) -> AnyView {
    let on_map =
        MapLink { selection: Some(selection.clone()), grant: grant.clone(), ..MapLink::default() };
    let exports = matches!(selection, Selection::Prefix(_))
        .then(|| export_links(&format!("range={selection}"), grant.as_deref()));
    let here = table_path(&selection.to_string(), grant.as_deref());
    let row = |cells: Vec<String>| {
        let mut cells = cells.into_iter();
        let first = cells.next().unwrap_or_default();
        let path = table_path(&first, grant.as_deref());
        view! { <tr><th scope="row"><a href=path>{first}</a></th>{cells.map(|cell| view! { <td>{cell}</td> }).collect_view()}</tr> }
    };
    let sheet = |Sheet { title, columns, rows, next }| {
        view! {
            <section class="card sheet">
                <h2>{title}</h2>
                <table>
                    <thead><tr>{columns.into_iter().map(|name| view! { <th scope="col">{name}</th> }).collect_view()}</tr></thead>
                    <tbody>{rows.into_iter().map(row).collect_view()}</tbody>
                </table>
                {next.map(|after| view! { <a href=format!("{here}&after={after}")>"Next page"</a> })}
            </section>
        }
    };
    view! {
        <section class="card table-facts">
            <header>
                <h2>{title_of(&selection)}</h2>
                <div class="row"><a class="button small" href=on_map.to_path()>"Show on the map"</a>{exports}</div>
            </header>
            <Facts selection grant=Signal::stored(grant.clone()) />
        </section>
        {sheets.into_iter().map(sheet).collect_view()}
    }
    .into_any()
}
