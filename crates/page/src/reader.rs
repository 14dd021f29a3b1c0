//! Reads a fetched page under one set of rules: decode, select, write as text, filter.

use dom_query::{Document, NodeRef};
use model::rules::{NoiseKind, Offer, PageKind, Rules, SetAside};

use crate::filter::Filter;
use crate::html::{self, Facts, Scope};
use crate::lines::Lines;
use crate::noise::{Base, Sieve, is_mostly_noise};
use crate::select::{Piece, Selection};
use crate::{Fetched, RuleError, Unreadable, decode, failure, json, kind_of, offer, xml};

const MAX_TITLE_CHARS: usize = 300;

/// A page as it is compared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reading {
    /// A line per block. Two readings are the same version exactly when their texts are equal.
    pub text: String,
    pub title: Option<String>,
    pub kind: PageKind,
    pub offer: Option<Offer>,
    /// Filled only by [`Reader::explain`].
    pub set_aside: Vec<SetAside>,
}

impl Reading {
    fn new(kind: PageKind, text: String) -> Self {
        Self { text, title: None, kind, offer: None, set_aside: Vec::new() }
    }
}

/// Compiled rules. Build one for a set of rules and share it.
pub struct Reader {
    selection: Selection,
    filter: Filter,
    kept_noise: Vec<NoiseKind>,
    raw_source: bool,
    price_only: bool,
    read_anyway: bool,
}

impl Reader {
    pub fn new(rules: &Rules) -> Result<Self, RuleError> {
        let (selection, filter) = (Selection::new(rules)?, Filter::new(rules)?);
        let is_narrowed =
            selection.includes_markup() || selection.includes_json() || filter.extracts();
        Ok(Self {
            price_only: rules.price_only || (filter.has_thresholds() && !is_narrowed),
            selection,
            filter,
            kept_noise: rules.keep_noise.clone(),
            raw_source: rules.raw_source,
            read_anyway: rules.read_anyway,
        })
    }

    /// The memory of its patterns, beside which the rest is small.
    pub fn size_bytes(&self) -> usize {
        self.filter.size_bytes
    }

    /// A PDF is compared by its bytes here; pass its text to [`Self::read_text`] instead.
    pub fn read(&self, fetched: Fetched) -> Result<Reading, Unreadable> {
        self.read_with(false, |sieve| self.read_page(fetched, sieve))
    }

    /// As [`Self::read`], and lists what was set aside as noise.
    pub fn explain(&self, fetched: Fetched) -> Result<Reading, Unreadable> {
        self.read_with(true, |sieve| self.read_page(fetched, sieve))
    }

    /// Reads the text that was taken from a PDF.
    pub fn read_text(&self, text: &str) -> Result<Reading, Unreadable> {
        self.read_with(false, |sieve| self.read_plain(PageKind::Pdf, text, sieve))
    }

    /// Applies the ignore, sort and unique rules to a stored text. Extraction is not repeated, as
    /// a pattern need not match its own output.
    pub fn refilter(&self, text: &str) -> String {
        self.filter.apply(text.to_owned())
    }

    /// Whether going from one compared text to the next is a change that the user wants to hear of.
    pub fn reportable(&self, old: &str, new: &str) -> bool {
        self.filter.reportable(old, new)
    }

    fn read_with(
        &self,
        explains: bool,
        read: impl FnOnce(&mut Sieve) -> Result<Reading, Unreadable>,
    ) -> Result<Reading, Unreadable> {
        let mut sieve = Sieve::new(&self.kept_noise, explains);
        if self.filter.extracts() {
            sieve = sieve.keeping_words();
        }
        let mut reading = read(&mut sieve)?;
        if self.price_only {
            reading.text = offer::as_text(reading.offer.as_ref().ok_or(Unreadable::NoOffer)?);
        } else if self.filter.extracts() {
            reading.text = self.filter.extract(&reading.text)?;
        }
        reading.text = self.filter.apply(reading.text);
        if self.filter.has_thresholds() && !self.price_only {
            let price = offer::price_in(&reading.text);
            reading.offer = price.map(|_| Offer { price, ..reading.offer.unwrap_or_default() });
        }
        reading.title = reading.title.map(|title| title.chars().take(MAX_TITLE_CHARS).collect());
        reading.set_aside = sieve.into_log();
        Ok(reading)
    }

    fn unless_overruled(&self, verdict: Result<(), Unreadable>) -> Result<(), Unreadable> {
        if self.read_anyway { Ok(()) } else { verdict }
    }

    fn read_page(&self, fetched: Fetched, sieve: &mut Sieve) -> Result<Reading, Unreadable> {
        let kind = kind_of(fetched);
        if matches!(kind, PageKind::Pdf | PageKind::File) {
            self.selection.check_fits(false, false)?;
            let hash = blake3::hash(fetched.body).to_hex();
            let text = format!("File of {} bytes\nBLAKE3 {hash}", fetched.body.len());
            return Ok(Reading::new(kind, text));
        }
        let source = decode(fetched);
        if source.trim().is_empty() {
            return Err(Unreadable::Empty);
        }
        let base = Base::new(fetched.url);
        let mut reading = match kind {
            PageKind::Html => self.read_html(&source, &base, sieve)?,
            PageKind::Xml | PageKind::Feed => self.read_xml(kind, &source, &base, sieve)?,
            PageKind::Json => self.read_json(&source, sieve)?,
            _ => self.read_plain(kind, &source, sieve)?,
        };
        if self.raw_source && !self.selection.needs_tree() && !self.selection.includes_json() {
            *sieve = sieve.keeping(&[]);
            reading.text = source.replace("\r\n", "\n");
        }
        Ok(reading)
    }

    fn read_plain(
        &self,
        kind: PageKind,
        source: &str,
        sieve: &mut Sieve,
    ) -> Result<Reading, Unreadable> {
        let mut lines = Lines::new(sieve, source.len());
        source.split(['\n', '\r', '\u{C}']).for_each(|line| lines.push_line(line));
        let text = lines.finish();
        if text.is_empty() {
            return Err(Unreadable::Empty);
        }
        self.unless_overruled(failure::check_message(&text))?;
        self.selection.check_fits(false, false)?;
        Ok(Reading::new(kind, text))
    }

    fn read_json(&self, source: &str, sieve: &mut Sieve) -> Result<Reading, Unreadable> {
        self.selection.check_fits(false, true)?;
        let documents = json::parse(source)?;
        self.unless_overruled(documents.first().map_or(Ok(()), json::check_not_error))?;
        let text = json::to_text(&self.selection.in_json(documents)?, sieve)?;
        Ok(Reading::new(PageKind::Json, text))
    }

    fn read_xml(
        &self,
        kind: PageKind,
        source: &str,
        base: &Base,
        sieve: &mut Sieve,
    ) -> Result<Reading, Unreadable> {
        self.selection.check_fits(true, self.selection.includes_markup())?;
        let document = xml::parse(source)?;
        let is_feed = kind == PageKind::Feed;
        let title = is_feed.then(|| xml::feed_title(&document)).flatten();
        let text = self.read_tree(&document, base, sieve, |node, scope, lines| {
            xml::Writer { lines, base, is_feed }.write(node, scope, 0)
        })?;
        Ok(Reading { title, ..Reading::new(kind, text) })
    }

    fn read_html(
        &self,
        source: &str,
        base: &Base,
        sieve: &mut Sieve,
    ) -> Result<Reading, Unreadable> {
        let (mut text, mut facts) = whole_page(source, base, sieve)?;
        // Some pages hide everything until their scripts have run.
        if facts.text_bytes == 0 && facts.has_hidden_text {
            *sieve = sieve.keeping(&[NoiseKind::Hidden]);
            (text, facts) = whole_page(source, base, sieve)?;
        }
        self.unless_overruled(failure::check_html(source, &text, &facts))?;
        let offer = offer::declared(&facts.json_ld, &facts.properties);
        let blank = self.unless_overruled(failure::check_not_blank(&text, &facts));
        let base = base.moved_to(facts.base.as_deref());
        if self.selection.includes_json() && !self.selection.includes_markup() {
            self.selection.check_fits(true, !facts.json_ld.is_empty())?;
            text = self.read_json(&facts.json_ld.join("\n"), sieve)?.text;
        } else if self.selection.needs_tree() {
            *sieve = sieve.keeping(&[]);
            let chosen =
                self.read_tree(&html::parse_tree(source)?, &base, sieve, |node, scope, lines| {
                    write_element(node, scope, &base, lines)
                });
            if !self.selection.includes_markup()
                || !chosen.as_ref().is_ok_and(|text| !text.is_empty())
            {
                blank?;
            }
            text = chosen?;
        } else if !(self.raw_source || (self.price_only && offer.is_some())) {
            blank?;
        }
        Ok(Reading { title: facts.title, offer, ..Reading::new(PageKind::Html, text) })
    }

    fn read_tree(
        &self,
        document: &Document,
        base: &Base,
        sieve: &mut Sieve,
        write_node: impl Fn(NodeRef, Scope, &mut Lines) -> Result<(), Unreadable>,
    ) -> Result<String, Unreadable> {
        let pieces = self.selection.in_tree(document)?;
        if self.selection.includes_json() {
            let sources: Vec<_> = pieces.iter().map(Piece::text).collect();
            let values = self.selection.in_json(json::parse(&sources.join("\n"))?)?;
            return json::to_text(&values, sieve);
        }
        let scope = if self.selection.includes_markup() { Scope::Chosen } else { Scope::Page };
        let mut texts = Vec::new();
        for piece in &pieces {
            let write = |sieve: &mut Sieve| {
                let mut lines = Lines::new(sieve, 0);
                match piece {
                    Piece::Node(node) if self.raw_source => return Ok(node.html().to_string()),
                    Piece::Node(node) => write_node(*node, scope, &mut lines)?,
                    Piece::Attribute { name, value, .. } if name == "href" || name == "src" => {
                        let mut address = String::new();
                        base.write_address(value, &mut address, lines.sieve());
                        return Ok(address);
                    }
                    _ => lines.push_line(&piece.text()),
                }
                Ok::<_, Unreadable>(lines.finish())
            };
            let mut trial = sieve.keeping(&[]);
            let mut text = write(&mut trial)?;
            if scope == Scope::Chosen && is_mostly_noise(&text) {
                trial = sieve.keeping_words();
                text = write(&mut trial)?;
            }
            sieve.absorb(trial);
            texts.extend(Some(text).filter(|text| !text.is_empty()));
        }
        Ok(texts.join("\n"))
    }
}

fn whole_page<'a>(
    source: &'a str,
    base: &Base,
    sieve: &mut Sieve,
) -> Result<(String, Facts<'a>), Unreadable> {
    let mut lines = Lines::new(sieve, source.len());
    let facts = html::write_text(source, Scope::Page, base, &mut lines)?;
    Ok((lines.finish(), facts))
}

/// An element that shows no text of its own is chosen for the data it carries.
fn write_element(
    node: NodeRef,
    scope: Scope,
    base: &Base,
    lines: &mut Lines,
) -> Result<(), Unreadable> {
    match node.node_name().as_deref() {
        Some("script" | "style") => node.text().lines().for_each(|line| lines.push_line(line)),
        Some("meta") => lines.push_line(&node.attr_or("content", "")),
        Some("input") => lines.push_line(&node.attr_or("value", "")),
        Some("link") => lines.push_address(base, &node.attr_or("href", "")),
        _ if node.is_text() => lines.push_line(&node.text()),
        _ => _ = html::write_text(&node.html(), scope, base, lines)?,
    }
    Ok(())
}
