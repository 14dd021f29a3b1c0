//! Who is where, on any process. It is kept in memory and nowhere else.
//!
//! Readers only ever get the latest picture, so a slow one just skips some.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use atlas::Viewpoint;
use model::city::Visitor;
use store::{Db, Dialect, Roster, sql};
use tokio::sync::{Notify, watch};

/// Moves within this time are told together.
const TICK: Duration = Duration::from_millis(60);
const MOST_SHOWN: usize = 128;
/// From further out, someone is looking at the world rather than standing in it.
const HIGHEST_SHOWN_LOTS: f64 = 4000.0;

pub(crate) struct Avatar {
    id: u64,
    at: Viewpoint,
    /// The [`Visitor`], written once for all who see it.
    json: String,
}

/// Everyone who can be seen, from west to east.
#[derive(Default)]
pub(crate) struct Picture(Vec<Arc<Avatar>>);

#[derive(Default)]
pub(crate) struct Crowd {
    last_id: AtomicU64,
    roster: Roster<Visitor>,
    avatars: Mutex<HashMap<u64, Arc<Avatar>>>,
    moved: Notify,
    pictures: watch::Sender<Arc<Picture>>,
}

impl Crowd {
    pub async fn new_id(&self, db: &Db) -> store::Result<u64> {
        match db.dialect() {
            Dialect::Sqlite => Ok(self.last_id.fetch_add(1, Ordering::Relaxed) + 1),
            Dialect::Postgres => sql("SELECT nextval('visitor_ids')").one(db).await,
        }
    }

    /// Shows one of this process's visitors, or with `None` hides them.
    pub fn set(&self, id: u64, visitor: Option<Visitor>) {
        self.roster.set(id, visitor.as_ref());
        self.place(id, visitor);
    }

    fn place(&self, id: u64, visitor: Option<Visitor>) {
        let avatar = visitor.and_then(|visitor| {
            Some(Arc::new(Avatar {
                id,
                at: visitor.at,
                json: serde_json::to_string(&visitor).ok()?,
            }))
        });
        let mut avatars = self.avatars.lock().unwrap_or_else(PoisonError::into_inner);
        if avatars.remove(&id).is_some() || avatar.is_some() {
            avatars.extend(avatar.map(|avatar| (id, avatar)));
            self.moved.notify_one();
        }
    }

    pub fn subscribe(&self) -> watch::Receiver<Arc<Picture>> {
        self.pictures.subscribe()
    }

    pub fn connections(&self) -> usize {
        self.pictures.receiver_count()
    }

    pub async fn run(&self, db: &Db) {
        tokio::join!(
            self.roster.run(db, "map", |id, visitor| self.place(id, visitor)),
            self.draw()
        );
    }

    async fn draw(&self) {
        loop {
            self.moved.notified().await;
            let mut all: Vec<_> = self
                .avatars
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .values()
                .cloned()
                .collect();
            all.sort_unstable_by(|a, b| a.at.x.total_cmp(&b.at.x).then(a.id.cmp(&b.id)));
            self.pictures.send_replace(Arc::new(Picture(all)));
            tokio::time::sleep(TICK).await;
        }
    }
}

impl Picture {
    /// A JSON list of those nearest to `from`, less `own`, and with `followed` wherever they are.
    pub fn seen_from(&self, from: Viewpoint, own: u64, followed: Option<u64>) -> String {
        let reach = (from.distance * 2.0).max(400.0);
        let rest = &self.0[self.0.partition_point(|other| other.at.x < from.x - reach)..];
        let mut near: Vec<_> = (rest.iter().take_while(|other| other.at.x <= from.x + reach))
            .filter(|other| {
                (other.at.y - from.y).abs() <= reach && other.at.distance < HIGHEST_SHOWN_LOTS
            })
            .filter(|other| other.id != own && Some(other.id) != followed)
            .collect();
        if near.len() > MOST_SHOWN {
            let apart = |other: &Avatar| (other.at.x - from.x).abs() + (other.at.y - from.y).abs();
            near.select_nth_unstable_by(MOST_SHOWN, |a, b| apart(a).total_cmp(&apart(b)));
            near.truncate(MOST_SHOWN);
        }
        near.extend(
            followed.and_then(|id| self.0.iter().find(|other| other.id == id && id != own)),
        );
        near.sort_unstable_by_key(|other| other.id);
        format!("[{}]", near.iter().map(|other| other.json.as_str()).collect::<Vec<_>>().join(","))
    }
}
