//! Server functions for the look. The editor's fields travel as text, which only the server parses.

use std::sync::Arc;

use atlas::look::Look;
use leptos::prelude::*;
use leptos::server_fn::codec::Json;

use crate::AppError;
#[cfg(feature = "ssr")]
use crate::server::{request, visit};

/// A form's values by name.
pub type Texts = Vec<(String, String)>;

#[server(endpoint = "current_look", input = Json)]
pub async fn current_look() -> Result<Arc<Look>, AppError> {
    Ok(Arc::new(request().0.city.look().await?))
}

/// The fields of the look and of one theme, and the names of all themes.
#[server(endpoint = "look_fields", input = Json)]
pub async fn look_fields(theme: String) -> Result<(Texts, Vec<String>), AppError> {
    let (services, caller) = visit().await?;
    caller.owner()?;
    let look = services.city.look().await?;
    Ok((
        city::look_as_texts(&look, &theme),
        look.themes.into_iter().map(|theme| theme.name).collect(),
    ))
}

#[server(endpoint = "save_look", input = Json)]
pub async fn save_look(texts: Texts) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    let look = city::look_with_texts(&services.city.look().await?, &texts)?;
    Ok(services.city.set_look(&caller, &look).await?)
}

/// Without a name, restores the built-in levels and themes.
#[server(endpoint = "remove_theme", input = Json)]
pub async fn remove_theme(name: Option<String>) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    let mut look = services.city.look().await?;
    match name {
        Some(name) => look.themes.retain(|theme| theme.name != name),
        None => look = Look { route_credit: look.route_credit, ..Look::default() },
    }
    Ok(services.city.set_look(&caller, &look).await?)
}

/// Without an address, restores the built-in routes. Returns the number of ranges.
#[server(endpoint = "load_routes", input = Json)]
pub async fn load_routes(url: Option<String>) -> Result<usize, AppError> {
    let (services, caller) = visit().await?;
    Ok(match url {
        Some(url) => services.world.fetch_base_map(&caller, &url).await?,
        None => services.world.replace_base_map(&caller, None).await?,
    })
}
