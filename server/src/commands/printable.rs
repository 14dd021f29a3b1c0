//! Text from pages and peers, without the control characters by which it could drive a terminal.

pub fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// Keeps line breaks and tabs.
pub fn inert(text: &str) -> String {
    text.trim_end().replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "\u{fffd}")
}
