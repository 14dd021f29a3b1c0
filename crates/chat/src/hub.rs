//! Who is connected, and in which rooms. Nothing here waits.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use model::chat::{Happening, Message, Speaker};
use store::Roster;
use tokio::sync::watch;

use crate::elsewhere::Presence;
use crate::names::is_room;
use crate::session::Credentials;

/// Where a session's output goes. It must not block: a client that cannot keep up is dropped.
pub(crate) trait Outlet: Send + Sync {
    fn tell(&self, news: &News, is_own: bool);
    fn close(&self, why: &str);
}

pub(crate) enum Item<'a> {
    Message(&'a Message),
    Topic { room: &'a str, by: &'a Speaker, topic: &'a str },
    Joined { room: &'a str, who: &'a Speaker },
    Left { room: &'a str, who: &'a Speaker },
    Quit { who: &'a Speaker },
    Renamed { who: &'a Speaker, nick: &'a str },
}

/// An item with its encodings, each made once however many get it.
pub(crate) struct News<'a> {
    pub item: Item<'a>,
    pub for_irc: OnceLock<String>,
    pub for_page: OnceLock<Arc<str>>,
}

impl<'a> From<Item<'a>> for News<'a> {
    fn from(item: Item<'a>) -> Self {
        Self { item, for_irc: OnceLock::new(), for_page: OnceLock::new() }
    }
}

pub(crate) struct Member {
    pub speaker: Speaker,
    pub credentials: Credentials,
    pub rooms: BTreeSet<String>,
    pub outlet: Arc<dyn Outlet>,
}

#[derive(Default)]
pub(crate) struct State {
    pub members: HashMap<i64, Member>,
    pub rooms: BTreeMap<String, HashMap<i64, Arc<dyn Outlet>>>,
}

#[derive(Default)]
pub(crate) struct Hub {
    state: Mutex<State>,
    pub roster: Roster<Presence>,
    is_open: watch::Sender<bool>,
}

impl Hub {
    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// From now on, nothing that is logged will be missed.
    pub fn open(&self) {
        self.is_open.send_replace(true);
    }

    pub async fn opened(&self) {
        _ = self.is_open.subscribe().wait_for(|is_open| *is_open).await;
    }

    pub fn hand_on(&self, happening: &Happening) {
        let state = self.lock();
        match happening {
            Happening::Said { conversation, session, message } if is_room(conversation) => {
                state.tell_room(conversation, Item::Message(message), *session);
            }
            Happening::Said { conversation, session, message } => {
                let news = Item::Message(message).into();
                let is_party = |member: &Member| {
                    conversation.split(' ').any(|party| party == member.credentials.party)
                };
                state
                    .members
                    .iter()
                    .filter(|(_, member)| is_party(member))
                    .for_each(|(id, member)| member.outlet.tell(&news, id == session));
            }
            Happening::TopicSet { room, by, topic } => {
                state.tell_room(room, Item::Topic { room, by, topic }, 0)
            }
            Happening::RulesChanged => {}
        }
    }
}

impl State {
    pub fn tell_room(&self, room: &str, item: Item, source: i64) {
        let news = item.into();
        self.rooms
            .get(room)
            .into_iter()
            .flatten()
            .for_each(|(id, outlet)| outlet.tell(&news, *id == source));
    }

    /// Once to each who shares any of these rooms.
    fn tell_neighbours(&self, rooms: &BTreeSet<String>, item: Item, source: i64) {
        let neighbours: HashMap<_, _> =
            rooms.iter().filter_map(|room| self.rooms.get(room)).flatten().collect();
        let news = item.into();
        neighbours
            .into_iter()
            .filter(|(id, _)| **id != source)
            .for_each(|(_, outlet)| outlet.tell(&news, false));
    }

    /// Each once, though they may be there from several tabs.
    pub fn present(&self, room: &str) -> BTreeSet<Speaker> {
        let ids = self.rooms.get(room).into_iter().flat_map(HashMap::keys);
        ids.filter_map(|id| Some(self.members.get(id)?.speaker.clone())).collect()
    }

    fn has_twin(&self, room: &str, id: i64, speaker: &Speaker) -> bool {
        let mut others =
            self.rooms.get(room).into_iter().flat_map(HashMap::keys).filter(|other| **other != id);
        others.any(|other| {
            self.members.get(other).is_some_and(|member| member.speaker.nick == speaker.nick)
        })
    }

    pub fn by_nick(&self, nick: &str) -> Option<&Member> {
        let folded = || nick.chars().flat_map(char::to_lowercase);
        self.members
            .values()
            .find(|member| member.speaker.nick.chars().flat_map(char::to_lowercase).eq(folded()))
    }

    /// False if they were in it already.
    pub fn join(&mut self, id: i64, room: &str) -> bool {
        let Some(member) = self.members.get_mut(&id) else { return false };
        let is_new = member.rooms.insert(room.into());
        let (who, outlet) = (&member.speaker.clone(), member.outlet.clone());
        if is_new && !self.has_twin(room, id, who) {
            self.tell_room(room, Item::Joined { room, who }, id);
        }
        self.rooms.entry(room.into()).or_default().insert(id, outlet);
        is_new
    }

    pub fn leave(&mut self, id: i64, room: &str) {
        let Some(member) = self.members.get_mut(&id) else { return };
        member.rooms.remove(room);
        let who = &member.speaker.clone();
        self.vacate(room, id);
        if !self.has_twin(room, id, who) {
            self.tell_room(room, Item::Left { room, who }, id);
        }
    }

    pub fn rename(&mut self, id: i64, speaker: &Speaker) {
        let Some(member) = self.members.get_mut(&id) else { return };
        let who = &std::mem::replace(&mut member.speaker, speaker.clone());
        self.tell_neighbours(
            &self.members[&id].rooms,
            Item::Renamed { who, nick: &speaker.nick },
            id,
        );
    }

    pub fn remove(&mut self, id: i64) {
        let Some(Member { mut rooms, speaker, .. }) = self.members.remove(&id) else { return };
        rooms.iter().for_each(|room| self.vacate(room, id));
        rooms.retain(|room| !self.has_twin(room, id, &speaker));
        self.tell_neighbours(&rooms, Item::Quit { who: &speaker }, id);
    }

    fn vacate(&mut self, room: &str, id: i64) {
        if self
            .rooms
            .get_mut(room)
            .is_some_and(|members| members.remove(&id).is_some() && members.is_empty())
        {
            self.rooms.remove(room);
        }
    }
}
