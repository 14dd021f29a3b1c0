//! Reads fetched bytes as comparable text, off the threads that serve requests.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use model::Problem;
use model::rules::{PageKind, Rules};
use model::settings::Settings;
use page::{Reader, Reading};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::Semaphore;

use super::fetch::Body;

/// Compiled rules are kept for this many different sets, in this much memory.
const READERS_KEPT: usize = 1024;
const READERS_BYTES: usize = 128 << 20;

/// Each thread that has read a page keeps megabytes of regex caches, so the same few do it all.
static READING_THREADS: LazyLock<Runtime> = LazyLock::new(|| {
    let mut builder = Builder::new_current_thread();
    builder.max_blocking_threads(cores()).thread_keep_alive(Duration::from_secs(u32::MAX.into()));
    builder.build().expect("a runtime without drivers asks nothing of the system")
});

fn cores() -> usize {
    std::thread::available_parallelism().map_or(2, usize::from).max(2)
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Purpose {
    Text(Rules),
    /// With what was set aside as noise.
    Explained(Rules),
    ExactBytes,
}

impl From<&Settings> for Purpose {
    fn from(settings: &Settings) -> Self {
        if settings.exact_bytes { Self::ExactBytes } else { Self::Text(settings.rules.clone()) }
    }
}

/// What has been read from one body, so that watches with the same rules share the work.
pub(crate) type Readings = HashMap<Purpose, Result<Arc<Reading>, String>>;

pub(crate) struct Extractor {
    readers: Mutex<HashMap<Rules, Arc<Reader>>>,
    cores: Arc<Semaphore>,
    pages_in_hand: Arc<()>,
}

impl Default for Extractor {
    fn default() -> Self {
        Self {
            readers: Mutex::default(),
            cores: Arc::new(Semaphore::new(cores())),
            pages_in_hand: Arc::default(),
        }
    }
}

impl Extractor {
    /// A check holds this from when its page has arrived until it has been recorded.
    pub fn take_in_hand(&self) -> Arc<()> {
        self.pages_in_hand.clone()
    }

    pub fn pages_in_hand(&self) -> usize {
        Arc::strong_count(&self.pages_in_hand) - 1
    }

    pub fn reader(&self, rules: &Rules) -> Result<Arc<Reader>, Problem> {
        let readers = || self.readers.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        if let Some(reader) = readers().get(rules) {
            return Ok(reader.clone());
        }
        let reader =
            Arc::new(Reader::new(rules).map_err(|error| Problem::invalid(error.field, error))?);
        let mut readers = readers();
        let bytes: usize = readers.values().chain([&reader]).map(|kept| kept.size_bytes()).sum();
        if readers.len() >= READERS_KEPT || bytes > READERS_BYTES {
            readers.clear();
        }
        readers.insert(rules.clone(), reader.clone());
        Ok(reader)
    }

    pub async fn read_once(
        &self,
        body: &Body,
        purpose: Purpose,
        done: &mut Readings,
    ) -> Result<Arc<Reading>, String> {
        if let Some(result) = done.get(&purpose) {
            return result.clone();
        }
        let result = self.read(body, &purpose).await.map(|mut reading| {
            reading.text.shrink_to_fit();
            Arc::new(reading)
        });
        done.insert(purpose, result.clone());
        result
    }

    pub async fn read(&self, body: &Body, purpose: &Purpose) -> Result<Reading, String> {
        let (Purpose::Text(rules) | Purpose::Explained(rules)) = purpose else {
            let text = format!("{} bytes, BLAKE3 {}", body.bytes.len(), blake3::hash(&body.bytes));
            return Ok(Reading {
                text,
                title: None,
                kind: PageKind::File,
                offer: None,
                set_aside: Vec::new(),
            });
        };
        let reader = self.reader(rules).map_err(|problem| problem.to_string())?;
        let pdf_text = match page::kind_of(body.as_fetched()) {
            PageKind::Pdf => {
                let _core = self.cores.acquire().await;
                // A scan has no text, and is compared by its bytes.
                Some(super::pdf::text(&body.bytes).await?).filter(|text| !text.trim().is_empty())
            }
            _ => None,
        };
        let (body, explain) = (body.clone(), matches!(purpose, Purpose::Explained(_)));
        let read = move || match pdf_text {
            Some(text) => reader.read_text(&text),
            None if explain => reader.explain(body.as_fetched()),
            None => reader.read(body.as_fetched()),
        };
        self.compute(read)
            .await
            .map_err(|problem| problem.to_string())?
            .map_err(|why| why.to_string())
    }

    /// The other hosts that a web page links to.
    pub async fn linked_hosts(&self, body: &Body) -> Vec<String> {
        if page::kind_of(body.as_fetched()) != PageKind::Html {
            return Vec::new();
        }
        let body = body.clone();
        let find = move || {
            let (page, links) = (body.as_fetched().url, page::links(body.as_fetched()));
            let hosts = links.iter().filter_map(|link| link.url.host_str());
            let others: BTreeSet<_> = hosts.filter(|host| Some(*host) != page.host_str()).collect();
            others.into_iter().map(str::to_owned).collect()
        };
        self.compute(find).await.unwrap_or_default()
    }

    /// Runs work that can take long on a large page, one piece for each core at a time.
    pub async fn compute<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Problem> {
        let core = self.cores.clone().acquire_owned().await;
        let done = READING_THREADS.spawn_blocking(move || (work(), core).0).await;
        done.map_err(|_| {
            Problem::Internal("Reading the page failed. The server's log has the cause.".into())
        })
    }
}
