//! The `cyberscape` command.

mod api;
mod commands;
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
}

#[tokio::main]
async fn main() -> ExitCode {
    let arguments = Arguments::parse();
    tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::new(&arguments.log))
        .with_ansi(std::io::stderr().is_terminal())
        .with_writer(std::io::stderr)
        .init();
    match arguments.command.run().await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("cyberscape: {error:#}");
            ExitCode::FAILURE
        }
    }
}
