//! Signing in, joining, and the account page with the owner's settings.

mod calls;
mod credentials;
mod entry;
mod members;

use calls::{delete_account, rename, set_password, sign_out};
pub use entry::{JoinPage, SignInPage};
use leptos::prelude::*;
use model::account::{Account, Secret};

use crate::frame::Page;
use crate::ui::{ActionButton, Field, Fields, Form, Submit};
use crate::use_viewer;

/// Loads a page afresh, for when the viewer has changed.
fn reload_at(path: &str) {
    _ = location().assign(path);
}

#[component]
pub fn AccountPage() -> impl IntoView {
    let viewer = use_viewer();
    let is_owner = viewer.is_owner();
    view! {
        <Page title="Account" private=true>
            {is_owner.then(|| view! { <div class="row"><a class="button" href="/status">"Server status"</a><a class="button" href="/look">"Look of the map"</a></div> })}
            {viewer.account.map(|account| view! { <Identity account /> })}
            <credentials::Tokens />
            <crate::share::GrantList />
            {is_owner.then(|| view! { <members::Members /><crate::chat::ChatRules /> })}
            <OwnData is_owner />
        </Page>
    }
}

#[component]
fn OwnData(is_owner: bool) -> impl IntoView {
    let delete = (!is_owner).then(|| view! {
        <ActionButton label="Delete my account" class="danger" action=async || delete_account().await.map(|()| reload_at("/"))
            confirm="Delete your account, with all your watches, places, crawls and messages? Notes that you wrote stay. This cannot be undone." />
    });
    view! {
        <section class="card">
            <h2>"Your data"</h2>
            <p class="hint">"The export holds your watches with their history, your places, bookmarks, tours, crawls, search files and messages."</p>
            <div class="row"><a class="button" href="/api/v1/account/export" download>"Export my account"</a>{delete}</div>
        </section>
    }
}

#[component]
fn Identity(account: Account) -> impl IntoView {
    let has_password = RwSignal::new(account.has_password);
    let saved = RwSignal::new(false);
    let save_name =
        async |fields: Fields| rename(fields.text("name")).await.map(|()| reload_at("/account"));
    let save_password = move |fields: Fields| async move {
        saved.set(false);
        set_password(Secret(fields.text("current")), Secret(fields.text("password"))).await?;
        fields.clear();
        has_password.set(true);
        saved.set(true);
        Ok(())
    };
    let advice = move || {
        (!has_password.get()).then(|| view! {
            <p class="notice">"You have no password yet. Without one, signing in again takes a link from "<code>"cyberscape login"</code>"."</p>
        })
    };
    view! {
        <section class="card">
            <header>
                <h2>"Signing in"</h2>
                <ActionButton label="Sign out" action=async || sign_out().await.map(|()| reload_at("/")) />
            </header>
            {advice}
            <Form class="row" submit=save_name>
                <Field name="name" label="Name" value=account.name autocomplete="username" required=true />
                <Submit label="Rename" />
            </Form>
            <Form class="row" submit=save_password>
                <Show when=move || has_password.get()>
                    <Field name="current" label="Current password" kind="password" autocomplete="current-password"
                        placeholder="Not needed just after signing in" />
                </Show>
                <Field name="password" label="New password" kind="password" autocomplete="new-password" required=true />
                <Submit label="Set password" />
            </Form>
            <p class="success" role="status">{move || saved.get().then_some("Password saved. Other browsers are signed out.")}</p>
        </section>
    }
}
