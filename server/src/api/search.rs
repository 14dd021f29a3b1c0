//! Asking questions, registering sources, and the gateway that peers call.

use std::convert::Infallible;

use app::server::Services;
use axum::body::Body;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use axum::response::IntoResponse;
use futures::StreamExt;
use model::Listing;
use model::search::{Answer, OutsideTable, Question, SourceSummary};
use serde::Deserialize;
use serde_json::json;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::extract::{Json, Path, Query, Upload, Who};
use super::{Reply, Routes};

pub fn routes() -> Routes {
    let files = Routes::new()
        .routes(routes!(register_file, share_source, remove_source))
        .layer(DefaultBodyLimit::max(search::FILE_LIMIT_BYTES));
    files
        .routes(routes!(query))
        .routes(routes!(query_live))
        .routes(routes!(list_search_sources))
        .routes(routes!(register_table))
}

/// Not under `/api/v1`.
pub fn gateway() -> Routes {
    Routes::new().routes(routes!(mediator))
}

/// Ask a question, in XML-QL or plain words
#[utoipa::path(post, path = "/query", request_body = Question, responses((status = OK, body = Answer)))]
async fn query(
    State(services): State<Services>,
    Who(caller): Who,
    Json(question): Json<Question>,
) -> Reply<Json<Answer>> {
    Ok(Json(services.search.ask(&caller, &question).await?))
}

/// Ask, and get a line with the answer so far as each source answers. A failure is a last line `{error}`
#[utoipa::path(
    post, path = "/query/live", request_body = Question,
    responses((status = OK, body = Answer, content_type = "application/x-ndjson"))
)]
async fn query_live(
    State(services): State<Services>,
    Who(caller): Who,
    Json(question): Json<Question>,
) -> Reply<impl IntoResponse> {
    caller.person()?;
    let lines = services.search.ask_live(caller, question).map(|answer| {
        let line = answer
            .map_or_else(|problem| json!({ "error": problem.to_string() }), |answer| json!(answer));
        Ok::<_, Infallible>(format!("{line}\n"))
    });
    Ok((
        [(CONTENT_TYPE, "application/x-ndjson"), (CONTENT_ENCODING, "identity")],
        Body::from_stream(lines),
    ))
}

/// Answer another server's XML gateway request. Takes a peer's token
#[utoipa::path(
    post, path = "/mediator", request_body(content = String, content_type = "application/xml"),
    responses((status = OK, body = String, content_type = "application/xml"))
)]
async fn mediator(
    State(services): State<Services>,
    Who(caller): Who,
    Upload(request): Upload,
) -> Reply<impl IntoResponse> {
    Ok((
        [(CONTENT_TYPE, "application/xml; charset=utf-8")],
        services.search.answer_peer(&caller, &request).await?,
    ))
}

/// List the documents that the caller's queries can name
#[utoipa::path(get, path = "/sources", responses((status = OK, body = Listing<SourceSummary>)))]
async fn list_search_sources(
    State(services): State<Services>,
    Who(caller): Who,
) -> Reply<Json<Listing<SourceSummary>>> {
    Ok(Json(services.search.sources(&caller).await?.into()))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum Audience {
    Peers,
}

#[derive(Deserialize, IntoParams, ToSchema)]
#[into_params(parameter_in = Query)]
struct Sharing {
    /// Only the owner can share.
    #[param(inline)]
    #[schema(inline)]
    share: Option<Audience>,
}

/// Register an XML, JSON or CSV file, in place of any source of that name
#[utoipa::path(
    put, path = "/sources/{name}", params(("name" = String, Path), Sharing),
    request_body(content = Vec<u8>, content_type = "application/octet-stream"), responses((status = OK, body = SourceSummary))
)]
async fn register_file(
    State(services): State<Services>,
    Who(caller): Who,
    Path(name): Path<String>,
    Query(Sharing { share }): Query<Sharing>,
    request: axum::extract::Request,
) -> Result<Json<SourceSummary>, axum::response::Response> {
    use axum::extract::FromRequest;
    // Before the body, so that a stranger cannot make the server hold a large one.
    let refuse = |problem| super::ApiError(problem).into_response();
    caller.person().map_err(refuse)?;
    let Upload(file) = Upload::from_request(request, &services).await?;
    services
        .search
        .register_file(&caller, &name, file, share.is_some())
        .await
        .map(Json)
        .map_err(refuse)
}

/// Register a read-only table of an outside database. For the owner
#[utoipa::path(
    put, path = "/sources/{name}/table", params(("name" = String, Path), Sharing), request_body = OutsideTable,
    responses((status = OK, body = SourceSummary))
)]
async fn register_table(
    State(services): State<Services>,
    Who(caller): Who,
    Path(name): Path<String>,
    Query(Sharing { share }): Query<Sharing>,
    Json(table): Json<OutsideTable>,
) -> Reply<Json<SourceSummary>> {
    Ok(Json(services.search.register_table(&caller, &name, table, share.is_some()).await?))
}

/// Share a source with peers, or without `share`, stop
#[utoipa::path(patch, path = "/sources/{name}", params(("name" = String, Path), Sharing), responses((status = OK)))]
async fn share_source(
    State(services): State<Services>,
    Who(caller): Who,
    Path(name): Path<String>,
    Query(Sharing { share }): Query<Sharing>,
) -> Reply<()> {
    Ok(services.search.share_source(&caller, &name, share.is_some()).await?)
}

/// Remove a source
#[utoipa::path(delete, path = "/sources/{name}", params(("name" = String, Path)), responses((status = OK)))]
async fn remove_source(
    State(services): State<Services>,
    Who(caller): Who,
    Path(name): Path<String>,
) -> Reply<()> {
    Ok(services.search.remove_source(&caller, &name).await?)
}
