//! The server's one look, which the owner edits.

use atlas::look::{Look, Theme};
use model::{Caller, Event, Problem};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use store::events::Audience;

use crate::City;
use crate::export::text_of;

const SETTING: &str = "look";

impl City {
    pub async fn look(&self) -> Result<Look, Problem> {
        Ok(store::settings::get(&self.db, SETTING).await?.unwrap_or_default())
    }

    /// A look that is refused leaves the old one in place.
    pub async fn set_look(&self, caller: &Caller, look: &Look) -> Result<(), Problem> {
        caller.owner()?;
        look.check().map_err(|error| Problem::invalid(error.field, error))?;
        let mut tx = self.db.begin().await?;
        store::settings::set(&mut tx, SETTING, look).await?;
        tx.emit(Audience::Everyone, Event::MapChanged);
        Ok(tx.commit().await?)
    }
}

/// The look and one of its themes as a form's fields, with lists as words.
pub fn look_as_texts(look: &Look, theme: &str) -> Vec<(String, String)> {
    let parts = [json!(look), json!(look.levels), json!(look.theme(theme))];
    let fields = parts.iter().filter_map(Value::as_object).flatten();
    let fields = fields.filter(|(name, _)| !["levels", "themes"].contains(&name.as_str()));
    fields.map(|(name, value)| (name.clone(), text_of(value))).collect()
}

/// `look` with such fields applied. Their theme replaces the one of its name, or is added.
pub fn look_with_texts(look: &Look, texts: &[(String, String)]) -> Result<Look, Problem> {
    let mut edited: Look = with_texts(look, texts)?;
    edited.levels = with_texts(&look.levels, texts)?;
    let Some(template) = look.themes.first() else { return Ok(edited) };
    let theme: Theme = with_texts(template, texts)?;
    match edited.themes.iter_mut().find(|known| known.name == theme.name) {
        Some(known) => *known = theme,
        None => edited.themes.push(theme),
    }
    Ok(edited)
}

/// Applies one field at a time, so that a refusal can name its field.
fn with_texts<T: Serialize + DeserializeOwned + Clone>(
    old: &T,
    texts: &[(String, String)],
) -> Result<T, Problem> {
    let word = |word: &str| serde_json::from_str(word).unwrap_or_else(|_| Value::from(word));
    let (mut fields, mut new) = (json!(old), old.clone());
    for (name, text) in texts {
        let Some(field) = fields.get_mut(name) else { continue };
        *field = match field {
            Value::Array(_) => {
                text.split([' ', ',']).filter(|part| !part.is_empty()).map(word).collect()
            }
            Value::String(_) => text.trim().into(),
            _ => word(text.trim()),
        };
        new = T::deserialize(&fields).map_err(|error| {
            Problem::invalid(
                name,
                error.to_string().replace("expected u64", "expected a whole number"),
            )
        })?;
    }
    Ok(new)
}
