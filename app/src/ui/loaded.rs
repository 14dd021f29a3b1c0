//! Shows a resource once it has loaded, or why it has not.

use leptos::prelude::*;

use crate::Reply;

/// How many resources are being loaded again behind their old values.
#[derive(Clone, Copy, Default)]
pub struct Waits(RwSignal<i32>);

/// A line that runs along the top of the window during any wait that lasts.
#[component]
pub fn WaitLine() -> impl IntoView {
    let Waits(waits) = expect_context();
    view! { <i class="wait-line" hidden=move || waits.get() == 0></i> }
}

/// Not generic, so that the client holds one copy.
fn counted_wait() -> RwSignal<bool> {
    let (Waits(waits), is_waiting) = (expect_context(), RwSignal::new(false));
    Effect::new(move || {
        if is_waiting.get() {
            waits.update(|waits| *waits += 1);
            on_cleanup(move || _ = waits.try_update(|waits| *waits -= 1));
        }
    });
    is_waiting
}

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
    view! { <Transition set_pending=counted_wait() fallback=|| view! { <p class="muted">"Loading…"</p> }>{content}</Transition> }
}
