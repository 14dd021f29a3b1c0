//! Histories that stay in memory between batches, since a note that needed a merge soon needs another.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use crate::history::History;
use crate::revision::version_of;

const LIMIT_BYTES: usize = 64 << 20;

#[derive(Default)]
struct Kept {
    by_title: HashMap<String, (History, usize)>,
    bytes: usize,
}

#[derive(Clone, Default)]
pub(crate) struct KeptHistories(Arc<Mutex<Kept>>);

impl KeptHistories {
    /// A version stands for a whole history, so no other process's edit can go unnoticed.
    pub fn take(&self, title: &str, version: &str) -> Option<History> {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (history, bytes) = kept.by_title.remove(title)?;
        kept.bytes -= bytes;
        (version_of(&history.heads()) == version).then_some(history)
    }

    pub fn keep(&self, title: String, mut history: History) {
        let bytes = history.shrink();
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if kept.bytes + bytes > LIMIT_BYTES {
            *kept = Kept::default();
        }
        kept.bytes += bytes;
        kept.bytes -= kept.by_title.insert(title, (history, bytes)).map_or(0, |(_, bytes)| bytes);
    }
}
