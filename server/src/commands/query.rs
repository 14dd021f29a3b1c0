//! `query`: one question, asked of files or of everything that the owner can see.

use std::path::PathBuf;

use anyhow::{Context, Result};
use model::search::{Answer, Question, SourceReport};

use crate::commands::printable::one_line;
use crate::commands::progress::waiting;
use crate::options::{Dns, Output, Storage};

#[derive(clap::Args)]
pub struct Query {
    /// XML-QL, or with --words, plain words
    query: String,
    /// Search for plain words
    #[arg(long, env = "CYBERSCAPE_WORDS", value_parser = clap::builder::FalseyValueParser::new())]
    words: bool,
    /// Answer from this XML, JSON or CSV file instead of the stored data. May be repeated
    #[arg(long, env = "CYBERSCAPE_SOURCE", value_name = "NAME=FILE", value_parser = named_file, conflicts_with = "words")]
    source: Vec<(String, PathBuf)>,
    /// How many hops between servers it may go
    #[arg(long, env = "CYBERSCAPE_MAX_LAYERS", value_name = "N", default_value_t = 0)]
    max_layers: u32,
    #[arg(long, env = "CYBERSCAPE_TIMEOUT_MS", value_name = "MS", default_value_t = 10_000)]
    timeout_ms: u32,
    #[command(flatten)]
    storage: Storage,
    #[command(flatten)]
    dns: Dns,
    #[command(flatten)]
    output: Output,
}

fn named_file(text: &str) -> Result<(String, PathBuf)> {
    text.split_once('=')
        .map(|(name, file)| (name.into(), file.into()))
        .context("write it as NAME=FILE")
}

impl Query {
    pub async fn run(self) -> Result<()> {
        let question = Question {
            query: self.query,
            words: self.words,
            timeout_ms: Some(self.timeout_ms),
            max_layers: self.max_layers,
        };
        let answer = if self.source.is_empty() {
            let (services, owner) = self.storage.services(&self.dns).await?;
            let answer = waiting("Searching", services.search.ask(&owner, &question)).await;
            services.db.close().await;
            answer?
        } else {
            let read = |(name, path): (String, PathBuf)| {
                Ok((
                    name,
                    std::fs::read(&path)
                        .with_context(|| format!("cannot read {}", path.display()))?,
                ))
            };
            let files = self.source.into_iter().map(read).collect::<Result<_>>()?;
            waiting("Searching", search::answer_from_files(&question, files)).await?
        };
        if answer.partial {
            eprintln!("The answer is partial:");
            print_sources(&answer.sources, 1);
        }
        self.output.print(
            &answer,
            if self.words { hits(&answer).into() } else { std::borrow::Cow::from(&answer.xml) },
        )
    }
}

fn hits(answer: &Answer) -> String {
    let lines = answer.hits.iter().map(|hit| {
        [&hit.kind, &hit.title, &hit.url, &hit.snippet].map(|text| one_line(text)).join("\t")
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn print_sources(sources: &[SourceReport], depth: usize) {
    for SourceReport { name, status, rows, ms, error, sources, .. } in sources {
        let line = format!(
            "{name}: {status:?}, {rows} rows, {ms} ms. {}",
            error.as_deref().unwrap_or_default()
        );
        eprintln!("{}{}", "  ".repeat(depth), one_line(&line));
        print_sources(sources, depth + 1);
    }
}
