//! The owner's part of the account page: members, invitations and their reach.

use leptos::prelude::*;
use model::account::{Account, Role};

use super::calls::{
    invite, list_accounts, list_invitations, member_ranges, remove_account, set_member_ranges,
};
use super::credentials::CredentialList;
use crate::ui::{ActionButton, Field, Fields, Form, Loaded, Submit};

#[component]
pub fn Members() -> impl IntoView {
    let accounts = Resource::new(|| (), |()| list_accounts());
    let row = move |Account { id, name, role, .. }| {
        let remove = move || async move { remove_account(id).await.map(|()| accounts.refetch()) };
        let confirm =
            format!("Remove {name}, with all their watches and places? This cannot be undone.");
        let kind = match role {
            Role::Owner => "owner",
            Role::Member => "member",
            Role::Peer => "peer server",
        };
        view! {
            <li>
                <span>{name}</span>
                <span class="muted">{kind}</span>
                {(role != Role::Owner).then(|| view! { <ActionButton label="Remove" class="danger" action=remove confirm /> })}
            </li>
        }
    };
    view! {
        <section class="card">
            <h2>"Members"</h2>
            <Loaded from=accounts let:accounts>
                <ul class="rows">{accounts.into_iter().map(row).collect_view()}</ul>
            </Loaded>
            <Invitations />
        </section>
        <Ranges />
    }
}

#[component]
fn Invitations() -> impl IntoView {
    let invitations = Resource::new(|| (), |()| list_invitations());
    let made = RwSignal::new(None);
    let submit = move |fields: Fields| async move {
        made.set(Some(invite(fields.text("label")).await?));
        fields.clear();
        invitations.refetch();
        Ok(())
    };
    view! {
        <Form class="row" submit>
            <Field name="label" label="Who the invitation is for" required=true />
            <Submit label="Invite" />
        </Form>
        {move || made.get().map(|path| view! {
            <crate::share::OutsideLink label="Invitation link" path=path.0 />
            <p class="hint">"The link works once, within a week."</p>
        })}
        <CredentialList from=invitations on_revoke=move || made.set(None) />
    }
}

#[component]
fn Ranges() -> impl IntoView {
    let ranges = Resource::new(|| (), |()| member_ranges());
    let saved = RwSignal::new(false);
    let submit = move |fields: Fields| async move {
        saved.set(false);
        set_member_ranges(fields.text("ranges")).await.map(|()| saved.set(true))
    };
    view! {
        <section class="card">
            <h2>"What members can reach"</h2>
            <p class="hint">"Members can watch public addresses only, and the private ranges listed here."</p>
            <Loaded from=ranges let:ranges>
                <Form class="row" submit>
                    <Field name="ranges" label="Private ranges" value=ranges.join(", ") placeholder="192.168.1.0/24" />
                    <Submit label="Save" />
                </Form>
            </Loaded>
            <p class="success" role="status">{move || saved.get().then_some("Saved.")}</p>
        </section>
    }
}
