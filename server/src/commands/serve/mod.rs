//! `serve`: starts the web server and the background work, and stops them cleanly.

mod greeting;
mod options;

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use app::server::{Services, Site};
use axum::serve::ListenerExt;
use options::Role;
pub use options::Serve;
use store::Db;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use watch::Pace;

use crate::web;

/// How long requests and checks in progress may take to finish after a signal to stop.
const GRACE: Duration = Duration::from_secs(5);
const RETRY_EVERY: Duration = Duration::from_secs(1);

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
            while self.role != Role::Worker
                && greeting::greet(&services, !self.no_open).await.is_err()
            {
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
}

async fn mend_times(services: Services) -> store::Result<()> {
    store::jobs::mend_times(&services.db).await?;
    services.watches.mend_times().await?;
    services.channels.mend_times().await?;
    services.survey.mend_times().await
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
