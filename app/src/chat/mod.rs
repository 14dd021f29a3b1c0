//! Chat in a panel beside the map, and the owner's rules for it.

mod connection;
mod message;
mod rules;

use atlas::streets::lot_at;
use atlas::{MapLink, Selection};
use leptos::prelude::*;
use model::chat::{LOBBY, Say};
pub use rules::ChatRules;

use self::connection::Connection;
use crate::map::use_map;
use crate::share::{absolute, is_shown_to_guests};
use crate::ui::{Field, Fields, Form, Submit, panel_header, use_clock};
use crate::use_viewer;

#[component]
pub fn ChatButton(open: RwSignal<bool>) -> impl IntoView {
    let clock = use_clock();
    view! {
        <button type="button" disabled=move || !clock.is_hydrated() aria-expanded=move || open.get().to_string()
            on:click=move |_| open.update(|open| *open = !*open)>"Chat"</button>
    }
}

/// Connects only while it is open.
#[component]
pub fn ChatPanel(open: RwSignal<bool>) -> impl IntoView {
    let nick = RwSignal::new(use_viewer().is_signed_in().then(String::new));
    let ended = RwSignal::new(None::<String>);
    let enter = move |fields: Fields| async move {
        ended.set(None);
        nick.set(Some(fields.text("nick")));
        Ok(())
    };
    let content = move || {
        match (nick.get(), ended.get()) {
        (Some(nick), None) => view! { <Rooms nick ended /> }.into_any(),
        (_, why) => view! {
            {why.map(|why| view! { <p class="error" role="alert">{why}</p> })}
            <Form class="row" submit=enter>
                {(!use_viewer().is_signed_in()).then(|| view! { <Field name="nick" label="Nickname" required=true /> })}
                <Submit label="Enter" />
            </Form>
        }
        .into_any(),
    }
    };
    view! {
        <section class="panel chat-panel" aria-label="Chat">
            {panel_header("Chat".into(), "Close chat", Callback::new(move |()| open.set(false)))}
            {content}
        </section>
    }
}

/// The room of the district at the centre of the view.
fn district(link: &MapLink) -> Option<String> {
    let camera = link.camera.as_ref()?;
    let [first, second, ..] = lot_at(camera.x, camera.y)?.octets();
    Some(format!("#{first}.{second}"))
}

#[component]
fn Rooms(nick: String, ended: RwSignal<Option<String>>) -> impl IntoView {
    let (chat, link) = (Connection::open(nick, ended), use_map().link());
    let (current, input) = (chat.current, NodeRef::<leptos::html::Input>::new());
    let here = Memo::new(move |_| {
        district(&link.read())
            .filter(|room| chat.talks.read().iter().all(|talk| talk.target != *room))
    });
    let tabs = move || {
        let tab = |talk: &connection::Talk| {
            let (target, is_current) = (talk.target.clone(), talk.target == current.get());
            view! {
                <button type="button" class="quiet small" aria-pressed=is_current.to_string() on:click=move |_| chat.show(target.clone())>
                    {talk.target.clone()}{(talk.unread > 0).then(|| view! { <span class="badge">{talk.unread}</span> })}
                </button>
            }
        };
        chat.talks.read().iter().map(tab).collect_view()
    };
    let present = move || {
        let person = |name: String| {
            let label = name.clone();
            view! { <button type="button" class="quiet small" title="Write to them" on:click=move |_| chat.show(name.clone())>{label}</button> }
        };
        let mut names = chat.with_current(|talk| {
            Vec::from_iter(talk.present.iter().map(|speaker| speaker.name.clone()))
        })?;
        names.dedup();
        (!names.is_empty()).then(|| view! { <span class="muted">"Here:"</span>{names.into_iter().take(100).map(person).collect_view()} })
    };
    let send = move |text: String| chat.send(&Say::Send(current.get_untracked(), text));
    let submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        if let Some(input) = input
            .get_untracked()
            .filter(|input| !input.value().trim().is_empty() && send(input.value()))
        {
            input.set_value("");
        }
    };
    let site = absolute(Signal::stored(String::new()));
    let invite = move |_| {
        let MapLink { camera, mut selection, .. } = link.get_untracked();
        leptos::task::spawn_local(async move {
            // The link holds the view, but no grant and no place that is the sender's own.
            if let Some(Selection::Place(place)) = selection.clone()
                && is_shown_to_guests(place, None).await != Ok(true)
            {
                selection = None;
            }
            if let Some(site) = site.try_get_untracked() {
                let path = MapLink { camera, selection, ..MapLink::default() }.to_path();
                send(format!("Join me here: {site}{path}"));
            }
        });
    };
    view! {
        <div class="row chat-tabs" role="group" aria-label="Conversations">
            {tabs}
            {move || here.get().map(|room| view! {
                <button type="button" class="small" title="The room of this district" on:click=move |_| here.get_untracked().into_iter().for_each(|room| chat.show(room))>"Join "{room}</button>
            })}
        </div>
        <div class="row chat-tabs" role="group" aria-label="Who is here">{present}</div>
        {move || chat.with_current(|talk| talk.topic.clone()).filter(|topic| !topic.is_empty()).map(|topic| view! { <p class="muted">{topic}</p> })}
        // The newest comes first and the column is reversed, which keeps it scrolled to the end.
        <div class="chat-log" role="log" aria-label="Messages" tabindex="0">
            <For each=move || chat.with_current(|talk| talk.messages.iter().rev().cloned().collect::<Vec<_>>()).unwrap_or_default()
                key=|said| (said.at, said.from.nick.clone(), said.text.clone()) children=message::draw />
        </div>
        {move || chat.refusal.get().map(|why| view! { <p class="error" role="alert">{why}</p> })}
        <form class="copy-box" on:submit=submit>
            <input aria-label="Message" placeholder=move || format!("To {}", current.get()) maxlength="2000" autocomplete="off" node_ref=input />
            <button type="submit" class="primary">"Send"</button>
        </form>
        <div class="row">
            <button type="button" class="small" on:click=invite>"Join me here"</button>
            <Show when=move || current.get() != LOBBY>
                <button type="button" class="quiet small" on:click=move |_| chat.leave()>"Leave"</button>
            </Show>
        </div>
    }
}
