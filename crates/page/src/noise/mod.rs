//! Noise: what differs between two loads of a page that nobody edited. In doubt it is content.

mod address;
mod fields;
mod phrases;
mod text;

use model::rules::{NoiseKind, SetAside};

pub(crate) use address::{Base, unscramble_email};
pub(crate) use fields::noise_in_field;
pub(crate) use text::{Hint, is_counter_heading, is_mostly_noise};

/// How much of the noise is kept to show to the user.
const MAX_LOGGED_ITEMS: usize = 200;
const MAX_LOGGED_CHARS: usize = 300;

/// Decides which kinds of noise are set aside, and on request keeps a list of what was.
pub(crate) struct Sieve {
    kinds: u8,
    log: Option<Vec<SetAside>>,
}

impl Sieve {
    pub fn new(kept: &[NoiseKind], logged: bool) -> Self {
        Self { kinds: u8::MAX, log: logged.then(Vec::new) }.keeping(kept)
    }

    /// A fresh sieve that also lets these kinds through.
    pub fn keeping(&self, kept: &[NoiseKind]) -> Self {
        let kinds = kept.iter().fold(self.kinds, |kinds, &kind| kinds & !(1 << kind as u8));
        Self { kinds, log: self.log.as_ref().map(|_| Vec::new()) }
    }

    /// A fresh sieve for when the user asks for counters, times or ids themselves.
    pub fn keeping_words(&self) -> Self {
        use NoiseKind::{Clock, Counter, RelativeTime, RenderTime, Token};
        self.keeping(&[Token, Counter, Clock, RenderTime, RelativeTime])
    }

    pub fn sets_aside(&self, kind: NoiseKind) -> bool {
        self.kinds & (1 << kind as u8) != 0
    }

    /// Returns whether to leave the text out, and notes it if so.
    pub fn set_aside(&mut self, kind: NoiseKind, text: &str) -> bool {
        if !self.sets_aside(kind) {
            return false;
        }
        if let Some(log) = self.log.as_mut().filter(|log| log.len() < MAX_LOGGED_ITEMS) {
            let item = SetAside { kind, text: text.chars().take(MAX_LOGGED_CHARS).collect() };
            if !text.is_empty() && !log.contains(&item) {
                log.push(item);
            }
        }
        true
    }

    pub fn absorb(&mut self, other: Self) {
        for item in other.into_log() {
            self.set_aside(item.kind, &item.text);
        }
    }

    pub fn into_log(self) -> Vec<SetAside> {
        self.log.unwrap_or_default()
    }
}

/// What stands in the text where noise was.
pub(crate) fn placeholder(kind: NoiseKind) -> &'static str {
    match kind {
        NoiseKind::Counter => "⟦counter⟧",
        NoiseKind::RenderTime => "⟦timing⟧",
        NoiseKind::Clock | NoiseKind::RelativeTime => "⟦time⟧",
        NoiseKind::Token | NoiseKind::Advert | NoiseKind::Hidden | NoiseKind::AddressPart => "⟦id⟧",
    }
}
