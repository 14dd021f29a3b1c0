//! Chat, as the page's socket carries it.

use serde::{Deserialize, Serialize};

use crate::Timestamp;

pub const LOBBY: &str = "#lobby";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    #[default]
    Say,
    /// `/me`.
    Action,
    /// Not to be answered by programs.
    Notice,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Message {
    /// A room, or the name of whom a direct message is for.
    pub to: String,
    pub from: Speaker,
    pub text: String,
    pub tone: Tone,
    pub at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Speaker {
    /// The account's name, or a guest's nickname, which ends in `|guest`.
    pub name: String,
    /// The same, unless an IRC client chose another.
    pub nick: String,
}

/// How chat reaches every process. No account's socket gets these.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Happening {
    /// `session` is the one that it came from.
    Said {
        conversation: String,
        session: i64,
        message: Message,
    },
    TopicSet {
        room: String,
        by: Speaker,
        topic: String,
    },
    RulesChanged,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sanction {
    Muted,
    Banned,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChatRules {
    pub guests_allowed: bool,
    /// Whom each is on, what they were called, and what it is.
    pub sanctions: Vec<(String, String, Sanction)>,
}

/// From the page. A target is a room or a person's name.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Say {
    Open(String),
    Leave(String),
    Send(String, String),
}

/// To the page.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hear {
    /// One's own name, and those that one has had direct messages with.
    Welcome(String, Vec<String>),
    /// The target, its topic and its latest messages.
    Opened(String, String, Vec<Message>),
    Message(Message),
    /// Who is in a room.
    Present(String, Vec<Speaker>),
    Topic(String, String),
    Refused(String),
    /// The server is ending the connection, and it should not be tried again.
    Closed(String),
}
