//! Errors as RFC 9457 problem documents.

use axum::http::StatusCode;
use axum::http::header::{CONTENT_TYPE, WWW_AUTHENTICATE};
use axum::response::{AppendHeaders, IntoResponse, Response};
use model::Problem;
use serde::Serialize;
use utoipa::openapi::{Content, OpenApi, Ref, ResponseBuilder};

const MEDIA_TYPE: &str = "application/problem+json";

pub struct ApiError(pub Problem);

impl<E: Into<Problem>> From<E> for ApiError {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl ApiError {
    pub fn status(&self) -> StatusCode {
        StatusCode::from_u16(self.0.http_status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        problem_response(self.status(), self.0.to_string(), self.0.field())
    }
}

#[derive(Serialize, utoipa::ToSchema)]
pub struct ProblemDocument<'a> {
    title: &'a str,
    status: u16,
    /// What went wrong, worded for a person.
    detail: String,
    /// The field of the request that is at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<&'a str>,
}

pub fn problem_response(status: StatusCode, detail: String, field: Option<&str>) -> Response {
    let title = status.canonical_reason().unwrap_or_default();
    let document = ProblemDocument { title, status: status.as_u16(), detail, field };
    let challenge = (status == StatusCode::UNAUTHORIZED).then_some((WWW_AUTHENTICATE, "Bearer"));
    (status, [(CONTENT_TYPE, MEDIA_TYPE)], AppendHeaders(challenge), axum::Json(document))
        .into_response()
}

pub async fn method_not_allowed() -> Response {
    let detail = "This endpoint takes the methods in the Allow header.";
    problem_response(StatusCode::METHOD_NOT_ALLOWED, detail.into(), None)
}

/// Any operation can answer with a problem, so that is described once, here.
pub fn document_everywhere(description: &mut OpenApi) {
    let content = Content::new(Some(Ref::from_schema_name("ProblemDocument")));
    let problem =
        ResponseBuilder::new().description("A problem").content(MEDIA_TYPE, content).build();
    for path in description.paths.paths.values_mut() {
        let operations =
            [&mut path.get, &mut path.put, &mut path.post, &mut path.patch, &mut path.delete];
        for operation in operations.into_iter().flatten() {
            operation.responses.responses.insert("default".into(), problem.clone().into());
        }
    }
}
