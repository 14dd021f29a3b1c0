//! Draws word-level diffs. Page text only ever becomes text nodes.

use leptos::prelude::*;
use model::diff::{Diff, Hunk, Op, Row, Span};

fn spans<'a>(spans: impl Iterator<Item = &'a Span>) -> Vec<AnyView> {
    let draw = |span: &Span| {
        let (text, class) = (span.text.clone(), span.address.then_some("address"));
        match span.op {
            Op::Same => view! { <span class=class>{text}</span> }.into_any(),
            Op::Added => view! { <ins class=class>{text}</ins> }.into_any(),
            Op::Removed => view! { <del class=class>{text}</del> }.into_any(),
        }
    };
    spans.filter(|span| !span.address || span.op != Op::Same).map(draw).collect()
}

/// The changed lines alone, for a list.
pub fn excerpt(diff: &Diff) -> AnyView {
    let lines = diff
        .changed_rows()
        .map(|row| view! { <p dir="auto">{spans(row.spans.iter())}</p> })
        .collect_view();
    view! { <div class="diff excerpt">{lines}{diff.truncated.then_some("…")}</div> }.into_any()
}

#[component]
pub fn DiffView(diff: Diff, side_by_side: bool, on_ignore: Callback<Row>) -> impl IntoView {
    let line = move |row: Row| {
        let text = if side_by_side {
            view! { <p dir="auto">{spans(row.before())}</p><p dir="auto">{spans(row.after())}</p> }
                .into_any()
        } else {
            view! { <p dir="auto">{spans(row.spans.iter())}</p> }.into_any()
        };
        let is_changed = row.is_changed();
        let ignore = is_changed.then(|| view! {
            <button type="button" class="quiet small" on:click=move |_| on_ignore.run(row.clone())>"Ignore this"</button>
        });
        view! { <div class="line" class:changed=is_changed>{text}{ignore}</div> }
    };
    let hunk = move |hunk: Hunk| {
        view! {
            <div class="hunk">
                <p class="muted">"Line "{hunk.new_line}</p>
                {hunk.rows.into_iter().map(line).collect_view()}
            </div>
        }
    };
    let summary = match (diff.is_empty(), diff.truncated) {
        (true, _) => "These versions have the same text.".to_owned(),
        (false, truncated) => format!(
            "Words added: {}. Removed: {}.{}",
            diff.words_added,
            diff.words_removed,
            if truncated { " Only the first part is shown." } else { "" }
        ),
    };
    view! {
        <p class="muted">{summary}</p>
        <div class="diff" class:side-by-side=side_by_side>{diff.hunks.into_iter().map(hunk).collect_view()}</div>
    }
}
