//! Notification channels, their delivery log, and the private feed.

use app::server::Services;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use model::channel::{Channel, ChannelDraft, Delivery};
use model::id::{ChannelId, DeliveryId};
use model::watch::ChangeFilter;
use model::{Listing, Paging};
use utoipa_axum::routes;

use super::extract::{Json, Path, Query, Who};
use super::{Reply, Routes};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_channels, create_channel))
        .routes(routes!(get_channel, replace_channel, remove_channel))
        .routes(routes!(test_channel))
        .routes(routes!(renew_signing_secret))
        .routes(routes!(list_deliveries))
        .routes(routes!(retry_delivery))
        .routes(routes!(open_feed, revoke_feed))
        .routes(routes!(read_feed))
}

/// List the caller's channels
#[utoipa::path(get, path = "/channels", responses((status = OK, body = Listing<Channel>)))]
async fn list_channels(
    State(services): State<Services>,
    Who(caller): Who,
) -> Reply<Json<Listing<Channel>>> {
    Ok(Json(services.channels.list(&caller).await?.into()))
}

/// Add a channel. Only this reply holds a webhook's signing secret
#[utoipa::path(post, path = "/channels", request_body = ChannelDraft, responses((status = CREATED, body = Channel)))]
async fn create_channel(
    State(services): State<Services>,
    Who(caller): Who,
    Json(draft): Json<ChannelDraft>,
) -> Reply<(StatusCode, Json<Channel>)> {
    Ok((StatusCode::CREATED, Json(services.channels.create(&caller, draft).await?)))
}

/// A channel, without its address
#[utoipa::path(get, path = "/channels/{id}", params(("id" = i64, Path)), responses((status = OK, body = Channel)))]
async fn get_channel(
    State(services): State<Services>,
    Who(caller): Who,
    Path(id): Path<ChannelId>,
) -> Reply<Json<Channel>> {
    Ok(Json(services.channels.get(&caller, id).await?))
}

/// Replace a channel's settings. Without `url`, it keeps its address
#[utoipa::path(put, path = "/channels/{id}", params(("id" = i64, Path)), request_body = ChannelDraft, responses((status = OK, body = Channel)))]
async fn replace_channel(
    State(services): State<Services>,
    Who(caller): Who,
    Path(id): Path<ChannelId>,
    Json(draft): Json<ChannelDraft>,
) -> Reply<Json<Channel>> {
    Ok(Json(services.channels.update(&caller, id, draft).await?))
}

/// Remove a channel and its deliveries
#[utoipa::path(delete, path = "/channels/{id}", params(("id" = i64, Path)), responses((status = OK)))]
async fn remove_channel(
    State(services): State<Services>,
    Who(caller): Who,
    Path(id): Path<ChannelId>,
) -> Reply<()> {
    Ok(services.channels.remove(&caller, id).await?)
}

/// Send an example now, and wait for the outcome
#[utoipa::path(post, path = "/channels/{id}/test", params(("id" = i64, Path)), responses((status = OK, body = Delivery)))]
async fn test_channel(
    State(services): State<Services>,
    Who(caller): Who,
    Path(id): Path<ChannelId>,
) -> Reply<Json<Delivery>> {
    Ok(Json(services.channels.test(&caller, id).await?))
}

/// Replace a webhook's signing secret
#[utoipa::path(post, path = "/channels/{id}/secret", params(("id" = i64, Path)), responses((status = OK, body = Channel)))]
async fn renew_signing_secret(
    State(services): State<Services>,
    Who(caller): Who,
    Path(id): Path<ChannelId>,
) -> Reply<Json<Channel>> {
    Ok(Json(services.channels.renew_signing_secret(&caller, id).await?))
}

/// The delivery log, newest first
#[utoipa::path(get, path = "/deliveries", params(Paging), responses((status = OK, body = Listing<Delivery>)))]
async fn list_deliveries(
    State(services): State<Services>,
    Who(caller): Who,
    Query(paging): Query<Paging>,
) -> Reply<Json<Listing<Delivery>>> {
    Ok(Json(services.channels.deliveries(&caller, paging).await?))
}

/// Send a failed or waiting delivery now
#[utoipa::path(post, path = "/deliveries/{id}/retry", params(("id" = i64, Path)), responses((status = ACCEPTED)))]
async fn retry_delivery(
    State(services): State<Services>,
    Who(caller): Who,
    Path(id): Path<DeliveryId>,
) -> Reply<StatusCode> {
    services.channels.retry(&caller, id).await?;
    Ok(StatusCode::ACCEPTED)
}

#[derive(serde::Serialize, utoipa::ToSchema)]
struct FeedAddress {
    url: String,
}

/// Make a secret address for the caller's Atom feed. Any earlier one stops working
#[utoipa::path(post, path = "/feed", responses((status = OK, body = FeedAddress)))]
async fn open_feed(State(services): State<Services>, Who(caller): Who) -> Reply<Json<FeedAddress>> {
    Ok(Json(FeedAddress {
        url: services.channels.open_feed(&caller, &services.site.address()).await?,
    }))
}

/// Revoke the feed's address
#[utoipa::path(delete, path = "/feed", responses((status = OK)))]
async fn revoke_feed(State(services): State<Services>, Who(caller): Who) -> Reply<()> {
    Ok(services.channels.revoke_feed(&caller).await?)
}

/// The latest 100 changes as Atom. The secret is the only credential
#[utoipa::path(get, path = "/feed/{secret}", params(("secret" = String, Path)), responses((status = OK, content_type = "application/atom+xml", body = String)))]
async fn read_feed(
    State(services): State<Services>,
    Path(secret): Path<String>,
) -> Reply<impl IntoResponse> {
    let reader = services.channels.feed_reader(&secret).await?;
    let changes = services
        .watches
        .changes(&reader, None, &ChangeFilter::default(), Paging::default())
        .await?;
    let feed = channels::atom(
        &changes.items,
        &services.site.address(),
        services.accounts.instance_id().await?,
    );
    Ok(([(CONTENT_TYPE, "application/atom+xml; charset=utf-8")], feed))
}
