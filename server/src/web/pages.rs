//! Hands pages and server functions to Leptos, and redeems sign-in links.

use app::server::{Services, document};
use axum::Router;
use axum::body::Bytes;
use axum::extract::{Path, RawQuery, Request, State};
use axum::http::header::SET_COOKIE;
use axum::http::response::Parts;
use axum::http::{HeaderMap, Method, StatusCode};
use axum::middleware::map_response;
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use leptos::prelude::provide_context;
use model::account::Secret;
use model::{Problem, Timestamp};
use tower_http::limit::RequestBodyLimitLayer;

use super::{assets, render_tasks};
use crate::api::{ApiError, JSON_LIMIT_BYTES};

pub fn router() -> Router<Services> {
    render_tasks::install();
    Router::new()
        .route(
            "/api/{function}",
            post(call)
                .layer((map_response(explain_size), RequestBodyLimitLayer::new(JSON_LIMIT_BYTES))),
        )
        .route("/login/{code}", get(sign_in_with_link))
        .route("/saved.html", get(super::saved_file::download))
        .route("/sample", get(sample))
        .route("/built-in/{kind}", get(built_in))
        .route(
            "/favicon.ico",
            get(async || Redirect::to(&format!("{}/icon.svg", assets::folder()))),
        )
        .fallback(get(render))
}

async fn sample(RawQuery(query): RawQuery) -> Html<String> {
    Html(watch::sample::html(query.as_deref(), Timestamp::now()))
}

/// What a watch of `cyberscape:KIND?QUERY` sees.
async fn built_in(
    State(services): State<Services>,
    Path(kind): Path<String>,
    RawQuery(query): RawQuery,
    headers: HeaderMap,
) -> Result<String, ApiError> {
    let url = format!("cyberscape:{kind}?{}", query.unwrap_or_default()).parse();
    let url = url.map_err(|_| Problem::not_found("page"))?;
    Ok(services.watches.built_in_text(&services.identify(&headers).await?, &url).await?)
}

/// In the form that the page can show.
async fn explain_size<B>(reply: Response<B>) -> Response
where
    Response<B>: IntoResponse,
{
    if reply.status() != StatusCode::PAYLOAD_TOO_LARGE {
        return reply.into_response();
    }
    let problem = Problem::invalid("", "That is more than the 2 MiB that one form can send.");
    (reply.status(), axum::Json(problem)).into_response()
}

/// Leptos gives every error the status 500, so a refusal is given its own here.
async fn call(State(services): State<Services>, request: Request) -> Response {
    let context = move || provide_context(services.clone());
    let reply = leptos_axum::handle_server_fns_with_context(context, request).await.into_response();
    if !reply.status().is_server_error() {
        return reply;
    }
    let (mut head, body) = gathered(reply).await;
    if let Ok(problem) = serde_json::from_slice(&body) {
        head.status = ApiError(problem).status();
    }
    (head, body).into_response()
}

async fn render(State(services): State<Services>, request: Request) -> Response {
    if request.uri().path().starts_with("/api/") || request.uri().path().starts_with("/assets/") {
        return ApiError(Problem::not_found("endpoint")).into_response();
    }
    let is_map = app::is_map_path(request.uri().path());
    let viewer = services.viewer(request.headers()).await;
    let link = atlas::MapLink::from_query(request.uri().query().unwrap_or_default());
    let unfurled = match link.ok().filter(|_| viewer.outage.is_none()) {
        Some(link) => services.city.unfurl(&link).await.unwrap_or_default(),
        None => city::Unfurled::default(),
    };
    let context = move || {
        provide_context(services.clone());
        provide_context(unfurled.clone());
        provide_context(viewer.clone());
    };
    let page = leptos_axum::render_app_async_with_context(context, move || {
        document(assets::folder(), assets::client(is_map), is_map)
    });
    // The body ends with the values of resources, so it needs their tasks too.
    render_tasks::in_turn(async move { gathered(page(request).await).await.into_response() }).await
}

async fn gathered(reply: Response) -> (Parts, Bytes) {
    let (head, body) = reply.into_parts();
    (head, axum::body::to_bytes(body, usize::MAX).await.unwrap_or_default())
}

async fn sign_in_with_link(
    State(services): State<Services>,
    Path(code): Path<String>,
    method: Method,
    headers: HeaderMap,
) -> Result<Response, ApiError> {
    // Link checkers send HEAD, and must not use the link up.
    if method == Method::HEAD {
        return Ok(StatusCode::OK.into_response());
    }
    match services.accounts.sign_in_with_code(&Secret(code)).await {
        Ok(session) => {
            let cookie = services.session_cookie(Some(&session)).await?;
            Ok(([(SET_COOKIE, cookie)], Redirect::to("/")).into_response())
        }
        Err(Problem::Unauthenticated(_)) => {
            let signed_in = services.identify(&headers).await?.person().is_ok();
            Ok(Redirect::to(if signed_in { "/" } else { "/login?link=used" }).into_response())
        }
        Err(problem) => Err(problem.into()),
    }
}
