//! An HTTP proxy, for plain requests and `CONNECT`, that counts visits by host and address.
//!
//! It decrypts nothing, and no path, header or content reaches a [`Tally`] or the log. Every
//! connection that it makes passes the guard, with the reach that its [`Gate`] gave the client.

mod relay;
mod tally;
mod upload;
mod upstream;

use std::net::IpAddr;
use std::sync::Arc;

use futures::future::BoxFuture;
use model::Problem;
use net::Reach;
pub use relay::serve;
pub use tally::Tally;
pub use upload::{Uploader, set_paused};

/// What a client may reach, and where its visits are counted.
#[derive(Clone)]
pub struct Pass {
    pub reach: Reach,
    pub tally: Arc<Tally>,
}

/// Decides who may use the proxy. It is asked for every request.
pub trait Gate: Send + Sync + 'static {
    /// `token` is the password that the client gave. `Unauthenticated` asks it for one.
    fn admit<'a>(
        &'a self,
        client: IpAddr,
        token: Option<&'a str>,
    ) -> BoxFuture<'a, Result<Pass, Problem>>;
}
