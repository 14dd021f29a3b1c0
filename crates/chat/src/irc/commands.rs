//! The commands of a registered IRC client, and their numeric replies (RFC 2812).

use std::sync::Arc;

use model::Problem;
use model::chat::Tone;

use super::line::{self, Command, SERVER};
use super::outlet::{IrcOutlet, encode};
use crate::hub::Item;
use crate::names::{NICK_LIMIT_CHARS, is_room};
use crate::session::{MOST_ROOMS, Session};

const NAMES_BYTES_PER_LINE: usize = 200;
const TARGETS_PER_COMMAND: usize = 10;

/// No capability is offered. Returns whether negotiation is under way, if this command tells.
pub(super) fn negotiate(outlet: &IrcOutlet, nick: &str, verb: &str, rest: &[&str]) -> Option<bool> {
    let reply = |words: &[&str], text: &str| outlet.send(&line::write(SERVER, words, text));
    let verb = verb.to_ascii_uppercase();
    match &*verb {
        "LS" | "LIST" => reply(&["CAP", nick, &verb], ""),
        "REQ" => reply(&["CAP", nick, "NAK"], rest.first().unwrap_or(&"")),
        "END" => {}
        _ => reply(&["410", nick, &verb], "Invalid CAP command"),
    }
    matches!(&*verb, "LS" | "REQ" | "END").then_some(verb != "END")
}

pub(super) struct Client {
    session: Session,
    outlet: Arc<IrcOutlet>,
}

impl Client {
    pub fn welcome(session: Session, outlet: Arc<IrcOutlet>) -> Self {
        outlet.go_by(&session.speaker);
        let client = Self { session, outlet };
        let version = env!("CARGO_PKG_VERSION");
        client.reply(
            "001",
            &[],
            &format!("Welcome to Cyberscape, {}", line::source(&client.session.speaker)),
        );
        client.reply("002", &[], &format!("Your host is {SERVER}, running version {version}"));
        client.reply(
            "003",
            &[],
            "This server has #lobby, and a room for each district, such as #198.41",
        );
        client.reply("004", &[SERVER, version, "i"], "n");
        let (rooms, nicks) =
            (format!("CHANLIMIT=#:{MOST_ROOMS}"), format!("NICKLEN={NICK_LIMIT_CHARS}"));
        client.reply(
            "005",
            &["CHANTYPES=#", "CASEMAPPING=ascii", "UTF8ONLY", &rooms, &nicks],
            "are supported by this server",
        );
        client.reply("422", &[], "There is no message of the day");
        client
    }

    fn reply(&self, numeric: &str, words: &[&str], text: &str) {
        self.outlet.send(&line::write(
            SERVER,
            &[&[numeric, &self.session.speaker.nick], words].concat(),
            text,
        ));
    }

    /// An error ends the connection.
    pub async fn handle(
        &mut self,
        Command { name, parameters }: Command<'_>,
    ) -> Result<(), String> {
        self.session.pace().await;
        match (&*name, &parameters[..]) {
            ("QUIT", _) => return Err("Goodbye".into()),
            ("PING", [token, ..]) => {
                self.outlet.send(&line::write(SERVER, &["PONG", SERVER], token))
            }
            ("PONG", _) => {}
            ("CAP", [verb, rest @ ..]) => {
                _ = negotiate(&self.outlet, &self.session.speaker.nick, verb, rest)
            }
            ("NICK", [nick, ..]) => self.rename(nick).await,
            ("JOIN", ["0"]) => self.session.own_rooms().iter().for_each(|room| _ = self.part(room)),
            ("LIST", _) => self.list().await,
            ("WHO", mask) => self.who(mask.first().unwrap_or(&"*")),
            ("MODE", [room]) if is_room(room) => self.reply("324", &[room], "+n"),
            ("MODE", [room, "b" | "+b"]) if is_room(room) => {
                self.reply("368", &[room], "End of the ban list")
            }
            ("MODE", [room, ..]) if is_room(room) => {
                self.reply("482", &[room], "The owner mutes and bans from the page")
            }
            ("MODE", [_, ..]) => self.reply("221", &[], "+i"),
            ("PRIVMSG", [_]) => self.reply("412", &[], "No text to send"),
            ("JOIN" | "PART" | "NAMES" | "TOPIC" | "PRIVMSG" | "NOTICE", [targets, rest @ ..]) => {
                for target in targets.split(',').take(TARGETS_PER_COMMAND) {
                    // RFC 2812 forbids any reply to a notice.
                    if let Some(problem) = self
                        .address(&name, target, rest.first().copied())
                        .await
                        .err()
                        .filter(|_| name != "NOTICE")
                    {
                        self.reply(
                            numeric(&name, target, &problem),
                            &[target],
                            &problem.to_string(),
                        );
                    }
                }
            }
            ("NAMES", []) => self.reply("366", &["*"], "End of the names"),
            ("PASS" | "USER", _) => self.reply("462", &[], "You are registered already"),
            ("PING" | "CAP" | "NICK" | "MODE" | "JOIN" | "PART" | "TOPIC" | "PRIVMSG", _) => {
                self.reply("461", &[&name], "Not enough parameters")
            }
            _ => self.reply("421", &[&name], "Unknown command"),
        }
        Ok(())
    }

    async fn address(
        &self,
        command: &str,
        target: &str,
        text: Option<&str>,
    ) -> Result<(), Problem> {
        match (command, text) {
            ("JOIN", _) => self.join(target).await,
            ("PART", _) => self.part(target),
            ("TOPIC", Some(topic)) => self.session.set_topic(target, topic).await,
            ("TOPIC", None) => self.topic(target, true).await,
            ("PRIVMSG" | "NOTICE", Some(text)) => match (text.strip_prefix('\x01'), command) {
                (None, "NOTICE") => {
                    self.session.say(target, &without_colours(text), Tone::Notice).await
                }
                (None, _) => self.session.say(target, &without_colours(text), Tone::Say).await,
                (Some(request), _) => match request.strip_prefix("ACTION ") {
                    Some(action) => {
                        self.session.say(target, &without_colours(action), Tone::Action).await
                    }
                    // Other client-to-client requests, such as file transfers, are not passed on.
                    None => Ok(()),
                },
            },
            ("NAMES", _) => {
                self.names(target);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    async fn join(&self, typed: &str) -> Result<(), Problem> {
        if let (room, true) = self.session.join(typed)? {
            self.outlet.send(&encode(&Item::Joined { room: &room, who: &self.session.speaker }));
            self.topic(&room, false).await?;
            self.names(&room);
        }
        Ok(())
    }

    fn part(&self, typed: &str) -> Result<(), Problem> {
        let room = self.session.leave(typed)?;
        self.outlet.send(&encode(&Item::Left { room: &room, who: &self.session.speaker }));
        Ok(())
    }

    async fn rename(&mut self, nick: &str) {
        let before = self.session.speaker.clone();
        match self.session.rename(nick).await {
            Ok(()) => {
                self.outlet.go_by(&self.session.speaker);
                self.outlet.send(&encode(&Item::Renamed {
                    who: &before,
                    nick: &self.session.speaker.nick,
                }));
            }
            Err(problem @ Problem::Conflict(_)) => self.reply("433", &[nick], &problem.to_string()),
            Err(problem) => self.reply("432", &[nick], &problem.to_string()),
        }
    }

    async fn topic(&self, room: &str, even_if_none: bool) -> Result<(), Problem> {
        match &*self.session.topic(room).await? {
            "" if even_if_none => self.reply("331", &[room], "No topic is set"),
            "" => {}
            topic => self.reply("332", &[room], topic),
        }
        Ok(())
    }

    fn names(&self, room: &str) {
        let mut nicks =
            self.session.present(room).into_iter().map(|speaker| speaker.nick).peekable();
        while let Some(mut line) = nicks.next() {
            while let Some(nick) =
                nicks.next_if(|nick| line.len() + nick.len() < NAMES_BYTES_PER_LINE)
            {
                line.extend([" ", &nick]);
            }
            self.reply("353", &["=", room], &line);
        }
        self.reply("366", &[room], "End of the names");
    }

    fn who(&self, mask: &str) {
        for speaker in
            self.session.present(mask).into_iter().chain(self.session.speaker_named(mask))
        {
            let room = if is_room(mask) { mask } else { "*" };
            self.reply(
                "352",
                &[room, &speaker.name, SERVER, SERVER, &speaker.nick, "H"],
                &format!("0 {}", speaker.name),
            );
        }
        self.reply("315", &[mask], "End of the list");
    }

    async fn list(&self) {
        self.reply("321", &["Channel"], "Users Name");
        for room in self.session.rooms() {
            let topic = self.session.topic(&room).await.unwrap_or_default();
            self.reply("322", &[&room, &self.session.present(&room).len().to_string()], &topic);
        }
        self.reply("323", &[], "End of the list");
    }
}

fn numeric(command: &str, target: &str, problem: &Problem) -> &'static str {
    match (command, problem) {
        (_, Problem::NotFound(_)) if is_room(target) || command != "PRIVMSG" => "403",
        (_, Problem::NotFound(_)) => "401",
        ("JOIN", _) => "405",
        ("PART", _) => "442",
        ("TOPIC", _) => "482",
        _ => "404",
    }
}

/// A colour is a control character and up to two numbers, which would otherwise be left behind.
fn without_colours(text: &str) -> String {
    fn after_number(text: &str) -> &str {
        &text[text.bytes().take(2).take_while(u8::is_ascii_digit).count()..]
    }
    let mut parts = text.split('\x03');
    let first = parts.next();
    let coloured = parts.map(|part| {
        let rest = after_number(part);
        let background = rest.strip_prefix(',').filter(|after| {
            rest.len() < part.len() && after.starts_with(|c: char| c.is_ascii_digit())
        });
        background.map_or(rest, after_number)
    });
    first.into_iter().chain(coloured).collect()
}
