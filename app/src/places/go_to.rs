//! The **Go to** box: suggestions while typing, and a flight on Enter.

use atlas::Selection;
use leptos::ev::{KeyboardEvent, keydown};
use leptos::html::Input;
use leptos::prelude::*;
use leptos::task::spawn_local;
use model::world::Destination;
use web_sys::Element;

use super::calls::{find, suggest};
use super::use_grant;
use crate::map::{MapHandle, use_map};

#[derive(Clone, Copy)]
struct Search {
    map: MapHandle,
    grant: Memo<Option<String>>,
    input: NodeRef<Input>,
    suggestions: RwSignal<Vec<Destination>>,
    active: RwSignal<Option<usize>>,
    message: RwSignal<Option<String>>,
    is_finding: RwSignal<bool>,
    /// Counts what the user has done, so that a reply to anything but the latest is dropped.
    turn: StoredValue<u32>,
}

impl Search {
    fn text(self) -> String {
        self.input.get_untracked().map(|input| input.value()).unwrap_or_default()
    }

    fn next_turn(self) -> u32 {
        self.turn.try_update_value(|turn| *turn += 1);
        self.active.try_set(None);
        self.message.try_set(None);
        self.is_finding.try_set(false);
        self.turn.try_get_value().unwrap_or_default()
    }

    fn close(self) -> u32 {
        self.suggestions.try_set(Vec::new());
        self.next_turn()
    }

    fn offer(self) {
        let (turn, text, grant) = (self.next_turn(), self.text(), self.grant.get_untracked());
        if text.trim().is_empty() {
            return self.suggestions.set(Vec::new());
        }
        spawn_local(async move {
            let found = suggest(text, grant).await.unwrap_or_default();
            if self.turn.try_get_value() == Some(turn) {
                self.suggestions.set(found);
            }
        });
    }

    fn submit(self) {
        if let Some(index) = self.active.get_untracked() {
            return self.choose(index);
        }
        let (turn, text, grant) = (self.close(), self.text(), self.grant.get_untracked());
        self.is_finding.set(true);
        spawn_local(async move {
            let found = find(text, grant).await.unwrap_or_else(|error| Err(error.to_string()));
            if self.turn.try_get_value() == Some(turn) {
                self.is_finding.set(false);
                match found {
                    Ok(destination) => self.fly(destination),
                    Err(reason) => self.message.set(Some(reason)),
                }
            }
        });
    }

    fn choose(self, index: usize) {
        if let Some(destination) = self.suggestions.get_untracked().into_iter().nth(index) {
            self.fly(destination);
        }
    }

    fn fly(self, Destination { label, selection, home, .. }: Destination) {
        self.close();
        match (selection, home) {
            (Selection::Network(asn), Some(home)) => self.map.go_to_network(asn, home),
            (selection, _) => self.map.go_to(selection),
        }
        if let Some(input) = self.input.get_untracked() {
            input.set_value(&label);
            // Puts a phone's keyboard away, and gives the keys back to the map.
            _ = input.blur();
        }
    }

    /// Moves through the suggestions, and past either end back to what was typed.
    fn step(self, forward: bool) {
        let stops = self.suggestions.read_untracked().len() + 1;
        let current = self.active.get_untracked().map_or(0, |index| index + 1);
        let next = (current + if forward { 1 } else { stops - 1 }) % stops;
        if stops == 1 { self.offer() } else { self.active.set(next.checked_sub(1)) }
    }

    fn press(self, event: &KeyboardEvent) {
        match event.key().as_str() {
            _ if event.is_composing() => return,
            "Enter" => self.submit(),
            "ArrowDown" => self.step(true),
            "ArrowUp" => self.step(false),
            "Escape" => _ = self.close(),
            _ => return,
        }
        event.prevent_default();
    }

    fn focus_on_slash(self, event: &KeyboardEvent) {
        let is_typing = event_target::<Element>(event).closest("input, textarea, select, dialog");
        let is_shortcut = event.key() == "/" && !event.ctrl_key() && !event.meta_key();
        if is_shortcut
            && matches!(is_typing, Ok(None))
            && let Some(input) = self.input.get_untracked()
        {
            event.prevent_default();
            _ = input.focus();
        }
    }
}

#[component]
pub fn GoTo() -> impl IntoView {
    let search = Search {
        map: use_map(),
        grant: use_grant(),
        input: NodeRef::new(),
        suggestions: RwSignal::default(),
        active: RwSignal::default(),
        message: RwSignal::default(),
        is_finding: RwSignal::default(),
        turn: StoredValue::default(),
    };
    Effect::new(move || {
        let listener = window_event_listener(keydown, move |event| search.focus_on_slash(&event));
        on_cleanup(move || listener.remove());
    });
    let option_id = |index: usize| format!("destination-{index}");
    let option = move |(index, Destination { label, detail, .. })| {
        let is_active = move || (search.active.get() == Some(index)).to_string();
        view! {
            <li role="option" id=option_id(index) aria-selected=is_active on:click=move |_| search.choose(index)>
                <span>{label}</span>" "<span class="muted">{detail}</span>
            </li>
        }
    };
    // It keeps the role of a text box, which takes every attribute of a combobox but `aria-expanded`.
    view! {
        <div class="go-to" role="search" class:finding=search.is_finding>
            <input node_ref=search.input aria-label="Go to" placeholder="Go to a site, address, range or network"
                autocomplete="off" autocapitalize="none" spellcheck="false" enterkeyhint="go"
                aria-keyshortcuts="/" aria-autocomplete="list" aria-haspopup="listbox" aria-controls="destinations"
                aria-activedescendant=move || search.active.get().map(option_id)
                aria-invalid=move || search.message.read().as_ref().map(|_| "true")
                on:input=move |_| search.offer()
                on:keydown=move |event| search.press(&event)
                on:focus=move |_| _ = search.input.get_untracked().map(|input| input.select())
                on:blur=move |_| if search.is_finding.try_get_untracked() == Some(false) { search.close(); } />
            <kbd aria-hidden="true">"/"</kbd>
            // Pressing an option must not take the focus, which would close the list before the click.
            <ul id="destinations" class="go-to-popup" role="listbox" aria-label="Suggestions"
                hidden=move || search.suggestions.read().is_empty() on:mousedown=|event| event.prevent_default()>
                {move || search.suggestions.get().into_iter().enumerate().map(option).collect_view()}
            </ul>
            {move || search.message.get().map(|text| view! { <p class="go-to-popup error" role="alert">{text}</p> })}
        </div>
    }
}
