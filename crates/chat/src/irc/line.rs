//! IRC's lines: reading one, and writing text so that it can only ever be text.

use model::chat::{Message, Speaker, Tone};

pub(super) const SERVER: &str = "cyberscape";
/// With its line end (RFC 2812, section 2.3).
const LINE_BYTES: usize = 512;

#[derive(Debug, PartialEq, Eq)]
pub struct Command<'a> {
    /// In capitals.
    pub name: String,
    pub parameters: Vec<&'a str>,
}

/// Tags and a prefix are passed over. `None` for a blank line.
pub fn parse(line: &str) -> Option<Command<'_>> {
    let mut rest = line.trim_end_matches(['\r', '\n']).trim_start_matches(' ');
    for sign in ['@', ':'] {
        if rest.starts_with(sign) {
            rest = rest.split_once(' ')?.1.trim_start_matches(' ');
        }
    }
    let (words, trailing) =
        rest.split_once(" :").map_or((rest, None), |(words, trailing)| (words, Some(trailing)));
    let mut words = words.split(' ').filter(|word| !word.is_empty());
    Some(Command {
        name: words.next()?.to_ascii_uppercase(),
        parameters: words.chain(trailing).collect(),
    })
}

/// The account is the user name, so that a client can show who is behind a nickname.
pub(super) fn source(speaker: &Speaker) -> String {
    format!("{}!{}@{SERVER}", speaker.nick, &speaker.name[..speaker.name.floor_char_boundary(64)])
}

/// One line, whatever `words` and `text` hold, cut to fit.
pub(super) fn write(from: &str, words: &[&str], text: &str) -> String {
    let word = |word: &&str| {
        word.replace(|c: char| c == ' ' || c.is_control(), "").trim_start_matches(':').to_owned()
    };
    let words = Vec::from_iter(
        words.iter().map(word).map(|word| if word.is_empty() { "*".into() } else { word }),
    );
    let mut line =
        format!(":{from} {} :{}", words.join(" "), text.replace(['\r', '\n', '\0'], " "));
    line.truncate(line.floor_char_boundary(LINE_BYTES - 2));
    line + "\r\n"
}

/// As many lines as it takes, each split between characters and, where it can be, between words.
pub(super) fn message(message: &Message, to: &str) -> String {
    let from = source(&message.from);
    let (command, open, close) = match message.tone {
        Tone::Say => ("PRIVMSG", "", ""),
        Tone::Action => ("PRIVMSG", "\x01ACTION ", "\x01"),
        Tone::Notice => ("NOTICE", "", ""),
    };
    let room =
        LINE_BYTES.saturating_sub(write(&from, &[command, to], open).len() + close.len()).max(4);
    let mut lines = String::new();
    for mut rest in message.text.lines() {
        while !rest.is_empty() {
            let mut end = rest.floor_char_boundary(room);
            if end < rest.len() {
                end = rest[..end]
                    .rfind(' ')
                    .filter(|space| *space > end / 2)
                    .map_or(end, |space| space + 1);
            }
            lines += &write(&from, &[command, to], &[open, &rest[..end], close].concat());
            rest = &rest[end..];
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_read_past_its_tags_and_prefix() {
        let command = parse("@a=b :nick!u@h privmsg  #lobby :one :two \r\n").unwrap();
        assert_eq!((&*command.name, command.parameters), ("PRIVMSG", vec!["#lobby", "one :two "]));
        assert_eq!([parse(""), parse(":only"), parse("  \r")], [None, None, None]);
    }

    #[test]
    fn a_long_message_is_split_whole_and_stays_text() {
        let from = Speaker { name: "é".repeat(64), nick: "é".repeat(64) };
        for text in ["€".repeat(2000), "word ".repeat(400), "a\nQUIT :bye\n:x KICK".into()] {
            let sent = Message {
                to: String::new(),
                from: from.clone(),
                text: text.clone(),
                tone: Tone::Say,
                at: model::Timestamp::default(),
            };
            let lines = message(&sent, "#lobby");
            let commands = Vec::from_iter(
                lines
                    .split_inclusive('\n')
                    .inspect(|line| assert!(line.len() <= LINE_BYTES))
                    .filter_map(parse),
            );
            assert!(
                commands
                    .iter()
                    .all(|command| command.name == "PRIVMSG" && command.parameters[0] == "#lobby")
            );
            assert_eq!(
                String::from_iter(commands.iter().map(|command| command.parameters[1])),
                text.replace('\n', "")
            );
        }
    }
}
