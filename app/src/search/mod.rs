//! The Search page, with its sources and peers.

mod calls;
mod editor;
mod peers;
mod results;
mod sources;

use futures::future::{AbortHandle, abortable};
use leptos::prelude::*;
use leptos_router::components::A;
use model::search::Question;
pub use peers::PeersPage;
pub use sources::SourcesPage;

use self::calls::{Snapshot, follow_answer};
use crate::frame::Page;
use crate::ui::{Checkbox, Field, Fields, Form, QueryParam, Submit};
use crate::use_viewer;

/// Enough for a query to cross any network of peers that people keep by hand.
const LAYERS_WITH_PEERS: u32 = 4;

#[component]
fn Tabs() -> impl IntoView {
    view! {
        <nav class="tabs" aria-label="Searching">
            <A href="/search" exact=true>"Ask"</A>
            <A href="/search/sources">"Sources"</A>
            {use_viewer().is_owner().then(|| view! { <A href="/search/peers">"Peers"</A> })}
        </nav>
    }
}

#[component]
pub fn SearchPage() -> impl IntoView {
    view! { <Page title="Search" private=true><Tabs /><Ask /></Page> }
}

/// The question being answered, and what is known of its answer.
#[derive(Clone, Copy, Default)]
struct Asking {
    question: RwSignal<Question>,
    update: RwSignal<Option<Snapshot>>,
    running: RwSignal<Option<AbortHandle>>,
}

impl Asking {
    /// Dropping the reply closes its connection, which stops the query on every server.
    fn cancel(self) {
        self.running.try_update(Option::take).flatten().inspect(|running| running.abort());
    }

    async fn ask(self, question: Question) -> crate::Reply<()> {
        self.cancel();
        self.question.set(question.clone());
        self.update.set(None);
        let (follow, running) =
            abortable(follow_answer(question, move |update| self.update.set(Some(update))));
        self.running.set(Some(running));
        let Ok(outcome) = follow.await else { return Ok(()) };
        self.running.try_set(None);
        outcome.inspect_err(|_| _ = self.update.try_set(None))
    }
}

#[component]
fn Ask() -> impl IntoView {
    let ([language, words], asking) = (["in", "q"].map(QueryParam::new), Asking::default());
    on_cleanup(move || asking.cancel());
    let is_words = Memo::new(move |_| language.get().is_none());
    let form = NodeRef::<leptos::html::Form>::new();
    let submit = move |fields: Fields| {
        let (query, words_only) = (fields.text("query"), is_words.get_untracked());
        if words_only {
            words.set(Some(query.clone()));
        }
        let max_layers = if fields.checked("peers") { LAYERS_WITH_PEERS } else { 0 };
        async move {
            let outcome = asking
                .ask(Question { query, words: words_only, timeout_ms: None, max_layers })
                .await;
            outcome.inspect_err(|error| _ = editor::mark_fault(form, &error.to_string()))
        }
    };
    // A link with words in it is searched at once, on this server alone.
    Effect::new(move || {
        if let Some(query) = untrack(|| words.get().filter(|_| is_words.get())) {
            leptos::task::spawn_local(async move {
                _ = asking.ask(Question { query, words: true, ..Question::default() }).await
            });
        }
    });
    let input = move || {
        match is_words.get() {
        true => view! {
            <Field name="query" label="Search for" kind="search" bare=true value=untrack(|| words.get()).unwrap_or_default()
                placeholder="Names, networks, watched and crawled pages, notes" />
        }
        .into_any(),
        false => view! { <editor::Editor form /> }.into_any(),
    }
    };
    view! {
        <Form class="card" node_ref=form submit>
            {input}
            <div class="row filters">
                <Submit label="Search" />
                <Show when=move || asking.running.read().is_some()>
                    <button type="button" on:click=move |_| asking.cancel()>"Cancel"</button>
                </Show>
                {language.choice("Kind of query", "Plain words", vec![("xml-ql".into(), "XML-QL".into())])}
                <Checkbox name="peers" label="Ask peers too" />
            </div>
        </Form>
        {move || asking.update.get().map(|update| view! { <results::Results question=asking.question.get_untracked() update /> })}
    }
}
