//! Buttons and boxes that do something by themselves.

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use leptos::prelude::*;

use super::{Task, use_clock};
use crate::Reply;

/// A button that calls the server and shows a refusal beside itself.
#[component]
pub fn ActionButton<F: Future<Output = Reply<()>> + 'static>(
    #[prop(into)] label: Signal<String>,
    action: impl Fn() -> F + 'static,
    /// A question to ask first, for what cannot be undone.
    #[prop(optional, into)]
    confirm: Option<String>,
    #[prop(optional)] class: &'static str,
) -> impl IntoView {
    button_view(label, Box::new(move || action().boxed_local()), confirm, class)
}

/// Not generic, so that the client holds one copy.
fn button_view(
    label: Signal<String>,
    action: Box<dyn Fn() -> LocalBoxFuture<'static, Reply<()>>>,
    confirm: Option<String>,
    class: &'static str,
) -> AnyView {
    let (task, clock) = (Task::default(), use_clock());
    let click = move |_| {
        if confirm
            .as_ref()
            .is_none_or(|question| window().confirm_with_message(question) == Ok(true))
        {
            task.run(action());
        }
    };
    view! {
        <button type="button" class=class on:click=click disabled=move || !clock.is_hydrated()
            aria-busy=move || task.is_pending().then_some("true")>
            {label}
        </button>
        {move || task.problem().map(|problem| view! { <span class="error" role="alert">{problem.to_string()}</span> })}
    }
    .into_any()
}

/// Text to take away, such as a link or a token.
#[component]
pub fn CopyBox(label: &'static str, #[prop(into)] text: Signal<String>) -> impl IntoView {
    let input = NodeRef::<leptos::html::Input>::new();
    let copied = RwSignal::new(None);
    let select = move || input.get_untracked().map(|input| input.select());
    let copy = move |_| {
        select();
        // Browsers have no clipboard on plain HTTP; the text is then selected, for Ctrl+C.
        if window().is_secure_context() {
            _ = window().navigator().clipboard().write_text(&text.get_untracked());
            copied.set(Some(text.get_untracked()));
        }
    };
    view! {
        <div class="copy-box">
            <input readonly aria-label=label node_ref=input prop:value=text on:focus=move |_| _ = select() />
            <button type="button" class="primary" on:click=copy>
                {move || if copied.get() == Some(text.get()) { "Copied" } else { "Copy" }}
            </button>
        </div>
    }
}

/// A modal dialog. Its content exists only while it is open.
#[component]
pub fn Dialog(title: &'static str, open: RwSignal<bool>, children: ChildrenFn) -> impl IntoView {
    let dialog = NodeRef::<leptos::html::Dialog>::new();
    Effect::new(move || match (dialog.get(), open.get()) {
        (Some(dialog), true) => _ = dialog.show_modal(),
        (Some(dialog), false) => dialog.close(),
        (None, _) => {}
    });
    view! {
        <dialog class="dialog" aria-label=title node_ref=dialog on:close=move |_| open.set(false)>
            <header>
                <h2>{title}</h2>
                <button type="button" class="quiet" aria-label="Close" on:click=move |_| open.set(false)>"×"</button>
            </header>
            {move || open.get().then(|| children())}
        </dialog>
    }
}

/// The title of a panel on the map, and the button that puts it away.
pub fn panel_header(title: String, close_label: &'static str, close: Callback<()>) -> AnyView {
    view! {
        <header>
            <h2 aria-live="polite">{title}</h2>
            <button type="button" class="quiet small" aria-label=close_label on:click=move |_| close.run(())>"×"</button>
        </header>
    }
    .into_any()
}
