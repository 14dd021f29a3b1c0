//! Renders pages in a Chromium found on the machine, a fresh process and profile each time.
//!
//! Chromium itself can reach nothing. Each request that it wants to make is made by the one
//! fetcher, and so passes the guard.

mod chromium;
mod network;
mod step;
mod tab;

use std::sync::Arc;
use std::time::Duration;

use net::{FetchError, Fetcher, Reply, Request};
pub use step::Step;
use tokio::sync::Semaphore;

use crate::chromium::Chromium;
use crate::network::Network;
use crate::tab::Tab;

/// Each takes a few hundred megabytes.
pub const AT_ONCE: usize = 2;
/// For starting Chromium and for the steps, on top of the request's own time limit.
const EXTRA_TIME: Duration = Duration::from_secs(45);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("No Chromium was found on the server. Install it, or name it in CYBERSCAPE_CHROMIUM.")]
    NotInstalled,
    #[error("The browser failed: {0}.")]
    Crashed(String),
    #[error("The browser did not finish within {0:?}.")]
    TooSlow(Duration),
    #[error("Step {number} failed: {why}.")]
    Step { number: usize, why: String },
    #[error(transparent)]
    Fetch(#[from] FetchError),
}

pub struct Rendered {
    /// Of the page that the browser ended on, whatever its status. The addresses are of the first host.
    pub reply: Reply,
    pub html: String,
    pub screenshot_jpeg: Vec<u8>,
}

#[derive(Clone)]
pub struct Browser {
    fetcher: Fetcher,
    turns: Arc<Semaphore>,
}

impl Browser {
    pub fn new(fetcher: &Fetcher) -> Self {
        Self { fetcher: fetcher.clone(), turns: Arc::new(Semaphore::new(AT_ONCE)) }
    }

    /// The request's method and body apply to the page itself, and its headers to the page's origin.
    pub async fn render(&self, request: Request, steps: &[Step]) -> Result<Rendered, Error> {
        let _turn = self.turns.acquire().await;
        let limit = request.limits.total + EXTRA_TIME;
        tokio::time::timeout(limit, self.drive(request, steps))
            .await
            .map_err(|_| Error::TooSlow(limit))?
    }

    async fn drive(&self, request: Request, steps: &[Step]) -> Result<Rendered, Error> {
        let (chromium, events) = Chromium::start()?;
        let (url, most_bytes) = (request.url.clone(), request.limits.body_bytes);
        let tab = Tab::open(&chromium.connection).await?;
        let network =
            Network::start(&chromium.connection, events, &self.fetcher, request, &tab.frame)
                .await?;

        tab.navigate(&url).await?;
        network.settle().await;
        if network.has_page() {
            for (index, step) in steps.iter().enumerate() {
                tab.perform(step).await.map_err(|why| Error::Step { number: index + 1, why })?;
                network.settle().await;
            }
        }
        let reply = network.take_page()?;
        let html = tab.html(most_bytes).await?.ok_or(FetchError::TooLarge(most_bytes))?;
        Ok(Rendered { reply, html, screenshot_jpeg: tab.screenshot().await? })
    }
}
