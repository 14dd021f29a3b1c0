//! Writing XML-QL: examples, the shape of each source, and a fault marked where it is.

use leptos::html;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::HtmlTextAreaElement;

use super::calls::list_search_sources;
use crate::ui::{Field, Loaded};

const EXAMPLES: [(&str, &str); 4] = [
    (
        "Watches that changed",
        "WHERE <watch> <title> $t </> <changed> $c </> </> IN \"watches\"\nORDER-BY $c DESCENDING\nCONSTRUCT <changed at=$c> $t </>",
    ),
    (
        "Hosts by network",
        "WHERE <host> <name> $n </> <network> $w </> </> IN \"world\",\n      $n CONTAINS \".org\"\nCONSTRUCT <network ID=Network($w) name=$w> <host> $n </> </>",
    ),
    (
        "Who is at an address",
        "WHERE <host> <address> 127.0.0.1 </> </> ELEMENT_AS $h IN \"world\"\nCONSTRUCT $h",
    ),
    (
        "Join pages and watches",
        "WHERE <page> <url> $u </> <text> $x </> </> IN \"pages\",\n      <watch> <url> $u </> <unread> $n </> </> IN \"watches\",\n      $x CONTAINS \"price\"\nCONSTRUCT <page unread=$n> $u </>",
    ),
];

fn text_area(form: NodeRef<html::Form>) -> Option<HtmlTextAreaElement> {
    form.try_get_untracked()??.query_selector("textarea").ok()??.dyn_into().ok()
}

/// Selects the word at the place that a message such as "Line 2, column 5: ..." names.
pub fn mark_fault(form: NodeRef<html::Form>, message: &str) -> Option<()> {
    let (line, column) =
        message.strip_prefix("Line ")?.split(':').next()?.split_once(", column ")?;
    let (line, column) = (
        line.parse::<usize>().ok()?.checked_sub(1)?,
        column.parse::<usize>().ok()?.checked_sub(1)?,
    );
    let area = text_area(form)?;
    let text = area.value();
    let mut lines = text.split_inclusive('\n');
    let above: usize = lines.by_ref().take(line).map(|line| line.encode_utf16().count()).sum();
    let mut rest = lines.next().unwrap_or_default().chars();
    let start = above + rest.by_ref().take(column).map(char::len_utf16).sum::<usize>();
    let length: usize = rest.take_while(|c| !c.is_whitespace()).map(char::len_utf16).sum();
    area.set_selection_range(start as u32, (start + length) as u32).ok()
}

#[component]
pub fn Editor(form: NodeRef<html::Form>) -> impl IntoView {
    let sources = Resource::new(|| (), |()| list_search_sources());
    let example = move |(label, query): (&'static str, &'static str)| {
        view! { <button type="button" class="quiet small" on:click=move |_| _ = text_area(form).map(|area| area.set_value(query))>{label}</button> }
    };
    view! {
        <div class="query-editor">
            <div class="stack">
                <Field name="query" label="XML-QL query" rows=9 value=EXAMPLES[0].1 />
                <div class="row"><span class="muted">"Examples:"</span>{EXAMPLES.map(example)}</div>
            </div>
            <div class="shapes" tabindex="0" role="group" aria-label="Documents">
                <Loaded from=sources let:sources>
                    {sources.into_iter().map(|source| view! { <details><summary>{source.name}</summary><pre>{source.shape}</pre></details> }).collect_view()}
                </Loaded>
            </div>
        </div>
    }
}
