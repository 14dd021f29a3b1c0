//! The servers that this one asks, and tokens for those that ask it. For the owner.

use leptos::prelude::*;
use model::account::Secret;
use model::peer::{NewPeer, PeerSummary};

use super::Tabs;
use super::calls::{add_peer, admit_peer, list_peers, remove_peer};
use crate::frame::Page;
use crate::ui::{ActionButton, Checkbox, CopyBox, Field, Fields, Form, Loaded, Submit};

#[component]
pub fn PeersPage() -> impl IntoView {
    view! { <Page title="Search" private=true><Tabs /><Asked /><Asking /></Page> }
}

#[component]
fn Asked() -> impl IntoView {
    let peers = Resource::new(|| (), |()| list_peers());
    let row = move |PeerSummary { id, name, url, .. }| {
        let remove = move || async move { remove_peer(id).await.map(|()| peers.refetch()) };
        view! { <li><span>{name}</span><span class="muted">{url}</span><ActionButton label="Remove" class="danger" action=remove /></li> }
    };
    let add = move |fields: Fields| async move {
        let (token, proxy) = (Secret(fields.text("token")), fields.optional("proxy").map(Secret));
        add_peer(NewPeer {
            name: fields.text("name"),
            url: fields.text("url"),
            token,
            sync_notes: fields.checked("sync_notes"),
            proxy,
        })
        .await?;
        fields.clear();
        peers.refetch();
        Ok(())
    };
    view! {
        <section class="card">
            <h2>"Servers that this one asks"</h2>
            <Loaded from=peers children=move |(domain, peers)| view! {
                <p class="hint">"A search goes to them only when its asker ticks “Ask peers too”. They know this server as "<code>{domain}</code>"."</p>
                <ul class="rows">{peers.into_iter().map(row).collect_view()}</ul>
            } />
            <Form submit=add>
                <div class="row">
                    <Field name="name" label="Peer's name" required=true />
                    <Field name="url" label="Address" placeholder="https://…" required=true />
                    <Field name="token" label="Token from that server" kind="password" autocomplete="new-password" required=true />
                    <Field name="proxy" label="Proxy" placeholder="None" />
                </div>
                <Checkbox name="sync_notes" label="Keep notes in sync with it" />
                <Submit label="Add peer" />
            </Form>
        </section>
    }
}

#[component]
fn Asking() -> impl IntoView {
    let made = RwSignal::new(None);
    let admit = move |fields: Fields| async move {
        admit_peer(fields.text("name")).await.map(|token| made.set(Some(token.0)))
    };
    view! {
        <section class="card">
            <h2>"Let a server ask this one"</h2>
            <p class="hint">
                "It sees the "<a href="/search/sources">"sources that you share"</a>", at first none, and what your own peers share with you. "
                "Remove it among the "<a href="/account">"members"</a>"."
            </p>
            <Form class="row" submit=admit>
                <Field name="name" label="Name of that server" required=true />
                <Submit label="Make its token" />
            </Form>
            {move || made.get().map(|token| view! { <CopyBox label="Peer token" text=token /> })}
        </section>
    }
}
