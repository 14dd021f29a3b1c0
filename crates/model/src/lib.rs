//! Ids, requests, replies and events that cross the wire. Compiled for the server and the browser.

pub mod account;
pub mod callback;
pub mod channel;
pub mod chat;
pub mod city;
pub mod diff;
mod event;
pub mod id;
pub mod job;
mod listing;
pub mod note;
pub mod peer;
mod problem;
pub mod robot;
pub mod rules;
pub mod search;
pub mod settings;
pub mod spreadsheet;
pub mod status;
pub mod survey;
mod time;
pub mod watch;
pub mod watchlist;
pub mod world;

pub use account::Caller;
pub use event::{Event, Frame};
pub use listing::{Listing, Paging};
pub use problem::Problem;
pub use time::{Timestamp, part_of_day};

/// `1234567` as `1,234,567`.
pub fn thousands(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", thousands(number / 1000), number % 1000),
    }
}

/// `1 name`, `1,234 addresses`.
pub fn counted(count: u64, noun: &str) -> String {
    let ending = match count {
        1 => "",
        _ if noun.ends_with('s') || noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", thousands(count))
}

/// Whether the character is of a script that puts no spaces between words.
pub fn is_unspaced(character: char) -> bool {
    matches!(character as u32,
        0x0E00..=0x0EFF | 0x1780..=0x17FF | 0x3040..=0x30FF | 0x3400..=0x9FFF | 0xF900..=0xFAFF
        | 0xFF66..=0xFF9F | 0x20000..=0x323AF)
}
