//! The REST API under `/api/v1`. Each handler is a thin door to a service, which checks permission.

mod accounts;
mod addresses;
mod changes;
mod channels;
mod chat;
mod city;
mod error;
mod events;
mod extract;
mod jobs;
mod notes;
mod peers;
mod presence;
mod robot;
mod search;
mod shares;
mod survey;
mod tiles;
mod watches;
mod watchlists;

use app::server::Services;
use axum::Router;
use axum::body::Bytes;
use axum::extract::DefaultBodyLimit;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
pub use error::ApiError;
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa_axum::router::OpenApiRouter;

pub const JSON_LIMIT_BYTES: usize = 2 << 20;

type Routes = OpenApiRouter<Services>;
type Reply<T> = Result<T, ApiError>;

#[derive(OpenApi)]
#[openapi(
    info(title = "Cyberscape", description = "Without a token or a browser's cookie, the caller is a guest."),
    security(("token" = []), ()),
    components(schemas(error::ProblemDocument))
)]
struct Description;

fn routes() -> Routes {
    Routes::new()
        .merge(accounts::routes())
        .merge(events::routes())
        .merge(jobs::routes())
        .merge(chat::routes())
        .merge(notes::routes())
        .merge(peers::routes())
        .merge(search::routes())
        .merge(addresses::routes())
        .merge(shares::routes())
        .merge(survey::routes())
        .merge(robot::routes())
        .merge(tiles::routes())
        .merge(city::routes())
        .merge(presence::routes())
        .merge(watches::routes())
        .merge(changes::routes())
        .merge(channels::routes())
        .merge(watchlists::routes())
}

pub fn router() -> Router<Services> {
    let all = Routes::with_openapi(Description::openapi())
        .nest("/api/v1", routes())
        .merge(search::gateway());
    let (router, mut description) = all.split_for_parts();
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    description.components.get_or_insert_default().add_security_scheme("token", bearer);
    error::document_everywhere(&mut description);
    // As text it takes far less memory.
    let description = Bytes::from(description.to_json().expect("the description is JSON"));
    let reply = ([(CONTENT_TYPE, "application/json")], description);
    router
        .route("/api/v1/openapi.json", get(async move || reply))
        .method_not_allowed_fallback(error::method_not_allowed)
        .layer(DefaultBodyLimit::max(JSON_LIMIT_BYTES))
}
