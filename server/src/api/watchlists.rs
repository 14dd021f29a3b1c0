//! Importing and exporting watches.

use app::server::Services;
use axum::body::{Body, HttpBody};
use axum::extract::State;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::IntoResponse;
use model::Problem;
use model::watchlist::ImportReport;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;
use watch::Secrets;
use watchlists::FILE_LIMIT_BYTES;

use super::extract::{Json, Query, Who};
use super::{Reply, Routes};
use crate::moving::{self, Format};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(import_watches)).routes(routes!(export_watches))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ImportOptions {
    /// Leave every imported watch paused.
    #[serde(default)]
    paused: bool,
}

/// Import watches from a file, whose format is told from its content
#[utoipa::path(
    post, path = "/watches/import", params(ImportOptions),
    request_body(content = String, content_type = "application/octet-stream"),
    responses((status = OK, body = ImportReport))
)]
async fn import_watches(
    State(services): State<Services>,
    Who(caller): Who,
    Query(options): Query<ImportOptions>,
    body: Body,
) -> Reply<Json<ImportReport>> {
    // Before the body is read, so that a guest cannot make the server hold one.
    caller.person()?;
    let refusal = || Problem::invalid("file", "The file is larger than 512 MiB, or was cut off.");
    if body.size_hint().lower() > FILE_LIMIT_BYTES as u64 {
        return Err(refusal().into());
    }
    let file = axum::body::to_bytes(body, FILE_LIMIT_BYTES).await.map_err(|_| refusal())?;
    Ok(Json(moving::import(&services, &caller, file, options.paused).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ExportOptions {
    #[serde(default)]
    #[param(inline)]
    format: Format,
}

/// Export the caller's watches. Secrets are masked
#[utoipa::path(get, path = "/watches/export", params(ExportOptions), responses((status = OK)))]
async fn export_watches(
    State(services): State<Services>,
    Who(caller): Who,
    Query(ExportOptions { format }): Query<ExportOptions>,
) -> Reply<impl IntoResponse> {
    let (kind, saved_as) = match format {
        Format::Json => ("application/json", "attachment; filename=watches.json"),
        Format::Csv => ("text/csv; charset=utf-8", "attachment; filename=watches.csv"),
    };
    let parts = moving::export(&services, &caller, format, Secrets::Masked).await?;
    Ok(([(CONTENT_TYPE, kind), (CONTENT_DISPOSITION, saved_as)], Body::from_stream(parts)))
}
