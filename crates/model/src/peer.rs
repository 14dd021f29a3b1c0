//! Other Cyberscape servers that this one calls.

use serde::{Deserialize, Serialize};

use crate::account::Secret;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct NewPeer {
    pub name: String,
    pub url: String,
    /// From `cyberscape token --peer NAME` on that server.
    pub token: Secret,
    #[serde(default)]
    pub sync_notes: bool,
    /// By default, the one that `http_proxy` or `https_proxy` names, if any.
    pub proxy: Option<Secret>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct PeerSummary {
    pub id: crate::id::PeerId,
    pub name: String,
    pub url: String,
    pub sync_notes: bool,
}
