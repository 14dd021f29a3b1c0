//! Server functions for tours and bookmarks.

use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use model::city::{Bookmark, Tour};
use model::id::BookmarkId;

use crate::AppError;
#[cfg(feature = "ssr")]
use crate::server::{request, visit};

/// A tour that was removed is an answer, rather than a failed request.
#[server(endpoint = "get_tour", input = Json)]
pub async fn get_tour(token: String) -> Result<Option<Tour>, AppError> {
    match request().0.city.tour(&token).await {
        Err(model::Problem::NotFound(_)) => Ok(None),
        found => Ok(Some(found?)),
    }
}

/// Returns the path of its link.
#[server(endpoint = "add_tour", input = Json)]
pub async fn add_tour(tour: Tour) -> Result<String, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.city.add_tour(&caller, &tour).await?.link)
}

#[server(endpoint = "list_bookmarks", input = Json)]
pub async fn list_bookmarks() -> Result<Vec<Bookmark>, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.city.bookmarks(&caller, model::Paging::first(u32::MAX)).await?.items)
}

#[server(endpoint = "add_bookmark", input = Json)]
pub async fn add_bookmark(title: String, link: String) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    Ok(services.city.add_bookmark(&caller, &title, &link).await.map(drop)?)
}

#[server(endpoint = "remove_bookmark", input = Json)]
pub async fn remove_bookmark(id: BookmarkId) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    Ok(services.city.remove_bookmark(&caller, id).await?)
}
