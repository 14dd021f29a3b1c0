//! Draws the settings in the table as inputs, and reads them back.

use std::time::Duration;

use leptos::prelude::*;
use model::Problem;
use model::rules::Part;
use serde_json::{Value, json};

use super::table::{Kind, SECTIONS, Section, Setting};
use crate::ui::{Checkbox, Field, Fields};
use crate::watch::calls::Object;

fn sections(for_watch: bool) -> impl Iterator<Item = &'static Section> {
    SECTIONS.iter().filter(move |section| for_watch || !section.watch_only)
}

/// A section starts open if anything in it is set.
#[component]
pub fn Sections(values: Object, for_watch: bool) -> impl IntoView {
    let draw = |section: &Section| {
        let value = |setting: &Setting| values.get(setting.name).unwrap_or(&Value::Null);
        let inputs =
            section.settings.iter().map(|setting| input(setting, value(setting))).collect_view();
        if section.title.is_empty() {
            return inputs.into_any();
        }
        let is_set = |setting| !matches!(&*as_text(setting, value(setting)), "" | "false" | "all");
        view! {
            <details open=section.settings.iter().any(is_set)>
                <summary>{section.title}</summary>
                <div class="stack">{(!section.hint.is_empty()).then(|| view! { <p class="hint">{section.hint}</p> })}{inputs}</div>
            </details>
        }
        .into_any()
    };
    sections(for_watch).map(draw).collect_view()
}

fn input(setting: &Setting, stored: &Value) -> AnyView {
    let (&Setting { name, label, example: placeholder, kind }, value) =
        (setting, as_text(setting, stored));
    match kind {
        Kind::Flag => view! { <Checkbox name label checked=*stored == true /> }.into_any(),
        Kind::AnyOf(options) => {
            let tick = |(option, label): (Value, &'static str)| {
                let checked = stored.as_array().is_some_and(|chosen| chosen.contains(&option));
                view! { <Checkbox name=format!("{name}.{label}") label checked /> }
            };
            view! { <fieldset class="row"><legend>{label}</legend>{options().into_iter().map(tick).collect_view()}</fieldset> }.into_any()
        }
        Kind::OneOf(options) => {
            let options: Vec<_> =
                options.iter().map(|(key, label)| ((*key).into(), (*label).into())).collect();
            let value = if name == "method" { value.to_uppercase() } else { value };
            view! { <Field name label value options /> }.into_any()
        }
        Kind::Paragraph | Kind::Lines | Kind::Parts | Kind::Headers => {
            view! { <Field name label value placeholder rows=2 /> }.into_any()
        }
        Kind::Password => {
            view! { <Field name label value kind="password" autocomplete="new-password" /> }
                .into_any()
        }
        Kind::Text | Kind::Number | Kind::Interval | Kind::Words => {
            view! { <Field name label value placeholder /> }.into_any()
        }
    }
}

fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn as_text(setting: &Setting, value: &Value) -> String {
    let part = |part: &Value| {
        serde_json::from_value::<Part>(part.clone())
            .map(|part| part.to_string())
            .unwrap_or_default()
    };
    match (setting.kind, value) {
        (Kind::Interval, Value::Number(seconds)) => {
            humantime::format_duration(Duration::from_secs(seconds.as_u64().unwrap_or_default()))
                .to_string()
        }
        (Kind::Parts, Value::Array(parts)) => parts.iter().map(part).collect::<Vec<_>>().join("\n"),
        (Kind::Words, Value::Array(words)) => {
            words.iter().map(plain).collect::<Vec<_>>().join(", ")
        }
        (_, Value::Array(lines)) => lines.iter().map(plain).collect::<Vec<_>>().join("\n"),
        (_, Value::Object(headers)) => {
            headers.iter().map(|(name, value)| format!("{name}: {}\n", plain(value))).collect()
        }
        _ => plain(value),
    }
}

/// Every setting in the form, with a null for each that is empty.
pub fn read_fields(fields: &Fields, for_watch: bool) -> Result<Object, Problem> {
    let settings = sections(for_watch).flat_map(|section| section.settings);
    settings.map(|setting| Ok((setting.name.into(), read(setting, fields)?))).collect()
}

fn read(&Setting { name, kind, .. }: &Setting, fields: &Fields) -> Result<Value, Problem> {
    Ok(match (kind, fields.optional(name)) {
        (Kind::Flag, _) => fields.checked(name).into(),
        (Kind::AnyOf(options), _) => {
            let chosen = options()
                .into_iter()
                .filter(|(_, label)| fields.checked(&format!("{name}.{label}")));
            chosen.map(|(option, _)| option).collect()
        }
        (_, None) => Value::Null,
        (Kind::Password | Kind::Paragraph, _) => fields.text(name).into(),
        (Kind::Text | Kind::OneOf(_), Some(text)) => text.into(),
        (Kind::Number, Some(text)) => {
            let not_a_number = |_| {
                Problem::invalid(name, format!("“{text}” is not a number such as 12 or 12.50."))
            };
            Value::Number(text.parse().map_err(not_a_number)?)
        }
        (Kind::Interval, Some(text)) => {
            parse_interval(&text).map_err(|problem| Problem::invalid(name, problem))?.into()
        }
        (Kind::Lines, _) => fields.lines(name).into(),
        (Kind::Words, Some(text)) => text.split(',').collect(),
        (Kind::Parts, _) => {
            fields.lines(name).iter().map(|line| json!(Part::from_line(line))).collect()
        }
        (Kind::Headers, _) => {
            let header = |(index, line): (usize, &String)| match line.split_once(':') {
                Some((name, value)) => Ok((name.trim().to_owned(), Value::from(value.trim()))),
                None => Err(Problem::invalid(
                    name,
                    format!("Line {} needs the form “Name: value”.", index + 1),
                )),
            };
            fields.lines(name).iter().enumerate().map(header).collect::<Result<Object, _>>()?.into()
        }
    })
}

/// In seconds. A bare number is refused, since it could as well mean minutes.
pub fn parse_interval(text: &str) -> Result<u32, Problem> {
    let seconds = humantime::parse_duration(&text.to_lowercase())
        .ok()
        .and_then(|span| span.as_secs().try_into().ok());
    seconds.ok_or_else(|| {
        Problem::invalid(
            "interval",
            format!("“{text}” is not a time with a unit, such as 90 s, 5 min or 2 h."),
        )
    })
}
