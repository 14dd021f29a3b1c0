//! The caller's own account and tokens, and the server's status.

use app::server::Services;
use axum::body::Body;
use axum::extract::State;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::IntoResponse;
use model::Listing;
use model::account::{Account, Credential, Secret};
use model::id::CredentialId;
use model::status::Status;
use serde::{Deserialize, Serialize};
use tokio_util::io::ReaderStream;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::extract::{Json, Path, Who};
use super::{Reply, Routes};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(account, delete_account))
        .routes(routes!(export_account))
        .routes(routes!(status))
        .routes(routes!(tokens, create_token))
        .routes(routes!(revoke_token))
}

/// Who the caller is
#[utoipa::path(get, path = "/account", responses((status = OK, body = Account)))]
async fn account(Who(caller): Who) -> Reply<Json<Account>> {
    Ok(Json(caller.person()?.clone()))
}

/// Delete the caller's account, with all that is theirs. The owner's cannot be deleted
#[utoipa::path(delete, path = "/account", responses((status = OK)))]
async fn delete_account(State(services): State<Services>, Who(caller): Who) -> Reply<()> {
    Ok(services.world.remove_account(&caller, caller.person()?.id).await?)
}

/// What is stored for the caller, as a zip file. Secrets are masked
#[utoipa::path(get, path = "/account/export", responses((status = OK, content_type = "application/zip")))]
async fn export_account(
    State(services): State<Services>,
    Who(caller): Who,
) -> Reply<impl IntoResponse> {
    let file = crate::account_export::write(services, caller).await?;
    let headers = [
        (CONTENT_TYPE, "application/zip"),
        (CONTENT_DISPOSITION, "attachment; filename=cyberscape-account.zip"),
    ];
    Ok((headers, Body::from_stream(ReaderStream::new(file))))
}

/// How the server is doing, for the owner
#[utoipa::path(get, path = "/status", responses((status = OK, body = Status)))]
async fn status(State(services): State<Services>, Who(caller): Who) -> Reply<Json<Status>> {
    Ok(Json(services.status(&caller).await?))
}

/// List the caller's API tokens
#[utoipa::path(get, path = "/tokens", responses((status = OK, body = Listing<Credential>)))]
async fn tokens(
    State(services): State<Services>,
    Who(caller): Who,
) -> Reply<Json<Listing<Credential>>> {
    Ok(Json(services.accounts.tokens(&caller).await?.into()))
}

#[derive(Deserialize, ToSchema)]
struct TokenRequest {
    label: String,
}

#[derive(Serialize, ToSchema)]
struct NewToken {
    token: Secret,
}

/// Make an API token, which is shown this once
#[utoipa::path(post, path = "/tokens", request_body = TokenRequest, responses((status = OK, body = NewToken)))]
async fn create_token(
    State(services): State<Services>,
    Who(caller): Who,
    Json(request): Json<TokenRequest>,
) -> Reply<Json<NewToken>> {
    Ok(Json(NewToken { token: services.accounts.create_token(&caller, &request.label).await? }))
}

/// Revoke an API token
#[utoipa::path(delete, path = "/tokens/{id}", params(("id" = i64, Path)), responses((status = OK)))]
async fn revoke_token(
    State(services): State<Services>,
    Who(caller): Who,
    Path(id): Path<CredentialId>,
) -> Reply<()> {
    Ok(services.accounts.revoke(&caller, id).await?)
}
