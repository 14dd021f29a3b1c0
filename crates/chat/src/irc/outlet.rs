//! An IRC client's output. It is written straight to the socket, so that telling a room costs a
//! system call for each client and wakes no task. Only what the socket refuses is queued.

use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::net::tcp::OwnedWriteHalf;
use tokio::sync::Notify;

use super::line::{self, SERVER, source};
use crate::hub::{Item, News, Outlet};
use crate::names::is_room;

const QUEUE_LIMIT_BYTES: usize = 512 << 10;

pub(super) struct IrcOutlet {
    socket: OwnedWriteHalf,
    state: Mutex<State>,
    needs_attention: Notify,
}

#[derive(Default)]
struct State {
    queued: Vec<u8>,
    is_closed: bool,
    nick: String,
    name: String,
}

impl IrcOutlet {
    pub fn new(socket: OwnedWriteHalf) -> Self {
        Self { socket, state: Mutex::default(), needs_attention: Notify::new() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn go_by(&self, speaker: &model::chat::Speaker) {
        let mut state = self.state();
        (state.nick, state.name) = (speaker.nick.clone(), speaker.name.clone());
    }

    pub fn send(&self, lines: &str) {
        let mut state = self.state();
        let written = if state.queued.is_empty() {
            self.socket.try_write(lines.as_bytes()).unwrap_or_default()
        } else {
            0
        };
        if written < lines.len() && !state.is_closed {
            state.queued.extend_from_slice(&lines.as_bytes()[written..]);
            state.is_closed = state.queued.len() > QUEUE_LIMIT_BYTES;
            self.needs_attention.notify_one();
        }
    }

    /// Writes what is queued, and returns when the connection should end.
    pub async fn drain(&self) -> std::io::Result<()> {
        while !self.state().is_closed {
            let is_idle = self.state().queued.is_empty();
            tokio::select! {
                () = self.needs_attention.notified() => continue,
                writable = self.socket.writable(), if !is_idle => writable?,
            }
            let mut state = self.state();
            match self.socket.try_write(&state.queued) {
                Ok(written) => _ = state.queued.drain(..written),
                Err(error) if error.kind() == std::io::ErrorKind::WouldBlock => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

impl Outlet for IrcOutlet {
    fn tell(&self, news: &News, is_own: bool) {
        let lines = match news.item {
            // A client shows what it has sent by itself.
            Item::Message(_) if is_own => return,
            Item::Message(message) if !is_room(&message.to) => {
                // Only the two parties are told, and the recipient may have been renamed since.
                let own_nick = Some(self.state())
                    .filter(|state| state.name == message.to || state.name != message.from.name)
                    .map(|state| state.nick.clone());
                return own_nick
                    .into_iter()
                    .for_each(|nick| self.send(&line::message(message, &nick)));
            }
            _ => news.for_irc.get_or_init(|| encode(&news.item)),
        };
        self.send(lines);
    }

    fn close(&self, why: &str) {
        self.send(&line::write(SERVER, &["ERROR"], why)[SERVER.len() + 2..]);
        self.state().is_closed = true;
        self.needs_attention.notify_one();
    }
}

pub(super) fn encode(item: &Item) -> String {
    match *item {
        Item::Message(message) => line::message(message, &message.to),
        Item::Topic { room, by, topic } => line::write(&source(by), &["TOPIC", room], topic),
        Item::Joined { room, who } => format!(":{} JOIN {room}\r\n", source(who)),
        Item::Left { room, who } => format!(":{} PART {room}\r\n", source(who)),
        Item::Quit { who } => line::write(&source(who), &["QUIT"], "Left"),
        Item::Renamed { who, nick } => line::write(&source(who), &["NICK"], nick),
    }
}
