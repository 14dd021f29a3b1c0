//! Addresses of the form `cyberscape:KIND?...`, whose text another service gives. They are read
//! without a request, and as the account that watches them.

use std::sync::Arc;

use futures::future::BoxFuture;
use model::{Caller, Problem};
use url::Url;

use crate::Watches;

/// Where every built-in address but the sample stands on the map: at this machine.
pub(crate) const HOST: &str = "cyberscape.localhost";

/// One kind of built-in address.
pub trait BuiltIn: Send + Sync + 'static {
    /// Plain text, one item a line and in a stable order. Begin with a heading, since an empty page
    /// is a failed check. `Invalid` and `NotFound` also refuse a new watch of `url`.
    fn text<'a>(
        &'a self,
        caller: &'a Caller,
        url: &'a Url,
    ) -> BoxFuture<'a, Result<String, Problem>>;
}

pub(crate) fn is_built_in(url: &Url) -> bool {
    url.scheme() == "cyberscape"
}

/// The value of `name` in a built-in address's query.
pub fn parameter(url: &Url, name: &str) -> Option<String> {
    url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.trim().into())
}

impl Watches {
    /// Lets `cyberscape:KIND?...` be watched. Clones made earlier do not learn of it.
    pub fn with_built_in(mut self, kind: &'static str, source: impl BuiltIn) -> Self {
        Arc::make_mut(&mut self.built_ins).insert(kind, Arc::new(source));
        self
    }

    pub async fn built_in_text(&self, caller: &Caller, url: &Url) -> Result<String, Problem> {
        caller.person()?;
        let Some(source) = self.built_ins.get(url.path()).filter(|_| is_built_in(url)) else {
            let kinds: Vec<_> = self.built_ins.keys().copied().chain(["sample"]).collect();
            let known = format!("After cyberscape: comes one of {}.", kinds.join(", "));
            return Err(Problem::invalid("url", known));
        };
        source.text(caller, url).await
    }
}
