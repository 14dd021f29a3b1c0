//! The three built programs, against each other and against plain sockets.

#![allow(clippy::unwrap_used)]

mod delivery;
mod record;
mod requests;

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use net::testing::DnsServer;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::net::{TcpListener, TcpStream};
use tokio::process::{Child, Command};

const PATIENCE: Duration = Duration::from_secs(60);

struct Server {
    process: Child,
    port: u16,
    _dns: DnsServer,
}

impl Server {
    async fn start(folder: &Path) -> Self {
        let dns = DnsServer::start().await;
        let mut process = Command::new(env!("CARGO_BIN_EXE_p1-server"))
            .args([
                "0",
                "--bind",
                "127.0.0.1",
                "--interval",
                "1",
                "--resolver",
                &dns.address().to_string(),
                "--dir",
            ])
            .arg(folder)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        assert!(lines.next_line().await.unwrap().unwrap().ends_with("subs.txt"));
        Self { process, port: last_word(&lines.next_line().await.unwrap().unwrap()), _dns: dns }
    }

    async fn connect(&self) -> Peer {
        Peer(BufReader::new(TcpStream::connect(("127.0.0.1", self.port)).await.unwrap()).lines())
    }

    async fn ask(&self, action: &str, port: u16, url: &str) -> bool {
        self.connect().await.ask(request(action, port, url).to_string().as_bytes()).await.unwrap()
    }

    async fn kill(mut self) {
        self.process.kill().await.unwrap();
    }
}

fn last_word(line: &str) -> u16 {
    line.rsplit(' ').next().unwrap().parse().unwrap()
}

fn request(action: &str, port: u16, url: &str) -> Value {
    json!({ "action": action, "ip": "127.0.0.1", "port": port, "url": url })
}

struct Peer(Lines<BufReader<TcpStream>>);

impl Peer {
    async fn send(&mut self, bytes: &[u8]) -> Option<()> {
        self.0.get_mut().write_all(bytes).await.ok()
    }

    /// `None` if the connection has ended.
    async fn reply(&mut self) -> Option<bool> {
        match &*tokio::time::timeout(PATIENCE, self.0.next_line()).await.unwrap().ok()?? {
            r#"{"returnvalue":"success"}"# => Some(true),
            r#"{"returnvalue":"fail"}"# => Some(false),
            other => panic!("not a reply: {other}"),
        }
    }

    async fn ask(&mut self, bytes: &[u8]) -> Option<bool> {
        self.send(bytes).await?;
        self.reply().await
    }
}

async fn listen(port: u16) -> (TcpListener, u16) {
    let listener = TcpListener::bind(("127.0.0.1", port)).await.unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}
