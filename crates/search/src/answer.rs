//! The two ways in, for a person and for a peer, and making one answer of what came back.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use futures::{FutureExt, Stream, StreamExt};
use model::search::{Answer, Question, SourceReport, SourceStatus};
use model::{Caller, Problem};
use tokio::sync::watch;
use tokio::time::Instant;
use xmlql::Query;

use crate::engine::{
    Asked, Contribution, DEFAULT_TIMEOUT, Inquiry, LONGEST_TIMEOUT, MOST_LAYERS, QueryEngine,
    evaluate, is_partial,
};
use crate::gateway::Gateway;
use crate::local::{self, Local};
use crate::mediator::{Mediator, merge};
use crate::seen::Sighting;
use crate::sources::{Loaded, is_named, read_file};
use crate::{Search, compute, wire, words};

/// Putting the parts together gets this long, even when the sources have used all the time.
const COMBINING_TIME: Duration = Duration::from_secs(20);
const BETWEEN_UPDATES: Duration = Duration::from_millis(100);

/// Is given the answer so far, while some sources are still awaited.
type Progress<'a> = &'a (dyn Fn(Answer) + Send + Sync);

fn inquiry(question: &Question) -> Result<Inquiry, Problem> {
    let timeout =
        question.timeout_ms.map_or(DEFAULT_TIMEOUT, |ms| Duration::from_millis(ms.into()));
    Ok(Inquiry {
        id: accounts::random_secret().0,
        asked: Asked::parse(&question.query, question.words)?,
        deadline: Instant::now() + timeout.min(LONGEST_TIMEOUT),
        layers_left: question.max_layers.min(MOST_LAYERS),
        is_watched: false,
    })
}

/// Answers from these named files alone, with no database.
pub async fn answer_from_files(
    question: &Question,
    files: Vec<(String, Vec<u8>)>,
) -> Result<Answer, Problem> {
    let Inquiry { asked: Asked::XmlQl(query), .. } = inquiry(question)? else {
        return Err(Problem::invalid(
            "query",
            "Files are searched with XML-QL, not with plain words.",
        ));
    };
    let wanted = query.clone();
    let loaded = compute(move || {
        let mut loaded = Loaded {
            known: files.iter().map(|(name, _)| name.clone()).collect(),
            ..Loaded::default()
        };
        for (name, bytes) in files {
            let in_file = |problem| Problem::invalid("source", format!("{name}: {problem}"));
            let document = Arc::new(read_file(&name, &bytes).map_err(in_file)?.1);
            let aliases = wanted.documents().into_iter().filter(|asked| is_named(&name, asked));
            loaded.documents.extend(aliases.map(|asked| (asked.to_owned(), document.clone())));
        }
        Ok(loaded)
    });
    let (loaded, inquiry) = (loaded.await?, inquiry(question)?);
    let mut own = local::run(query.clone(), loaded, true, &inquiry).await?;
    own.report.name = "files".into();
    let sources = vec![std::mem::take(&mut own.report)];
    check_names(&query, &sources)?;
    finish(&inquiry, own.parts, own.whole, sources).await
}

impl Search {
    pub async fn ask(&self, caller: &Caller, question: &Question) -> Result<Answer, Problem> {
        self.ask_telling(caller, question, false, None).await
    }

    pub(crate) async fn ask_watched(
        &self,
        caller: &Caller,
        question: &Question,
    ) -> Result<Answer, Problem> {
        self.ask_telling(caller, question, true, None).await
    }

    /// The answer so far as each source answers, and last the whole of it.
    pub fn ask_live(
        &self,
        caller: Caller,
        question: Question,
    ) -> impl Stream<Item = Result<Answer, Problem>> + use<> {
        let (search, (sender, answers)) = (self.clone(), futures::channel::mpsc::unbounded());
        let ask = async move {
            let tell = |so_far| _ = sender.unbounded_send(Ok(so_far));
            _ = sender
                .unbounded_send(search.ask_telling(&caller, &question, false, Some(&tell)).await);
        };
        futures::stream::select(answers, ask.into_stream().filter_map(async |()| None))
    }

    async fn ask_telling(
        &self,
        caller: &Caller,
        question: &Question,
        is_watched: bool,
        progress: Option<Progress<'_>>,
    ) -> Result<Answer, Problem> {
        caller.person()?;
        let inquiry = Inquiry { is_watched, ..inquiry(question)? };
        let mediator = self.mediator(caller, &inquiry, false).await?;
        let Contribution { parts, whole, report } = tokio::select! {
            biased;
            gathered = mediator.ask(&inquiry) => gathered?,
            never = tell_progress(&inquiry, mediator.gathered.subscribe(), progress) => never,
        };
        if let [
            SourceReport {
                error: Some(why),
                status: SourceStatus::Timeout | SourceStatus::Error,
                ..
            },
        ] = &report.sources[..]
        {
            return Err(Problem::invalid("query", why));
        }
        if let Asked::XmlQl(query) = &inquiry.asked {
            check_names(query, &report.sources)?;
        }
        finish(&inquiry, parts, whole, report.sources).await
    }

    /// Answers a gateway request, from what the owner shares with peers.
    pub async fn answer_peer(&self, caller: &Caller, request: &[u8]) -> Result<String, Problem> {
        if !caller.is_peer() {
            caller.person()?;
            return Err(Problem::Forbidden(
                "This takes a peer's token, from `cyberscape token --peer NAME`.".into(),
            ));
        }
        let (inquiry, wants_parts) = wire::read_request(request)?;
        let Contribution { parts, whole, report } =
            self.mediator(caller, &inquiry, wants_parts).await?.ask(&inquiry).await?;
        if wants_parts {
            return Ok(wire::write_response(&report.sources, &wire::write_parts(&parts)));
        }
        let answer = finish(&inquiry, parts, whole, report.sources).await?;
        Ok(wire::write_response(&answer.sources, &answer.xml))
    }

    async fn mediator(
        &self,
        caller: &Caller,
        inquiry: &Inquiry,
        wants_parts: bool,
    ) -> Result<Mediator, Problem> {
        let sighting = self.seen.note(&self.db, &inquiry.id, inquiry.layers_left).await?;
        let forwards = inquiry.layers_left > 0 && sighting != Sighting::Repeat;
        let peers = if forwards { self.peers.all().await? } else { Vec::new() };
        let local = Local {
            search: self.clone(),
            caller: caller.clone(),
            name: self.peers.identity().await?.domain.clone(),
            has_answered: sighting != Sighting::First,
            is_alone: peers.is_empty() && !wants_parts,
        };
        let gateways = peers.into_iter().map(|peer| {
            Box::new(Gateway { peer, fetcher: self.fetcher.clone() }) as Box<dyn QueryEngine>
        });
        Ok(Mediator::new(
            std::iter::once(Box::new(local) as Box<dyn QueryEngine>).chain(gateways).collect(),
        ))
    }
}

async fn tell_progress<T>(
    inquiry: &Inquiry,
    mut gathered: watch::Receiver<Vec<Contribution>>,
    progress: Option<Progress<'_>>,
) -> T {
    while let Some(progress) = progress
        && gathered.changed().await.is_ok()
    {
        let (parts, sources) = merge(gathered.borrow_and_update().iter());
        if let Ok(so_far) = finish(inquiry, parts, None, sources).await
            && so_far.is_waiting()
        {
            progress(so_far);
        }
        tokio::time::sleep(BETWEEN_UPDATES).await;
    }
    std::future::pending().await
}

async fn finish(
    inquiry: &Inquiry,
    parts: Vec<xmlql::Part>,
    whole: Option<String>,
    sources: Vec<SourceReport>,
) -> Result<Answer, Problem> {
    let (xml, hits) = match (&inquiry.asked, whole) {
        (_, Some(xml)) => (xml, Vec::new()),
        (Asked::Words(_), None) => {
            words::combine(parts, sources.first().map_or("", |own| &own.name))
        }
        (Asked::XmlQl(query), None) => {
            check_joins(query, &sources)?;
            let query = query.clone();
            let combine =
                move |limits: xmlql::Limits| query.combine(&Vec::from_iter(&parts), limits);
            (evaluate(Instant::now() + COMBINING_TIME, combine).await?, Vec::new())
        }
    };
    Ok(Answer { xml, partial: sources.iter().any(is_partial), sources, hits })
}

/// The sources that asked nobody else, and so answered from their own data.
fn leaves(sources: &[SourceReport]) -> Vec<&SourceReport> {
    sources
        .iter()
        .flat_map(
            |source| if source.sources.is_empty() { vec![source] } else { leaves(&source.sources) },
        )
        .collect()
}

fn check_names(query: &Query, sources: &[SourceReport]) -> Result<(), Problem> {
    // A source that failed, or does not say what it has, may have any name.
    let Some(lists) =
        leaves(sources).iter().map(|source| source.documents.as_ref()).collect::<Option<Vec<_>>>()
    else {
        return Ok(());
    };
    let known: BTreeSet<&str> = lists.into_iter().flatten().map(|name| &**name).collect();
    let Some(unknown) =
        query.documents().into_iter().find(|asked| !known.iter().any(|name| is_named(name, asked)))
    else {
        return Ok(());
    };
    let known = Vec::from_iter(known).join(", ");
    Err(Problem::invalid(
        "query",
        format!("No source has a document named “{unknown}”. The known names are: {known}."),
    ))
}

/// Each server joins only what it holds, so a join is whole only if one of them holds it all.
fn check_joins(query: &Query, sources: &[SourceReport]) -> Result<(), Problem> {
    for joined in query.joins() {
        let holds_some = |source: &&SourceReport| match &source.documents {
            Some(names) => {
                names.iter().any(|name| joined.iter().any(|asked| is_named(name, asked)))
            }
            None => source.status == SourceStatus::Ok,
        };
        let holders = Vec::from_iter(
            leaves(sources).into_iter().filter(holds_some).map(|source| &*source.name),
        );
        if holders.len() > 1 {
            let names = Vec::from_iter(BTreeSet::from_iter(joined)).join(", ");
            let why = format!(
                "This query joins documents ({names}) that lie on several servers ({}), and a join cannot cross servers. \
                 Ask for each part, or ask without peers.",
                holders.join(", ")
            );
            return Err(Problem::invalid("query", why));
        }
    }
    Ok(())
}
