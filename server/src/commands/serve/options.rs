//! What `serve` can be told, by flag or by environment variable.

use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use url::Url;

use crate::commands::survey::Serving;
use crate::options::{Dns, Storage};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Role {
    /// Pages, the API and background work
    All,
    /// Pages and the API
    Web,
    /// Background work, /healthz and /metrics
    Worker,
}

#[derive(clap::Args)]
pub struct Serve {
    /// Where to listen. The default is reachable from this machine only
    #[arg(
        long,
        env = "CYBERSCAPE_LISTEN",
        value_name = "IP:PORT",
        default_value = "127.0.0.1:8420"
    )]
    pub(super) listen: SocketAddr,
    /// The address that others use, such as that of a reverse proxy
    #[arg(long, env = "CYBERSCAPE_PUBLIC_URL", value_name = "URL", value_parser = site_url)]
    pub(super) public_url: Option<Url>,
    /// Take visitors' addresses from X-Forwarded-For. Only behind a reverse proxy that sets it
    #[arg(long, env = "CYBERSCAPE_FORWARDED_FOR", value_parser = clap::builder::FalseyValueParser::new())]
    pub(super) forwarded_for: bool,
    /// Print the sign-in link without opening it
    #[arg(long, env = "CYBERSCAPE_NO_OPEN", value_parser = clap::builder::FalseyValueParser::new())]
    pub(super) no_open: bool,
    /// What other servers and their users know this one as. Remembered [default: made from its key]
    #[arg(long, env = "CYBERSCAPE_DOMAIN", value_name = "NAME")]
    pub(super) domain: Option<String>,
    /// Which share of the work this process takes
    #[arg(long, env = "CYBERSCAPE_ROLE", default_value = "all")]
    pub(super) role: Role,
    /// Serve the chat rooms to IRC clients here. Off unless given
    #[arg(long, env = "CYBERSCAPE_IRC_LISTEN", value_name = "IP:PORT")]
    pub(super) irc_listen: Option<SocketAddr>,
    /// Sync notes with other servers through this folder. Off unless given
    #[arg(long, env = "CYBERSCAPE_SYNC_FOLDER", value_name = "DIR")]
    pub(super) sync_folder: Option<PathBuf>,
    /// How often that is done
    #[arg(long, env = "CYBERSCAPE_SYNC_INTERVAL", value_name = "SECONDS", default_value_t = 300, value_parser = clap::value_parser!(u32).range(1..))]
    pub(super) sync_interval: u32,
    /// Serve the update notification protocol here. Off unless given
    #[arg(long, env = "CYBERSCAPE_NOTIFY_LISTEN", value_name = "IP:PORT")]
    pub(super) notify_listen: Option<SocketAddr>,
    /// How often the pages subscribed to through that protocol are checked
    #[arg(long, env = "CYBERSCAPE_NOTIFY_INTERVAL", value_name = "SECONDS", default_value_t = callbacks::DEFAULT_INTERVAL_SECONDS,
        value_parser = clap::value_parser!(u32).range(1..=31_536_000))]
    pub(super) notify_interval: u32,
    /// How many watched pages this process fetches at once
    #[arg(long, env = "CYBERSCAPE_CHECKS_AT_ONCE", value_name = "N", default_value = "256")]
    pub(super) checks_at_once: NonZeroUsize,
    /// The least time between two scheduled requests to one host
    #[arg(long, env = "CYBERSCAPE_HOST_GAP_MS", value_name = "MS", default_value = "100")]
    pub(super) host_gap_ms: u32,
    /// Serve the client and styles from Trunk's output instead of the embedded ones
    #[arg(long, env = "CYBERSCAPE_CLIENT_DIR", value_name = "DIR")]
    pub(super) client_dir: Option<PathBuf>,
    #[command(flatten)]
    pub(super) survey: Serving,
    #[command(flatten)]
    pub(super) storage: Storage,
    #[command(flatten)]
    pub(super) dns: Dns,
}

fn site_url(text: &str) -> Result<Url> {
    let url = Url::parse(text).context("write it as https://name")?;
    ensure!(matches!(url.scheme(), "http" | "https"), "it must start with http:// or https://");
    ensure!(url.path() == "/", "Cyberscape needs a host name of its own, not a path under one");
    Ok(url)
}
