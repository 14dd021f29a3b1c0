//! The chat socket, and the conversations that it has told of. It reconnects and reopens them.

use std::time::Duration;

use leptos::prelude::*;
use leptos_router::location::Url;
use model::chat::{Hear, LOBBY, Message, Say, Speaker};

use crate::ui::Socket;

const RETRY: Duration = Duration::from_secs(2);
const MESSAGES_KEPT: usize = 300;

#[derive(Clone, Default)]
pub struct Talk {
    /// A room, or a person's name.
    pub target: String,
    pub topic: String,
    pub messages: Vec<Message>,
    pub present: Vec<Speaker>,
    pub unread: u32,
}

#[derive(Clone, Copy)]
pub struct Connection {
    pub talks: RwSignal<Vec<Talk>>,
    pub current: RwSignal<String>,
    pub refusal: RwSignal<Option<String>>,
    own_name: StoredValue<String>,
    socket: StoredValue<Option<Socket>, LocalStorage>,
}

impl Connection {
    /// `ended` is set if the server will not have this visitor.
    pub fn open(nick: String, ended: RwSignal<Option<String>>) -> Self {
        let chat = Self {
            talks: RwSignal::new(vec![Talk { target: LOBBY.into(), ..Talk::default() }]),
            current: RwSignal::new(LOBBY.into()),
            refusal: RwSignal::default(),
            own_name: StoredValue::default(),
            socket: StoredValue::new_local(None),
        };
        let again = ArcTrigger::new();
        Effect::new(move || {
            again.track();
            let again = again.clone();
            let heard = move |text: String| {
                serde_json::from_str(&text).into_iter().for_each(|hear| chat.hear(hear, ended))
            };
            let closed = move || {
                let again = again.clone();
                set_timeout(move || again.notify(), RETRY);
            };
            chat.socket.set_value(Socket::open(
                &format!("/api/v1/chat?nick={}", Url::escape(&nick)),
                || (),
                heard,
                closed,
            ));
        });
        chat
    }

    /// False if there is no connection just now.
    pub fn send(self, say: &Say) -> bool {
        let text = serde_json::to_string(say).unwrap_or_default();
        let sent = self
            .socket
            .with_value(|socket| socket.as_ref().is_some_and(|socket| socket.send(&text)));
        self.refusal
            .set((!sent).then(|| "The server cannot be reached. Try again in a moment.".into()));
        sent
    }

    pub fn show(self, target: String) {
        self.edit(&target, |talk| talk.unread = 0);
        self.send(&Say::Open(target.clone()));
        self.current.set(target);
    }

    pub fn leave(self) {
        let target = self.current.get_untracked();
        self.talks.update(|talks| talks.retain(|talk| talk.target != target));
        if target.starts_with('#') {
            self.send(&Say::Leave(target));
        }
        self.show(LOBBY.into());
    }

    pub fn with_current<T>(self, read: impl FnOnce(&Talk) -> T) -> Option<T> {
        self.talks.read().iter().find(|talk| talk.target == *self.current.read()).map(read)
    }

    fn edit(self, target: &str, change: impl FnOnce(&mut Talk)) {
        self.talks.update(|talks| {
            let at = talks.iter().position(|talk| talk.target == target).unwrap_or_else(|| {
                talks.push(Talk { target: target.into(), ..Talk::default() });
                talks.len() - 1
            });
            change(&mut talks[at]);
        });
    }

    fn hear(self, hear: Hear, ended: RwSignal<Option<String>>) {
        match hear {
            Hear::Welcome(name, correspondents) => {
                self.own_name.set_value(name);
                let is_open = |target: &String| {
                    target.starts_with('#') || *target == self.current.get_untracked()
                };
                let targets = Vec::from_iter(
                    self.talks.read_untracked().iter().map(|talk| talk.target.clone()),
                );
                targets
                    .into_iter()
                    .filter(is_open)
                    .for_each(|target| _ = self.send(&Say::Open(target)));
                correspondents.iter().for_each(|name| self.edit(name, |_| ()));
            }
            Hear::Opened(target, topic, mut messages) => self.edit(&target, |talk| {
                // One may have arrived while the history was being read.
                let newest = messages.last().map(|last| last.at);
                messages
                    .extend(talk.messages.drain(..).filter(|message| Some(message.at) > newest));
                (talk.topic, talk.messages) = (topic, messages);
            }),
            Hear::Message(message) => {
                let target = if message.to == self.own_name.get_value() {
                    message.from.name.clone()
                } else {
                    message.to.clone()
                };
                self.edit(&target, |talk| {
                    talk.unread += u32::from(talk.target != self.current.get_untracked());
                    if !talk.messages.contains(&message) {
                        talk.messages.push(message);
                    }
                    talk.messages.drain(..talk.messages.len().saturating_sub(MESSAGES_KEPT));
                });
            }
            Hear::Present(room, present) => self.edit(&room, |talk| talk.present = present),
            Hear::Topic(room, topic) => self.edit(&room, |talk| talk.topic = topic),
            Hear::Refused(why) => self.refusal.set(Some(why)),
            Hear::Closed(why) => ended.set(Some(why)),
        }
    }
}
