//! Server functions for search, sources and peers.

use futures::StreamExt;
use leptos::prelude::*;
use leptos::server_fn::codec::{ByteStream, Json, Streaming};
use model::Problem;
use model::id::{PeerId, WatchId};
use model::peer::{NewPeer, PeerSummary};
use model::search::{Answer, OutsideTable, Question, SourceSummary, Table};
use serde::{Deserialize, Serialize};

use crate::AppError;
#[cfg(feature = "ssr")]
use crate::server::visit;

#[derive(Clone, Serialize, Deserialize)]
pub struct Snapshot {
    /// Its XML is left out until it is final.
    pub answer: Answer,
    pub table: Table,
}

/// A line of JSON for the answer so far, each time that a source answers.
#[server(endpoint = "ask", input = Json, output = Streaming)]
async fn ask(question: Question) -> Result<ByteStream<AppError>, AppError> {
    let (services, caller) = visit().await?;
    caller.person()?;
    // Compression would hold lines back.
    let plain = http::HeaderValue::from_static("identity");
    expect_context::<leptos_axum::ResponseOptions>()
        .insert_header(http::header::CONTENT_ENCODING, plain);
    let line = async |answer: Result<Answer, Problem>| {
        let update =
            async { ::search::with_table(answer?).await }.await.map(|(mut answer, table)| {
                if answer.is_waiting() {
                    answer.xml.clear();
                }
                Snapshot { answer, table }
            });
        Ok(serde_json::to_string(&update).unwrap_or_default() + "\n")
    };
    Ok(ByteStream::new(services.search.ask_live(caller, question).then(line)))
}

pub async fn follow_answer(question: Question, show: impl Fn(Snapshot)) -> Result<(), AppError> {
    let (mut chunks, mut line) = (std::pin::pin!(ask(question).await?.into_inner()), Vec::new());
    let cut_off = || Problem::Unavailable("The answer was cut off. Ask again.".into());
    while let Some(chunk) = chunks.next().await {
        for piece in chunk.map_err(|_| cut_off())?.split_inclusive(|byte| *byte == b'\n') {
            line.extend_from_slice(piece);
            if line.ends_with(b"\n") {
                let update: Result<Snapshot, Problem> =
                    serde_json::from_slice(&std::mem::take(&mut line)).map_err(|_| cut_off())?;
                let is_final = update.as_ref().is_ok_and(|update| !update.answer.is_waiting());
                show(update?);
                if is_final {
                    return Ok(());
                }
            }
        }
    }
    Err(cut_off().into())
}

#[server(endpoint = "save_search", input = Json)]
pub async fn save_search(question: Question) -> Result<WatchId, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.watches.create(&caller, ::search::saved_watch(&question)).await?.summary.id)
}

#[server(endpoint = "list_search_sources", input = Json)]
pub async fn list_search_sources() -> Result<Vec<SourceSummary>, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.search.sources(&caller).await?)
}

#[server(endpoint = "register_table", input = Json)]
pub async fn register_table(name: String, table: OutsideTable) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    Ok(services.search.register_table(&caller, &name, table, false).await.map(drop)?)
}

#[server(endpoint = "share_search_source", input = Json)]
pub async fn share_search_source(name: String, shared: bool) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    Ok(services.search.share_source(&caller, &name, shared).await?)
}

#[server(endpoint = "remove_search_source", input = Json)]
pub async fn remove_search_source(name: String) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    Ok(services.search.remove_source(&caller, &name).await?)
}

/// With this server's own name.
#[server(endpoint = "list_peers", input = Json)]
pub async fn list_peers() -> Result<(String, Vec<PeerSummary>), AppError> {
    let (services, caller) = visit().await?;
    let peers = services.peers.list(&caller).await?;
    Ok((services.peers.identity().await?.domain.clone(), peers))
}

#[server(endpoint = "add_peer", input = Json)]
pub async fn add_peer(peer: NewPeer) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    Ok(services.peers.add(&caller, peer).await.map(drop)?)
}

#[server(endpoint = "remove_peer", input = Json)]
pub async fn remove_peer(id: PeerId) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    Ok(services.peers.remove(&caller, id).await?)
}

#[server(endpoint = "admit_peer", input = Json)]
pub async fn admit_peer(name: String) -> Result<model::account::Secret, AppError> {
    let (services, caller) = visit().await?;
    caller.owner()?;
    let account = services.accounts.named(&name, model::account::Role::Peer).await?;
    Ok(services.accounts.token_for(account.id, "Peer").await?)
}
