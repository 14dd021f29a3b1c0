//! What the server knew when it rendered the page. Signing in or out loads the page again.

use leptos::prelude::*;
use model::account::{Account, Role};
use model::{Problem, Timestamp};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Viewer {
    /// `None` for a guest.
    pub account: Option<Account>,
    /// Set if the database could not be read; the viewer then counts as a guest.
    pub outage: Option<Problem>,
    pub last_event: Option<i64>,
    pub rendered_at: Timestamp,
    pub look: std::sync::Arc<atlas::look::Look>,
}

impl Viewer {
    pub fn is_signed_in(&self) -> bool {
        self.account.is_some()
    }

    pub fn is_owner(&self) -> bool {
        self.account.as_ref().is_some_and(|account| account.role == Role::Owner)
    }
}

pub(crate) fn provide() -> Viewer {
    let viewer = SharedValue::new(expect_context::<Viewer>).into_inner();
    provide_context(viewer.clone());
    viewer
}

pub fn use_viewer() -> Viewer {
    expect_context()
}
