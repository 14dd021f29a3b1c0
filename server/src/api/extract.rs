//! The caller, and axum's extractors with their refusals turned into problem documents.

use app::server::Services;
use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use model::Caller;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::{ApiError, problem_response};

pub struct Who(pub Caller);

impl FromRequestParts<Services> for Who {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, services: &Services) -> Result<Self, ApiError> {
        Ok(Self(services.identify(&parts.headers).await?))
    }
}

macro_rules! refusal {
    () => {
        |rejection| problem_response(rejection.status(), rejection.body_text(), None)
    };
}

macro_rules! from_parts {
    ($($name:ident),+) => {$(
        pub struct $name<T>(pub T);

        impl<T: DeserializeOwned + Send> FromRequestParts<Services> for $name<T> {
            type Rejection = Response;

            async fn from_request_parts(parts: &mut Parts, state: &Services) -> Result<Self, Response> {
                let extracted = axum::extract::$name::from_request_parts(parts, state).await;
                Ok(Self(extracted.map_err(refusal!())?.0))
            }
        }
    )+};
}
from_parts!(Path, Query);

/// The whole body, up to the route's `DefaultBodyLimit`.
pub struct Upload(pub Bytes);

impl FromRequest<Services> for Upload {
    type Rejection = Response;

    async fn from_request(request: Request, state: &Services) -> Result<Self, Response> {
        Bytes::from_request(request, state).await.map(Self).map_err(refusal!())
    }
}

/// Reads JSON whatever the stated content type, so that `curl -d` works.
pub struct Json<T>(pub T);

impl<T: DeserializeOwned> FromRequest<Services> for Json<T> {
    type Rejection = Response;

    async fn from_request(request: Request, state: &Services) -> Result<Self, Response> {
        let Upload(body) = Upload::from_request(request, state).await?;
        Ok(Self(axum::Json::from_bytes(&body).map_err(refusal!())?.0))
    }
}

impl<T: Serialize> IntoResponse for Json<T> {
    fn into_response(self) -> Response {
        axum::Json(self.0).into_response()
    }
}

/// A WebSocket whose client sends little. The default buffer would take 128 KiB for each.
pub struct Upgrade(pub axum::extract::WebSocketUpgrade);

impl FromRequestParts<Services> for Upgrade {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, state: &Services) -> Result<Self, Response> {
        const BUFFER_BYTES: usize = 1024;
        let upgrade = axum::extract::WebSocketUpgrade::from_request_parts(parts, state)
            .await
            .map_err(refusal!())?;
        Ok(Self(upgrade.read_buffer_size(BUFFER_BYTES).max_message_size(BUFFER_BYTES)))
    }
}
