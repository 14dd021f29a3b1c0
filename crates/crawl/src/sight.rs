//! A page as the robot sees it: a title, text, and objects in the order of the page. One pass.

use std::borrow::Cow;

use model::rules::PageKind;
use page::Fetched;
use page::html::{Tag, Token, Tokenizer, unescape};
use url::Url;

use crate::address::LONGEST_BYTES;
use crate::kinds::Kind;
use crate::sitemap;

const MOST_OBJECTS: usize = 100_000;
const LABEL_BYTES: usize = 300;
const STREAM_SCHEMES: [&str; 5] = ["rtsp", "rtmp", "rtmps", "mms", "srt"];
/// Elements that may stand inside a word.
const INLINE: [&str; 10] = ["a", "b", "i", "u", "em", "strong", "span", "mark", "small", "wbr"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Link,
    Embedded,
    /// The page sends its reader on, with a `meta` refresh.
    Refresh,
    /// An entry of a sitemap.
    Listed,
}

#[derive(Clone, Debug)]
pub struct Object {
    pub url: String,
    pub text: String,
    pub kind: &'static Kind,
    pub relation: Relation,
    pub nofollow: bool,
    /// In bytes, once it has been asked for.
    pub size: Option<u64>,
}

#[derive(Clone, Debug, Default)]
pub struct Sight {
    pub url: String,
    pub title: String,
    /// With single spaces. Empty unless it was asked for.
    pub text: String,
    pub objects: Vec<Object>,
    pub nofollow: bool,
    pub noindex: bool,
}

impl Sight {
    pub fn of(fetched: Fetched, with_text: bool) -> Self {
        let unzipped = sitemap::gunzip(fetched.body);
        let fetched = Fetched { body: unzipped.as_deref().unwrap_or(fetched.body), ..fetched };
        let mut sight = Self { url: fetched.url.to_string(), ..Self::default() };
        let kind = page::kind_of(fetched);
        if matches!(kind, PageKind::File | PageKind::Pdf) {
            return sight;
        }
        let source = page::decode(fetched);
        let mut reader =
            Reader { sight: &mut sight, found: Vec::new(), base: None, link: None, player: None };
        if let Some(listed) = sitemap::addresses(&source, fetched.url.path()) {
            for address in listed {
                reader.add(Some(address.into()), Relation::Listed, None);
            }
        } else if kind == PageKind::Html {
            reader.read(&source, with_text);
        } else if with_text {
            push_words(&mut reader.sight.text, &source);
        }
        reader.resolve(fetched.url);
        sight
    }

    /// The value of a robots `meta` tag or of `X-Robots-Tag`.
    pub fn obey(&mut self, directives: &str) {
        for word in directives.to_ascii_lowercase().split([',', ' ']) {
            self.nofollow |= matches!(word, "nofollow" | "none");
            self.noindex |= matches!(word, "noindex" | "none");
        }
    }
}

/// An object whose address waits for the page's `<base>`, which may come after it.
struct Found<'a> {
    target: Cow<'a, str>,
    text: String,
    relation: Relation,
    nofollow: bool,
    /// What its `type` attribute says.
    stated: Option<&'static Kind>,
    /// What its element implies.
    implied: Option<&'static Kind>,
}

struct Reader<'s, 'a> {
    sight: &'s mut Sight,
    found: Vec<Found<'a>>,
    base: Option<Cow<'a, str>>,
    /// The place in `found` of the link that is open.
    link: Option<usize>,
    /// The `audio` or `video` element that is open.
    player: Option<&'static Kind>,
}

impl<'a> Reader<'_, 'a> {
    fn read(&mut self, source: &'a str, with_text: bool) {
        let mut tokens = Tokenizer::new(source);
        while let Some(token) = tokens.next_token() {
            let element = match token {
                Token::Start(tag) => {
                    self.start(tag);
                    tag.name
                }
                Token::End(name) => {
                    if name.eq_ignore_ascii_case("a") {
                        self.link = None;
                    } else if ["audio", "video"].iter().any(|p| name.eq_ignore_ascii_case(p)) {
                        self.player = None;
                    }
                    name
                }
                Token::Text(text) if with_text || self.link.is_some() => {
                    self.write(&unescape(text), with_text);
                    continue;
                }
                Token::Raw { element: "title", text } if self.sight.title.is_empty() => {
                    self.sight.title = label(&unescape(text));
                    continue;
                }
                _ => continue,
            };
            let is_read = with_text || self.link.is_some();
            if is_read && !INLINE.iter().any(|inline| inline.eq_ignore_ascii_case(element)) {
                self.write(" ", with_text);
            }
        }
    }

    fn write(&mut self, text: &str, to_page: bool) {
        if to_page {
            push_words(&mut self.sight.text, text);
        }
        if let Some(link) = self.link.map(|at| &mut self.found[at].text) {
            let room = LABEL_BYTES.saturating_sub(link.len());
            push_words(link, &text[..text.floor_char_boundary(room)]);
        }
    }

    fn start(&mut self, tag: Tag<'_, 'a>) {
        if tag.attributes.is_empty() && tag.name.len() != "audio".len() {
            return;
        }
        let mut name = [0; 6];
        let Some(name) = name.get_mut(..tag.name.len()) else { return };
        name.copy_from_slice(tag.name.as_bytes());
        name.make_ascii_lowercase();
        let image = || Kind::named("image");
        match &*name {
            b"a" => self.link = self.element(tag, "href", Relation::Link, None),
            b"area" => _ = self.element(tag, "href", Relation::Link, None),
            b"frame" | b"iframe" => _ = self.element(tag, "src", Relation::Link, None),
            b"img" | b"source" => {
                let implied = if tag.is("img") { image() } else { self.player };
                let shown = self.element(tag, "src", Relation::Embedded, implied);
                if shown.is_none() {
                    self.element(tag, "data-src", Relation::Embedded, implied);
                }
                let alt = tag.attribute("alt").unwrap_or_default();
                for candidate in candidates(&tag.attribute("srcset").unwrap_or_default()) {
                    if shown.is_none_or(|at| self.found[at].target != candidate) {
                        let target = Some(candidate.to_owned().into());
                        let added = self.add(target, Relation::Embedded, image());
                        added.into_iter().for_each(|at| self.found[at].text = label(&alt));
                    }
                }
                self.write(&alt, false);
            }
            b"audio" | b"video" => {
                self.player = Kind::named(&tag.name.to_ascii_lowercase());
                self.element(tag, "src", Relation::Embedded, self.player);
            }
            b"embed" => _ = self.element(tag, "src", Relation::Embedded, None),
            b"object" => _ = self.element(tag, "data", Relation::Embedded, None),
            b"link" if tag.has_word("rel", "alternate") && stated_kind(tag).is_some() => {
                self.element(tag, "href", Relation::Embedded, None);
            }
            b"link" if tag.has_word("rel", "stylesheet") => {
                self.element(tag, "href", Relation::Embedded, Kind::named("css"));
            }
            b"script" => _ = self.element(tag, "src", Relation::Embedded, Kind::named("script")),
            b"base" if self.base.is_none() => self.base = tag.attribute("href"),
            b"meta" if tag.has_word("name", "robots") => {
                self.sight.obey(tag.raw("content").unwrap_or_default());
            }
            b"meta" if tag.has_word("http-equiv", "refresh") => {
                let content = tag.attribute("content").unwrap_or_default();
                let target = refresh_target(&content).map(|target| target.to_owned().into());
                self.add(target, Relation::Refresh, None);
            }
            _ => {}
        }
    }

    fn element(
        &mut self,
        tag: Tag<'_, 'a>,
        attribute: &str,
        relation: Relation,
        implied: Option<&'static Kind>,
    ) -> Option<usize> {
        let at = self.add(tag.attribute(attribute), relation, implied)?;
        let found = &mut self.found[at];
        found.stated = stated_kind(tag);
        let mut relations = tag.raw("rel").unwrap_or_default().split([' ', '\t', '\r', '\n', ',']);
        found.nofollow = relations.any(|word| word.eq_ignore_ascii_case("nofollow"));
        if !tag.is("a") {
            let text = tag.attribute("alt").or_else(|| tag.attribute("title"));
            found.text = label(&text.unwrap_or_default());
        }
        Some(at)
    }

    fn add(
        &mut self,
        target: Option<Cow<'a, str>>,
        relation: Relation,
        implied: Option<&'static Kind>,
    ) -> Option<usize> {
        let leads_away = |target: &str| !target.is_empty() && !target.starts_with('#');
        let target = target.filter(|target| {
            leads_away(target.trim_ascii())
                && !target.starts_with("data:")
                && self.found.len() < MOST_OBJECTS
        })?;
        let (text, nofollow, stated) = (String::new(), false, None);
        self.found.push(Found { target, text, relation, nofollow, stated, implied });
        Some(self.found.len() - 1)
    }

    fn resolve(self, page: &Url) {
        let base = self.base.filter(|base| base.len() <= LONGEST_BYTES);
        let base = base.and_then(|base| page.join(&base).ok());
        let object = |mut found: Found| {
            let mut url = base.as_ref().unwrap_or(page).join(&found.target).ok()?;
            let kind = match url.scheme() {
                "http" | "https" => {
                    let by_path = Kind::of_path(url.path());
                    let fits = |kind: &&Kind| {
                        kind.is("live") || found.implied.is_none_or(|implied| kind.is(implied.name))
                    };
                    found.stated.or(by_path.filter(fits)).or(found.implied).unwrap_or(Kind::link())
                }
                scheme if STREAM_SCHEMES.contains(&scheme) => Kind::named("live")?,
                _ => return None,
            };
            url.set_fragment(None);
            if !url.username().is_empty() || url.password().is_some() {
                url.set_password(None).and_then(|()| url.set_username("")).ok()?;
            }
            found.text.truncate(found.text.trim_end().len());
            let Found { text, relation, nofollow, .. } = found;
            let object = Object { url: url.into(), text, kind, relation, nofollow, size: None };
            Some(object).filter(|object| object.url.len() <= LONGEST_BYTES)
        };
        self.sight.objects = self.found.into_iter().filter_map(object).collect();
    }
}

fn stated_kind(tag: Tag) -> Option<&'static Kind> {
    Kind::of_media_type(tag.raw("type")?)
}

/// Appends `text` with each run of white space as one space.
fn push_words(out: &mut String, text: &str) {
    let (mut after_space, mut copied) = (out.is_empty() || out.ends_with(' '), 0);
    for (at, byte) in text.bytes().enumerate() {
        let is_space = byte <= b' ';
        if is_space & (after_space | (byte != b' ')) {
            out.push_str(&text[copied..at]);
            out.extend((!after_space).then_some(' '));
            copied = at + 1;
        }
        after_space = is_space;
    }
    out.push_str(&text[copied..]);
}

fn label(text: &str) -> String {
    let (mut label, text) = (String::new(), text.trim());
    push_words(&mut label, &text[..text.floor_char_boundary(LABEL_BYTES)]);
    label
}

/// The addresses of a `srcset`. Each runs to white space, so it may hold commas (HTML §4.8.4.3.10).
fn candidates(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| c == ',' || c.is_ascii_whitespace());
        let end = rest.find(|c: char| c.is_ascii_whitespace()).unwrap_or(rest.len());
        let (address, after) = rest.split_at(end);
        let after_descriptor = || after.split_once(',').map_or("", |(_, next)| next);
        rest = if address.ends_with(',') { after } else { after_descriptor() };
        Some(address.trim_end_matches(',')).filter(|address| !address.is_empty())
    })
}

/// The address in `5; url='next.html'`.
fn refresh_target(content: &str) -> Option<&str> {
    let rest = content.split_once([';', ','])?.1.trim();
    let named = rest.split_once('=').filter(|(name, _)| name.trim().eq_ignore_ascii_case("url"));
    Some(named.map_or(rest, |(_, address)| address).trim().trim_matches(['\'', '"']))
}
