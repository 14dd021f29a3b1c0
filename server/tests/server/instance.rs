//! One server process on loopback, with its own data and resolver.

use std::process::Stdio;
use std::time::Duration;

use futures::{SinkExt, StreamExt};
use net::testing::DnsServer;
use reqwest::Method;
use serde_json::Value;
use store::Dialect;
use store::testing::{Scratch, eventually};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;

const PATIENCE: Duration = Duration::from_secs(60);

pub struct Instance {
    pub scratch: Scratch,
    pub dns: DnsServer,
    pub url: String,
    /// The owner's.
    pub token: String,
    pub http: reqwest::Client,
    process: Option<Process>,
}

impl Instance {
    pub async fn running(dialect: Dialect) -> Self {
        let mut instance = Self::stopped(Scratch::new(dialect).await).await;
        instance.start(&[]).await;
        instance
    }

    #[expect(deprecated, reason = "the provider that the product is built with")]
    pub async fn stopped(scratch: Scratch) -> Self {
        _ = rustls::crypto::ring::default_provider().install_default();
        let http = reqwest::Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .build()
            .unwrap();
        let (url, token) = Default::default();
        let mut instance =
            Self { scratch, dns: DnsServer::start().await, url, token, http, process: None };
        instance.token = instance.run(&["token"]).await;
        instance
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cyberscape"));
        command
            .args(arguments)
            .env("CYBERSCAPE_DATA", self.scratch.folder.path())
            .env("CYBERSCAPE_DATABASE_URL", &self.scratch.url)
            .env("CYBERSCAPE_RESOLVER", self.dns.address().to_string())
            .env("CYBERSCAPE_LOG", "off")
            .kill_on_drop(true);
        command
    }

    /// Runs a command on the same data, and returns what it prints.
    pub async fn run(&self, arguments: &[&str]) -> String {
        let output = self.command(arguments).output().await.unwrap();
        assert!(
            output.status.success(),
            "{arguments:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap().trim().into()
    }

    pub async fn start(&mut self, options: &[&str]) {
        let process = self.another_process(options).await;
        self.url = process.url.clone();
        self.process = Some(process);
    }

    /// One more `serve` on the same data.
    pub async fn another_process(&self, options: &[&str]) -> Process {
        Process::start(self.serve().args(options)).await
    }

    pub fn serve(&self) -> Command {
        self.command(&["serve", "--no-open", "--listen", "127.0.0.1:0"])
    }

    /// As `kill -9` does.
    pub async fn kill(&mut self) {
        self.process.take().unwrap().child.kill().await.unwrap();
    }

    /// As the owner, under `/api/v1`.
    pub fn request(&self, method: Method, path: &str) -> reqwest::RequestBuilder {
        self.http.request(method, format!("{}/api/v1{path}", self.url)).bearer_auth(&self.token)
    }

    /// Requires success. An empty reply is `Value::Null`.
    pub async fn call(&self, method: Method, path: &str, body: Value) -> Value {
        let reply = self.request(method, path).json(&body).send().await.unwrap();
        let (status, text) = (reply.status(), reply.text().await.unwrap());
        assert!(status.is_success(), "{path}: {status} {text}");
        serde_json::from_str(&text).unwrap_or_default()
    }

    pub async fn get(&self, path: &str) -> Value {
        self.request(Method::GET, path)
            .send()
            .await
            .unwrap()
            .error_for_status()
            .unwrap()
            .json()
            .await
            .unwrap()
    }

    pub async fn post(&self, path: &str, body: Value) -> Value {
        self.call(Method::POST, path, body).await
    }

    /// Puts `pantry.example` at 11.0.0.1 in the caller's layer.
    pub async fn add_place(&self) {
        let import =
            self.request(Method::POST, "/survey/imports").body("11.0.0.1 pantry.example\n");
        let job: Value = import.send().await.unwrap().json().await.unwrap();
        eventually(async || self.get(&format!("/jobs/{}", job["id"])).await["state"] == "done")
            .await;
    }

    pub async fn events(&self, token: &str, after: i64) -> Socket {
        Socket::open(&self.url, &format!("/events?after={after}"), Some(token)).await
    }
}

/// Killed when it is dropped.
pub struct Process {
    pub child: Child,
    pub url: String,
}

impl Process {
    pub async fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let url = loop {
            let line = lines.next_line().await.unwrap().expect("the server ended");
            if let Some((_, address)) = line.split_once(" is at http") {
                break format!("http{}", address.trim_end_matches("/healthz"));
            }
        };
        tokio::spawn(async move { while let Ok(Some(_)) = lines.next_line().await {} });
        Self { child, url }
    }

    pub async fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.child.id().unwrap());
        assert!(Command::new("sh").args(["-c", &kill]).status().await.unwrap().success());
    }
}

pub struct Socket(
    tokio_tungstenite::WebSocketStream<tokio_tungstenite::MaybeTlsStream<tokio::net::TcpStream>>,
);

impl Socket {
    pub async fn open(site: &str, path: &str, token: Option<&str>) -> Self {
        let url = format!("{}/api/v1{path}", site.replace("http", "ws"));
        let mut request = url.into_client_request().unwrap();
        if let Some(token) = token {
            request
                .headers_mut()
                .insert("authorization", format!("Bearer {token}").parse().unwrap());
        }
        Self(tokio_tungstenite::connect_async(request).await.unwrap().0)
    }

    pub async fn send(&mut self, frame: Value) {
        self.0.send(Message::text(frame.to_string())).await.unwrap();
    }

    pub async fn next_of(&mut self, kind: &str) -> Option<Value> {
        self.next_where(|frame| frame["type"] == kind).await
    }

    /// `None` if the socket closes first.
    pub async fn next_where(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Option<Value> {
        let wait = async {
            loop {
                if let Message::Text(text) = self.0.next().await?.ok()? {
                    let frame = serde_json::from_str(&text).unwrap();
                    if is_wanted(&frame) {
                        return Some(frame);
                    }
                }
            }
        };
        tokio::time::timeout(PATIENCE, wait).await.expect("no such frame came")
    }
}
