//! Forms whose inputs own their text, so that neither hydration nor a refusal loses what was typed.

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use leptos::context::Provider;
use leptos::prelude::*;
use model::Problem;
use wasm_bindgen::JsCast;
use web_sys::{FormData, HtmlElement, HtmlFormElement};

use super::use_clock;
use crate::Reply;

/// Something that the user started: whether it is still running, and why it failed.
#[derive(Clone, Copy, Default)]
pub struct Task {
    pending: RwSignal<bool>,
    problem: RwSignal<Option<Problem>>,
}

impl Task {
    pub fn run(self, work: impl Future<Output = Reply<()>> + 'static) {
        self.run_boxed(work.boxed_local());
    }

    fn run_boxed(self, work: LocalBoxFuture<'static, Reply<()>>) {
        if self.pending.get_untracked() {
            return;
        }
        self.pending.set(true);
        self.problem.set(None);
        leptos::task::spawn_local(async move {
            self.problem.try_set(work.await.err().map(|error| error.0));
            self.pending.try_set(false);
        });
    }

    // While a transition swaps a view, the old one can be drawn once more after its task is gone.
    pub fn is_pending(self) -> bool {
        self.pending.try_get().unwrap_or_default()
    }

    pub fn problem(self) -> Option<Problem> {
        self.problem.try_get().flatten()
    }

    fn message_for(self, field: &str) -> Option<String> {
        self.problem()
            .filter(|problem| problem.field() == Some(field))
            .map(|problem| problem.to_string())
    }
}

/// What a form holds.
#[derive(Clone)]
pub struct Fields {
    form: HtmlFormElement,
    data: FormData,
}

impl Fields {
    pub fn of(form: HtmlFormElement) -> Option<Self> {
        Some(Self { data: FormData::new_with_form(&form).ok()?, form })
    }

    pub fn text(&self, name: &str) -> String {
        self.data.get(name).as_string().unwrap_or_default()
    }

    /// `None` if it is blank.
    pub fn optional(&self, name: &str) -> Option<String> {
        Some(self.text(name).trim().to_owned()).filter(|text| !text.is_empty())
    }

    pub fn lines(&self, name: &str) -> Vec<String> {
        self.text(name)
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .map(Into::into)
            .collect()
    }

    pub fn checked(&self, name: &str) -> bool {
        self.data.has(name)
    }

    pub fn file(&self, name: &str) -> Option<web_sys::File> {
        self.data.get(name).dyn_into::<web_sys::File>().ok().filter(|file| !file.name().is_empty())
    }

    pub fn clear(&self) {
        self.form.reset();
    }
}

/// A refusal is shown beside the field that it names, or else at the end of the form.
#[component]
pub fn Form<F: Future<Output = Reply<()>> + 'static>(
    submit: impl Fn(Fields) -> F + 'static,
    #[prop(optional)] class: &'static str,
    #[prop(optional)] node_ref: NodeRef<leptos::html::Form>,
    children: Children,
) -> impl IntoView {
    form_view(Box::new(move |fields| submit(fields).boxed_local()), class, node_ref, children)
}

/// Not generic, so that the client holds one copy.
fn form_view(
    submit: Box<dyn Fn(Fields) -> LocalBoxFuture<'static, Reply<()>>>,
    class: &'static str,
    form: NodeRef<leptos::html::Form>,
    children: Children,
) -> AnyView {
    let task = Task::default();
    let on_submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        if let Some(fields) = form.get_untracked().and_then(Fields::of) {
            task.run_boxed(submit(fields));
        }
    };
    let input_at_fault = move || {
        let selector = format!("[name='{}']", task.problem()?.field()?);
        form.get_untracked()?.query_selector(&selector).ok()??.dyn_into::<HtmlElement>().ok()
    };
    Effect::new(move |_| {
        let input = input_at_fault()?;
        if let Ok(Some(folded)) = input.closest("details") {
            _ = folded.set_attribute("open", "");
        }
        input.focus().ok()
    });
    let other_problem = move || {
        let problem = task.problem().filter(|_| input_at_fault().is_none())?;
        Some(view! { <p class="error" role="alert">{problem.to_string()}</p> })
    };
    view! {
        <form class=format!("form {class}") method="post" node_ref=form on:submit=on_submit>
            <Provider value=task>{children()}</Provider>
            {other_problem}
        </form>
    }
    .into_any()
}

/// A labelled input. With `rows` it is a text area, and with `options` (value, label) a choice.
#[component]
pub fn Field(
    name: &'static str,
    label: &'static str,
    #[prop(default = "text")] kind: &'static str,
    #[prop(optional, into)] value: String,
    #[prop(optional)] placeholder: &'static str,
    #[prop(optional)] hint: &'static str,
    #[prop(default = "off")] autocomplete: &'static str,
    #[prop(optional)] rows: Option<u8>,
    #[prop(optional)] options: Vec<(String, String)>,
    #[prop(optional)] required: bool,
    /// Leaves the label to screen readers.
    #[prop(optional)]
    bare: bool,
) -> impl IntoView {
    let task = use_context::<Task>().unwrap_or_default();
    let invalid = move || task.message_for(name).map(|_| "true");
    let control = if let Some(rows) = rows {
        // Leptos writes a text area's children into the page unescaped.
        let escaped = value.replace('&', "&amp;").replace('<', "&lt;");
        view! {
            <textarea name=name rows=rows placeholder=placeholder spellcheck="false" required=required aria-label=label aria-invalid=invalid
                inner_html=escaped></textarea>
        }
        .into_any()
    } else if options.is_empty() {
        view! {
            <input name=name type=kind value=value placeholder=placeholder autocomplete=autocomplete
                autocapitalize="none" spellcheck="false" required=required aria-invalid=invalid />
        }
        .into_any()
    } else {
        let option = |(key, text): (String, String)| view! { <option selected=key == value value=key.clone()>{text}</option> };
        view! { <select name=name aria-label=label aria-invalid=invalid>{options.into_iter().map(option).collect_view()}</select> }
            .into_any()
    };
    view! {
        <div class="field">
            <label><span class:visually-hidden=bare>{label}</span>{control}</label>
            {(!hint.is_empty()).then(|| view! { <p class="hint">{hint}</p> })}
        </div>
        {move || task.message_for(name).map(|text| view! { <p class="error" role="alert">{text}</p> })}
    }
}

#[component]
pub fn Checkbox(
    #[prop(into)] name: String,
    #[prop(into)] label: String,
    #[prop(optional)] checked: bool,
) -> impl IntoView {
    view! { <label class="checkbox"><input type="checkbox" name=name checked=checked />{label}</label> }
}

/// Disabled until the page has come to life, since the browser would post the form to nowhere.
#[component]
pub fn Submit(label: &'static str) -> impl IntoView {
    let (task, clock) = (use_context::<Task>().unwrap_or_default(), use_clock());
    view! {
        <button type="submit" class="primary" disabled=move || !clock.is_hydrated()
            aria-busy=move || task.is_pending().then_some("true")>
            {label}
        </button>
    }
}
