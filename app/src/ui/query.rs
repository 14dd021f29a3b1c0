//! Filters and paging that live in the address bar, so that they survive a reload and can be linked.

use leptos::prelude::*;
use leptos_router::NavigateOptions;
use leptos_router::hooks::{use_location, use_navigate};

use super::use_clock;

#[derive(Clone, Copy)]
pub struct QueryParam {
    value: Memo<Option<String>>,
    set: Callback<Option<String>>,
}

impl QueryParam {
    /// Setting any other parameter drops `after`, which starts a list from its top again.
    pub fn new(name: &'static str) -> Self {
        let (location, navigate) = (use_location(), use_navigate());
        let value =
            Memo::new(move |_| location.query.read().get(name).filter(|value| !value.is_empty()));
        let set = Callback::new(move |value: Option<String>| {
            let mut query = location.query.get_untracked();
            query.remove(name);
            query.remove("after");
            if let Some(value) = value.filter(|value| !value.is_empty()) {
                // The map unescapes what is put into it.
                query.insert(name, leptos_router::location::Url::escape(&value));
            }
            let address = location.pathname.get_untracked() + query.to_query_string().as_str();
            navigate(
                &address,
                NavigateOptions {
                    replace: name != "after",
                    scroll: name == "after",
                    ..Default::default()
                },
            );
        });
        Self { value, set }
    }

    pub fn get(self) -> Option<String> {
        self.value.get()
    }

    pub fn number(self) -> Option<i64> {
        self.get()?.parse().ok()
    }

    pub fn set(self, value: Option<String>) {
        self.set.run(value);
    }

    /// A drop-down of (value, label), headed by `unset`.
    pub fn choice(
        self,
        label: &'static str,
        unset: &'static str,
        options: Vec<(String, String)>,
    ) -> AnyView {
        let clock = use_clock();
        let option = move |(value, text): (String, String)| {
            let key = value.clone();
            view! { <option value=value selected=move || self.get().as_ref() == Some(&key)>{text}</option> }
        };
        view! {
            <select aria-label=label disabled=move || !clock.is_hydrated() on:change=move |event| self.set(Some(event_target_value(&event)))>
                <option value="">{unset}</option>
                {options.into_iter().map(option).collect_view()}
            </select>
        }
        .into_any()
    }
}

#[component]
pub fn SearchBox(label: &'static str, param: QueryParam) -> impl IntoView {
    let clock = use_clock();
    view! {
        <input type="search" aria-label=label placeholder=label value=param.value.get_untracked() readonly=move || !clock.is_hydrated()
            on:input=move |event| param.set(Some(event_target_value(&event))) />
    }
}

#[component]
pub fn Pager(after: QueryParam, next: Option<i64>) -> impl IntoView {
    let button = move |label, to: Option<i64>| {
        view! { <button type="button" on:click=move |_| after.set(to.map(|to| to.to_string()))>{label}</button> }
    };
    move || {
        let (newest, older) = (
            after.get().map(|_| button("Newest", None)),
            next.map(|next| button("Older", Some(next))),
        );
        (newest.is_some() || older.is_some())
            .then(|| view! { <div class="row">{newest}{older}</div> })
    }
}
