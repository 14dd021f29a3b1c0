//! Who is connected to each process, told to the others through `NOTIFY` and never stored.
//!
//! Changes are sent as they happen and everything is repeated now and then, so a lost message or a
//! dead process is put right within seconds. On SQLite one process serves everyone.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;
use tokio::time::{Instant, interval, sleep, sleep_until};

use crate::{Db, Dialect, Result, sql};

pub(crate) const CHANNEL: &str = "cyberscape_roster";
/// PostgreSQL takes under 8,000, and the rest of a message needs some.
const ENTRIES_BYTES: usize = 7800;
/// Changes within this time are sent together.
const TICK: Duration = Duration::from_millis(40);
const REPEAT_EVERY: Duration = Duration::from_secs(3);
const FORGET_AFTER: Duration = Duration::from_secs(10);

#[derive(Deserialize)]
struct Message<T> {
    from: u64,
    entries: Vec<(u64, Option<T>)>,
}

pub struct Roster<T> {
    own: Mutex<Own<T>>,
    changed: Notify,
}

struct Own<T> {
    entries: HashMap<u64, T>,
    /// `None` while there is nobody to tell.
    untold: Option<HashSet<u64>>,
}

impl<T> Default for Roster<T> {
    fn default() -> Self {
        Self {
            own: Mutex::new(Own { entries: HashMap::new(), untold: None }),
            changed: Notify::new(),
        }
    }
}

impl<T: Clone + Serialize + DeserializeOwned> Roster<T> {
    /// `id` must be no other process's.
    pub fn set(&self, id: u64, entry: Option<&T>) {
        let mut own = self.own();
        let before = match entry {
            Some(entry) => own.entries.insert(id, entry.clone()),
            None => own.entries.remove(&id),
        };
        if let Some(untold) = own.untold.as_mut().filter(|_| entry.is_some() || before.is_some()) {
            untold.insert(id);
            self.changed.notify_one();
        }
    }

    /// Calls `hear` with other processes' entries, changed or not, and with `None` as each goes.
    pub async fn run(&self, db: &Db, topic: &str, hear: impl FnMut(u64, Option<T>)) {
        if db.dialect() == Dialect::Postgres {
            let process = RandomState::new().hash_one(std::process::id());
            tokio::join!(self.keep_telling(db, topic, process), listen(db, topic, process, hear));
        }
    }

    fn own(&self) -> MutexGuard<'_, Own<T>> {
        self.own.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn keep_telling(&self, db: &Db, topic: &str, process: u64) {
        let mut repeat_at = Instant::now();
        loop {
            let repeats = Instant::now() >= repeat_at;
            if repeats {
                repeat_at = Instant::now() + REPEAT_EVERY;
            }
            if let Err(error) = send(db, topic, process, self.take_untold(repeats)).await {
                tracing::debug!(%error, "cannot tell other processes who is here");
            }
            sleep(TICK).await;
            tokio::select! {
                () = self.changed.notified() => {}
                () = sleep_until(repeat_at) => {}
            }
        }
    }

    /// As lists of JSON values, each short enough for one message.
    fn take_untold(&self, with_all_others: bool) -> Vec<String> {
        let mut own = self.own();
        let mut ids = own.untold.replace(HashSet::new()).unwrap_or_default();
        ids.extend(own.entries.keys().filter(|_| with_all_others));
        let mut lists: Vec<String> = Vec::new();
        for entry in ids.iter().flat_map(|id| serde_json::to_string(&(id, own.entries.get(id)))) {
            match lists.last_mut().filter(|list| list.len() + entry.len() < ENTRIES_BYTES) {
                Some(list) => list.extend([",", &entry]),
                None => lists.push(entry),
            }
        }
        lists
    }
}

async fn send(db: &Db, topic: &str, process: u64, lists: Vec<String>) -> Result<()> {
    for list in lists {
        let message = format!(r#"{topic}{{"from":{process},"entries":[{list}]}}"#);
        sql("SELECT pg_notify($1, $2)").bind(CHANNEL).bind(message).all::<crate::Row>(db).await?;
    }
    Ok(())
}

async fn listen<T: DeserializeOwned>(
    db: &Db,
    topic: &str,
    process: u64,
    mut hear: impl FnMut(u64, Option<T>),
) {
    let (mut news, mut sweeps) = (db.roster_news(), interval(REPEAT_EVERY));
    let mut heard_at = HashMap::<u64, Instant>::new();
    loop {
        tokio::select! {
            text = news.recv() => {
                let read = |text: &str| serde_json::from_str::<Message<T>>(text.strip_prefix(topic)?).ok();
                let message = text.ok().and_then(|text| read(&text)).filter(|message| message.from != process);
                for (id, entry) in message.into_iter().flat_map(|message| message.entries) {
                    match entry {
                        Some(_) => heard_at.insert(id, Instant::now()),
                        None => heard_at.remove(&id),
                    };
                    hear(id, entry);
                }
            }
            _ = sweeps.tick() => {
                heard_at.extract_if(|_, at| at.elapsed() > FORGET_AFTER).for_each(|(id, _)| hear(id, None));
            }
        }
    }
}
