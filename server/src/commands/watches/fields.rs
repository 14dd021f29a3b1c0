//! A watch's settings as options: the common ones by name, and any other through `--set`.

use anyhow::{Context, Result};
use model::watch::WatchDraft;
use serde_json::{Map, Value, json};

#[derive(clap::Args)]
pub struct Fields {
    /// Replaces the page's own title
    #[arg(long, env = "CYBERSCAPE_TITLE")]
    title: Option<String>,
    /// With commas between
    #[arg(long, alias = "tag", env = "CYBERSCAPE_TAGS", value_delimiter = ',')]
    tags: Option<Vec<String>>,
    /// How often to check, such as 90s, 5min or 2h
    #[arg(long, env = "CYBERSCAPE_INTERVAL", value_name = "TIME", value_parser = humantime::parse_duration)]
    interval: Option<std::time::Duration>,
    /// Compare only what this CSS selector matches
    #[arg(long, env = "CYBERSCAPE_SELECTOR", value_name = "CSS")]
    selector: Option<String>,
    /// Compare only what this XPath yields
    #[arg(long, env = "CYBERSCAPE_XPATH")]
    xpath: Option<String>,
    /// Compare only what this JSONPath matches
    #[arg(long, env = "CYBERSCAPE_JSON_PATH")]
    json_path: Option<String>,
    /// Any field of the API, as text or JSON: cron='0 9 * * *', ignore_lines='["Updated"]'. No value resets it
    #[arg(long, env = "CYBERSCAPE_SET", value_name = "NAME=VALUE", hide_env_values = true)]
    set: Vec<String>,
}

/// The field's own type decides whether `123` is a number or a password, and text a list of one.
fn value_for(name: &str, text: &str) -> Value {
    let fits = |value: &Value| {
        serde_json::from_value::<WatchDraft>(json!({ "url": "", name: value })).is_ok()
    };
    let readings = [Some(json!(text)), serde_json::from_str(text).ok(), Some(json!([text]))];
    if text.is_empty() {
        Value::Null
    } else {
        readings.into_iter().flatten().find(fits).unwrap_or(json!(text))
    }
}

impl Fields {
    pub fn object(self) -> Result<Map<String, Value>> {
        let named = [
            ("title", json!(self.title)),
            ("tags", json!(self.tags)),
            ("interval_seconds", json!(self.interval.map(|interval| interval.as_secs()))),
            ("selector", json!(self.selector)),
            ("xpath", json!(self.xpath)),
            ("json_path", json!(self.json_path)),
        ];
        let mut fields: Map<_, _> = named
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(name, value)| (name.into(), value))
            .collect();
        for pair in &self.set {
            let (name, text) = pair.split_once('=').context("--set takes NAME=VALUE")?;
            fields.insert(name.into(), value_for(name, text));
        }
        Ok(fields)
    }
}
