//! Connections to sites. Each reach has a pool of its own, so a connection that one client was
//! allowed to open never serves another that is not.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::task::{Context, Poll};
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use http::Uri;
use hyper::body::Incoming;
use hyper_util::client::legacy::Client;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use net::{DialError, Guard, Reach};
use tokio::net::TcpStream;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);

pub(crate) struct Upstream {
    guard: Guard,
    pools: Mutex<HashMap<Reach, Client<Dialler, Incoming>>>,
}

impl Upstream {
    pub fn new(guard: Guard) -> Self {
        Self { guard, pools: Mutex::default() }
    }

    pub fn dialler(&self, reach: &Reach) -> Dialler {
        Dialler { guard: self.guard.clone(), reach: reach.clone() }
    }

    pub fn pool(&self, reach: &Reach) -> Client<Dialler, Incoming> {
        let mut pools = self.pools.lock().unwrap_or_else(PoisonError::into_inner);
        let build = || {
            Client::builder(TokioExecutor::new())
                .pool_timer(TokioTimer::new())
                .build(self.dialler(reach))
        };
        pools.entry(reach.clone()).or_insert_with(build).clone()
    }
}

#[derive(Clone)]
pub(crate) struct Dialler {
    guard: Guard,
    reach: Reach,
}

impl Dialler {
    pub async fn dial(self, target: Uri) -> Result<TcpStream, DialError> {
        let (host, port) = (target.host().unwrap_or_default(), target.port_u16().unwrap_or(80));
        let stream = self.guard.connect(host, port, &self.reach, CONNECT_TIMEOUT).await?;
        _ = stream.set_nodelay(true);
        Ok(stream)
    }
}

impl tower_service::Service<Uri> for Dialler {
    type Response = TokioIo<TcpStream>;
    type Error = DialError;
    type Future = BoxFuture<'static, Result<Self::Response, DialError>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), DialError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, target: Uri) -> Self::Future {
        self.clone().dial(target).map(|dialled| dialled.map(TokioIo::new)).boxed()
    }
}
