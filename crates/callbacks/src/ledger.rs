//! `subs.txt`, kept by one thread. Nothing is answered before it is on disk, and requests that
//! queue up share one sync.
//!
//! The cost of a change does not grow with the file: a subscription is appended, and a removed one
//! is blanked where it stands. A line comes into force, or leaves it, by its first byte alone, which
//! is `#` while the rest is being written. So a kill at any moment leaves no half line in force.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};

use model::Problem;
use tokio::sync::{mpsc, oneshot};

use crate::subscription::{Key, Subscription};

pub const FILE_NAME: &str = "subs.txt";
const HEADING: &str = "# Callback address, callback port, page, and who asked. Edit only while the server is stopped.";
const MOST_PER_REQUESTER: usize = 10_000;
const MOST_FROM_THIS_MACHINE: usize = 1_000_000;
const REQUESTS_PER_SYNC: usize = 1024;

/// Sent before the request that caused it is answered.
pub(crate) enum Amendment {
    Added(Subscription),
    Removed(Subscription),
}

enum Command {
    Add(Subscription, oneshot::Sender<bool>),
    Remove(Vec<Key>, oneshot::Sender<bool>),
    Search(String, usize, oneshot::Sender<(Vec<Subscription>, u64)>),
}

#[derive(Clone)]
pub(crate) struct Ledger(Sender<Command>);

impl Ledger {
    /// Sends an amendment for each subscription in the file.
    pub fn open(folder: &Path, amendments: mpsc::UnboundedSender<Amendment>) -> io::Result<Self> {
        let keeper = Keeper::open(folder, amendments)?;
        let (commands, queue) = channel();
        std::thread::Builder::new().name("subs.txt".into()).spawn(move || keeper.run(&queue))?;
        Ok(Self(commands))
    }

    /// False if the requester has too many. Adding what is there already succeeds.
    pub async fn add(&self, subscription: Subscription) -> Result<bool, Problem> {
        self.ask(|reply| Command::Add(subscription, reply)).await
    }

    /// False if none of them was there.
    pub async fn remove(&self, keys: Vec<Key>) -> Result<bool, Problem> {
        self.ask(|reply| Command::Remove(keys, reply)).await
    }

    /// The first `limit` whose line holds `text`, and how many do.
    pub async fn search(
        &self,
        text: &str,
        limit: usize,
    ) -> Result<(Vec<Subscription>, u64), Problem> {
        self.ask(|reply| Command::Search(text.into(), limit, reply)).await
    }

    async fn ask<T>(
        &self,
        command: impl FnOnce(oneshot::Sender<T>) -> Command,
    ) -> Result<T, Problem> {
        let (reply, answer) = oneshot::channel();
        _ = self.0.send(command(reply));
        answer.await.map_err(|_| Problem::Unavailable(format!("{FILE_NAME} cannot be written.")))
    }
}

struct Line {
    requester: IpAddr,
    offset: u64,
    length: usize,
}

struct Keeper {
    /// Locked, so that two servers cannot keep one file.
    folder: File,
    path: PathBuf,
    /// `None` after a failed write, until the file has been written anew.
    file: Option<File>,
    end: u64,
    blank_bytes: u64,
    lines: BTreeMap<Key, Line>,
    counts: HashMap<IpAddr, usize>,
    /// Comments and lines that could not be read, kept as they are.
    foreign: Vec<u8>,
    amendments: mpsc::UnboundedSender<Amendment>,
}

impl Keeper {
    fn open(folder: &Path, amendments: mpsc::UnboundedSender<Amendment>) -> io::Result<Self> {
        let (path, folder) = (folder.join(FILE_NAME), File::open(folder)?);
        folder.try_lock().map_err(|_| io::Error::other("another server is using it"))?;
        let bytes = if path.try_exists()? { fs::read(&path)? } else { HEADING.into() };
        let (lines, counts, foreign) = Default::default();
        let mut keeper = Self {
            folder,
            path,
            file: None,
            end: 0,
            blank_bytes: 0,
            lines,
            counts,
            foreign,
            amendments,
        };
        for (index, line) in bytes.split(|byte| *byte == b'\n').enumerate() {
            let text = String::from_utf8_lossy(line);
            let text = text.trim_start_matches('\u{feff}').trim();
            match text.parse::<Subscription>() {
                Ok(subscription) if keeper.lines.contains_key(&subscription.key) => continue,
                Ok(subscription) => {
                    keeper.note(&subscription, 0, 0);
                    _ = keeper.amendments.send(Amendment::Added(subscription));
                    continue;
                }
                Err(_) if matches!(text, "" | "#") => continue,
                Err(_) if text.starts_with('#') => {}
                Err(why) => {
                    tracing::warn!("line {} of {FILE_NAME} is kept but not used: {why}", index + 1)
                }
            }
            keeper.foreign.extend([line, b"\n"].concat());
        }
        keeper.rewrite()?;
        Ok(keeper)
    }

    fn run(mut self, queue: &Receiver<Command>) {
        while let Ok(first) = queue.recv() {
            let batch = std::iter::once(first).chain(queue.try_iter().take(REQUESTS_PER_SYNC));
            let mut done = Vec::new();
            // On failure the replies are dropped, which their callers take as `fail`.
            match self.apply(batch, &mut done) {
                Ok(replies) => {
                    done.into_iter().for_each(|amendment| _ = self.amendments.send(amendment));
                    replies.into_iter().for_each(|(reply, success)| _ = reply.send(success));
                }
                Err(error) => {
                    tracing::error!(%error, "cannot write {FILE_NAME}");
                    self.undo(done);
                }
            }
        }
    }

    fn apply(
        &mut self,
        batch: impl Iterator<Item = Command>,
        done: &mut Vec<Amendment>,
    ) -> io::Result<Vec<(oneshot::Sender<bool>, bool)>> {
        if self.file.is_none() || self.blank_bytes > self.end / 2 + 4096 {
            self.rewrite()?;
        }
        let (mut replies, mut to_blank) = (Vec::new(), Vec::new());
        for command in batch {
            match command {
                Command::Add(subscription, reply) => {
                    replies.push((reply, self.add(subscription, done)?))
                }
                Command::Remove(keys, reply) => {
                    let before = to_blank.len();
                    for key in keys {
                        let Some(line) = self.forget(&key) else { continue };
                        done.push(Amendment::Removed(Subscription {
                            key,
                            requester: line.requester,
                        }));
                        self.write_at(line.offset, b"#")?;
                        to_blank.push(line);
                    }
                    replies.push((reply, to_blank.len() > before));
                }
                Command::Search(text, limit, reply) => {
                    let mut found = self
                        .subscriptions()
                        .filter(|found| text.is_empty() || found.to_string().contains(&text));
                    let first = Vec::from_iter(found.by_ref().take(limit));
                    let total = (first.len() + found.count()) as u64;
                    _ = reply.send((first, total));
                }
            }
        }
        if let Some(file) = self.file.as_ref().filter(|_| !done.is_empty()) {
            file.sync_data()?;
        }
        for line in to_blank {
            self.write_at(line.offset + 1, &vec![b' '; line.length - 1])?;
            self.blank_bytes += line.length as u64 + 1;
        }
        Ok(replies)
    }

    fn add(&mut self, subscription: Subscription, done: &mut Vec<Amendment>) -> io::Result<bool> {
        if self.lines.contains_key(&subscription.key) {
            return Ok(true);
        }
        let most = if subscription.requester.is_loopback() {
            MOST_FROM_THIS_MACHINE
        } else {
            MOST_PER_REQUESTER
        };
        if self.counts.get(&subscription.requester).is_some_and(|count| *count >= most) {
            return Ok(false);
        }
        let (line, offset) = (subscription.to_string(), self.end);
        self.write_at(offset, format!("#{}\n", &line[1..]).as_bytes())?;
        self.write_at(offset, &line.as_bytes()[..1])?;
        self.end += line.len() as u64 + 1;
        self.note(&subscription, offset, line.len());
        done.push(Amendment::Added(subscription));
        Ok(true)
    }

    fn undo(&mut self, done: Vec<Amendment>) {
        self.file = None;
        for amendment in done.into_iter().rev() {
            match amendment {
                Amendment::Added(subscription) => _ = self.forget(&subscription.key),
                Amendment::Removed(subscription) => self.note(&subscription, 0, 0),
            }
        }
    }

    fn note(&mut self, subscription: &Subscription, offset: u64, length: usize) {
        *self.counts.entry(subscription.requester).or_default() += 1;
        self.lines.insert(
            subscription.key.clone(),
            Line { requester: subscription.requester, offset, length },
        );
    }

    fn forget(&mut self, key: &Key) -> Option<Line> {
        let line = self.lines.remove(key)?;
        self.counts.entry(line.requester).and_modify(|count| *count -= 1);
        Some(line)
    }

    fn subscriptions(&self) -> impl Iterator<Item = Subscription> {
        self.lines
            .iter()
            .map(|(key, line)| Subscription { key: key.clone(), requester: line.requester })
    }

    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let file = self.file.as_mut().ok_or(io::ErrorKind::NotFound)?;
        file.seek(SeekFrom::Start(offset))?;
        file.write_all(bytes)
    }

    /// Replaces the file, all at once, with one that has no blanks.
    fn rewrite(&mut self) -> io::Result<()> {
        self.file = None;
        let mut bytes = self.foreign.clone();
        for (key, line) in &mut self.lines {
            let text = Subscription { key: key.clone(), requester: line.requester }.to_string();
            (line.offset, line.length) = (bytes.len() as u64, text.len());
            writeln!(bytes, "{text}")?;
        }
        let draft = self.path.with_extension("new");
        let mut file = File::create(&draft)?;
        file.write_all(&bytes)?;
        file.sync_all()?;
        fs::rename(draft, &self.path)?;
        self.folder.sync_all()?;
        (self.file, self.end, self.blank_bytes) = (Some(file), bytes.len() as u64, 0);
        Ok(())
    }
}
