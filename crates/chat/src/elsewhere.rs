//! Those connected to other processes. They stand in the rooms here too, but are sent nothing.

use std::collections::BTreeSet;
use std::sync::Arc;

use model::chat::Speaker;
use model::id::AccountId;
use serde::{Deserialize, Serialize};
use store::Db;

use crate::hub::{Hub, Member, News, Outlet, State};
use crate::session::Credentials;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Presence {
    speaker: Speaker,
    account: Option<AccountId>,
    party: String,
    subject: String,
    rooms: BTreeSet<String>,
}

struct Elsewhere;

impl Outlet for Elsewhere {
    fn tell(&self, _: &News, _: bool) {}
    fn close(&self, _: &str) {}
}

impl Hub {
    /// Call this after each change to one of this process's sessions.
    pub fn publish(&self, state: &State, id: i64) {
        let presence =
            state.members.get(&id).map(|Member { speaker, credentials, rooms, .. }| {
                let Credentials { account, party, subject, .. } = credentials.clone();
                Presence { speaker: speaker.clone(), account, party, subject, rooms: rooms.clone() }
            });
        self.roster.set(id.cast_unsigned(), presence.as_ref());
    }

    pub async fn keep_roster(&self, db: &Db) {
        let hear = |id: u64, presence| match presence {
            Some(presence) => mirror(&mut self.lock(), id.cast_signed(), presence),
            None => self.lock().remove(id.cast_signed()),
        };
        self.roster.run(db, "chat", hear).await;
    }
}

fn mirror(state: &mut State, id: i64, presence: Presence) {
    let Presence { speaker, account, party, subject, rooms } = presence;
    let member = state.members.entry(id).or_insert_with(|| Member {
        speaker: speaker.clone(),
        credentials: Credentials { account, proof: None, party, subject },
        rooms: BTreeSet::new(),
        outlet: Arc::new(Elsewhere),
    });
    let before = member.rooms.clone();
    if member.speaker != speaker {
        state.rename(id, &speaker);
    }
    before.difference(&rooms).for_each(|room| state.leave(id, room));
    rooms.difference(&before).for_each(|room| _ = state.join(id, room));
}
