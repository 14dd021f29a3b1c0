//! `proxy`: the browsing proxy on a person's own machine. It needs no database.

use std::net::SocketAddr;

use anyhow::{Context, Result, ensure};
use proxy::Uploader;
use survey::Survey;
use tokio_util::sync::CancellationToken;
use url::Url;

use super::serving::listen;
use crate::commands::serve::stop_signal;
use crate::options::{Dns, Storage};

#[derive(clap::Args)]
pub struct Proxy {
    /// A loopback address and port to listen on
    #[arg(
        long,
        env = "CYBERSCAPE_PROXY_LISTEN",
        value_name = "IP:PORT",
        default_value = "127.0.0.1:8421"
    )]
    listen: SocketAddr,
    /// The Cyberscape server that gets the counts. Without one they are only kept
    #[arg(long, env = "CYBERSCAPE_SERVER", value_name = "URL", requires = "token")]
    server: Option<Url>,
    /// Your API token on that server
    #[arg(long, env = "CYBERSCAPE_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// Never record this host or the names under it
    #[arg(long, env = "CYBERSCAPE_NEVER", value_name = "HOST", value_delimiter = ',')]
    never: Vec<String>,
    /// Only tell the proxy that uses this data folder to stop counting
    #[arg(long, conflicts_with = "resume")]
    pause: bool,
    /// Only tell it to count again
    #[arg(long)]
    resume: bool,
    #[command(flatten)]
    storage: Storage,
    #[command(flatten)]
    dns: Dns,
}

impl Proxy {
    pub async fn run(self) -> Result<()> {
        let folder = self.storage.folder()?;
        if self.pause || self.resume {
            proxy::set_paused(&folder, self.pause)?;
            println!("Visits are {}counted.", if self.pause { "no longer " } else { "" });
            return Ok(());
        }
        ensure!(
            self.listen.ip().is_loopback(),
            "this proxy serves its own machine only; for others, use serve --proxy-listen"
        );
        let uploader = Uploader::open(folder.clone(), Survey::checked_hosts(&self.never)?);
        let uploader =
            uploader.with_context(|| format!("cannot keep counts in {}", folder.display()))?;
        let (fetcher, shutdown) =
            (net::Fetcher::new(self.dns.resolver()), CancellationToken::new());
        tokio::spawn(proxy::serve(
            listen(self.listen).await?,
            fetcher.guard().clone(),
            uploader.gate(),
        ));
        let stop = shutdown.clone().drop_guard();
        tokio::spawn(async move { stop_signal().await.map(|()| drop(stop)) });
        uploader
            .run(fetcher, self.server.zip(self.token), shutdown)
            .await
            .context("cannot save the counts")
    }
}
