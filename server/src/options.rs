//! Options that several commands share.

use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::{Context, Result};
use app::server::{Services, Site};
use model::Caller;
use store::{Db, Location};

#[derive(clap::Args)]
pub struct Storage {
    /// The folder for stored data [default: the platform's data folder]
    #[arg(long, env = "CYBERSCAPE_DATA", value_name = "DIR")]
    data: Option<PathBuf>,
    /// Use this database instead of the SQLite file in the data folder: postgres://... or sqlite:FILE
    #[arg(long, env = "CYBERSCAPE_DATABASE_URL", value_name = "URL", hide_env_values = true)]
    database_url: Option<String>,
}

impl Storage {
    pub fn is_named(&self) -> bool {
        self.data.is_some() || self.database_url.is_some()
    }

    /// Makes the folder if it is absent, readable by this user alone.
    pub fn folder(&self) -> Result<PathBuf> {
        let platform =
            || Some(directories::ProjectDirs::from("", "", "cyberscape")?.data_dir().into());
        let folder =
            self.data.clone().or_else(platform).context("there is no home folder; pass --data")?;
        let mut builder = std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        let made = builder.recursive(true).create(&folder);
        made.with_context(|| format!("cannot make the data folder {}", folder.display()))?;
        Ok(folder)
    }

    pub fn location(&self) -> Result<Location> {
        match &self.database_url {
            Some(url) => url.parse().context("--database-url cannot be used"),
            None => Ok(Location::Sqlite(self.folder()?.join("cyberscape.db"))),
        }
    }

    /// For a command that acts as the owner.
    pub async fn services(&self, dns: &Dns) -> Result<(Services, Caller)> {
        let nowhere = Site { listen: ([127, 0, 0, 1], 0).into(), public_url: None };
        let services = Services::new(&self.open().await?, dns.resolver(), nowhere);
        let owner = Caller::Account(services.accounts.owner().await?);
        Ok((services, owner))
    }

    pub async fn open(&self) -> Result<Db> {
        Db::open(&self.location()?).await.context("cannot open the database")
    }
}

#[derive(clap::Args)]
pub struct Dns {
    /// Ask this DNS server, and no other [default: the system's]
    #[arg(long, env = "CYBERSCAPE_RESOLVER", value_name = "IP:PORT")]
    resolver: Option<SocketAddr>,
}

impl Dns {
    pub fn resolver(&self) -> net::Resolver {
        net::Resolver::new(self.resolver)
    }
}

#[derive(clap::Args)]
pub struct Output {
    /// Print JSON, for programs
    #[arg(long, env = "CYBERSCAPE_JSON", value_parser = clap::builder::FalseyValueParser::new())]
    pub json: bool,
}

impl Output {
    pub fn print(&self, json: impl serde::Serialize, text: impl std::fmt::Display) -> Result<()> {
        use std::io::Write;
        let line = if self.json { serde_json::to_string(&json)? } else { text.to_string() };
        Ok(writeln!(std::io::stdout(), "{line}")?)
    }
}
