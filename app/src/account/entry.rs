//! The two ways in: a password, or an invitation.

use leptos::prelude::*;
use leptos_router::hooks::{use_params_map, use_query_map};
use model::account::Secret;

use super::calls::{check_invitation, join, sign_in};
use super::reload_at;
use crate::frame::Page;
use crate::ui::{Field, Fields, Form, Loaded, Submit};

#[component]
pub fn SignInPage() -> impl IntoView {
    let link_was_used = use_query_map().with_untracked(|query| query.get("link").is_some());
    // Only a page of this server: `//host` and `/\host` lead to another.
    let is_local = |path: &String| {
        path.strip_prefix('/').is_some_and(|rest| rest.starts_with(char::is_alphabetic))
    };
    let next = use_query_map().with_untracked(|query| query.get("next")).filter(is_local);
    let next = StoredValue::new(next.unwrap_or_else(|| "/".into()));
    let submit = move |fields: Fields| async move {
        sign_in(fields.text("name"), Secret(fields.text("password"))).await?;
        next.with_value(|next| reload_at(next));
        Ok(())
    };
    view! {
        <Page title="Sign in" narrow=true>
            {link_was_used.then(|| view! { <p class="notice warning">"That sign-in link was used already or is over a day old."</p> })}
            <Form class="card" submit>
                <Field name="name" label="Name" autocomplete="username" required=true />
                <Field name="password" label="Password" kind="password" autocomplete="current-password" required=true />
                <Submit label="Sign in" />
            </Form>
            <p class="hint">
                "No password? The owner gets a link by running "<code>"cyberscape login"</code>
                " on the server, and one for a member with "<code>"--user NAME"</code>
                ". New members need an invitation."
            </p>
        </Page>
    }
}

#[component]
pub fn JoinPage() -> impl IntoView {
    let params = use_params_map();
    let code =
        move || Secret(params.with_untracked(|params| params.get("code")).unwrap_or_default());
    let invitation = Resource::new(code, check_invitation);
    let submit = move |fields: Fields| async move {
        join(code(), fields.text("name"), Secret(fields.text("password")))
            .await
            .map(|()| reload_at("/"))
    };
    view! {
        <Page title="Join this server" narrow=true>
            <Loaded from=invitation let:_valid>
                <Form class="card" submit>
                    <p>"You are invited. Your watches and places will be your own."</p>
                    <Field name="name" label="Name" autocomplete="username" required=true />
                    <Field name="password" label="Password" kind="password" autocomplete="new-password"
                        hint="At least 8 characters." required=true />
                    <Submit label="Join" />
                </Form>
            </Loaded>
        </Page>
    }
}
