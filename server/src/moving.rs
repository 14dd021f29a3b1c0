//! Imports and exports, which take both the watches and the channels that they name.

use std::collections::HashMap;

use app::server::Services;
use axum::body::Bytes;
use model::channel::ChannelDraft;
use model::watchlist::ImportReport;
use model::{Caller, Problem};
use watch::{Parts, Secrets};
use watchlists::Watchlist;

#[derive(Clone, Copy, Default, serde::Deserialize, clap::ValueEnum, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// Settings, tags, channels and history
    #[default]
    Json,
    /// A row for each watch
    Csv,
}

pub async fn import(
    services: &Services,
    caller: &Caller,
    file: Bytes,
    paused: bool,
) -> Result<ImportReport, Problem> {
    caller.person()?;
    let read = tokio::task::spawn_blocking(move || watchlists::read(&file)).await;
    let mut list = read.map_err(|_| Problem::invalid("file", "The file is damaged."))??;
    let mut names = HashMap::new();
    for (key, draft) in std::mem::take(&mut list.channels) {
        let name = adopt(services, caller, draft, &format!("Channel {key}"), &mut list).await?;
        names.insert(key, name);
    }
    let of_watches = list.items.iter_mut().map(|item| &mut item.draft.settings);
    for settings in of_watches.chain(list.tags.iter_mut().map(|(_, settings)| settings)) {
        let renamed = |key: String| names.get(&key).cloned().unwrap_or(Some(key));
        settings.channels =
            std::mem::take(&mut settings.channels).into_iter().filter_map(renamed).collect();
    }
    services.watches.import(caller, list, paused).await
}

/// The name that watches are to use for the channel. A template that is refused is left out.
async fn adopt(
    services: &Services,
    caller: &Caller,
    mut draft: ChannelDraft,
    item: &str,
    list: &mut Watchlist,
) -> Result<Option<String>, Problem> {
    loop {
        let refusal = match services.channels.adopt(caller, draft.clone()).await {
            Ok(name) => return Ok(Some(name)),
            Err(refusal @ (Problem::Invalid { .. } | Problem::Conflict(_))) => refusal,
            Err(fault) => return Err(fault),
        };
        list.note(item, refusal.field().unwrap_or("url"), &refusal);
        match refusal.field() {
            Some("title_template") => draft.title_template = None,
            Some("body_template") => draft.body_template = None,
            _ => return Ok(Some(draft.name).filter(|name| !name.is_empty())),
        }
    }
}

pub async fn export(
    services: &Services,
    caller: &Caller,
    format: Format,
    secrets: Secrets,
) -> Result<Parts, Problem> {
    let channels = match (format, secrets) {
        (Format::Csv, _) => return services.watches.export_csv(caller),
        (_, Secrets::Included) => services.channels.with_secrets(caller).await?,
        (_, Secrets::Masked) => services
            .channels
            .list(caller)
            .await?
            .into_iter()
            .map(|channel| channel.settings)
            .collect(),
    };
    services.watches.export(caller, &channels, secrets).await
}
