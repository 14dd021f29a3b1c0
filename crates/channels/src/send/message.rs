//! The words that are sent: one notice in its channel's wording, or a digest of several.

use model::channel::ChannelDraft;

use crate::notice::{CHANGED, Notice};
use crate::template;

const TITLE_LIMIT: Limit = Limit::Chars(250);
/// Of each notice in a digest.
const PART_LIMIT: Limit = Limit::Chars(600);

#[derive(Clone, Copy)]
pub(crate) enum Limit {
    /// Counted in UTF-16, the strictest of the ways in which services count.
    Chars(usize),
    Bytes(usize),
}

impl Limit {
    /// Ends in `…` if anything was cut.
    pub fn cut(self, text: &str) -> String {
        self.cut_escaped(text, |character, out| out.push(character))
    }

    /// The limit applies after escaping, and no escape is cut in half.
    pub fn cut_escaped(self, text: &str, escape: impl Fn(char, &mut String)) -> String {
        let (Self::Chars(room) | Self::Bytes(room)) = self;
        let size = |text: &str| match self {
            Self::Chars(_) => text.encode_utf16().count(),
            Self::Bytes(_) => text.len(),
        };
        let (mut out, mut used, mut end_if_cut) = (String::new(), 0, 0);
        for character in text.chars() {
            let start = out.len();
            escape(character, &mut out);
            used += size(&out[start..]);
            if used > room {
                out.truncate(end_if_cut);
                return out + "…";
            }
            if used + size("…") <= room {
                end_if_cut = out.len();
            }
        }
        out
    }
}

pub(crate) struct Message {
    pub id: String,
    /// One line.
    pub title: String,
    /// Never empty.
    pub body: String,
    pub link: String,
    /// Never empty.
    pub notices: Vec<Notice>,
}

/// Templates word changes. One that fails on this change must not lose it.
fn worded(template: Option<&str>, notice: &Notice, usual: &str) -> String {
    let template = template.filter(|_| notice.facts.contains_key("diff"));
    let own = template.and_then(|template| template::render(template, notice).ok());
    own.filter(|text| !text.trim().is_empty()).unwrap_or_else(|| usual.into())
}

impl Message {
    pub fn new(id: String, notices: Vec<Notice>, channel: &ChannelDraft, site: &str) -> Self {
        let title = |notice| worded(channel.title_template.as_deref(), notice, &notice.title);
        let body = |notice| worded(channel.body_template.as_deref(), notice, &notice.body);
        let (title, body, link) = match &notices[..] {
            [one] => (title(one), body(one), one.link.clone()),
            many => {
                let noun = if many.iter().all(|notice| notice.kind == CHANGED) {
                    "changes"
                } else {
                    "notifications"
                };
                let parts = many
                    .iter()
                    .map(|notice| format!("{}\n{}", title(notice), PART_LIMIT.cut(&body(notice))));
                (
                    format!("{} {noun}", many.len()),
                    parts.collect::<Vec<_>>().join("\n\n"),
                    format!("{site}/watches/changes"),
                )
            }
        };
        Self {
            id,
            title: TITLE_LIMIT.cut(title.replace(char::is_control, " ").trim()),
            body,
            link,
            notices,
        }
    }

    /// Title, body and link as one text, for services that have no fields for them.
    pub fn whole(&self, limit: fn(usize) -> Limit, room: usize) -> String {
        let body =
            limit(room.saturating_sub(self.title.len() + self.link.len() + 3)).cut(&self.body);
        format!("{}\n{body}\n\n{}", self.title, self.link)
    }

    /// Services refuse a message whose link is not a whole address, or is very long.
    pub fn whole_link(&self) -> Option<&str> {
        Some(&*self.link).filter(|link| link.starts_with("http") && link.len() <= 512)
    }
}
