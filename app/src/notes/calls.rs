//! Server functions for notes.

use atlas::{Place, Selection};
use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use model::Listing;
use model::diff::Diff;
use model::id::{AccountId, PeerId};
use model::note::{NoteEdit, NoteFormat, NoteRevision, NoteSharing, NoteSummary, NoteView};
use serde::{Deserialize, Serialize};

use crate::AppError;
#[cfg(feature = "ssr")]
use crate::server::visit;

#[server(endpoint = "list_notes", input = Json)]
pub async fn list_notes(
    words: String,
    only_clashes: bool,
    after: Option<i64>,
) -> Result<Listing<NoteSummary>, AppError> {
    let (services, caller) = visit().await?;
    let paging = model::Paging { limit: None, after };
    Ok(services.notes.list(&caller, &words, only_clashes, paging).await?)
}

#[server(endpoint = "view_note", input = Json)]
pub async fn view_note(title: String) -> Result<NoteView, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.notes.view(&caller, &title).await?)
}

/// Each with its title. The map asks on behalf of guests too, so a refusal is no note.
#[server(endpoint = "notes_about", input = Json)]
pub async fn notes_about(selection: Selection) -> Result<Vec<(String, String)>, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.notes_about(&caller, &selection).await.unwrap_or_default())
}

#[server(endpoint = "noted_places", input = Json)]
pub async fn noted_places() -> Result<Vec<(Place, String)>, AppError> {
    let Ok((services, caller)) = visit().await else { return Ok(Vec::new()) };
    Ok(services.note_marks(&caller).await.unwrap_or_default())
}

#[server(endpoint = "preview_note", input = Json)]
pub async fn preview_note(format: NoteFormat, text: String) -> Result<String, AppError> {
    visit().await?.1.person()?;
    Ok(notes::to_html(format, &text))
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Act {
    Save(NoteEdit),
    Rename { to: String, base: String },
    Delete { base: String },
    Revert { revision: String },
}

/// Returns the note's title afterwards.
#[server(endpoint = "change_note", input = Json)]
pub async fn change_note(title: String, act: Act) -> Result<String, AppError> {
    let (services, caller) = visit().await?;
    let notes = &services.notes;
    let note = match act {
        Act::Save(edit) => notes.save(&caller, &title, edit).await,
        Act::Rename { to, base } => notes.rename(&caller, &title, &to, Some(&base)).await,
        Act::Delete { base } => notes.delete(&caller, &title, Some(&base)).await,
        Act::Revert { revision } => notes.revert(&caller, &title, &revision).await,
    };
    Ok(note?.title)
}

#[server(endpoint = "note_changes", input = Json)]
pub async fn note_changes(
    title: Option<String>,
    after: Option<i64>,
) -> Result<Listing<NoteRevision>, AppError> {
    let (services, caller) = visit().await?;
    let paging = model::Paging { limit: None, after };
    Ok(services.notes.changes(&caller, title.as_deref(), paging).await?)
}

#[server(endpoint = "note_change", input = Json)]
pub async fn note_change(revision: String) -> Result<(String, Diff), AppError> {
    let (services, caller) = visit().await?;
    Ok(services.notes.change(&caller, &revision).await?)
}

#[server(endpoint = "read_note_sharing", input = Json)]
pub async fn read_note_sharing() -> Result<NoteSharing, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.notes.sharing(&caller).await?)
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Decision {
    GuestsRead(bool),
    SyncWith(PeerId, bool),
    Allow(AccountId, bool),
    TrustKey(i64),
}

#[server(endpoint = "decide_note_sharing", input = Json)]
pub async fn decide_note_sharing(decision: Decision) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    Ok(match decision {
        Decision::GuestsRead(on) => services.notes.set_guests_read(&caller, on).await,
        Decision::SyncWith(peer, on) => services.peers.set_sync_notes(&caller, peer, on).await,
        Decision::Allow(account, on) => services.notes.allow_caller(&caller, account, on).await,
        Decision::TrustKey(revision) => services.notes.trust_key(&caller, revision).await,
    }?)
}
