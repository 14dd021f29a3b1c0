//! The owner's rules for chat, on the account page.

use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use model::chat::{self, Sanction};

use crate::AppError;
#[cfg(feature = "ssr")]
use crate::server::visit;
use crate::ui::{ActionButton, Field, Fields, Form, Loaded, Submit};

#[server(endpoint = "chat_rules", input = Json)]
async fn read_rules() -> Result<chat::ChatRules, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.chat.rules(&caller).await?)
}

#[server(endpoint = "allow_guests_in_chat", input = Json)]
async fn allow_guests(allowed: bool) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    Ok(services.chat.allow_guests(&caller, allowed).await?)
}

#[server(endpoint = "impose_sanction", input = Json)]
async fn impose(name: String, sanction: Sanction) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    Ok(services.chat.impose(&caller, name.trim(), sanction).await?)
}

#[server(endpoint = "lift_sanction", input = Json)]
async fn lift(subject: String) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    Ok(services.chat.lift(&caller, &subject).await?)
}

#[component]
pub fn ChatRules() -> impl IntoView {
    let rules = Resource::new(|| (), |()| read_rules());
    let row = move |(subject, name, sanction): (String, String, Sanction)| {
        let end = move || {
            let lifted = lift(subject.clone());
            async move { lifted.await.map(|()| rules.refetch()) }
        };
        let state = if sanction == Sanction::Muted { "muted" } else { "banned" };
        view! { <li><span>{name}</span><span class="muted">{state}</span><ActionButton label="Lift" action=end /></li> }
    };
    let content = move |chat::ChatRules { guests_allowed, sanctions }| {
        let toggle =
            move || async move { allow_guests(!guests_allowed).await.map(|()| rules.refetch()) };
        view! {
            <div class="row">
                <p>{if guests_allowed { "Guests can chat under a nickname, and read the rooms' history." } else { "Only members can chat." }}</p>
                <ActionButton label=if guests_allowed { "Keep guests out" } else { "Let guests chat" } action=toggle />
            </div>
            <ul class="rows">{sanctions.into_iter().map(row).collect_view()}</ul>
        }
    };
    let submit = move |fields: Fields| async move {
        impose(
            fields.text("name"),
            if fields.text("sanction") == "ban" { Sanction::Banned } else { Sanction::Muted },
        )
        .await?;
        fields.clear();
        rules.refetch();
        Ok(())
    };
    view! {
        <section class="card">
            <h2>"Chat"</h2>
            <Loaded from=rules children=content />
            <Form class="row" submit>
                <Field name="name" label="Who to mute or ban" required=true />
                <Field name="sanction" label="Which" options=vec![("mute".into(), "Mute".into()), ("ban".into(), "Ban".into())] />
                <Submit label="Apply" />
            </Form>
        </section>
    }
}
