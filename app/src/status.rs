//! The owner's page about how the server is doing.

use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use model::status::{Figure, Status};

use crate::AppError;
use crate::frame::Page;
use crate::ui::{Loaded, When, thousands};

#[server(endpoint = "server_status", input = Json)]
pub async fn server_status() -> Result<Status, AppError> {
    let (services, caller) = crate::server::visit().await?;
    Ok(services.status(&caller).await?)
}

#[component]
pub fn StatusPage() -> impl IntoView {
    view! { <Page title="Server status" private=true><Figures /></Page> }
}

#[component]
fn Figures() -> impl IntoView {
    let status = Resource::new(|| (), |()| server_status());
    view! { <Loaded from=status children=card /> }
}

fn card(Status { version, started_at, database, figures }: Status) -> AnyView {
    let advice = Vec::from_iter(figures.iter().filter_map(|figure| figure.advice.clone()));
    let row = |Figure { name, label, value, .. }| {
        let value = match name.ends_with("_bytes") {
            true => format!("{} MB", thousands(u64::div_ceil(value, 1_000_000))),
            false => thousands(value),
        };
        view! { <dt>{label}</dt><dd>{value}</dd> }
    };
    view! {
        <section class="card">
            {advice.is_empty().then(|| view! { <p class="success">"Checks and notifications are on time."</p> })}
            {advice.into_iter().map(|text| view! { <p class="notice warning">{text}</p> }).collect_view()}
            <dl class="facts">
                <dt>"Version"</dt><dd>{version}</dd>
                <dt>"Started"</dt><dd><When at=started_at /></dd>
                <dt>"Database"</dt><dd>{database}</dd>
                {figures.into_iter().map(row).collect_view()}
            </dl>
            <p class="hint">"Prometheus can read these and more at "<code>"/metrics"</code>", with the owner's token."</p>
        </section>
    }
    .into_any()
}
