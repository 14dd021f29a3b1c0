//! Choosing a part of the page by pointing at it, in a copy that can run and load nothing.

use leptos::html;
use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::{Document, Element};

use super::Draft;
use crate::ui::{ActionButton, Dialog};
use crate::watch::calls::picker_copy;

#[component]
pub(super) fn Picker(draft: Draft) -> impl IntoView {
    let (open, copy) = (RwSignal::new(false), RwSignal::new(String::new()));
    let load = move || async move {
        copy.set(picker_copy(draft.id, draft.read()?).await?);
        open.set(true);
        Ok(())
    };
    view! {
        <ActionButton label="Pick a part" action=load />
        <Dialog title="Pick a part" open><Copy draft open html=copy.get_untracked() /></Dialog>
    }
}

#[component]
fn Copy(draft: Draft, open: RwSignal<bool>, html: String) -> impl IntoView {
    let frame = NodeRef::<html::Iframe>::new();
    let page = move || frame.get_untracked()?.content_document();
    let chosen = RwSignal::new(None::<String>);
    let choose = move |element: Element| {
        let page = page()?;
        let element = if element.local_name() == "html" {
            page.query_selector("body").ok()??
        } else {
            element
        };
        if let Ok(Some(before)) = page.query_selector("[data-chosen]") {
            before.remove_attribute("data-chosen").ok()?;
        }
        element.set_attribute("data-chosen", "").ok()?;
        chosen.set(Some(selector_of(&page, &element)));
        Some(())
    };
    let listen = move || {
        let page = page()?;
        let style = page.create_element("style").ok()?;
        style.set_text_content(Some(HIGHLIGHT));
        page.query_selector("head").ok()??.append_child(&style).ok()?;
        let click = Closure::<dyn Fn(web_sys::Event)>::new(move |event: web_sys::Event| {
            event.prevent_default();
            // Unchecked, because the frame's elements are not instances of this window's classes.
            event.target().and_then(|target| choose(target.unchecked_into()));
        });
        page.add_event_listener_with_callback("click", click.into_js_value().unchecked_ref()).ok()
    };
    let widen = move |_| {
        _ = page()
            .and_then(|page| choose(page.query_selector("[data-chosen]").ok()??.parent_element()?))
    };
    let put = move |field, separator| {
        chosen.get_untracked().and_then(|selector| draft.append(field, separator, &selector));
        open.set(false);
    };
    let nothing = move || chosen.get().is_none();
    view! {
        <iframe class="picker" title="A copy of the page" sandbox="allow-same-origin" srcdoc=html node_ref=frame on:load=move |_| _ = listen() />
        <div class="row">
            <code>{move || chosen.get().unwrap_or_else(|| "Click the part that you mean.".into())}</code>
            <button type="button" disabled=nothing on:click=widen>"Wider"</button>
            <button type="button" disabled=nothing on:click=move |_| put("exclude", "\n")>"Leave out"</button>
            <button type="button" class="primary" disabled=nothing on:click=move |_| put("selector", ", ")>"Watch this part"</button>
        </div>
    }
}

const HIGHLIGHT: &str = "* { cursor: pointer !important } \
    :hover:not(:has(:hover)) { outline: 2px dashed #0a7ea4 !important } \
    [data-chosen] { outline: 3px solid #f08c00 !important; background-color: #ffb34755 !important }";

/// The shortest chain of ids, classes and, failing those, positions that matches only `element`.
fn selector_of(page: &Document, element: &Element) -> String {
    let matches =
        |selector: &str| page.query_selector_all(selector).map_or(0, |found| found.length());
    let mut selector = String::new();
    for step in std::iter::successors(Some(element.clone()), |step| step.parent_element()) {
        let mut own = name_of(&step);
        let before = || {
            std::iter::successors(
                step.previous_element_sibling(),
                Element::previous_element_sibling,
            )
        };
        let after =
            std::iter::successors(step.next_element_sibling(), Element::next_element_sibling);
        if before().chain(after).any(|sibling| sibling.matches(&own) == Ok(true)) {
            own += &format!(
                ":nth-of-type({})",
                1 + before().filter(|sibling| sibling.local_name() == step.local_name()).count()
            );
        }
        selector = if selector.is_empty() { own } else { format!("{own} > {selector}") };
        if matches(&selector) == 1 && selector.contains(['#', '.']) {
            break;
        }
    }
    selector
}

fn name_of(element: &Element) -> String {
    // Names with several digits are usually generated, and change with the site's next build.
    let is_stable = |name: &&str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
            && name.chars().filter(char::is_ascii_digit).count() < 2
    };
    let (id, classes) = (element.id(), element.get_attribute("class").unwrap_or_default());
    let tag = element.local_name().replace(':', "\\:");
    match (Some(&*id).filter(is_stable), classes.split_whitespace().find(is_stable)) {
        (Some(id), _) => format!("#{id}"),
        (None, Some(class)) => format!("{tag}.{class}"),
        (None, None) => tag,
    }
}
