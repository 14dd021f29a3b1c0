//! A saved search is a watch of `cyberscape:search?...`, so it is scheduled, compared and notified
//! of like any page. A partial answer is a failed check, never a change.

use futures::future::BoxFuture;
use model::rules::NoiseKind;
use model::search::{Hit, Question, SourceReport};
use model::watch::WatchDraft;
use model::{Caller, Problem};
use url::Url;
use url::form_urlencoded::Serializer;
use watch::BuiltIn;

use crate::Search;
use crate::engine::is_partial;

pub const SAVED_KIND: &str = "search";

pub fn saved_watch(question: &Question) -> WatchDraft {
    let mut query = Serializer::new(String::new());
    query
        .append_pair(if question.words { "words" } else { "query" }, &question.query)
        .append_pair("layers", &question.max_layers.to_string());
    let words = Vec::from_iter(question.query.split_whitespace()).join(" ");
    let mut draft = WatchDraft {
        url: format!("cyberscape:{SAVED_KIND}?{}", query.finish()),
        title: Some(format!("Search: {words:.80}")),
        ..WatchDraft::default()
    };
    // Every difference in an answer was asked for.
    draft.settings.rules.keep_noise = NoiseKind::ALL.into();
    draft
}

fn first_fault(sources: &[SourceReport]) -> Option<String> {
    let source = sources.iter().find(|source| is_partial(source))?;
    first_fault(&source.sources).or_else(|| {
        Some(format!(
            "{}: {}",
            source.name,
            source.error.as_deref().unwrap_or("it left something out.")
        ))
    })
}

impl Search {
    async fn saved_text(&self, caller: &Caller, url: &Url) -> Result<String, Problem> {
        let parameter = |name| watch::parameter(url, name);
        let question = Question {
            words: parameter("words").is_some(),
            query: parameter("words").or(parameter("query")).unwrap_or_default(),
            timeout_ms: None,
            max_layers: parameter("layers")
                .and_then(|layers| layers.parse().ok())
                .unwrap_or_default(),
        };
        let answer = self.ask_watched(caller, &question).await?;
        if let Some(fault) = first_fault(&answer.sources) {
            return Err(Problem::Unavailable(format!("The answer is partial. {fault}")));
        }
        let line = |hit: &Hit| [&*hit.title, &hit.url, &hit.server].join(" ").trim().to_owned();
        let mut lines = Vec::from_iter(answer.hits.iter().map(line));
        // A new order of the same hits is no news.
        lines.sort();
        if !question.words {
            let document = xmlql::Document::parse(&answer.xml)
                .map_err(|error| Problem::Internal(error.to_string()))?;
            lines = document.root().children().map(xmlql::Element::to_xml).collect();
            // Text between the elements would be lost by listing only those.
            if lines.concat() != document.root().content_xml() {
                lines = vec![document.root().content_xml()];
            }
        }
        Ok(format!("Search results\n{}", lines.join("\n")))
    }
}

impl BuiltIn for Search {
    fn text<'a>(
        &'a self,
        caller: &'a Caller,
        url: &'a Url,
    ) -> BoxFuture<'a, Result<String, Problem>> {
        Box::pin(self.saved_text(caller, url))
    }
}
