//! What an event means to a person. To tell of a new kind of event, add an arm to `notice_of`.

use std::collections::BTreeMap;

use futures::future::BoxFuture;
use model::diff::Diff;
use model::id::{ChangeId, WatchId};
use model::watch::{Alert, Change};
use model::{Event, Timestamp};
use serde::{Deserialize, Serialize};

use crate::Channels;
use crate::send::Limit;

const DIFF_LIMIT: Limit = Limit::Bytes(16 << 10);
pub(crate) const CHANGED: &str = "watch.changed";

/// Who is to hear of a watch.
#[derive(Clone, Default)]
pub struct Audience {
    /// Empty for the account's default channels.
    pub channels: Vec<String>,
    pub tags: Vec<String>,
}

/// What events leave out, from the services that emit them.
pub trait Subjects: Send + Sync {
    /// `None` if the watch is muted or gone.
    fn audience(&self, watch: WatchId) -> BoxFuture<'_, store::Result<Option<Audience>>>;
    /// `None` if that version is no longer kept.
    fn whole_diff(&self, watch: WatchId, change: ChangeId) -> BoxFuture<'_, Option<Diff>>;
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Notice {
    /// The event's `type`.
    pub kind: String,
    pub at: Timestamp,
    pub title: String,
    pub body: String,
    /// A page of this server.
    pub link: String,
    /// For templates and webhooks.
    pub facts: BTreeMap<String, serde_json::Value>,
}

pub(crate) struct Addressed {
    pub notice: Notice,
    /// The channels to tell, or none for the default ones.
    pub channels: Vec<String>,
    /// It is about a failure or a recovery, which a channel may decline.
    pub is_alert: bool,
}

impl Channels {
    pub(crate) async fn notice_of(
        &self,
        event: &Event,
        at: Timestamp,
        site: &str,
    ) -> store::Result<Option<Addressed>> {
        Ok(match event {
            Event::WatchChanged(change) => {
                let Some(audience) = self.subjects.audience(change.watch_id).await? else {
                    return Ok(None);
                };
                let whole = self.subjects.whole_diff(change.watch_id, change.id).await;
                let notice =
                    of_change(change, whole.as_ref().unwrap_or(&change.excerpt), &audience, site);
                Some(Addressed { notice, channels: audience.channels, is_alert: false })
            }
            Event::WatchFailing(alert) => {
                let body =
                    format!("{} checks in a row have failed. {}", alert.failures, alert.error);
                self.of_alert(alert, ("watch.failing", "Failing"), body, at, site).await?
            }
            Event::WatchRecovered(alert) => {
                let body = format!("It works again, after {} failed checks.", alert.failures);
                self.of_alert(alert, ("watch.recovered", "Recovered"), body, at, site).await?
            }
            _ => None,
        })
    }

    async fn of_alert(
        &self,
        alert: &Alert,
        (kind, verb): (&str, &str),
        body: String,
        at: Timestamp,
        site: &str,
    ) -> store::Result<Option<Addressed>> {
        Ok(self.subjects.audience(alert.watch_id).await?.map(|audience| {
            let mut facts = watch_facts(alert.watch_id, &alert.title, &alert.url, &audience);
            facts.insert("error".into(), alert.error.clone().into());
            let notice = Notice {
                kind: kind.into(),
                at,
                title: format!("{verb}: {}", alert.title),
                body: format!("{}\n\n{body}", alert.url),
                link: format!("{site}/watches/{}", alert.watch_id),
                facts,
            };
            Addressed { notice, channels: audience.channels, is_alert: true }
        }))
    }
}

fn watch_facts(
    id: WatchId,
    title: &str,
    url: &str,
    audience: &Audience,
) -> BTreeMap<String, serde_json::Value> {
    BTreeMap::from([
        ("watch_id".into(), id.0.into()),
        ("watch_title".into(), title.into()),
        ("watch_url".into(), url.into()),
        ("watch_tag".into(), audience.tags.join(", ").into()),
    ])
}

/// The facts have the names that they have in changedetection.io, so that its templates work.
fn of_change(change: &Change, diff: &Diff, audience: &Audience, site: &str) -> Notice {
    let lines = diff.to_string();
    let side = |sign| {
        let side: Vec<_> = lines.lines().filter_map(|line| line.strip_prefix(sign)).collect();
        DIFF_LIMIT.cut(&side.join("\n"))
    };
    let link = format!("{site}/watches/{}?version={}", change.watch_id, change.id);
    let shown = DIFF_LIMIT.cut(lines.trim_end());
    let mut facts = watch_facts(change.watch_id, &change.title, &change.url, audience);
    facts.extend([
        ("change_id".into(), change.id.0.into()),
        ("diff".into(), shown.clone().into()),
        ("diff_added".into(), side("+ ").into()),
        ("diff_removed".into(), side("- ").into()),
        ("diff_url".into(), link.clone().into()),
        ("base_url".into(), site.into()),
        ("words_added".into(), diff.words_added.into()),
        ("words_removed".into(), diff.words_removed.into()),
        ("time".into(), change.at.to_string().into()),
    ]);
    let (title, body) =
        (format!("Changed: {}", change.title), format!("{}\n\n{shown}", change.url));
    Notice { kind: CHANGED.into(), at: change.at, title, body, link, facts }
}

/// Has every fact that a change has, for the test button and for trying templates.
pub(crate) fn example(site: &str) -> Notice {
    use model::diff::{Hunk, Op, Row, Span};
    let span = |op, text: &str| Span { op, text: text.into(), address: false };
    let spans = vec![
        span(Op::Same, "This channel is "),
        span(Op::Removed, "untested"),
        span(Op::Added, "working"),
    ];
    let hunks = vec![Hunk { old_line: 1, new_line: 1, rows: vec![Row { spans }] }];
    let page = format!("{site}/watches/notifications");
    let change = Change {
        id: ChangeId(0),
        watch_id: WatchId(0),
        title: "Test from Cyberscape".into(),
        url: page.clone(),
        place: atlas::Place::Dock(String::new()),
        at: Timestamp::now(),
        unread: false,
        excerpt: Diff { hunks, words_added: 1, words_removed: 1, truncated: false },
    };
    let mut notice = of_change(&change, &change.excerpt, &Audience::default(), site);
    notice.facts.insert("diff_url".into(), page.clone().into());
    Notice { title: change.title, link: page, ..notice }
}
