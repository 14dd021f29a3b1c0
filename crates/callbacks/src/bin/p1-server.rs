//! The protocol's server, alone: the product's scheduler and fetcher on a database under `cache/`.

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use accounts::Accounts;
use anyhow::{Context, Result};
use callbacks::{Callbacks, DEFAULT_INTERVAL_SECONDS, FILE_NAME};
use clap::Parser;
use net::{Fetcher, Resolver};
use store::{Db, Location};
use tokio_util::sync::CancellationToken;
use watch::{Pace, Watches};
use world::World;

/// Tells subscribers when the pages that they subscribed to change
#[derive(Parser)]
#[command(name = "p1-server", version)]
struct Arguments {
    port: u16,
    /// Listen on this address [default: all interfaces]
    #[arg(long, value_name = "IP")]
    bind: Option<IpAddr>,
    /// Where to keep subs.txt and cache/ [default: this program's own folder]
    #[arg(long)]
    dir: Option<PathBuf>,
    /// How often each page is checked
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_INTERVAL_SECONDS, value_parser = clap::value_parser!(u32).range(1..=31_536_000))]
    interval: u32,
    /// Ask this DNS server, and no other [default: the system's]
    #[arg(long, env = "CYBERSCAPE_RESOLVER", value_name = "IP:PORT")]
    resolver: Option<SocketAddr>,
}

/// Any way of stopping it is safe, so it handles no signal.
#[tokio::main]
async fn main() -> Result<()> {
    let Arguments { port, bind, dir, interval, resolver } = Arguments::parse();
    tracing_subscriber::fmt()
        .with_env_filter("info,sqlx=warn")
        .with_ansi(false)
        .with_writer(std::io::stderr)
        .init();
    let folder = match dir {
        Some(folder) => folder,
        None => std::env::current_exe()?.parent().context("the program is in no folder")?.into(),
    };
    let (cache, record) = (folder.join("cache"), folder.join(FILE_NAME));
    std::fs::create_dir_all(&cache).with_context(|| format!("cannot make {}", cache.display()))?;
    let db = Db::open(&Location::Sqlite(cache.join("pages.db")))
        .await
        .context("cache/ cannot be used; it is safe to delete")?;

    let resolver = Resolver::new(resolver);
    let (accounts, fetcher) = (Accounts::new(&db), Fetcher::new(resolver.clone()));
    let watches = Watches::new(&db, &accounts, &World::new(db.clone(), resolver), &fetcher);
    let listener =
        callbacks::bind(bind, port).with_context(|| format!("cannot listen on port {port}"))?;
    let port = listener.local_addr()?.port();
    let serving = Callbacks::new(&db, &accounts, &watches, fetcher.guard())
        .serve(listener, &folder, interval);
    let serving = serving.with_context(|| format!("cannot use {}", record.display()))?;
    println!(
        "Subscriptions are kept in {}\nListening on port {port}",
        std::path::absolute(record)?.display()
    );

    // Every page is due each interval, however many share a host.
    let pace = Pace { host_gap: Duration::ZERO, ..Pace::default() };
    tokio::spawn(watches.run(pace, CancellationToken::new()));
    tokio::spawn(store::events::prune_hourly(db, Duration::from_secs(60 * 60)));
    serving.await;
    Ok(())
}
