//! Trying settings before they are saved: on the live page, or on the stored history.

use std::collections::HashMap;
use std::time::Duration;

use model::diff::Row;
use model::id::WatchId;
use model::rules::Proposal;
use model::settings::Settings;
use model::watch::{ChangeFilter, Preview, Rehearsal, WatchDraft};
use model::{Caller, Paging, Problem};

use crate::check::{Body, Memo, Purpose};
use crate::versions::Trail;
use crate::{Confinement, Watches, edit, tags};

/// Long enough for a clock with seconds to move.
const BETWEEN_LOADS: Duration = Duration::from_millis(1100);
const PREVIEW_BYTES: usize = 200_000;
const CHANGES_REHEARSED: u32 = 50;
/// A part is offered for ignoring once it has changed in this many changes running.
const CHANGES_BEFORE_OFFER: u32 = 3;

impl Watches {
    /// `of` is the watch being edited, whose secrets the draft may refer to. With `twice`, the page
    /// is loaded again, and the parts that differed are offered for ignoring.
    pub async fn preview(
        &self,
        caller: &Caller,
        of: Option<WatchId>,
        draft: WatchDraft,
        twice: bool,
    ) -> Result<Preview, Problem> {
        let read = async |draft| {
            let (body, settings) = self.load_draft(caller, of, draft).await?;
            let purpose = if settings.exact_bytes {
                Purpose::ExactBytes
            } else {
                Purpose::Explained(settings.rules)
            };
            self.extractor.read(&body, &purpose).await.map_err(|why| Problem::invalid("page", why))
        };
        let mut first = read(draft.clone()).await?;
        let mut proposals = Vec::new();
        if twice {
            tokio::time::sleep(BETWEEN_LOADS).await;
            let (one, other) = (first.text.clone(), read(draft).await?.text);
            proposals = self.extractor.compute(move || page::propose_ignores(&one, &other)).await?;
        }
        first.text.truncate(first.text.floor_char_boundary(PREVIEW_BYTES));
        Ok(Preview {
            kind: first.kind,
            text: first.text,
            offer: first.offer,
            set_aside: first.set_aside,
            proposals,
        })
    }

    /// A copy of the page without scripts, for choosing a part of it by pointing.
    pub async fn picker_copy(
        &self,
        caller: &Caller,
        of: Option<WatchId>,
        draft: WatchDraft,
    ) -> Result<String, Problem> {
        let (body, _) = self.load_draft(caller, of, draft).await?;
        let copy = self.extractor.compute(move || page::picker_copy(body.as_fetched())).await?;
        copy.map_err(|why| Problem::invalid("page", why))
    }

    async fn load_draft(
        &self,
        caller: &Caller,
        of: Option<WatchId>,
        draft: WatchDraft,
    ) -> Result<(Body, Settings), Problem> {
        let account = caller.person()?;
        let before = match of {
            Some(id) => Some(edit::stored(&self.db, account, id).await?),
            None => None,
        };
        let lent = tags::lent(&self.db, account.id, &draft.tags).await?;
        let vetted = self.vet(account, draft, before.as_ref(), &lent)?;
        let confinement = before
            .filter(|before| before.due.url == vetted.url)
            .and_then(|before| before.due.confinement);
        let reach = Confinement::narrow(confinement, self.accounts.reach(account.role).await?);
        let loaded = self
            .load(
                &vetted.url,
                &vetted.settings.request,
                (account.id, account.role),
                reach,
                Memo::default(),
            )
            .await;
        let body = loaded.map_err(|failure| Problem::invalid("page", failure.message))?.body;
        Ok((
            body.ok_or_else(|| Problem::invalid("page", "The server sent no page."))?,
            vetted.settings,
        ))
    }

    /// Proposes a rule that ignores what changed in this line, and tries it on the latest changes.
    pub async fn rehearse(
        &self,
        caller: &Caller,
        watch: WatchId,
        line: &Row,
    ) -> Result<Rehearsal, Problem> {
        let no_rule =
            || Problem::invalid("line", "Nothing in this line can be told apart to ignore.");
        let proposal = page::propose_ignore(line).ok_or_else(no_rule)?;
        let mut rules = self.get(caller, watch).await?.settings.rules;
        rules.accept(&proposal);
        let reader = self.extractor.reader(&rules)?;
        let times = self.walk_changes(caller, watch, CHANGES_REHEARSED, move |before, text| {
            let (before, text) = (reader.refilter(before), reader.refilter(text));
            before != text && reader.reportable(&before, &text)
        });
        let (reported, silenced): (Vec<_>, Vec<_>) =
            times.await?.into_iter().partition(|(_, reported)| *reported);
        let times = |changes: Vec<(_, bool)>| changes.into_iter().map(|(at, _)| at).collect();
        Ok(Rehearsal { proposal, silenced: times(silenced), still_reported: times(reported) })
    }

    /// Rules for the parts that were different in each of the latest changes.
    pub async fn restless_parts(
        &self,
        caller: &Caller,
        watch: WatchId,
    ) -> Result<Vec<Proposal>, Problem> {
        let rules = self.get(caller, watch).await?.settings.rules;
        let each =
            self.walk_changes(caller, watch, CHANGES_BEFORE_OFFER, page::propose_ignores).await?;
        let in_all = |proposal: &Proposal| {
            let count = each
                .iter()
                .filter(|(_, others)| others.iter().any(|other| other.pattern == proposal.pattern))
                .count();
            count == CHANGES_BEFORE_OFFER as usize
                && !rules
                    .ignore_lines
                    .iter()
                    .chain(&rules.ignore_parts)
                    .any(|rule| *rule == proposal.pattern)
        };
        Ok(each
            .iter()
            .take(1)
            .flat_map(|(_, latest)| latest)
            .filter(|proposal| in_all(proposal))
            .cloned()
            .collect())
    }

    pub async fn ignore(
        &self,
        caller: &Caller,
        watch: WatchId,
        proposal: &Proposal,
    ) -> Result<(), Problem> {
        let mut draft = self.draft(caller, watch).await?;
        draft.settings.rules.accept(proposal);
        self.update(caller, watch, draft).await.map(drop)
    }

    /// Judges the texts before and after each of the latest changes, newest first.
    async fn walk_changes<T: Send + 'static>(
        &self,
        caller: &Caller,
        watch: WatchId,
        count: u32,
        judge: impl Fn(&str, &str) -> T + Send + 'static,
    ) -> Result<Vec<(model::Timestamp, T)>, Problem> {
        let changes = self
            .changes(caller, Some(watch), &ChangeFilter::default(), Paging::first(count))
            .await?
            .items;
        let Some(oldest) = changes.last() else { return Ok(Vec::new()) };
        let Some(trail) = Trail::back_to(&self.db, watch, oldest.id, true).await? else {
            return Ok(Vec::new());
        };
        let times: HashMap<_, _> = changes.iter().map(|change| (change.id, change.at)).collect();
        let walk = move || {
            let mut verdicts = Vec::new();
            trail.walk(|id, before, text| {
                verdicts.extend(times.get(&id).map(|at| (*at, judge(before, text))))
            })?;
            Ok(verdicts)
        };
        self.extractor.compute(walk).await?
    }
}
