//! Writes a page's text in one pass: a line per block, with hidden parts and adverts set aside.

use std::borrow::Cow;

use model::rules::NoiseKind;

use super::adverts::{self, AdvertMark, Slot, Tally};
use super::links::base_target;
use super::marks::Marks;
use super::open_elements::{Open, OpenElements};
use super::role::Role;
use super::{Facts, Tag, Token, Tokenizer, unescape};
use crate::Unreadable;
use crate::lines::Lines;
use crate::noise::{self, Base, Hint};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    Page,
    /// One element that the user chose, which is therefore neither an advert nor hidden.
    Chosen,
}

/// What holds for an element and all inside it.
#[derive(Clone, Copy, Default)]
struct Inherited<'a> {
    unseen: bool,
    hidden: bool,
    preformatted: bool,
    in_cell: bool,
    in_header_cell: bool,
    in_link: bool,
    in_paid_link: bool,
    in_noscript: bool,
    in_svg: bool,
    in_main_heading: bool,
    hint: Option<Hint<'a>>,
    /// The hint ends at the next block or cell.
    is_hint_vague: bool,
    property: Option<&'a str>,
}

struct State<'a> {
    inherited: Inherited<'a>,
    slot: Option<Slot>,
}

#[derive(Default)]
struct Table {
    /// The first of the present cell, which covers `spanned` more.
    column: usize,
    spanned: usize,
    counter_column: Option<usize>,
}

struct Writer<'a, 'l, 's> {
    lines: &'l mut Lines<'s>,
    base: Cow<'l, Base>,
    open: OpenElements<'a, State<'a>>,
    here: Inherited<'a>,
    tables: Vec<Table>,
    tally: Tally,
    facts: Facts<'a>,
    next_is_chosen: bool,
    in_json_ld: bool,
    opened_document: bool,
    closed_document: bool,
}

pub(crate) fn write_text<'a>(
    source: &'a str,
    scope: Scope,
    base: &Base,
    lines: &mut Lines,
) -> Result<Facts<'a>, Unreadable> {
    let mut writer = Writer {
        lines,
        base: Cow::Borrowed(base),
        open: OpenElements::new(),
        here: Inherited::default(),
        tables: Vec::new(),
        tally: Tally::default(),
        facts: Facts::default(),
        next_is_chosen: scope == Scope::Chosen,
        in_json_ld: false,
        opened_document: false,
        closed_document: false,
    };
    let mut tokens = Tokenizer::new(source);
    while let Some(token) = tokens.next_token() {
        match token {
            Token::Start(tag) => writer.start(tag)?,
            Token::End(name) => writer.end(name)?,
            Token::Text(text) => writer.text(text),
            Token::Raw { element, text } => writer.raw(element, text),
        }
    }
    writer.facts.cut_off = writer.is_cut_off(tokens.ended_early());
    writer.close_to(0);
    writer.lines.end_line();
    Ok(writer.facts)
}

impl<'a> Writer<'a, '_, '_> {
    /// `</body>` and `</html>` are optional, but a whole page closes its lists, tables and sections.
    fn is_cut_off(&self, ended_early: bool) -> bool {
        let needs_end_tag =
            |role| matches!(role, Role::Section | Role::Block | Role::List | Role::Table);
        !self.closed_document
            && self.opened_document
            && (ended_early || self.open.any(needs_end_tag))
    }

    fn start(&mut self, tag: Tag<'_, 'a>) -> Result<(), Unreadable> {
        self.open.check_limits(tag.attributes.len())?;
        self.lines.check_size()?;
        let role = Role::of(tag.name);
        let chosen = std::mem::take(&mut self.next_is_chosen);
        if role == Role::Root {
            self.opened_document = true;
            return Ok(());
        }
        self.close_to(self.open.depth_at_start(role));
        let mut marks = Marks::of(tag, role);
        if chosen {
            (marks.hidden, marks.advert) = (false, AdvertMark::None);
        }
        let outer = self.here;
        self.here.hidden |= marks.hidden && self.lines.sieve().sets_aside(NoiseKind::Hidden);
        if marks.hint.is_some()
            || (outer.is_hint_vague && (role.starts_a_line() || role == Role::Cell))
        {
            (self.here.hint, self.here.is_hint_vague) = (marks.hint, marks.is_vague);
        }
        if let Some(name) = marks.property {
            self.here.property = self.facts.note_property(tag, name);
        }
        self.enter(tag, role);
        let mut slot = None;
        if self.is_shown() {
            if role.starts_a_line() {
                self.break_line();
            }
            slot = self.open_slot(role, marks.advert, chosen);
            self.show(tag, role);
            if let Some(address) = marks.background {
                self.picture(tag, unescape(address).trim_matches(['"', '\'', ' ']), "");
            }
        }
        let inherited = std::mem::replace(&mut self.here, outer);
        let element = Open { name: tag.name, role, state: State { inherited, slot } };
        if role.is_void() || (tag.self_closing && (inherited.in_svg || role == Role::Inline)) {
            self.close(element);
        } else {
            self.here = inherited;
            self.open.push(element);
        }
        Ok(())
    }

    /// Notes what an element means for its contents, whether or not it is shown.
    fn enter(&mut self, tag: Tag<'_, 'a>, role: Role) {
        match role {
            Role::Unseen => self.here.unseen |= tag.raw("shadowrootmode").is_none(),
            Role::Preformatted => self.here.preformatted = true,
            Role::Noscript => self.here.in_noscript = true,
            Role::Svg => self.here.in_svg = true,
            Role::Table => self.tables.push(Table::default()),
            Role::Inline if tag.is("script") => {
                self.in_json_ld = tag.raw("type").is_some_and(|kind| kind.contains("ld+json"));
                self.facts.has_scripts |= !self.in_json_ld;
            }
            Role::Void if tag.is("base") && self.facts.base.is_none() => {
                self.facts.base = base_target(tag);
                self.base = Cow::Owned(self.base.moved_to(self.facts.base.as_deref()));
            }
            _ => {}
        }
    }

    fn is_shown(&self) -> bool {
        !self.here.unseen && !self.here.hidden
    }

    fn show(&mut self, tag: Tag<'_, 'a>, role: Role) {
        match role {
            Role::Row => {
                self.lines.end_line();
                if let Some(table) = self.tables.last_mut() {
                    (table.column, table.spanned) = (0, 0);
                }
            }
            Role::Cell => self.start_cell(tag),
            Role::Heading => {
                self.tally.headings += 1;
                if tag.is("h1") {
                    self.here.in_main_heading = self.tally.main_headings == 0;
                    self.tally.main_headings += 1;
                }
            }
            Role::Link => self.link(tag),
            Role::Image => self.image(tag),
            Role::Frame | Role::Source => {
                let keys = ["src", "data-src", "data", "href"];
                if let Some(address) = keys.iter().find_map(|key| tag.attribute(key)) {
                    self.picture(tag, &address, "");
                }
            }
            Role::Input if ["submit", "button"].iter().any(|kind| tag.has_word("type", kind)) => {
                self.lines.push_word(&tag.attribute("value").unwrap_or_default());
            }
            Role::Control | Role::Time => self.lines.start_inline(true),
            Role::Inline => self.lines.start_inline(false),
            _ => {}
        }
        if let Some(address) = tag.raw("data-cfemail").and_then(noise::unscramble_email) {
            self.lines.push_text(&address);
            self.here.unseen = true;
        }
    }

    fn start_cell(&mut self, tag: Tag) {
        self.here.in_cell = true;
        self.here.in_header_cell = tag.is("th");
        if self.tables.is_empty() {
            self.tables.push(Table::default());
        }
        let Some(table) = self.tables.last_mut() else { return };
        let span = tag.raw("colspan").and_then(|span| span.trim().parse::<u16>().ok());
        table.column += 1 + table.spanned;
        table.spanned = span.map_or(0, |span| span.saturating_sub(1).into());
        self.lines.start_cell(table.column == 1);
        if table.counter_column == Some(table.column) {
            self.here.hint = Some(Hint::Counter);
        }
    }

    fn link(&mut self, tag: Tag) {
        self.lines.start_inline(true);
        let Some(address) = tag.attribute("href") else { return };
        self.here.in_link = true;
        self.tally.links += 1;
        self.facts.links += 1;
        let is_paid = tag.has_word("rel", "sponsored") || adverts::is_advert_address(&address);
        if is_paid && self.lines.sieve().set_aside(NoiseKind::Advert, &address) {
            self.tally.paid_links += 1;
            self.here.in_paid_link = true;
        } else {
            self.lines.push_address(&self.base, &address);
        }
    }

    fn image(&mut self, tag: Tag) {
        // Until its script runs, a lazy image holds a placeholder in `src`.
        let keys = ["data-src", "data-lazy-src", "data-original", "src"];
        let address = keys.iter().find_map(|key| tag.attribute(key)).or_else(|| {
            let first = tag.raw("srcset")?.split_ascii_whitespace().next()?;
            Some(Cow::Borrowed(first.trim_end_matches(',')))
        });
        self.picture(tag, &address.unwrap_or_default(), &tag.attribute("alt").unwrap_or_default());
    }

    fn picture(&mut self, tag: Tag, address: &str, description: &str) {
        let is_speck = |side| matches!(tag.raw(side), Some("0" | "1" | "1px"));
        let noise = if self.here.in_paid_link || adverts::is_advert_address(address) {
            Some(NoiseKind::Advert)
        } else if is_speck("width") && is_speck("height") {
            Some(NoiseKind::Hidden)
        } else {
            address.contains("captcha").then_some(NoiseKind::Token)
        };
        if noise.is_some_and(|kind| self.lines.sieve().set_aside(kind, address)) {
            return;
        }
        self.tally.pictures += 1;
        self.facts.pictures += usize::from(!self.here.in_noscript);
        self.lines.push_description(description);
        self.lines.push_address(&self.base, address);
    }

    fn end(&mut self, name: &str) -> Result<(), Unreadable> {
        self.open.check_limits(0)?;
        match self.open.depth_at_end(name) {
            Some(depth) => self.close_to(depth),
            None => match Role::of(name) {
                Role::Root => self.closed_document |= !name.eq_ignore_ascii_case("head"),
                Role::Paragraph | Role::Break if self.is_shown() => self.break_line(),
                _ => {}
            },
        }
        Ok(())
    }

    fn close_to(&mut self, depth: usize) {
        while let Some(element) = self.open.pop_above(depth) {
            self.close(element);
        }
    }

    fn close(&mut self, Open { name, role, state }: Open<'a, State<'a>>) {
        self.here = self.open.top().map(|open| open.state.inherited).unwrap_or_default();
        if role == Role::Table {
            self.tables.pop();
        }
        if state.inherited.hidden || state.inherited.unseen {
            return;
        }
        match role {
            Role::Row => self.lines.end_line(),
            _ if role.starts_a_line() => self.break_line(),
            Role::Emphasis => {}
            _ => self.lines.end_inline(),
        }
        if let Some(slot) = state.slot {
            self.close_slot(name, &slot);
        }
    }

    fn break_line(&mut self) {
        if self.here.in_cell { self.lines.break_in_cell() } else { self.lines.end_line() }
    }

    fn text(&mut self, source: &str) {
        if self.here.unseen {
            return;
        }
        let bytes = source.trim_ascii().len();
        if bytes == 0 && !self.here.preformatted {
            if !self.here.hidden {
                self.lines.push_space();
            }
            return;
        }
        let text = unescape(source);
        let words = text.trim_ascii();
        if let Some(name) = self.here.property {
            self.facts.properties.note(name, words);
        }
        if self.here.hidden {
            self.facts.has_hidden_text |= bytes > 0;
            self.lines.sieve().set_aside(NoiseKind::Hidden, words);
            return;
        }
        self.note_text(words);
        if self.here.hint.is_some_and(|hint| self.lines.push_hinted(hint, words)) {
            return;
        }
        if !self.here.preformatted {
            return self.lines.push_text(&text);
        }
        for (index, line) in text.split('\n').enumerate() {
            if index > 0 {
                self.lines.end_line();
            }
            self.lines.push_text(line);
        }
    }

    fn note_text(&mut self, words: &str) {
        if self.here.in_noscript {
            self.facts.noscript_bytes += words.len();
        } else {
            self.facts.text_bytes += words.len();
        }
        if self.here.in_main_heading {
            self.facts.heading.get_or_insert_default().push_str(words);
        } else if !self.here.in_link && self.lines.is_at_line_start() {
            self.tally.labels += u32::from(adverts::is_advert_label(words));
        }
        if self.here.in_header_cell
            && let Some(table) = self.tables.last_mut()
            && noise::is_counter_heading(words)
        {
            table.counter_column = Some(table.column);
        }
    }

    fn raw(&mut self, element: &str, text: &'a str) {
        match element {
            "script" if self.in_json_ld => self.facts.json_ld.push(text),
            "title" if self.facts.title.is_none() && !self.here.in_svg && self.is_shown() => {
                let title = unescape(text).split_whitespace().collect::<Vec<_>>().join(" ");
                self.lines.push_line(&title);
                self.facts.title = Some(title).filter(|title| !title.is_empty());
            }
            "textarea" | "xmp" => self.text(text),
            _ => {}
        }
    }

    fn open_slot(&mut self, role: Role, mark: AdvertMark, chosen: bool) -> Option<Slot> {
        let may_be_labelled = role == Role::Section && !self.here.in_cell && !chosen;
        let is_marked = mark == AdvertMark::Plain
            || (mark != AdvertMark::None && (role.starts_a_line() || role == Role::Link));
        if !(is_marked || may_be_labelled) || !self.lines.sieve().sets_aside(NoiseKind::Advert) {
            return None;
        }
        self.lines.end_line();
        Some(Slot { mark, text_start: self.lines.text().len(), tally: self.tally })
    }

    fn close_slot(&mut self, name: &str, slot: &Slot) {
        self.lines.end_line();
        let Some(text) = self.lines.text().get(slot.text_start..) else { return };
        if slot.is_advert(name, text, self.tally, &self.facts) {
            self.tally = slot.tally;
            self.lines.set_aside_from(slot.text_start, NoiseKind::Advert);
        }
    }
}
