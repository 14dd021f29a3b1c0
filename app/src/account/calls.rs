//! Server functions for accounts.

use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use model::account::{Account, Credential, Secret};
use model::id::{AccountId, CredentialId};

use crate::AppError;
#[cfg(feature = "ssr")]
use crate::server::{Services, request, visit};

#[cfg(feature = "ssr")]
async fn set_cookie(services: &Services, session: Option<&Secret>) -> Result<(), AppError> {
    let cookie = services.session_cookie(session).await?;
    expect_context::<leptos_axum::ResponseOptions>()
        .insert_header(http::header::SET_COOKIE, cookie);
    Ok(())
}

#[server(endpoint = "sign_in", input = Json)]
pub async fn sign_in(name: String, password: Secret) -> Result<(), AppError> {
    let (services, request) = request();
    let from = request.extensions.get::<axum::extract::ConnectInfo<std::net::SocketAddr>>();
    let session = services.accounts.sign_in(&name, password, from.map(|from| from.ip())).await?;
    set_cookie(&services, Some(&session)).await
}

#[server(endpoint = "sign_out", input = Json)]
pub async fn sign_out() -> Result<(), AppError> {
    let (services, request) = request();
    if let Some(session) = services.session(&request.headers).await? {
        services.accounts.sign_out(&session).await?;
    }
    set_cookie(&services, None).await
}

#[server(endpoint = "check_invitation", input = Json)]
pub async fn check_invitation(code: Secret) -> Result<(), AppError> {
    Ok(request().0.accounts.check_invitation(&code).await?)
}

#[server(endpoint = "join", input = Json)]
pub async fn join(code: Secret, name: String, password: Secret) -> Result<(), AppError> {
    let (services, _) = request();
    let session = services.accounts.join(&code, &name, password).await?;
    set_cookie(&services, Some(&session)).await
}

#[server(endpoint = "rename", input = Json)]
pub async fn rename(name: String) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    Ok(services.accounts.rename(&caller, &name).await?)
}

#[server(endpoint = "set_password", input = Json)]
pub async fn set_password(current: Secret, password: Secret) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    caller.person()?;
    let no_session = || model::Problem::Forbidden("A token cannot set a password.".into());
    let headers =
        Some(request().1.headers).filter(|sent| crate::server::bearer_token(sent).is_none());
    let session =
        services.session(&headers.ok_or_else(no_session)?).await?.ok_or_else(no_session)?;
    Ok(services.accounts.set_password(&caller, &session, current, password).await?)
}

#[server(endpoint = "list_tokens", input = Json)]
pub async fn list_tokens() -> Result<Vec<Credential>, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.accounts.tokens(&caller).await?)
}

#[server(endpoint = "create_token", input = Json)]
pub async fn create_token(label: String) -> Result<Secret, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.accounts.create_token(&caller, &label).await?)
}

#[server(endpoint = "revoke_credential", input = Json)]
pub async fn revoke_credential(id: CredentialId) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    Ok(services.accounts.revoke(&caller, id).await?)
}

#[server(endpoint = "list_invitations", input = Json)]
pub async fn list_invitations() -> Result<Vec<Credential>, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.accounts.invitations(&caller).await?)
}

/// Returns the path of the link to pass on.
#[server(endpoint = "invite", input = Json)]
pub async fn invite(label: String) -> Result<Secret, AppError> {
    let (services, caller) = visit().await?;
    Ok(Secret(format!("/join/{}", services.accounts.invite(&caller, &label).await?.0)))
}

#[server(endpoint = "list_accounts", input = Json)]
pub async fn list_accounts() -> Result<Vec<Account>, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.accounts.everyone(&caller).await?)
}

#[server(endpoint = "remove_account", input = Json)]
pub async fn remove_account(id: AccountId) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    Ok(services.world.remove_account(&caller, id).await?)
}

#[server(endpoint = "delete_account", input = Json)]
pub async fn delete_account() -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    services.world.remove_account(&caller, caller.person()?.id).await?;
    set_cookie(&services, None).await
}

#[server(endpoint = "member_ranges", input = Json)]
pub async fn member_ranges() -> Result<Vec<String>, AppError> {
    let (services, caller) = visit().await?;
    caller.owner()?;
    Ok(services.accounts.member_ranges().await?.iter().map(ToString::to_string).collect())
}

#[server(endpoint = "set_member_ranges", input = Json)]
pub async fn set_member_ranges(ranges: String) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    Ok(services.accounts.set_member_ranges(&caller, &ranges).await?)
}
