//! Subscriptions made through the update notification protocol, as the owner sees them.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SubscriptionSummary {
    /// `IP:PORT`.
    pub callback: String,
    pub url: String,
    pub requester: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SubscriptionList {
    pub items: Vec<SubscriptionSummary>,
    pub total: u64,
}
