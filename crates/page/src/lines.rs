//! The comparable text: a line per block, single spaces, `|` between cells, and the addresses of a
//! line's links and images at its end, each in `⟨ ⟩`, so that its sentences stay whole.

use model::rules::NoiseKind;

use crate::noise::{Base, Hint, Sieve};
use crate::{MAX_TEXT_BYTES, Unreadable};

const ADDRESS_OPEN: char = '⟨';
const ADDRESS_CLOSE: char = '⟩';

/// Splits a line of compared text into its words and the addresses that follow them.
pub fn split_addresses(line: &str) -> (&str, &str) {
    let mut words = line;
    while words.ends_with(ADDRESS_CLOSE) {
        let start = words.rfind(' ').unwrap_or(0);
        if !is_address(words[start..].trim_start()) {
            break;
        }
        words = &words[..start];
    }
    line.split_at(words.len())
}

fn is_address(word: &str) -> bool {
    word.starts_with(ADDRESS_OPEN) && word.ends_with(ADDRESS_CLOSE)
}

/// What must be written before the next word, if one comes.
#[derive(Clone, Copy, Default)]
struct Pending {
    space: bool,
    /// Two inline elements touch, and may or may not be one word.
    seam: bool,
    line_break: bool,
    cell_borders: usize,
    at_cell_start: bool,
    after_inline: bool,
}

pub(crate) struct Lines<'s> {
    text: String,
    line_start: usize,
    /// Where inline elements start and end in this line. They bound the clauses that noise fills.
    edges: Vec<usize>,
    addresses: String,
    pending: Pending,
    sieve: &'s mut Sieve,
}

impl<'s> Lines<'s> {
    pub fn new(sieve: &'s mut Sieve, capacity: usize) -> Self {
        Self {
            text: String::with_capacity(capacity),
            line_start: 0,
            edges: Vec::new(),
            addresses: String::new(),
            pending: Pending::default(),
            sieve,
        }
    }

    pub fn sieve(&mut self) -> &mut Sieve {
        self.sieve
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn check_size(&self) -> Result<(), Unreadable> {
        if self.text.len() + self.addresses.len() > MAX_TEXT_BYTES {
            Err(Unreadable::TooLarge)
        } else {
            Ok(())
        }
    }

    pub fn finish(mut self) -> String {
        self.end_line();
        self.text.pop();
        self.text
    }

    pub fn is_at_line_start(&self) -> bool {
        self.text.len() == self.line_start
    }

    pub fn push_space(&mut self) {
        self.pending.space = true;
    }

    /// Adds text, with each run of white space as one space and invisible characters dropped.
    pub fn push_text(&mut self, mut text: &str) {
        while let Some(first) = text.chars().next() {
            let mut length = first.len_utf8();
            if first.is_whitespace() {
                self.pending.space = true;
                length += text[length..].bytes().take_while(u8::is_ascii_whitespace).count();
            } else if !is_invisible(first) {
                length += plain_length(&text.as_bytes()[length..]);
                self.settle(first);
                let run = text[..length].strip_suffix(' ');
                self.pending.space = run.is_some();
                self.text.push_str(run.unwrap_or(&text[..length]));
            }
            text = &text[length..];
        }
    }

    pub fn push_word(&mut self, word: &str) {
        self.push_space();
        self.start_inline(true);
        self.push_text(word);
        self.end_inline();
        self.push_space();
    }

    pub fn push_line(&mut self, line: &str) {
        self.end_line();
        self.push_text(line);
        self.end_line();
    }

    /// Adds an image's alternative text.
    pub fn push_description(&mut self, description: &str) {
        if !description.trim().is_empty() {
            self.push_word(&format!("[{}]", description.trim()));
        }
    }

    /// Adds what stands for the text if it is the noise that its element hints at.
    pub fn push_hinted(&mut self, hint: Hint, text: &str) -> bool {
        self.sieve.replace_hinted(hint, text).map(|word| self.push_word(word)).is_some()
    }

    pub fn push_address(&mut self, base: &Base, address: &str) {
        if self.pending.line_break {
            self.end_line();
        }
        let start = self.addresses.len();
        self.addresses.extend([' ', ADDRESS_OPEN]);
        let opened = self.addresses.len();
        base.write_address(address, &mut self.addresses, self.sieve);
        if self.addresses.len() == opened {
            self.addresses.truncate(start);
        } else {
            self.addresses.push(ADDRESS_CLOSE);
        }
    }

    pub fn start_inline(&mut self, is_own_word: bool) {
        if self.pending.after_inline {
            self.pending.space |= is_own_word;
            self.pending.seam = true;
        }
        self.mark_edge();
    }

    pub fn end_inline(&mut self) {
        self.pending.after_inline = true;
        self.mark_edge();
    }

    fn mark_edge(&mut self) {
        let at = self.text.len() - self.line_start;
        if at > 0 && self.edges.last() != Some(&at) {
            self.edges.push(at);
        }
    }

    pub fn start_cell(&mut self, is_first: bool) {
        self.pending.cell_borders += usize::from(!is_first);
        self.pending.line_break = false;
        self.pending.at_cell_start = true;
    }

    /// Blocks in a cell break its row's line only between two pieces of that cell's text.
    pub fn break_in_cell(&mut self) {
        self.pending.line_break = !self.pending.at_cell_start;
    }

    fn settle(&mut self, next: char) {
        if self.pending.line_break {
            self.end_line();
        }
        let pending = std::mem::take(&mut self.pending);
        // `<span>12</span><span>5</span>` is not 125, but `<span>W</span><span>ord</span>` is a word.
        let splits = || {
            self.text.chars().next_back().is_some_and(|last| {
                (last.is_numeric() && next.is_alphanumeric())
                    || (last.is_alphabetic() && next.is_numeric())
                    || (last.is_lowercase() && next.is_uppercase())
            })
        };
        let spaced = pending.space || pending.cell_borders > 0 || (pending.seam && splits());
        if spaced && !self.is_at_line_start() {
            self.text.push(' ');
        }
        for _ in 0..pending.cell_borders {
            self.text.push_str("| ");
        }
    }

    pub fn end_line(&mut self) {
        self.pending = Pending::default();
        if !self.is_at_line_start() {
            self.sieve.scrub_line(&mut self.text, self.line_start, &self.edges);
            self.text.push_str(&self.addresses);
        } else if self.addresses.is_empty() {
            return;
        } else {
            self.text.push_str(&self.addresses[1..]);
        }
        self.text.push('\n');
        self.line_start = self.text.len();
        self.edges.clear();
        self.addresses.clear();
    }

    /// Takes back the finished lines from `start` on.
    pub fn set_aside_from(&mut self, start: usize, kind: NoiseKind) {
        if self.sieve.set_aside(kind, self.text[start..].trim_end()) {
            self.text.truncate(start);
            self.line_start = start;
        }
    }
}

fn is_invisible(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{AD}' | '\u{200B}' | '\u{200E}' | '\u{200F}' | '\u{2060}' | '\u{FEFF}'
        )
}

/// How many bytes can be copied as they are: up to a control character, a second space, or the
/// first byte of a character that may be white space or invisible.
fn plain_length(bytes: &[u8]) -> usize {
    const LANES: usize = 16;
    let is_suspect = |byte: u8, next: u8| {
        (byte < b' ')
            | (byte == 0xC2)
            | (byte == 0xE2)
            | (byte == 0xEF)
            | ((byte == b' ') & (next == b' '))
            | ((byte == 0xE3) & (next == 0x80))
    };
    let mut at = 0;
    // Written without branches, so that the compiler tests sixteen bytes at once.
    while let Some(chunk) = bytes[at..].first_chunk::<{ LANES + 1 }>() {
        if (0..LANES).fold(false, |any, lane| any | is_suspect(chunk[lane], chunk[lane + 1])) {
            break;
        }
        at += LANES;
    }
    while at < bytes.len() && !is_suspect(bytes[at], bytes.get(at + 1).copied().unwrap_or(0)) {
        at += 1;
    }
    at
}
