//! The ids of recent questions, so that cycles end and a server reached twice counts once.
//! On PostgreSQL they are in a table, since two routes can reach different processes of one server.

use std::collections::{HashMap, VecDeque};
use std::sync::{Mutex, PoisonError};

use store::{Db, Dialect, sql};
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
    pub async fn note(&self, db: &Db, id: &str, layers_left: u32) -> store::Result<Sighting> {
        if db.dialect() == Dialect::Sqlite {
            return Ok(self.note_here(id, layers_left));
        }
        let note = sql("WITH expired AS (DELETE FROM recent_queries WHERE id IN (
                 SELECT id FROM recent_queries WHERE at < clock_ms() - $3 AND id <> $1 FOR UPDATE SKIP LOCKED))
             INSERT INTO recent_queries VALUES ($1, $2, clock_ms(), TRUE)
             ON CONFLICT (id) DO UPDATE SET layers = $2, is_first = recent_queries.at < clock_ms() - $3, at = clock_ms()
                 WHERE recent_queries.layers < $2 OR recent_queries.at < clock_ms() - $3
             RETURNING is_first");
        let note = note.bind(id).bind(layers_left).bind(LONGEST_TIMEOUT.as_millis() as i64);
        Ok(match note.optional(db).await? {
            Some(true) => Sighting::First,
            Some(false) => Sighting::WithMoreLayers,
            None => Sighting::Repeat,
        })
    }

    fn note_here(&self, id: &str, layers_left: u32) -> Sighting {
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
