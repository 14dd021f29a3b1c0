//! Server functions for channels, deliveries and the feed.

use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use model::Listing;
use model::channel::{Channel, ChannelDraft, Delivery};
use model::id::{ChannelId, DeliveryId, WatchId};

use crate::AppError;
#[cfg(feature = "ssr")]
use crate::server::visit;

#[server(endpoint = "list_channels", input = Json)]
pub async fn list_channels() -> Result<Vec<Channel>, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.channels.list(&caller).await?)
}

/// Returns a new webhook's signing secret.
#[server(endpoint = "save_channel", input = Json)]
pub async fn save_channel(
    id: Option<ChannelId>,
    draft: ChannelDraft,
) -> Result<Option<String>, AppError> {
    let (services, caller) = visit().await?;
    let saved = match id {
        Some(id) => services.channels.update(&caller, id, draft).await?,
        None => services.channels.create(&caller, draft).await?,
    };
    Ok(saved.signing_secret)
}

#[server(endpoint = "renew_signing_secret", input = Json)]
pub async fn renew_signing_secret(id: ChannelId) -> Result<Option<String>, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.channels.renew_signing_secret(&caller, id).await?.signing_secret)
}

#[server(endpoint = "remove_channel", input = Json)]
pub async fn remove_channel(id: ChannelId) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    Ok(services.channels.remove(&caller, id).await?)
}

/// Returns whether it was sent. If not, the channel holds the reason.
#[server(endpoint = "test_channel", input = Json)]
pub async fn test_channel(id: ChannelId) -> Result<bool, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.channels.test(&caller, id).await?.error.is_none())
}

#[server(endpoint = "list_deliveries", input = Json)]
pub async fn list_deliveries(after: Option<i64>) -> Result<Listing<Delivery>, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.channels.deliveries(&caller, model::Paging { limit: Some(30), after }).await?)
}

#[server(endpoint = "retry_delivery", input = Json)]
pub async fn retry_delivery(id: DeliveryId) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    Ok(services.channels.retry(&caller, id).await?)
}

#[server(endpoint = "has_feed", input = Json)]
pub async fn has_feed() -> Result<bool, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.channels.has_feed(&caller).await?)
}

/// Returns the path of the new address, if one is wanted.
#[server(endpoint = "set_feed", input = Json)]
pub async fn set_feed(wanted: bool) -> Result<Option<String>, AppError> {
    let (services, caller) = visit().await?;
    Ok(match wanted {
        true => Some(services.channels.open_feed(&caller, "").await?),
        false => services.channels.revoke_feed(&caller).await.map(|()| None)?,
    })
}

#[server(endpoint = "is_muted", input = Json)]
pub async fn is_muted(id: WatchId) -> Result<bool, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.watches.get(&caller, id).await?.settings.muted)
}
