//! One server process on loopback, with its own data and resolver.

use std::process::Stdio;
use std::time::Duration;

use futures::StreamExt;
use net::testing::DnsServer;
use reqwest::Method;
use serde_json::Value;
use store::Dialect;
use store::testing::Scratch;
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
    process: Option<Child>,
}

pub async fn eventually(mut done: impl AsyncFnMut() -> bool) {
    let wait = async {
        while !done().await {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(PATIENCE, wait).await.expect("it never happened");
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
        let mut command = self.command(&["serve", "--no-open", "--listen", "127.0.0.1:0"]);
        let mut process = command.args(options).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        self.url = loop {
            let line = lines.next_line().await.unwrap().expect("the server ended");
            if let Some(url) = line.strip_prefix("Cyberscape is at ") {
                break url.into();
            }
        };
        tokio::spawn(async move { while let Ok(Some(_)) = lines.next_line().await {} });
        self.process = Some(process);
    }

    /// As `kill -9` does.
    pub async fn kill(&mut self) {
        self.process.take().unwrap().kill().await.unwrap();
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

    pub async fn events(&self, token: &str, after: i64) -> Events {
        let url = format!("{}/api/v1/events?after={after}", self.url.replace("http", "ws"));
        let mut request = url.into_client_request().unwrap();
        request.headers_mut().insert("authorization", format!("Bearer {token}").parse().unwrap());
        Events(tokio_tungstenite::connect_async(request).await.unwrap().0)
    }
}

pub struct Events(
    tokio_tungstenite::WebSocketStream<tokio_tungstenite::MaybeTlsStream<tokio::net::TcpStream>>,
);

impl Events {
    /// `None` if the socket closes first.
    pub async fn next_of(&mut self, kind: &str) -> Option<Value> {
        loop {
            let message =
                tokio::time::timeout(PATIENCE, self.0.next()).await.expect("no such event came");
            if let Message::Text(text) = message?.ok()? {
                let frame: Value = serde_json::from_str(&text).unwrap();
                if frame["type"] == kind {
                    return Some(frame);
                }
            }
        }
    }
}
