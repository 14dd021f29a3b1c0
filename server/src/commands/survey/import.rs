//! `import` and `spool`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::builder::FalseyValueParser;
use model::survey::ImportOptions;
use model::{Problem, counted};
use serde_json::json;
use survey::{Census, Spooled};

use super::{Common, with_bar};

#[derive(clap::Args)]
struct Reading {
    /// Also publish the public addresses to the commons
    #[arg(long, env = "CYBERSCAPE_COMMONS", value_parser = FalseyValueParser::new())]
    commons: bool,
    /// Look nothing up: names without an address wait in the dock
    #[arg(long, env = "CYBERSCAPE_NO_RESOLVE", value_parser = FalseyValueParser::new())]
    no_resolve: bool,
    /// The zone of a zone file that does not name it
    #[arg(long, env = "CYBERSCAPE_ORIGIN", value_name = "ZONE")]
    origin: Option<String>,
}

impl Reading {
    fn options(&self, name: String) -> ImportOptions {
        ImportOptions {
            name,
            commons: self.commons,
            no_resolve: self.no_resolve,
            origin: self.origin.clone(),
        }
    }
}

#[derive(clap::Args)]
pub struct Import {
    /// History, bookmarks, HAR, logs, hosts or zone files, nmap XML, zdns, CSV or exports
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    common: Common,
}

impl Import {
    /// A file that is refused does not stop the others, but fails the command.
    pub async fn run(self) -> Result<()> {
        let (db, survey, owner) = self.common.open().await?;
        let total = (self.files.len() > 1).then(Census::default);
        let (mut counts, mut skipped, mut refused) = ((0, 0), 0, 0);
        for path in &self.files {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let import = survey::Import {
                total: total.clone(),
                ..survey::Import::new(path, self.reading.options(name.clone()))
            };
            match with_bar(&name, async |reporter| survey.import(&owner, import, reporter).await)
                .await?
            {
                Ok(imported) => {
                    imported.notes.iter().for_each(|note| eprintln!("{}: {note}", path.display()));
                    (counts, skipped) =
                        ((imported.addresses, imported.names), skipped + imported.skipped);
                }
                Err(refusal @ Problem::Invalid { .. }) => {
                    eprintln!("{}: {refusal}", path.display());
                    refused += 1;
                }
                Err(problem) => return Err(problem.into()),
            }
        }
        db.close().await;
        let (addresses, names) = total.map_or(Ok(counts), |total| total.count_into(None))?;
        if refused < self.files.len() {
            let [said_addresses, said_names, said_skipped] =
                [(addresses, "address"), (names, "name"), (skipped, "record")]
                    .map(|(count, noun)| counted(count, noun));
            let text =
                format!("Imported {said_addresses} and {said_names}; skipped {said_skipped}.");
            self.common.output.print(
                json!({ "addresses": addresses, "names": names, "skipped": skipped }),
                text,
            )?;
        }
        ensure!(refused == 0, "{} could not be imported", counted(refused as u64, "file"));
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct Spool {
    #[arg(env = "CYBERSCAPE_SPOOL", value_name = "DIR")]
    folder: PathBuf,
    /// Delete loaded files instead of moving them to DIR/archive
    #[arg(long, env = "CYBERSCAPE_SPOOL_DELETE", value_parser = FalseyValueParser::new())]
    delete: bool,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    common: Common,
}

impl Spool {
    pub async fn run(self) -> Result<()> {
        let (db, survey, _) = self.common.open().await?;
        let spool = survey::Spool {
            folder: self.folder,
            delete: self.delete,
            options: self.reading.options(String::new()),
        };
        let outcomes =
            with_bar("Spool", async |reporter| survey.read_spool(&spool, reporter).await).await??;
        db.close().await;
        for (file, outcome) in outcomes {
            let (json, text) = match outcome {
                Spooled::Loaded(imported) => {
                    (json!({ "file": file, "loaded": imported }), imported.to_string())
                }
                Spooled::Waiting => {
                    (json!({ "file": file, "waiting": true }), "It is still being written.".into())
                }
                Spooled::SetAside(reason) => {
                    (json!({ "file": file, "set_aside": reason }), format!("Set aside. {reason}"))
                }
            };
            self.common.output.print(json, format!("{file}: {text}"))?;
        }
        Ok(())
    }
}
