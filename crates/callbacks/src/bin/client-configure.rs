//! Sends one subscribe or unsubscribe request, and prints the answer.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use callbacks::message::{Connection, Received, Reply, Request};
use clap::Parser;
use tokio::net::TcpStream;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// Subscribes a callback to a page, or unsubscribes it. Exits with 1 if the server answers `fail`,
/// and with 2 if it gives no answer
#[derive(Parser)]
#[command(name = "client-configure", version)]
struct Arguments {
    #[arg(value_parser = ["subscribe", "unsubscribe"], ignore_case = true)]
    action: String,
    server_ip: String,
    server_port: u16,
    callback_ip: String,
    callback_port: u16,
    url: String,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    match ask(Arguments::parse()).await {
        Ok(reply) => {
            println!("{}", reply.returnvalue.escape_debug());
            ExitCode::from(u8::from(!reply.is_success()))
        }
        Err(error) => {
            eprintln!("client-configure: {error:#}");
            ExitCode::from(2)
        }
    }
}

async fn ask(
    Arguments { action, server_ip, server_port, callback_ip, callback_port, url }: Arguments,
) -> Result<Reply> {
    let connect = async {
        tokio::time::timeout(CONNECT_TIMEOUT, TcpStream::connect((&*server_ip, server_port)))
            .await?
    };
    let stream: std::io::Result<_> = connect.await;
    let mut connection =
        Connection::new(stream.with_context(|| {
            format!("cannot reach the server at {server_ip} port {server_port}")
        })?);
    let request =
        Request { action: action.to_lowercase(), ip: callback_ip, port: callback_port.into(), url };
    connection.send(&request).await.context("cannot send the request")?;
    // Some servers read until the client has finished, and others take that for its leaving.
    let reply = match tokio::time::timeout(Duration::from_secs(2), connection.receive()).await {
        Ok(reply) => reply,
        Err(_) => {
            connection.finish_sending().await;
            connection.receive().await
        }
    };
    match reply {
        Some(Received::Message(reply)) => Ok(reply),
        Some(Received::Malformed) => bail!("the server's answer is not one of this protocol's"),
        None => bail!("the server did not answer"),
    }
}
