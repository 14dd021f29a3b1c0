//! Requests to a service, and what its replies mean for the delivery.

use std::time::Duration;

use net::{FetchError, HeaderValue, Limits, Method, Reply, Request, header};
use serde_json::Value;
use url::Url;

use super::{Attempt, Failure, PATIENCE};

pub fn set_header(request: &mut Request, name: &'static str, value: &str) -> Result<(), Failure> {
    let value = HeaderValue::try_from(value)
        .map_err(|_| Failure::lasting("The token holds a character that cannot be sent."))?;
    request.headers.insert(name, value);
    Ok(())
}

pub fn set_bearer(request: &mut Request, token: &str) -> Result<(), Failure> {
    set_header(request, "authorization", &format!("Bearer {token}"))
}

/// The service's own words for a refusal.
pub fn explanation(reply: &Value) -> &str {
    let said = ["/errorDescription", "/description", "/error", "/message", "/errors/0", ""];
    said.iter().find_map(|place| reply.pointer(place)?.as_str()).unwrap_or_default()
}

impl Attempt<'_> {
    pub(super) fn request(&self, url: Url, content_type: &'static str, body: String) -> Request {
        let mut request = Request {
            method: Method::POST,
            body: Some(body.into()),
            follow_redirects: false,
            accept_invalid_certificates: self.target.accepts_any_certificate,
            limits: Limits { total: PATIENCE, idle: PATIENCE, body_bytes: 2_000_000 },
            ..Request::get(url, self.reach.clone())
        };
        request.headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
        request
    }

    /// Fields that are null are left out.
    pub(super) fn json_request(&self, url: Url, mut body: Value) -> Request {
        if let Some(fields) = body.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
        }
        self.request(url, "application/json", body.to_string())
    }

    /// A reply that is not JSON comes back as a string, unless it is a web page.
    pub(super) async fn exchange(&self, request: &Request) -> Result<Value, Failure> {
        let reply = self.sender.fetcher.fetch(request).await.map_err(|error| match error {
            FetchError::Dial(error) => error.into(),
            error => Failure::passing(error),
        })?;
        let text = String::from_utf8_lossy(&reply.body);
        let body = serde_json::from_str(&text)
            .unwrap_or_else(|_| if text.contains('<') { Value::Null } else { text.trim().into() });
        if reply.status.is_success() { Ok(body) } else { Err(refusal(&reply, &body)) }
    }
}

fn refusal(reply: &Reply, body: &Value) -> Failure {
    let seconds = |place| body.pointer(place).and_then(Value::as_f64);
    let asked = seconds("/retry_after")
        .or(seconds("/parameters/retry_after"))
        .or(seconds("/retry_after_ms").map(|ms| ms / 1000.0));
    let said = if reply.status.is_redirection() {
        "Use the address that it redirects to."
    } else {
        explanation(body)
    };
    Failure {
        reason: format!("The service answered {}. {said}", reply.status).trim_end().into(),
        is_final: !matches!(reply.status.as_u16(), 408 | 425 | 429 | 500..),
        retry_after: reply
            .retry_after()
            .max(asked.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())),
    }
}
