//! `serve`: starts the web server and the background work, and stops them cleanly.

use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use app::server::{Services, Site};
use axum::serve::ListenerExt;
use model::Problem;
use store::Db;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use url::Url;
use watch::Pace;

use super::access::{SITE_ADDRESS, sign_in_link};
use crate::options::{Dns, Storage};
use crate::web;

/// How long requests and checks in progress may take to finish after a signal to stop.
const GRACE: Duration = Duration::from_secs(5);
const RETRY_EVERY: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Role {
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
    listen: SocketAddr,
    /// The address that others use, such as that of a reverse proxy
    #[arg(long, env = "CYBERSCAPE_PUBLIC_URL", value_name = "URL", value_parser = site_url)]
    public_url: Option<Url>,
    /// Take visitors' addresses from X-Forwarded-For. Only behind a reverse proxy that sets it
    #[arg(long, env = "CYBERSCAPE_FORWARDED_FOR", value_parser = clap::builder::FalseyValueParser::new())]
    forwarded_for: bool,
    /// Print the sign-in link without opening it
    #[arg(long, env = "CYBERSCAPE_NO_OPEN", value_parser = clap::builder::FalseyValueParser::new())]
    no_open: bool,
    /// What other servers and their users know this one as. Remembered [default: made from its key]
    #[arg(long, env = "CYBERSCAPE_DOMAIN", value_name = "NAME")]
    domain: Option<String>,
    /// Which share of the work this process takes
    #[arg(long, env = "CYBERSCAPE_ROLE", default_value = "all")]
    role: Role,
    /// Serve the chat rooms to IRC clients here. Off unless given
    #[arg(long, env = "CYBERSCAPE_IRC_LISTEN", value_name = "IP:PORT")]
    irc_listen: Option<SocketAddr>,
    /// Sync notes with other servers through this folder. Off unless given
    #[arg(long, env = "CYBERSCAPE_SYNC_FOLDER", value_name = "DIR")]
    sync_folder: Option<PathBuf>,
    /// How often that is done
    #[arg(long, env = "CYBERSCAPE_SYNC_INTERVAL", value_name = "SECONDS", default_value_t = 300, value_parser = clap::value_parser!(u32).range(1..))]
    sync_interval: u32,
    /// Serve the update notification protocol here. Off unless given
    #[arg(long, env = "CYBERSCAPE_NOTIFY_LISTEN", value_name = "IP:PORT")]
    notify_listen: Option<SocketAddr>,
    /// How often the pages subscribed to through that protocol are checked
    #[arg(long, env = "CYBERSCAPE_NOTIFY_INTERVAL", value_name = "SECONDS", default_value_t = callbacks::DEFAULT_INTERVAL_SECONDS,
        value_parser = clap::value_parser!(u32).range(1..=31_536_000))]
    notify_interval: u32,
    /// How many watched pages this process fetches at once
    #[arg(long, env = "CYBERSCAPE_CHECKS_AT_ONCE", value_name = "N", default_value = "256")]
    checks_at_once: NonZeroUsize,
    /// The least time between two scheduled requests to one host
    #[arg(long, env = "CYBERSCAPE_HOST_GAP_MS", value_name = "MS", default_value = "100")]
    host_gap_ms: u32,
    /// Serve the client and styles from Trunk's output instead of the embedded ones
    #[arg(long, env = "CYBERSCAPE_CLIENT_DIR", value_name = "DIR")]
    client_dir: Option<PathBuf>,
    #[command(flatten)]
    survey: super::survey::Serving,
    #[command(flatten)]
    storage: Storage,
    #[command(flatten)]
    dns: Dns,
}

fn site_url(text: &str) -> Result<Url> {
    let url = Url::parse(text).context("write it as https://name")?;
    ensure!(matches!(url.scheme(), "http" | "https"), "it must start with http:// or https://");
    ensure!(url.path() == "/", "Cyberscape needs a host name of its own, not a path under one");
    Ok(url)
}

impl Serve {
    pub async fn run(self) -> Result<()> {
        crate::memory::give_back_large_blocks();
        let listener = callbacks::bind(Some(self.listen.ip()), self.listen.port());
        let listener = listener.with_context(|| {
            format!("cannot listen on {}; choose another address with --listen", self.listen)
        })?;
        let site = Site { listen: listener.local_addr()?, public_url: self.public_url.clone() };
        let db =
            Db::connect(&self.storage.location()?).await.context("cannot open the database")?;
        let services = Services::new(&db, self.dns.resolver(), site);
        let (shutdown, tasks) = (CancellationToken::new(), TaskTracker::new());

        let mut router = web::monitoring::router(&services, &shutdown)?;
        if self.role != Role::Worker {
            router = router.merge(web::router(&services, self.client_dir.clone(), &shutdown));
        }
        if self.forwarded_for {
            router = router.layer(axum::middleware::map_request(web::forwarded::believe));
        }
        let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
        let server =
            axum::serve(listener, router.into_make_service_with_connect_info::<SocketAddr>())
                .with_graceful_shutdown(shutdown.clone().cancelled_owned());

        // Through an outage the base map is served meanwhile; otherwise the schema comes first.
        let mut ready = self.prepare(&services).await?;
        if let Some(address) = self.notify_listen {
            tasks.spawn(
                shutdown
                    .clone()
                    .run_until_cancelled_owned(self.serve_subscribers(&services, address)?),
            );
        }
        self.survey.start(&services.survey, &tasks, &shutdown).await?;
        if let Some(address) = self.irc_listen {
            let listener = callbacks::bind(Some(address.ip()), address.port())
                .with_context(|| format!("cannot listen on {address}"))?;
            println!("IRC is at {}", listener.local_addr()?);
            tasks.spawn(
                shutdown
                    .clone()
                    .run_until_cancelled_owned(services.chat.clone().serve_irc(listener)),
            );
        }
        tasks.spawn(server.into_future());
        let work = async {
            while !ready {
                tokio::time::sleep(RETRY_EVERY).await;
                ready = self.prepare(&services).await?;
            }
            tasks.spawn(shutdown.clone().run_until_cancelled_owned(services.city.clone().run()));
            tasks.spawn(shutdown.clone().run_until_cancelled_owned(services.chat.clone().run()));
            if self.role != Role::Web {
                self.start_background_work(&services, &tasks, &shutdown);
            }
            // A database that is locked, full or gone again is no reason to stop serving.
            while self.role != Role::Worker && self.greet(&services).await.is_err() {
                tokio::time::sleep(RETRY_EVERY).await;
            }
            if self.role == Role::Worker {
                println!("The worker's health is at http://{}/healthz", services.site.listen);
            }
            std::future::pending().await
        };
        let outcome: Result<()> = tokio::select! {
            failed = work => failed,
            signalled = stop_signal() => signalled.context("cannot wait for signals"),
        };

        shutdown.cancel();
        tasks.close();
        _ = tokio::time::timeout(GRACE, tasks.wait()).await;
        _ = tokio::time::timeout(GRACE, services.city.store_hits(true)).await;
        _ = tokio::time::timeout(GRACE, db.close()).await;
        outcome
    }

    fn start_background_work(
        &self,
        services: &Services,
        tasks: &TaskTracker,
        shutdown: &CancellationToken,
    ) {
        let pace = Pace {
            requests_at_once: self.checks_at_once.get(),
            host_gap: Duration::from_millis(self.host_gap_ms.into()),
        };
        tasks.spawn(services.watches.clone().run(pace, shutdown.clone()));
        tasks.spawn(services.survey.clone().run(shutdown.clone()));
        tasks.spawn(services.robot.clone().run(shutdown.clone()));
        tasks.spawn(services.channels.clone().run(shutdown.clone()));
        tasks.spawn(shutdown.clone().run_until_cancelled_owned(services.notes.clone().run()));
        if let Some(folder) = self.sync_folder.clone() {
            let every = Duration::from_secs(self.sync_interval.into());
            let syncing = services.notes.clone().keep_folder_in_sync(folder, every);
            tasks.spawn(shutdown.clone().run_until_cancelled_owned(syncing));
        }
        let timed = services.clone();
        let mending = store::clock::after_each_setback(move || mend_times(timed.clone()));
        tasks.spawn(shutdown.clone().run_until_cancelled_owned(mending));
        let pruning = store::events::prune_hourly(services.db.clone(), store::events::KEPT_FOR);
        tasks.spawn(shutdown.clone().run_until_cancelled_owned(pruning));
    }

    fn serve_subscribers(
        &self,
        services: &Services,
        address: SocketAddr,
    ) -> Result<impl Future<Output = ()> + use<>> {
        let listener = callbacks::bind(Some(address.ip()), address.port())
            .with_context(|| format!("cannot listen on {address}"))?;
        let (address, folder) = (listener.local_addr()?, self.storage.folder()?);
        let record = folder.join(callbacks::FILE_NAME);
        let serving = services.callbacks.serve(listener, &folder, self.notify_interval);
        let serving = serving.with_context(|| format!("cannot use {}", record.display()))?;
        println!("Subscriptions are taken at {address} and kept in {}", record.display());
        Ok(serving)
    }

    /// False if the database is down just now.
    async fn prepare(&self, services: &Services) -> Result<bool> {
        match services.db.migrate().await {
            Ok(()) => {}
            Err(error) if error.is_outage() => {
                tracing::warn!(%error, "waiting for the database");
                return Ok(false);
            }
            Err(error) => bail!("cannot open the database: {error}"),
        }
        if let Some(domain) = &self.domain {
            services.peers.set_domain(domain).await?;
        }
        Ok(true)
    }

    async fn greet(&self, services: &Services) -> Result<(), Problem> {
        let address = services.site.address();
        let mut tx = services.db.begin().await?;
        store::settings::set(&mut tx, SITE_ADDRESS, &address).await?;
        tx.commit().await?;
        let code = services.accounts.first_sign_in_code().await?;
        println!("Cyberscape is at {address}");
        let Some(code) = code else { return Ok(()) };
        let link = sign_in_link(&address, &code);
        println!("Sign in as the owner with this link, which works once:\n\n    {link}\n");
        if let Ok(connection) = std::env::var("SSH_CONNECTION") {
            if services.site.is_local_only() {
                println!("{}", tunnel_advice(&connection, services.site.listen));
            }
        } else if !self.no_open
            && let Err(error) = open::that_detached(&link)
        {
            tracing::info!(%error, "no browser could be opened");
        }
        Ok(())
    }
}

async fn mend_times(services: Services) -> store::Result<()> {
    store::jobs::mend_times(&services.db).await?;
    services.watches.mend_times().await?;
    services.channels.mend_times().await?;
    services.survey.mend_times().await
}

/// `SSH_CONNECTION` holds the client's address and port, then the server's.
fn tunnel_advice(connection: &str, listen: SocketAddr) -> String {
    let mut server = connection.split(' ').skip(2);
    let (host, ssh_port) = (server.next().unwrap_or("HOST"), server.next().unwrap_or("22"));
    let user = std::env::var("USER").map(|user| user + "@").unwrap_or_default();
    let port = listen.port();
    format!(
        "First run this on your own machine:\n\n    ssh -N -p {ssh_port} -L {port}:{listen} {user}{host}\n"
    )
}

pub(super) async fn stop_signal() -> std::io::Result<()> {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let mut terminate = signal(SignalKind::terminate())?;
        tokio::select! {
            interrupted = tokio::signal::ctrl_c() => interrupted,
            _ = terminate.recv() => Ok(()),
        }
    }
    #[cfg(not(unix))]
    tokio::signal::ctrl_c().await
}
