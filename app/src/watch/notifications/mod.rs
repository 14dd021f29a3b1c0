//! Being told: channels, desktop notifications, the private feed and the delivery log.

mod calls;
mod channels;
mod desktop;

pub use desktop::notify_desktop;
use leptos::prelude::*;
use model::Event;
use model::channel::{Delivery, DeliveryState};

use self::calls::{has_feed, list_deliveries, retry_delivery, set_feed};
use super::Tabs;
use crate::frame::Page;
use crate::live::use_live;
use crate::share::OutsideLink;
use crate::ui::{ActionButton, Loaded, Pager, QueryParam, When};

#[component]
pub fn NotificationsPage() -> impl IntoView {
    view! { <Page title="Watches" private=true><Tabs /><channels::Channels /><desktop::Desktop /><Feed /><Log /></Page> }
}

fn channel_events() -> Signal<u32> {
    use_live().changes(|event| *event == Event::ChannelUpdated)
}

#[component]
fn Feed() -> impl IntoView {
    let (exists, address) = (Resource::new(|| (), |()| has_feed()), RwSignal::new(None));
    let button = move |label, wanted: bool, confirm: &'static str| {
        let action = move || async move {
            address.try_set(set_feed(wanted).await?);
            exists.refetch();
            Ok(())
        };
        match confirm {
            "" => view! { <ActionButton label action /> },
            confirm => view! { <ActionButton label action confirm /> },
        }
        .into_any()
    };
    const STOPS: &str = "Feed readers that use the present address will get no more changes.";
    view! {
        <section class="card">
            <h2>"Atom feed"</h2>
            <p class="hint">"Your latest changes, for a feed reader. Anyone who has its address can read them, and it is shown only once."</p>
            {move || address.get().map(|path: String| view! { <OutsideLink label="Feed address" path /> })}
            <Loaded from=exists let:exists>
                <div class="row">
                    {if exists { vec![button("New address", true, STOPS), button("Revoke", false, STOPS)] } else { vec![button("Make an address", true, "")] }}
                </div>
            </Loaded>
        </section>
    }
}

#[component]
fn Log() -> impl IntoView {
    let (after, events) = (QueryParam::new("after"), channel_events());
    let log =
        Resource::new(move || (after.number(), events.get()), |(after, _)| list_deliveries(after));
    view! {
        <section class="card" aria-label="Delivery log">
            <h2>"Delivery log"</h2>
            <Loaded from=log let:log>
                {log.items.is_empty().then(|| view! { <p class="muted">"Nothing has been sent yet."</p> })}
                <ul class="rows">{log.items.into_iter().map(delivery).collect_view()}</ul>
                <Pager after next=log.next />
            </Loaded>
        </section>
    }
}

fn delivery(
    Delivery { id, channel, title, at, state, attempts, due_at, error, .. }: Delivery,
) -> AnyView {
    let status = match (state, attempts) {
        (DeliveryState::Sent, _) => "Sent".into(),
        (DeliveryState::Failed, _) => "Failed".into(),
        (DeliveryState::Waiting, 0) => "Due ".into(),
        (DeliveryState::Waiting, _) => {
            format!("Failed {}. Due again ", model::counted(attempts.into(), "time"))
        }
    };
    let label = if error.is_some() { "Retry" } else { "Send now" };
    view! {
        <li>
            <div class="entry">
                <span>{title}</span>
                <span class="hint">{channel}" · "<When at /></span>
                {error.map(|error| view! { <span class="error">{error}</span> })}
            </div>
            <span class="status" class:failing=state == DeliveryState::Failed>{status}{due_at.map(|at| view! { <When at /> })}</span>
            {(state != DeliveryState::Sent).then(|| view! { <ActionButton label action=move || retry_delivery(id) /> })}
        </li>
    }
    .into_any()
}
