//! Settings as JSON objects: storing only what was set, inheriting from tags, and patching.
//! Nothing here names a field, so a new setting needs no code in this file.

use std::sync::LazyLock;

use model::Problem;
use model::settings::Settings;
use model::watch::WatchDraft;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub(crate) type Object = Map<String, Value>;

static DEFAULTS: LazyLock<Object> = LazyLock::new(|| object(&WatchDraft::default()));

fn object(value: &impl Serialize) -> Object {
    match serde_json::to_value(value) {
        Ok(Value::Object(fields)) => fields,
        _ => unreachable!("settings are structs"),
    }
}

/// The fields that differ from their default.
pub(crate) fn compact(settings: &impl Serialize) -> Object {
    let mut fields = object(settings);
    fields.retain(|name, value| DEFAULTS.get(name) != Some(value) && *value != "");
    fields
}

/// The first to set a value wins. Lists and maps add up.
pub(crate) fn inherit<'a>(
    own: &Settings,
    tags: impl Iterator<Item = &'a Settings>,
) -> Result<Settings, Problem> {
    let mut merged = compact(own);
    let lent = tags.flat_map(compact);
    // A cron line would override the watch's own interval.
    for (name, lent) in lent.filter(|(name, _)| name != "cron" || own.interval_seconds.is_none()) {
        match (merged.get_mut(&name), lent) {
            (None, lent) => _ = merged.insert(name, lent),
            (Some(Value::Array(items)), Value::Array(lent)) => {
                let new: Vec<_> = lent.into_iter().filter(|item| !items.contains(item)).collect();
                items.extend(new);
            }
            (Some(Value::Object(entries)), Value::Object(lent)) => {
                lent.into_iter().for_each(|(key, value)| _ = entries.entry(key).or_insert(value));
            }
            (Some(_), _) => {}
        }
    }
    parse(merged)
}

/// Replaces the fields that `patch` names; a null resets one. An unknown name is refused, so that
/// a slip of the keyboard cannot silently watch the wrong thing.
pub(crate) fn patch<T: Serialize + DeserializeOwned>(
    base: &T,
    patch: Object,
) -> Result<T, Problem> {
    let mut fields = object(base);
    for (name, value) in patch {
        let Some(default) = DEFAULTS.get(&name).filter(|_| fields.contains_key(&name)) else {
            return Err(Problem::invalid(&name, format!("There is no setting named `{name}`.")));
        };
        let value = if value.is_null() { default.clone() } else { value };
        // Tried alone, because an error from a flattened struct does not name its field.
        let alone = Object::from_iter([("url".into(), "".into()), (name.clone(), value.clone())]);
        if let Err(error) = serde_json::from_value::<T>(alone.into()) {
            return Err(Problem::invalid(&name, format!("In `{name}`: {error}.")));
        }
        fields.insert(name, value);
    }
    parse(fields)
}

pub(crate) fn parse<T: DeserializeOwned>(fields: Object) -> Result<T, Problem> {
    serde_json::from_value(fields.into()).map_err(|error| Problem::invalid("settings", error))
}
