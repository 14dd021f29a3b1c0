//! The names of rooms and people, and text that is safe to pass on.

use std::net::Ipv4Addr;

use model::Problem;
use model::chat::LOBBY;

pub(crate) const GUEST_MARK: &str = "|guest";
pub(crate) const NICK_LIMIT_CHARS: usize = 64;
pub(crate) const TEXT_LIMIT_CHARS: usize = 2000;

pub(crate) fn is_room(target: &str) -> bool {
    target.starts_with('#')
}

/// `#lobby`, or a /16 by its first two numbers, such as `#198.41`.
pub(crate) fn room(typed: &str) -> Result<String, Problem> {
    let is_district = typed
        .strip_prefix('#')
        .is_some_and(|start| format!("{start}.0.0").parse::<Ipv4Addr>().is_ok());
    match typed.to_lowercase() {
        name if is_district || name == LOBBY => Ok(name),
        _ => Err(Problem::NotFound(
            "The rooms are #lobby and one for each district, such as #198.41.".into(),
        )),
    }
}

pub(crate) fn check_nick(nick: &str) -> Result<(), Problem> {
    let is_allowed = |c: char| c.is_alphanumeric() || ".-_[]{}^`".contains(c);
    match (1..=NICK_LIMIT_CHARS).contains(&nick.chars().count()) && nick.chars().all(is_allowed) {
        true => Ok(()),
        false => Err(Problem::invalid(
            "nick",
            format!(
                "A nickname is 1 to {NICK_LIMIT_CHARS} letters, digits, dots, hyphens or underscores."
            ),
        )),
    }
}

/// Keeps line breaks, and drops every other control character: IRC gives some of them meanings.
pub(crate) fn tidy(text: &str) -> String {
    let lines =
        text.split(['\r', '\n']).map(|line| line.replace('\t', " ").replace(char::is_control, ""));
    lines.filter(|line| !line.trim().is_empty()).collect::<Vec<_>>().join("\n")
}
