//! What the form's settings would compare, kept up to date as they are edited.

use leptos::prelude::*;
use model::rules::{Proposal, SetAside};
use model::watch::Preview;

use super::Draft;
use super::picker::Picker;
use crate::Reply;
use crate::watch::calls::preview_watch;
use crate::watch::{ignore, summary};

#[component]
pub(super) fn PreviewCard(draft: Draft) -> impl IntoView {
    let preview = RwSignal::new(None::<Reply<Preview>>);
    let loading = RwSignal::new(false);
    let refresh = move |round: u32| async move {
        let is_current = move || draft.edits.try_get_untracked() == Some(round);
        loading.set(true);
        // One load shows the text at once; two more tell what moves by itself.
        for twice in [false, true] {
            let loaded = async { preview_watch(draft.id, draft.read()?, twice).await }.await;
            if !is_current() {
                return;
            }
            let failed = loaded.is_err();
            preview.set(Some(loaded));
            if failed {
                break;
            }
        }
        loading.set(false);
    };
    Effect::new(move || {
        let round = draft.edits.get();
        let has_address = draft.fields().is_some_and(|fields| fields.optional("url").is_some());
        if has_address && (round > 0 || draft.id.is_some()) {
            leptos::task::spawn_local(refresh(round));
        }
    });
    let content = move || match preview.get() {
        None => {
            view! { <p class="hint">"The text that will be compared appears here."</p> }.into_any()
        }
        Some(Err(error)) => view! { <p class="notice warning">{error.to_string()}</p> }.into_any(),
        Some(Ok(preview)) => shown(draft, preview),
    };
    view! {
        <section class="card preview" aria-label="Preview" aria-busy=move || loading.get().to_string()>
            <header>
                <h2>{move || if loading.get() { "Preview (loading…)" } else { "Preview" }}</h2>
                <div class="row">
                    <Picker draft />
                    <button type="button" on:click=move |_| draft.edits.update(|edits| *edits += 1)>"Load"</button>
                </div>
            </header>
            {content}
        </section>
    }
}

fn shown(draft: Draft, Preview { text, offer, set_aside, proposals, .. }: Preview) -> AnyView {
    let propose = move |proposal: Proposal| {
        let rule = ignore::rule(&proposal);
        let field = if proposal.whole_line { "ignore_lines" } else { "ignore_parts" };
        view! { <li>{rule}<button type="button" on:click=move |_| _ = draft.append(field, "\n", &proposal.pattern)>"Ignore"</button></li> }
    };
    let noise = |SetAside { kind, text }| view! { <li><span>{text}</span><span class="muted">{kind.label()}</span></li> };
    view! {
        {offer.map(|offer| view! { <p class="notice">"The page declares: "{summary::offer_in_words(&offer)}</p> })}
        {(!proposals.is_empty()).then(|| view! {
            <h3>"These parts differed between two loads"</h3>
            <ul class="rows">{proposals.into_iter().map(propose).collect_view()}</ul>
        })}
        {(!set_aside.is_empty()).then(|| view! {
            <details>
                <summary>"Set aside as noise: "{set_aside.len()}</summary>
                <p class="hint">"To compare any of it, tick its kind under Text."</p>
                <ul class="rows">{set_aside.into_iter().map(noise).collect_view()}</ul>
            </details>
        })}
        <pre class="page-text" dir="auto" tabindex="0">{text}</pre>
    }
    .into_any()
}
