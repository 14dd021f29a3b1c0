//! Shows a resource once it has loaded, or why it has not.

use leptos::prelude::*;

use crate::Reply;

/// Use as `<Loaded from=resource let:value>`. The old value stays while a new one loads.
#[component]
pub fn Loaded<T, F, V>(from: Resource<Reply<T>>, children: F) -> impl IntoView
where
    T: Clone + Send + Sync + 'static,
    F: Fn(T) -> V + Send + Sync + 'static,
    V: IntoView + 'static,
{
    let content = move || {
        from.get().map(|reply| match reply {
            Ok(value) => untrack(|| children(value)).into_any(),
            Err(error) => {
                view! { <p class="error" role="alert">{error.to_string()}</p> }.into_any()
            }
        })
    };
    view! { <Transition fallback=|| view! { <p class="muted">"Loading…"</p> }>{content}</Transition> }
}
