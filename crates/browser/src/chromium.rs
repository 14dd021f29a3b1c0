//! A Chromium process, and the DevTools protocol over its pipe: JSON messages, each ended by a NUL.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::sync::{Mutex, mpsc, oneshot};
use tokio_util::task::AbortOnDropHandle;

use crate::Error;

const PROGRAMS: [&str; 5] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];

const FLAGS: [&str; 14] = [
    "--headless",
    "--remote-debugging-pipe",
    "--window-size=1280,900",
    "--hide-scrollbars",
    "--disable-gpu",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--js-flags=--max-old-space-size=512",
    // What cannot be intercepted, such as WebSockets and WebRTC, goes to a proxy that has no address.
    "--proxy-server=http://nowhere.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
];

/// Chromium speaks on descriptors 3 and 4, and refuses to run as root with its sandbox on.
const LAUNCH: &str = r#"[ "$(id -u)" = 0 ] && set -- "$@" --no-sandbox
    "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1; rm -rf "$PROFILE""#;

/// Dropping it closes the pipe, upon which Chromium ends and its profile is removed.
pub(crate) struct Chromium {
    pub connection: Connection,
    _process: Child,
    _reader: AbortOnDropHandle<()>,
}

#[derive(Clone)]
pub(crate) struct Connection(Arc<Shared>);

struct Shared {
    pipe: Mutex<(ChildStdin, u64)>,
    /// `None` once Chromium has gone.
    waiting: Mutex<Option<HashMap<u64, oneshot::Sender<Value>>>>,
}

fn crashed(cause: impl ToString) -> Error {
    Error::Crashed(cause.to_string())
}

impl Chromium {
    /// Also returns the events that Chromium sends.
    pub fn start() -> Result<(Self, mpsc::UnboundedReceiver<Value>), Error> {
        let named = std::env::var_os("CYBERSCAPE_CHROMIUM").map(PathBuf::from);
        let program = named.or_else(|| PROGRAMS.iter().find_map(|name| which::which(name).ok()));
        let program = program.ok_or(Error::NotInstalled)?;
        let profile = tempfile::tempdir().map_err(crashed)?.keep();
        let mut process = Command::new("sh")
            .args(["-c", LAUNCH, "sh"])
            .arg(program)
            .args(FLAGS)
            .arg(format!("--user-data-dir={}", profile.display()))
            .env("PROFILE", &profile)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(crashed)?;
        let (input, output) = process
            .stdin
            .take()
            .zip(process.stdout.take())
            .ok_or_else(|| crashed("it has no pipe"))?;
        let connection = Connection(Arc::new(Shared {
            pipe: Mutex::new((input, 0)),
            waiting: Mutex::new(Some(HashMap::new())),
        }));
        let (sender, events) = mpsc::unbounded_channel();
        let reader = AbortOnDropHandle::new(tokio::spawn(connection.clone().read(output, sender)));
        Ok((Self { connection, _process: process, _reader: reader }, events))
    }
}

impl Connection {
    /// Without a session, the command is for the browser as a whole.
    pub async fn call(
        &self,
        session: Option<&str>,
        method: &str,
        params: Value,
    ) -> Result<Value, Error> {
        let gone = || crashed("it ended unexpectedly");
        let (sender, reply) = oneshot::channel();
        {
            let (pipe, last_id) = &mut *self.0.pipe.lock().await;
            *last_id += 1;
            self.0.waiting.lock().await.as_mut().ok_or_else(gone)?.insert(*last_id, sender);
            let mut message = json!({ "id": *last_id, "method": method, "params": params });
            if let Some(session) = session {
                message["sessionId"] = session.into();
            }
            pipe.write_all(format!("{message}\0").as_bytes()).await.map_err(|_| gone())?;
        }
        let mut reply = reply.await.map_err(|_| gone())?;
        match reply["error"]["message"].as_str() {
            Some(refusal) => Err(crashed(refusal)),
            None => Ok(reply["result"].take()),
        }
    }

    async fn read(self, output: ChildStdout, events: mpsc::UnboundedSender<Value>) {
        let mut messages = BufReader::new(output).split(0);
        while let Ok(Some(message)) = messages.next_segment().await {
            let message: Value = serde_json::from_slice(&message).unwrap_or_default();
            match message["id"].as_u64() {
                Some(id) => {
                    let caller = self
                        .0
                        .waiting
                        .lock()
                        .await
                        .as_mut()
                        .and_then(|waiting| waiting.remove(&id));
                    caller.map(|caller| caller.send(message));
                }
                None => _ = events.send(message),
            }
        }
        *self.0.waiting.lock().await = None;
    }
}
