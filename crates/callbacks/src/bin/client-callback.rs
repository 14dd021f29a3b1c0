//! Listens for notifications, and prints the page of each.

use std::net::IpAddr;

use anyhow::{Context, Result};
use callbacks::message::{Connection, Notification, Received};
use clap::Parser;

/// Prints the URL of each notification, one to a line
#[derive(Parser)]
#[command(name = "client-callback", version)]
struct Arguments {
    port: u16,
    /// Listen on this address [default: all interfaces]
    #[arg(long, value_name = "IP")]
    bind: Option<IpAddr>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let Arguments { port, bind } = Arguments::parse();
    let listener =
        callbacks::bind(bind, port).with_context(|| format!("cannot listen on port {port}"))?;
    eprintln!("Listening on port {}", listener.local_addr()?.port());
    loop {
        let (connection, from) = callbacks::accept(&listener).await;
        tokio::spawn(print_notifications(connection, from));
    }
}

async fn print_notifications(mut connection: Connection, from: IpAddr) {
    while let Some(received) = connection.receive().await {
        match received {
            Received::Message(Notification { action, url })
                if action.eq_ignore_ascii_case("notify") =>
            {
                // Anyone can connect, and must not be able to forge a line or steer the terminal.
                println!("{}", url.replace(char::is_control, "\u{fffd}"));
            }
            _ => eprintln!("Ignored a message from {from} that is not a notification"),
        }
    }
}
