//! The grants that someone has made, and what a visitor is told when theirs is gone.

use leptos::prelude::*;
use model::Event;
use model::account::Secret;
use model::world::Grant;

use super::calls::{is_granted, list_grants, revoke_grant};
use super::describe;
use crate::live::use_live;
use crate::places::{counted, use_grant};
use crate::ui::{ActionButton, Loaded, When};

#[component]
pub fn GrantList() -> impl IntoView {
    let grants = Resource::new(|| (), |()| list_grants());
    let row = move |Grant { id, created_at, places }| {
        let revoke = move || async move { revoke_grant(id).await.map(|()| grants.refetch()) };
        view! {
            <li>
                <details>
                    <summary>{counted(places.len() as u64, "place")}</summary>
                    <ul class="shared-places">
                        {places.iter().map(|place| view! { <li>{describe(place)}</li> }).collect_view()}
                    </ul>
                </details>
                <span class="muted">"shared "<When at=created_at /></span>
                <ActionButton label="Revoke" action=revoke />
            </li>
        }
    };
    view! {
        <section class="card" aria-label="Shared places">
            <h2>"Shared places"</h2>
            <Loaded from=grants let:grants>
                <p class="hint">{match grants.is_empty() {
                    true => "No link shows your own places. You can include them when you share a view of the map.",
                    false => "Each of these links shows some of your own places. Once revoked, it still opens its view, without them.",
                }}</p>
                <ul class="rows grants">{grants.into_iter().map(row).collect_view()}</ul>
            </Loaded>
        </section>
    }
}

#[component]
pub fn RevokedNotice() -> impl IntoView {
    let grant = use_grant();
    move || grant.get().map(|token| view! { <Revoked token=Secret(token) /> })
}

#[component]
fn Revoked(token: Secret) -> impl IntoView {
    let changes = use_live().changes(|event| *event == Event::WorldChanged { commons: false });
    let holds = LocalResource::new(move || {
        changes.track();
        is_granted(token.clone())
    });
    let dismissed = RwSignal::new(false);
    view! {
        <Show when=move || holds.get() == Some(Ok(false)) && !dismissed.get()>
            <p class="notice warning revoked" role="status">
                "The sender's own places are no longer shared through this link."
                <button type="button" class="quiet small" aria-label="Dismiss" on:click=move |_| dismissed.set(true)>"×"</button>
            </p>
        </Show>
    }
}
