//! The programs that subscribe through the update notification protocol. For the owner.

use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use leptos_router::location::Url;
use model::callback::{SubscriptionList, SubscriptionSummary};

use super::{Tabs, watch_events};
use crate::AppError;
use crate::frame::Page;
use crate::ui::{ActionButton, Loaded, QueryParam, SearchBox, thousands};

#[server(endpoint = "list_subscriptions", input = Json)]
async fn list_subscriptions(search: String) -> Result<Option<SubscriptionList>, AppError> {
    let (services, caller) = crate::server::visit().await?;
    Ok(services.callbacks.list(&caller, &search).await?)
}

#[server(endpoint = "remove_subscription", input = Json)]
async fn remove_subscription(callback: String, url: String) -> Result<(), AppError> {
    let (services, caller) = crate::server::visit().await?;
    Ok(services.callbacks.remove(&caller, &callback, &url).await?)
}

#[component]
pub fn SubscribersPage() -> impl IntoView {
    view! { <Page title="Watches" private=true><Tabs /><Subscribers /></Page> }
}

#[component]
fn Subscribers() -> impl IntoView {
    let (search, events) = (QueryParam::new("search"), watch_events(None));
    let list = Resource::new(
        move || (search.get(), events.get()),
        |(search, _)| list_subscriptions(search.unwrap_or_default()),
    );
    let row = move |SubscriptionSummary { callback, url, requester }| {
        let (watch, page) =
            (format!("/watches?tag=subscribed&search={}", Url::escape(&url)), url.clone());
        let about = format!("calls {callback}, for {requester}");
        let remove = move || {
            let removed = remove_subscription(callback.clone(), url.clone());
            async move { removed.await.map(|()| list.refetch()) }
        };
        view! { <li><a href=watch>{page}</a><span class="muted">{about}</span><ActionButton label="Remove" action=remove /></li> }
    };
    let content = move |list: Option<SubscriptionList>| {
        match list {
        None => view! {
            <p>"To let programs subscribe to pages over TCP, start the server with "<code>"--notify-listen 127.0.0.1:8422"</code>"."</p>
        }
        .into_any(),
        Some(SubscriptionList { items, total }) => view! {
            <p class="muted">{format!("Showing {} of {}.", items.len(), thousands(total))}</p>
            <ul class="rows">{items.into_iter().map(row).collect_view()}</ul>
        }
        .into_any(),
    }
    };
    view! {
        <section class="card">
            <div class="row filters"><SearchBox label="Filter by page or address" param=search /></div>
            <Loaded from=list children=content />
        </section>
    }
}
