//! The options of `serve` for the proxy and the spool folder.

use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::builder::FalseyValueParser;
use ipnet::IpNet;
use model::survey::ImportOptions;
use survey::{Spool, Survey};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

#[derive(clap::Args)]
pub struct Serving {
    /// Run the browsing proxy there. Off loopback, clients give an API token as their password
    #[arg(long, env = "CYBERSCAPE_PROXY_LISTEN", value_name = "IP:PORT")]
    proxy_listen: Option<SocketAddr>,
    /// Let this range use the proxy without a token. Its visits count as the owner's
    #[arg(long, env = "CYBERSCAPE_PROXY_ALLOW", value_name = "RANGE", value_delimiter = ',')]
    proxy_allow: Vec<IpNet>,
    /// Import the files that appear in this folder
    #[arg(long, env = "CYBERSCAPE_SPOOL", value_name = "DIR")]
    spool: Option<PathBuf>,
    /// Delete loaded files instead of moving them to DIR/archive
    #[arg(long, env = "CYBERSCAPE_SPOOL_DELETE", value_parser = FalseyValueParser::new())]
    spool_delete: bool,
    /// Also publish spooled files to the commons
    #[arg(long, env = "CYBERSCAPE_SPOOL_COMMONS", value_parser = FalseyValueParser::new())]
    spool_commons: bool,
}

pub(super) async fn listen(address: SocketAddr) -> Result<TcpListener> {
    let listener =
        TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
    let address = listener.local_addr()?;
    println!("The proxy is at {address}, and its PAC file at http://{address}/proxy.pac");
    Ok(listener)
}

impl Serving {
    pub async fn start(
        &self,
        survey: &Survey,
        tasks: &TaskTracker,
        shutdown: &CancellationToken,
    ) -> Result<()> {
        if let Some(address) = self.proxy_listen {
            tasks.spawn(survey.clone().serve_proxy(
                listen(address).await?,
                self.proxy_allow.clone(),
                shutdown.clone(),
            ));
        }
        if let Some(folder) = self.spool.clone() {
            std::fs::create_dir_all(&folder)
                .with_context(|| format!("cannot make the spool folder {}", folder.display()))?;
            let options = ImportOptions { commons: self.spool_commons, ..ImportOptions::default() };
            let following =
                survey.clone().follow_spool(Spool { folder, delete: self.spool_delete, options });
            tasks.spawn(shutdown.clone().run_until_cancelled_owned(following));
        }
        Ok(())
    }
}
