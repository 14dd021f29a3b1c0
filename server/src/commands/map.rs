//! `export`, `basemap` and `synthetic`: the map from the command line, as the owner.

use std::io::Write;
use std::pin::pin;

use anyhow::{Context, Result};
use atlas::Prefix;
use city::{City, Format};
use futures::TryStreamExt;
use model::Caller;
use serde_json::json;
use store::Db;
use world::{Layer, Load, World};

use crate::commands::progress::waiting;
use crate::options::{Dns, Output, Storage};

pub(super) async fn open(
    storage: &Storage,
    resolver: net::Resolver,
) -> Result<(Db, World, Caller)> {
    let db = storage.open().await?;
    let owner = Caller::Account(accounts::Accounts::new(&db).owner().await?);
    Ok((db.clone(), World::new(db, resolver), owner))
}

#[derive(clap::Args)]
pub struct Export {
    /// Such as 192.0.2.0/24
    #[arg(required = true, value_name = "RANGE")]
    ranges: Vec<Prefix>,
    /// xml, csv or json
    #[arg(long, env = "CYBERSCAPE_FORMAT", default_value = "xml")]
    format: Format,
    #[command(flatten)]
    storage: Storage,
    #[command(flatten)]
    dns: Dns,
}

impl Export {
    pub async fn run(self) -> Result<()> {
        let (db, world, owner) = open(&self.storage, self.dns.resolver()).await?;
        world.reload_base_map().await?;
        let pages =
            City::new(&db, &world).export((&owner).into(), self.ranges, self.format).await?;
        let mut pages = pin!(pages);
        while let Some(page) = pages.try_next().await? {
            std::io::stdout().write_all(&page)?;
        }
        db.close().await;
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct BaseMap {
    /// A routing table: a file, or an http or https address
    #[arg(value_name = "FILE|URL", required_unless_present = "built_in")]
    table: Option<String>,
    /// Go back to the built-in routes
    #[arg(long, env = "CYBERSCAPE_BUILT_IN", value_parser = clap::builder::FalseyValueParser::new(), conflicts_with = "table")]
    built_in: bool,
    #[command(flatten)]
    storage: Storage,
    #[command(flatten)]
    dns: Dns,
    #[command(flatten)]
    output: Output,
}

impl BaseMap {
    pub async fn run(self) -> Result<()> {
        let (db, world, owner) = open(&self.storage, self.dns.resolver()).await?;
        let ranges = match self.table {
            Some(url) if url.contains("://") => {
                waiting("Fetching", world.fetch_base_map(&owner, &url)).await?
            }
            Some(path) => {
                let table = std::fs::read(&path).with_context(|| format!("cannot read {path}"))?;
                waiting("Reading", world.replace_base_map(&owner, Some(table.into()))).await?
            }
            None => world.replace_base_map(&owner, None).await?,
        };
        db.close().await;
        self.output.print(json!({ "ranges": ranges }), format!("The base map has {ranges} ranges."))
    }
}

#[derive(clap::Args)]
pub struct Synthetic {
    /// How many addresses, each with one name
    addresses: usize,
    #[arg(long, env = "CYBERSCAPE_SEED", default_value = "1")]
    seed: u64,
    #[command(flatten)]
    storage: Storage,
    #[command(flatten)]
    dns: Dns,
    #[command(flatten)]
    output: Output,
}

impl Synthetic {
    /// With `--json` it prints about this many of the hosts, for a benchmark to ask about.
    const SAMPLES: usize = 2000;

    pub async fn run(self) -> Result<()> {
        let (db, world, owner) = open(&self.storage, self.dns.resolver()).await?;
        let (mut load, mut samples, mut count) = (Load::default(), Vec::new(), 0_usize);
        for seen in world::synthetic::observations(self.seed).take(self.addresses) {
            load.push(&seen)?;
            if count.is_multiple_of(self.addresses.div_ceil(Self::SAMPLES)) {
                samples.push(json!({ "name": seen.name.as_ref().map(|name| name.as_str()), "address": seen.address }));
            }
            count += 1;
        }
        let mut tx = db.begin().await?;
        let source =
            world.create_source(&mut tx, &owner, Layer::Commons, "Synthetic world").await?;
        tx.commit().await?;
        waiting("Building", world.load(Layer::Commons, source.into(), load, |_| ())).await?;
        db.close().await;
        let text = format!("Added {count} made-up hosts to the commons.");
        self.output.print(json!({ "addresses": count, "samples": samples }), text)
    }
}
