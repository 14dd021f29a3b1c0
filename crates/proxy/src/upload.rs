//! The proxy on a person's own machine: it keeps its counts in a file, and uploads them when it can.
//!
//! A batch is on disk, under its id, before it is sent, and leaves only once the server has it. So
//! neither a crash nor a lost answer doubles a count.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use model::survey::{ProxyRules, VisitBatch, Visits};
use model::{Problem, Timestamp};
use net::{Fetcher, HeaderValue, Method, Reach, Request, Url, header};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use crate::{Gate, Pass, Tally};

const COUNTS_FILE: &str = "proxy-counts.json";
const PAUSE_FILE: &str = "proxy-paused";
const SAVE_EVERY: Duration = Duration::from_secs(1);
/// Also how soon rules that were changed on the server apply here.
const CALL_AT_LEAST_EVERY: Duration = Duration::from_secs(60);
const UPLOAD_TIMEOUT: Duration = Duration::from_secs(5);
const MOST_IN_A_BATCH: usize = 4000;

/// Stops or resumes counting by the proxy that keeps its counts in `folder`, even across restarts.
pub fn set_paused(folder: &Path, paused: bool) -> io::Result<()> {
    let marker = folder.join(PAUSE_FILE);
    fs::write(&marker, "")?;
    if paused { Ok(()) } else { fs::remove_file(marker) }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Kept {
    sending: Option<VisitBatch>,
    waiting: Vec<Visits>,
    /// The account's, as last heard.
    rules: ProxyRules,
}

pub struct Uploader {
    folder: PathBuf,
    never: Vec<String>,
    tally: Arc<Tally>,
    kept: Kept,
    _lock: File,
}

/// Admits this machine only.
struct OwnMachine(Arc<Tally>);

impl Gate for OwnMachine {
    fn admit<'a>(
        &'a self,
        client: IpAddr,
        _: Option<&'a str>,
    ) -> BoxFuture<'a, Result<Pass, Problem>> {
        let pass =
            client.is_loopback().then(|| Pass { reach: Reach::Owner, tally: self.0.clone() });
        let refusal = || Problem::Forbidden("This proxy serves its own machine only.".into());
        std::future::ready(pass.ok_or_else(refusal)).boxed()
    }
}

impl Uploader {
    /// `never` adds to the account's list of hosts that are not recorded, and stays on this machine.
    pub fn open(folder: PathBuf, never: Vec<String>) -> io::Result<Self> {
        let lock = File::create(folder.join("proxy.lock"))?;
        lock.try_lock().map_err(|_| io::Error::other("another proxy keeps its counts there"))?;
        let kept = match fs::read(folder.join(COUNTS_FILE)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Kept::default(),
            read => serde_json::from_slice(&read?)?,
        };
        let uploader = Self { folder, never, tally: Arc::default(), kept, _lock: lock };
        uploader.apply_rules();
        Ok(uploader)
    }

    pub fn gate(&self) -> Arc<dyn Gate> {
        Arc::new(OwnMachine(self.tally.clone()))
    }

    /// With no server, counts are only kept. Saves once more on shutdown.
    pub async fn run(
        mut self,
        fetcher: Fetcher,
        server: Option<(Url, String)>,
        shutdown: CancellationToken,
    ) -> io::Result<()> {
        let (mut saved, mut called_at, mut was_reached) =
            (self.kept.clone(), Timestamp::default(), true);
        loop {
            let is_last = shutdown.is_cancelled();
            self.apply_rules();
            self.gather(Timestamp::now().since(called_at) > CALL_AT_LEAST_EVERY);
            if self.kept != saved {
                tokio::task::block_in_place(|| self.save())?;
                saved = self.kept.clone();
            }
            if is_last {
                return Ok(());
            }
            if let (Some((server, token)), Some(batch)) = (&server, &self.kept.sending) {
                let sent = send(&fetcher, server, token, batch).await;
                if let (Err(error), true) = (&sent, was_reached) {
                    tracing::warn!(%error, "counts are kept here until they can be uploaded");
                }
                was_reached = sent.is_ok();
                if let Ok(rules) = sent {
                    (self.kept.sending, self.kept.rules, called_at) =
                        (None, rules, Timestamp::now());
                }
            }
            shutdown.run_until_cancelled(tokio::time::sleep(SAVE_EVERY)).await;
        }
    }

    fn apply_rules(&self) {
        let mut rules = self.kept.rules.clone();
        rules.paused |= self.folder.join(PAUSE_FILE).exists();
        rules.never.extend_from_slice(&self.never);
        self.tally.set_rules(rules);
    }

    fn gather(&mut self, is_call_due: bool) {
        let (kept, counted) = (&mut self.kept, self.tally.take());
        if !counted.is_empty() {
            let all = Tally::default();
            all.put_back(kept.waiting.drain(..).chain(counted));
            kept.waiting = all.take();
        }
        if kept.sending.is_none() && (is_call_due || !kept.waiting.is_empty()) {
            let visits = kept.waiting.split_off(kept.waiting.len().saturating_sub(MOST_IN_A_BATCH));
            let id = format!("{:016x}", RandomState::new().hash_one(Timestamp::now()));
            kept.sending = Some(VisitBatch { id, visits });
        }
    }

    fn save(&self) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&serde_json::to_vec(&self.kept)?)?;
        file.as_file().sync_all()?;
        Ok(file.persist(self.folder.join(COUNTS_FILE)).map(drop)?)
    }
}

async fn send(
    fetcher: &Fetcher,
    server: &Url,
    token: &str,
    batch: &VisitBatch,
) -> Result<ProxyRules, Box<dyn std::error::Error + Send + Sync>> {
    let mut request = Request::get(server.join("/api/v1/proxy/visits")?, Reach::Owner);
    (request.method, request.body) = (Method::POST, Some(serde_json::to_vec(batch)?.into()));
    (request.follow_redirects, request.limits.total) = (false, UPLOAD_TIMEOUT);
    request
        .headers
        .insert(header::AUTHORIZATION, HeaderValue::try_from(format!("Bearer {token}"))?);
    let reply = fetcher.fetch(&request).await?;
    reply.successful()?;
    Ok(serde_json::from_slice(&reply.body)?)
}
