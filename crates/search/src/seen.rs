//! The ids of recent questions, so that cycles end and a server reached twice counts once.

use std::collections::{HashMap, VecDeque};
use std::sync::{Mutex, PoisonError};

use tokio::time::Instant;

use crate::engine::LONGEST_TIMEOUT;

const MOST_KEPT: usize = 200_000;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Sighting {
    First,
    /// Seen before, but it can now go further than it could then.
    WithMoreLayers,
    Repeat,
}

#[derive(Default)]
pub(crate) struct Seen(Mutex<Recent>);

#[derive(Default)]
struct Recent {
    layers: HashMap<String, u32>,
    oldest_first: VecDeque<(Instant, String)>,
}

impl Seen {
    pub fn note(&self, id: &str, layers_left: u32) -> Sighting {
        let Recent { layers, oldest_first } =
            &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        while let Some((_, old)) = oldest_first
            .pop_front_if(|(at, _)| at.elapsed() > LONGEST_TIMEOUT || layers.len() > MOST_KEPT)
        {
            layers.remove(&old);
        }
        match layers.get_mut(id) {
            Some(before) if *before >= layers_left => Sighting::Repeat,
            Some(before) => {
                *before = layers_left;
                Sighting::WithMoreLayers
            }
            None => {
                layers.insert(id.into(), layers_left);
                oldest_first.push_back((Instant::now(), id.into()));
                Sighting::First
            }
        }
    }
}
