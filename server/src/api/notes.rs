//! Notes, their histories, and sync between peers.

use app::server::Services;
use axum::extract::{DefaultBodyLimit, FromRequest, Request, State};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use model::note::{Note, NoteEdit, NoteRevision, NoteSharing, NoteSummary};
use model::{Listing, Paging};
use serde::Deserialize;
use utoipa_axum::routes;

use super::extract::{Json, Path, Query, Who};
use super::{Reply, Routes};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(sync_notes))
        .layer(DefaultBodyLimit::max(notes::MESSAGE_LIMIT_BYTES))
        .routes(routes!(list_notes))
        .routes(routes!(get_note, save_note, delete_note))
        .routes(routes!(list_note_changes))
        .routes(routes!(get_note_sharing))
        // A title such as a range's holds a slash, which need not be escaped.
        .route("/notes/{title}/{*rest}", get(get_note).put(save_note).delete(delete_note))
}

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
struct Wanted {
    /// Words in the title or the text.
    q: Option<String>,
    /// Only notes with a clash.
    clash: Option<bool>,
}

/// List the notes
#[utoipa::path(get, path = "/notes", params(Wanted, Paging), responses((status = OK, body = Listing<NoteSummary>)))]
async fn list_notes(
    State(services): State<Services>,
    Who(caller): Who,
    Query(wanted): Query<Wanted>,
    Query(paging): Query<Paging>,
) -> Reply<Json<Listing<NoteSummary>>> {
    let (words, only_clashes) = (wanted.q.unwrap_or_default(), wanted.clash.unwrap_or_default());
    Ok(Json(services.notes.list(&caller, &words, only_clashes, paging).await?))
}

/// Read a note
#[utoipa::path(get, path = "/notes/{title}", params(("title" = String, Path)), responses((status = OK, body = Note)))]
async fn get_note(
    State(services): State<Services>,
    Who(caller): Who,
    Path(title): Path<Vec<String>>,
) -> Reply<Json<Note>> {
    Ok(Json(services.notes.get(&caller, &title.join("/")).await?))
}

/// Save an edit, and get the note merged with any made meanwhile
#[utoipa::path(put, path = "/notes/{title}", params(("title" = String, Path)), request_body = NoteEdit, responses((status = OK, body = Note)))]
async fn save_note(
    State(services): State<Services>,
    Who(caller): Who,
    Path(title): Path<Vec<String>>,
    Json(edit): Json<NoteEdit>,
) -> Reply<Json<Note>> {
    Ok(Json(services.notes.save(&caller, &title.join("/"), edit).await?))
}

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
struct Seen {
    /// The version that is to be deleted. An edit made since is kept, as a clash.
    base: Option<String>,
}

/// Delete a note, keeping its history
#[utoipa::path(delete, path = "/notes/{title}", params(("title" = String, Path), Seen), responses((status = OK, body = Note)))]
async fn delete_note(
    State(services): State<Services>,
    Who(caller): Who,
    Path(title): Path<Vec<String>>,
    Query(seen): Query<Seen>,
) -> Reply<Json<Note>> {
    Ok(Json(services.notes.delete(&caller, &title.join("/"), seen.base.as_deref()).await?))
}

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
struct OfNote {
    /// Only this note's history.
    title: Option<String>,
}

/// List revisions, latest arrivals first
#[utoipa::path(get, path = "/note-changes", params(OfNote, Paging), responses((status = OK, body = Listing<NoteRevision>)))]
async fn list_note_changes(
    State(services): State<Services>,
    Who(caller): Who,
    Query(of): Query<OfNote>,
    Query(paging): Query<Paging>,
) -> Reply<Json<Listing<NoteRevision>>> {
    Ok(Json(services.notes.changes(&caller, of.title.as_deref(), paging).await?))
}

/// See each peer's state, and the revisions that were set aside
#[utoipa::path(get, path = "/note-sync", responses((status = OK, body = NoteSharing)))]
async fn get_note_sharing(
    State(services): State<Services>,
    Who(caller): Who,
) -> Reply<Json<NoteSharing>> {
    Ok(Json(services.notes.sharing(&caller).await?))
}

/// One step of sync, for peers
#[utoipa::path(post, path = "/note-sync", request_body = Object, responses((status = OK, body = Object)))]
async fn sync_notes(
    State(services): State<Services>,
    Who(caller): Who,
    request: Request,
) -> Reply<Response> {
    services.notes.admit(&caller)?;
    Ok(match Json::from_request(request, &services).await {
        Ok(Json(call)) => Json(services.notes.answer(&caller, call).await?).into_response(),
        Err(refusal) => refusal,
    })
}
