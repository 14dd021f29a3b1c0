//! The list of channels, and the form that adds or edits one.

use leptos::prelude::*;
use model::channel::{Channel, ChannelDraft};
use model::id::ChannelId;

use super::calls::{
    list_channels, remove_channel, renew_signing_secret, save_channel, test_channel,
};
use super::channel_events;
use crate::ui::{ActionButton, Checkbox, CopyBox, Dialog, Field, Fields, Form, Loaded, Submit};

const DIGESTS: [(&str, &str); 6] = [
    ("", "Send each at once"),
    ("15", "Every 15 minutes"),
    ("60", "Every hour"),
    ("360", "Every 6 hours"),
    ("1440", "Every day"),
    ("10080", "Every week"),
];

#[derive(Clone, Copy, Default)]
struct State {
    /// The channel in the dialog, or none for a new one.
    edited: RwSignal<Option<Channel>>,
    is_open: RwSignal<bool>,
    signing_secret: RwSignal<Option<String>>,
    passed_test: RwSignal<Option<ChannelId>>,
}

impl State {
    async fn open(self, channel: Option<Channel>) -> crate::Reply<()> {
        self.edited.set(channel);
        self.is_open.set(true);
        Ok(())
    }

    fn close(self, signing_secret: Option<String>) {
        self.signing_secret.try_set(signing_secret);
        self.is_open.try_set(false);
    }
}

#[component]
pub fn Channels() -> impl IntoView {
    let (state, events) = (State::default(), channel_events());
    let channels = Resource::new(move || events.get(), |_| list_channels());
    let secret = move |text: String| {
        view! {
            <p class="notice">"Requests to this webhook are signed as Standard Webhooks. Copy its secret now; it is not shown again."</p>
            <CopyBox label="Signing secret" text />
        }
    };
    view! {
        <section class="card" aria-label="Channels">
            <h2>"Channels"</h2>
            <p class="hint">
                "E-mail, Discord, Slack, Telegram, ntfy, Gotify, Pushover, Matrix or any webhook. "
                "A channel is told of every watch, unless the watch or its tag names channels of its own."
            </p>
            <Loaded from=channels let:channels>
                <ul class="rows">{channels.into_iter().map(|channel| row(channel, state)).collect_view()}</ul>
            </Loaded>
            {move || state.signing_secret.get().map(secret)}
            <div class="row"><ActionButton label="Add channel" class="primary" action=move || state.open(None) /></div>
            <Dialog title="Channel" open=state.is_open>{form(state)}</Dialog>
        </section>
    }
}

fn row(channel: Channel, state: State) -> AnyView {
    let Channel { id, destination, error, settings, .. } = channel.clone();
    let traits = [
        Some(destination),
        settings.only_when_chosen.then(|| "only when chosen".into()),
        settings.digest_minutes.map(|_| "digest".into()),
        settings.quiet_hours.map(|hours| format!("quiet {hours}")),
    ];
    let test = move || async move {
        state.passed_test.set(None);
        state.passed_test.try_set(test_channel(id).await?.then_some(id));
        Ok(())
    };
    let confirm = format!("Remove “{}” and its deliveries?", settings.name);
    view! {
        <li>
            <div class="entry">
                <span>{settings.name}</span>
                <span class="hint">{traits.into_iter().flatten().collect::<Vec<_>>().join(" · ")}</span>
                {error.map(|error| view! { <span class="error" role="alert">{error}</span> })}
            </div>
            {move || (state.passed_test.get() == Some(id)).then(|| view! { <span class="success" role="status">"Test sent"</span> })}
            <div class="row">
                <ActionButton label="Test" action=test />
                <ActionButton label="Edit" action=move || state.open(Some(channel.clone())) />
                <ActionButton label="Remove" class="danger" action=move || remove_channel(id) confirm />
            </div>
        </li>
    }
    .into_any()
}

fn form(state: State) -> AnyView {
    let edited = state.edited.get_untracked();
    let id = edited.as_ref().map(|channel| channel.id);
    let signed = edited
        .as_ref()
        .filter(|channel| channel.destination.starts_with("Webhook"))
        .map(|channel| channel.id);
    let own = edited.map(|channel| channel.settings).unwrap_or_default();
    let submit = move |fields: Fields| async move {
        let draft = ChannelDraft {
            name: fields.text("name"),
            url: fields.text("url"),
            only_when_chosen: fields.checked("only_when_chosen"),
            changes_only: fields.checked("changes_only"),
            title_template: fields.optional("title_template"),
            body_template: fields.optional("body_template"),
            digest_minutes: fields.text("digest_minutes").parse().ok(),
            quiet_hours: fields.optional("quiet_hours"),
            time_zone: fields.optional("time_zone"),
        };
        save_channel(id, draft).await.map(|secret| state.close(secret))
    };
    let digest = own.digest_minutes.map(|minutes| minutes.to_string()).unwrap_or_default();
    let mut digests: Vec<(String, String)> =
        DIGESTS.iter().map(|(value, label)| ((*value).into(), (*label).into())).collect();
    if !digests.iter().any(|(value, _)| *value == digest) {
        digests.push((digest.clone(), format!("Every {digest} minutes")));
    }
    let (is_timed, is_worded) = (
        !digest.is_empty() || own.quiet_hours.is_some(),
        own.title_template.is_some() || own.body_template.is_some(),
    );
    let renew = |id| {
        view! {
            <ActionButton label="New signing secret" confirm="The receiver will need the new secret."
                action=move || async move { renew_signing_secret(id).await.map(|secret| state.close(secret)) } />
        }
    };
    let renew = signed.map(renew);
    view! {
        <Form submit>
            <Field name="url" label="Address" required=id.is_none()
                placeholder=if id.is_some() { "Unchanged" } else { "ntfy://topic" }
                hint="The service's webhook address, or an Apprise URL such as tgram://BOT_TOKEN/CHAT or mailtos://user:pass@domain. It is not shown again." />
            {id.is_none().then(|| view! { <Field name="name" label="Name" placeholder="The service's" /> })}
            <Checkbox name="only_when_chosen" label="Only for watches and tags that name it" checked=own.only_when_chosen />
            <Checkbox name="changes_only" label="Leave out failures and recoveries" checked=own.changes_only />
            <details open=is_timed>
                <summary>"Digest and quiet hours"</summary>
                <div class="stack">
                    <Field name="digest_minutes" label="Digest" value=digest options=digests />
                    <Field name="quiet_hours" label="Quiet hours" placeholder="22:00-07:00" value=own.quiet_hours.unwrap_or_default() />
                    <Field name="time_zone" label="Time zone" placeholder="The server's, or such as Europe/Oslo" value=own.time_zone.unwrap_or_default() />
                </div>
            </details>
            <details open=is_worded>
                <summary>"Templates"</summary>
                <div class="stack">
                    <Field name="title_template" label="Title" placeholder="Changed: {{ watch_title }}" value=own.title_template.unwrap_or_default() />
                    <Field name="body_template" label="Text" rows=3 placeholder="{{ watch_url }} {{ diff }}" value=own.body_template.unwrap_or_default()
                        hint="Also diff_added, diff_removed, diff_url, watch_tag, words_added, words_removed and time." />
                </div>
            </details>
            <div class="row"><Submit label="Save" />{renew}</div>
        </Form>
    }
    .into_any()
}
