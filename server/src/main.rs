//! The `cyberscape` command.

// `cargo install` ignores .cargo/config.toml, and so builds the views with their full, deep types.
#![recursion_limit = "512"]

mod account_export;
mod api;
mod commands;
mod memory;
mod moving;
mod options;
mod web;

use std::io::IsTerminal;
use std::process::ExitCode;

use clap::Parser;
use tracing_subscriber::EnvFilter;

#[derive(Parser)]
#[command(version, about)]
struct Arguments {
    #[command(subcommand)]
    command: commands::Command,
    /// What to log: a level, or directives such as `warn,watch=debug`
    #[arg(long, global = true, env = "CYBERSCAPE_LOG", default_value = "info,sqlx=warn")]
    log: String,
    /// Log one JSON object a line
    #[arg(long, global = true, env = "CYBERSCAPE_LOG_JSON", value_parser = clap::builder::FalseyValueParser::new())]
    log_json: bool,
}

#[tokio::main]
async fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let log = tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::new(&arguments.log))
        .with_ansi(std::io::stderr().is_terminal())
        .with_writer(std::io::stderr);
    if arguments.log_json {
        log.json().flatten_event(true).init()
    } else {
        log.init()
    }
    match arguments.command.run().await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("cyberscape: {error:#}");
            ExitCode::FAILURE
        }
    }
}
