//! The caller's own account and tokens.

use app::server::Services;
use axum::extract::State;
use model::Listing;
use model::account::{Account, Credential, Secret};
use model::id::CredentialId;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::extract::{Json, Path, Who};
use super::{Reply, Routes};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(account))
        .routes(routes!(tokens, create_token))
        .routes(routes!(revoke_token))
}

/// Who the caller is
#[utoipa::path(get, path = "/account", responses((status = OK, body = Account)))]
async fn account(Who(caller): Who) -> Reply<Json<Account>> {
    Ok(Json(caller.person()?.clone()))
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
