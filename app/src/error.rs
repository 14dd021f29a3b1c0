//! The error of every server function: a service's problem, or a failure to reach the server.

use leptos::server_fn::codec::JsonEncoding;
use leptos::server_fn::error::{FromServerFnError, ServerFnErrorErr};
use model::Problem;
use serde::{Deserialize, Serialize};

pub type Reply<T> = Result<T, AppError>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AppError(pub Problem);

impl<E: Into<Problem>> From<E> for AppError {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl std::fmt::Display for AppError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

impl FromServerFnError for AppError {
    type Encoder = JsonEncoding;

    fn from_server_fn_error(error: ServerFnErrorErr) -> Self {
        Self(match error {
            ServerFnErrorErr::Request(_) => {
                Problem::Unavailable("The server cannot be reached. Try again in a moment.".into())
            }
            ServerFnErrorErr::Args(why)
            | ServerFnErrorErr::MissingArg(why)
            | ServerFnErrorErr::Deserialization(why) => Problem::invalid(
                "",
                format!(
                    "The page and the server did not understand each other. Reload the page. ({why})"
                ),
            ),
            error => Problem::Internal(format!("The request failed. Reload the page. ({error})")),
        })
    }
}
