//! The bodies that chat and push services take: within their limits, and with page text inert.

use serde_json::{Value, json};

use super::{Limit, Message};

fn escape_markdown(character: char, out: &mut String) {
    if r"\*_~`|<>[]()#-".contains(character) {
        out.push('\\');
    }
    out.push(character);
}

fn escape_slack(character: char, out: &mut String) {
    match character {
        '&' => out.push_str("&amp;"),
        '<' => out.push_str("&lt;"),
        '>' => out.push_str("&gt;"),
        _ => out.push(character),
    }
}

pub fn discord(message: &Message, name: Option<&str>) -> Value {
    let mut embed = json!({
        "title": Limit::Chars(256).cut_escaped(&message.title, escape_markdown),
        "description": Limit::Chars(4096).cut_escaped(&message.body, escape_markdown),
    });
    if let Some(link) = message.whole_link() {
        embed["url"] = link.into();
    }
    json!({ "username": name, "embeds": [embed], "allowed_mentions": { "parse": [] } })
}

pub fn slack(message: &Message, name: Option<&str>, channel: &str) -> Value {
    let plain = |kind: &str, room, text: &str| {
        let text = Limit::Chars(room).cut_escaped(text, escape_slack);
        json!({ "type": kind, "text": { "type": "plain_text", "text": text, "emoji": false } })
    };
    let mut blocks =
        vec![plain("header", 150, &message.title), plain("section", 3000, &message.body)];
    blocks.extend(message.whole_link().map(|link| {
        json!({ "type": "context", "elements": [{ "type": "mrkdwn", "text": format!("<{link}|Open in Cyberscape>") }] })
    }));
    json!({
        "username": name,
        "channel": Some(channel).filter(|channel| !channel.is_empty()),
        "text": Limit::Chars(3000).cut_escaped(&message.title, escape_slack),
        "mrkdwn": false,
        "unfurl_links": false,
        "blocks": blocks,
    })
}

/// A chat is a number or a name, and may be followed by `:TOPIC`.
pub fn telegram(message: &Message, chat: &str) -> Value {
    let (chat, topic) = chat.split_once(':').unwrap_or((chat, ""));
    json!({
        "chat_id": chat.parse::<i64>().map_or_else(|_| json!(format!("@{}", chat.trim_start_matches('@'))), Value::from),
        "message_thread_id": topic.parse::<i64>().ok(),
        "text": message.whole(Limit::Chars, 4096),
        "link_preview_options": { "is_disabled": true },
    })
}

pub fn ntfy(message: &Message, topic: &str, priority: Option<u8>, tags: &[String]) -> Value {
    // The limit is 4,096 bytes. This leaves room for the other fields within it.
    let body = Limit::Bytes(3500_usize.saturating_sub(message.title.len())).cut(&message.body);
    let tags = Some(tags).filter(|tags| !tags.is_empty());
    json!({ "topic": topic, "title": message.title, "message": body, "click": message.whole_link(), "priority": priority, "tags": tags })
}

pub fn gotify(message: &Message) -> Value {
    let extras = message
        .whole_link()
        .map(|link| json!({ "client::notification": { "click": { "url": link } } }));
    json!({ "title": message.title, "message": message.body, "priority": 5, "extras": extras })
}

pub fn pushover(message: &Message, user: &str, token: &str, devices: &str) -> Value {
    json!({
        "user": user,
        "token": token,
        "device": Some(devices).filter(|devices| !devices.is_empty()),
        "title": message.title,
        "message": Limit::Chars(1024).cut(&message.body),
        "url": message.whole_link(),
    })
}
