//! For the owner: who reads notes, how each peer stands, and what was set aside.

use leptos::prelude::*;
use model::note::{NoteSharing, PeerSync, SetAsideRevision, SyncCaller};

use super::calls::{Decision, decide_note_sharing, read_note_sharing};
use super::{Tabs, note_changes};
use crate::frame::Page;
use crate::ui::{ActionButton, Loaded, When};

#[component]
pub fn NoteSharingPage() -> impl IntoView {
    view! { <Page title="Notes" private=true><Tabs /><Sharing /></Page> }.into_any()
}

#[component]
fn Sharing() -> impl IntoView {
    let changes = note_changes();
    let sharing = Resource::new(move || changes.get(), |_| read_note_sharing());
    let button = move |label: &'static str, decision| {
        let action =
            move || async move { decide_note_sharing(decision).await.map(|()| sharing.refetch()) };
        view! { <ActionButton label action /> }.into_any()
    };
    let peer = move |PeerSync { id, name, on, agreed_at, error, sent, received }| {
        let state = match (on, error, agreed_at) {
            (false, ..) => "Off".into_any(),
            (_, Some(error), _) => view! { <span class="error">{error}</span> }.into_any(),
            (_, _, Some(at)) => view! { "In sync. Last exchange "<When at /> }.into_any(),
            _ => "Connecting".into_any(),
        };
        view! {
            <li>
                <span>{name}</span><span>{state}</span>
                <span class="muted">{format!("{sent} sent, {received} fetched")}</span>
                {button(if on { "Stop syncing" } else { "Sync notes" }, Decision::SyncWith(id, !on))}
            </li>
        }
    };
    let caller = move |SyncCaller { id, name, allowed }| {
        view! {
            <li><span>{name}</span>{button(if allowed { "Stop allowing" } else { "Allow" }, Decision::Allow(id, !allowed))}</li>
        }
    };
    let refused = move |SetAsideRevision { id, title, domain, reason, new_key, at }| {
        view! {
            <li>
                <span>{format!("{title}, from {domain}")}</span><span class="muted">{reason}" "<When at /></span>
                {new_key.then(|| button("Trust the new key", Decision::TrustKey(id)))}
            </li>
        }
    };
    let cards = move |NoteSharing { domain, guests_read, peers, callers, set_aside }| {
        view! {
        <section class="card">
            <h2>"Guests"</h2>
            <div class="row">
                <span>{if guests_read { "Guests can read all notes but those on private places." } else { "Only members can read notes." }}</span>
                {button(if guests_read { "Hide notes from guests" } else { "Let guests read" }, Decision::GuestsRead(!guests_read))}
            </div>
        </section>
        <section class="card">
            <h2>"Peers"</h2>
            <p class="hint">"Two servers sync once both owners turn it on. This one is known as "<code>{domain}</code>". "<a href="/search/peers">"Add a peer"</a>"."</p>
            <ul class="rows">{peers.into_iter().map(peer).collect_view()}</ul>
        </section>
        {(!callers.is_empty()).then(|| view! {
            <section class="card">
                <h2>"Servers with a token for this one"</h2>
                <p class="hint">"Allow one to sync if it cannot be added as a peer, such as a laptop that this server cannot reach."</p>
                <ul class="rows">{callers.into_iter().map(caller).collect_view()}</ul>
            </section>
        })}
        <section class="card">
            <h2>"Set aside"</h2>
            {set_aside.is_empty().then(|| view! { <p class="muted">"No revision has had a bad hash, signature or key."</p> })}
            <ul class="rows">{set_aside.into_iter().map(refused).collect_view()}</ul>
        </section>
    }.into_any()
    };
    view! { <Loaded from=sharing children=cards /> }.into_any()
}
