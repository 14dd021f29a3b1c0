//! Plain words: places on the map, and everything in the full-text index.

use std::time::Duration;

use model::id::AccountId;
use model::search::{Hit, SourceReport, SourceStatus};
use model::{Caller, Problem};
use regex::{Regex, RegexBuilder};
use store::text_index::{self, Among, Found, Reader};
use tokio::time::{Instant, timeout_at};
use xmlql::{Document, Part};

use crate::engine::{Contribution, Inquiry};
use crate::{Search, wire};

const HITS: usize = 30;
const PLACES: usize = 5;
const SNIPPET_BYTES: usize = 220;
/// How long a search waits for new versions to be indexed. The indexing goes on after it.
const INDEXING_WAIT: Duration = Duration::from_secs(2);

/// Words, and phrases in double quotes.
fn phrases(text: &str) -> Vec<String> {
    let split = text.split(['"', '“', '”']).enumerate().flat_map(|(index, part)| match index % 2 {
        0 => part.split_whitespace().collect(),
        _ => vec![part.trim()],
    });
    split.filter(|phrase| phrase.contains(char::is_alphanumeric)).take(32).map(Into::into).collect()
}

fn snippet(text: &str, any_phrase: &Regex) -> String {
    let found = any_phrase.find(text).map_or(0, |found| found.start());
    let start = text.floor_char_boundary(found.saturating_sub(SNIPPET_BYTES / 3));
    let start = text[start..found]
        .find(char::is_whitespace)
        .filter(|_| start > 0)
        .map_or(start, |space| start + space);
    let end = text.floor_char_boundary(start + SNIPPET_BYTES);
    // Link targets are part of a watched page's text, but not of what a reader sees.
    let words = text[start..end]
        .split_whitespace()
        .filter(|word| !word.contains(['⟨', '⟩']) || any_phrase.is_match(word));
    let ellipsis = |is_cut: bool| if is_cut { "…" } else { "" };
    [ellipsis(start > 0), &Vec::from_iter(words).join(" "), ellipsis(end < text.len())].concat()
}

impl Search {
    pub(crate) async fn find_words(
        &self,
        caller: &Caller,
        text: &str,
        inquiry: &Inquiry,
    ) -> Result<Contribution, Problem> {
        let phrases = phrases(text);
        let pattern = Vec::from_iter(phrases.iter().map(|phrase| regex::escape(phrase))).join("|");
        let any_phrase = RegexBuilder::new(&pattern)
            .case_insensitive(true)
            .build()
            .ok()
            .filter(|_| !phrases.is_empty());
        let any_phrase =
            any_phrase.ok_or_else(|| Problem::invalid("query", "Type a word to search for."))?;
        let is_peer = caller.is_peer();
        let shared = if is_peer { self.shared_built_ins().await? } else { Vec::new() };
        let is_open = |name: &str| !is_peer || shared.iter().any(|shared| shared == name);

        let mut report = SourceReport::default();
        if let Some(account) = caller.person_id() {
            let deadline = inquiry.deadline.min(Instant::now() + INDEXING_WAIT);
            match timeout_at(deadline, self.index_watches(account)).await {
                Ok(indexed) => indexed?,
                Err(_) => {
                    report.status = SourceStatus::Partial;
                    report.error = Some("Watched pages are still being indexed.".into());
                }
            }
        }
        let places = if is_open("world") {
            self.world.suggest(caller.into(), text).await
        } else {
            Vec::new()
        };
        let reader = caller
            .person_id()
            .map(Reader::Member)
            .or(is_open("notes").then_some(Reader::Peer("note")));
        let among = if inquiry.is_watched { Among::Originals } else { Among::All };
        let texts = match reader {
            Some(reader) => text_index::search(&self.db, reader, among, &phrases, HITS).await?,
            None => Vec::new(),
        };

        let places = places.into_iter().take(PLACES).map(|place| Hit {
            kind: "place".into(),
            title: place.label,
            snippet: place.detail,
            place: place.selection.to_string(),
            ..Hit::default()
        });
        let texts = texts.into_iter().map(|Found { kind, title, url, link, place, text }| Hit {
            kind,
            title,
            url,
            link,
            place: place.unwrap_or_default(),
            snippet: snippet(&text, &any_phrase),
            ..Hit::default()
        });
        let server = &self.peers.identity().await?.domain;
        // Scores of different indexes do not compare, so hits from several servers take turns by rank.
        let part = |(rank, hit): (usize, Hit)| Part {
            block: 0,
            keys: vec![rank.to_string()],
            rows: 1,
            xml: to_xml(&Hit { server: server.clone(), ..hit }),
        };
        // A network that merely has the word in its name is less likely meant than one's own pages.
        let (networks, hosts): (Vec<_>, Vec<_>) = places.partition(|hit| {
            hit.place.starts_with("AS") && !hit.place.eq_ignore_ascii_case(text.trim())
        });
        let parts: Vec<_> =
            hosts.into_iter().chain(texts).chain(networks).enumerate().map(part).collect();
        report.rows = parts.len() as u64;
        Ok(Contribution { parts, whole: None, report })
    }

    /// The work goes on if the future is dropped.
    pub(crate) async fn index_watches(&self, account: AccountId) -> Result<(), Problem> {
        let (watches, turn) = (self.watches.clone(), self.indexing.clone());
        let index_some = async move || {
            let _turn = turn.lock().await;
            watches.index_some(account).await
        };
        let index_all = tokio::spawn(async move {
            while index_some().await? {}
            Ok(())
        });
        index_all.await.map_err(|crash| Problem::Internal(crash.to_string()))?
    }
}

fn to_xml(Hit { kind, title, snippet, url, link, place, server }: &Hit) -> String {
    let mut xml = String::new();
    let all = [
        ("kind", kind),
        ("title", title),
        ("snippet", snippet),
        ("url", url),
        ("link", link),
        ("place", place),
        ("server", server),
    ];
    wire::start(
        &mut xml,
        "hit",
        &Vec::from_iter(
            all.into_iter()
                .filter(|(_, value)| !value.is_empty())
                .map(|(name, value)| (name, &**value)),
        ),
    );
    xml + "/>"
}

/// `own_name` is this server's, whose hits alone may link into it.
pub(crate) fn combine(mut parts: Vec<Part>, own_name: &str) -> (String, Vec<Hit>) {
    parts.sort_by_key(|part| part.keys.first().and_then(|rank| rank.parse::<u32>().ok()));
    let read = |part: &Part| {
        let document = Document::parse(&part.xml).ok()?;
        let text = |name| document.root().attribute(name).unwrap_or_default().to_owned();
        let only = |name, is_fit: &dyn Fn(&str) -> bool| {
            Some(text(name)).filter(|value| is_fit(value)).unwrap_or_default()
        };
        let is_own = text("server") == own_name;
        Some(Hit {
            kind: text("kind"),
            title: text("title"),
            snippet: text("snippet"),
            url: only("url", &|url| url.starts_with("http://") || url.starts_with("https://")),
            link: only("link", &|link| {
                is_own && link.starts_with('/') && link[1..].starts_with(char::is_alphabetic)
            }),
            place: text("place"),
            server: only("server", &|_| !is_own),
        })
    };
    let hits: Vec<Hit> = parts.iter().filter_map(read).take(4 * HITS).collect();
    (format!("<results>{}</results>", String::from_iter(hits.iter().map(to_xml))), hits)
}
