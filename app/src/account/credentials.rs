//! API tokens, and the list that they share with invitations.

use leptos::prelude::*;
use model::account::Credential;

use super::calls::{create_token, list_tokens, revoke_credential};
use crate::Reply;
use crate::ui::{ActionButton, CopyBox, Field, Fields, Form, Loaded, Submit, When};

#[component]
pub fn Tokens() -> impl IntoView {
    let tokens = Resource::new(|| (), |()| list_tokens());
    let made = RwSignal::new(None);
    let submit = move |fields: Fields| async move {
        made.set(Some(create_token(fields.text("label")).await?.0));
        fields.clear();
        tokens.refetch();
        Ok(())
    };
    view! {
        <section class="card">
            <h2>"API tokens"</h2>
            <p class="hint">
                "A token lets a program act as you through the "
                <a href="/api/v1/openapi.json" rel="external">"API"</a>"."
            </p>
            <Form class="row" submit>
                <Field name="label" label="What the token is for" required=true />
                <Submit label="Make token" />
            </Form>
            {move || made.get().map(|token| view! {
                <CopyBox label="New token" text=token />
                <p class="hint">"Copy it now: it is not shown again."</p>
            })}
            <CredentialList from=tokens on_revoke=move || made.set(None) />
        </section>
    }
}

#[component]
pub fn CredentialList(
    from: Resource<Reply<Vec<Credential>>>,
    #[prop(into)] on_revoke: Callback<()>,
) -> impl IntoView {
    let row = move |Credential { id, label, created_at, last_used_at }| {
        let revoke = move || async move {
            revoke_credential(id).await?;
            on_revoke.run(());
            from.refetch();
            Ok(())
        };
        view! {
            <li>
                <span>{label}</span>
                <span class="muted">
                    "made "<When at=created_at />
                    {last_used_at.map(|at| view! { ", used "<When at /> })}
                </span>
                <ActionButton label="Revoke" action=revoke />
            </li>
        }
    };
    view! {
        <Loaded from let:credentials>
            <ul class="rows">{credentials.into_iter().map(row).collect_view()}</ul>
        </Loaded>
    }
}
