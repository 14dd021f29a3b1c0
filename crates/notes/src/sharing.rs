//! What the owner decides about who reads and replicates notes, and what they are shown of it.

use model::id::AccountId;
use model::note::{NoteSharing, PeerSync, SetAsideRevision, SyncCaller};
use model::{Caller, Event, Problem, Timestamp};
use store::events::Audience;
use store::{Tx, settings, sql};

use crate::batch::Body;
use crate::revision::one_line;
use crate::{Notes, Result};

const GUESTS_READ: &str = "notes_guests_read";

pub(crate) async fn announce(mut tx: Tx) -> Result<()> {
    tx.emit(Audience::Everyone, Event::NotesChanged);
    Ok(tx.commit().await?)
}

impl Notes {
    pub(crate) async fn guests_read(&self) -> Result<bool> {
        Ok(settings::get(&self.db, GUESTS_READ).await?.unwrap_or(false))
    }

    pub async fn set_guests_read(&self, caller: &Caller, on: bool) -> Result<()> {
        caller.owner()?;
        let mut tx = self.db.begin().await?;
        settings::set(&mut tx, GUESTS_READ, on).await?;
        announce(tx).await
    }

    pub(crate) async fn readers(&self, is_private: bool) -> Result<String> {
        if is_private {
            return Ok("This is about a private place, so only this server's members can read it. It is never synced.".into());
        }
        let here = if self.guests_read().await? {
            "Anyone who can reach this server"
        } else {
            "This server's members"
        };
        let is_synced = sql("SELECT EXISTS (SELECT 1 FROM peers WHERE sync_notes)
            OR EXISTS (SELECT 1 FROM note_callers) OR EXISTS (SELECT 1 FROM note_documents)");
        Ok(match is_synced.one(&self.db).await? {
            true => format!(
                "{here} can read this. It is also copied, with its history, to other servers, whose owners decide who reads it there."
            ),
            false => format!(
                "{here} can read this. If the owner turns on sync, it is copied to other servers with its history."
            ),
        })
    }

    pub async fn sharing(&self, caller: &Caller) -> Result<NoteSharing> {
        caller.owner()?;
        let peers = sql("SELECT id, name, sync_notes, agreed_at, error, COALESCE(sent, 0), COALESCE(received, 0)
                         FROM peers LEFT JOIN note_peers ON peer_id = id ORDER BY id").all(&self.db).await?;
        let callers = sql("SELECT id, name, account_id IS NOT NULL FROM accounts
                           LEFT JOIN note_callers ON account_id = id WHERE role = 'peer' ORDER BY id").all(&self.db).await?;
        let set_aside: Vec<(i64, String, bool, Timestamp, Body)> = sql(
            "SELECT id, reason, new_key, at, body FROM note_set_aside ORDER BY id DESC LIMIT 100",
        )
        .all(&self.db)
        .await?;
        Ok(NoteSharing {
            domain: self.peers.identity().await?.domain.clone(),
            guests_read: self.guests_read().await?,
            peers: peers
                .into_iter()
                .map(|(id, name, on, agreed_at, error, sent, received)| PeerSync {
                    id,
                    name,
                    on,
                    agreed_at,
                    error,
                    sent,
                    received,
                })
                .collect(),
            callers: callers
                .into_iter()
                .map(|(id, name, allowed)| SyncCaller { id, name, allowed })
                .collect(),
            set_aside: set_aside
                .into_iter()
                .map(|(id, reason, new_key, at, Body(revision))| {
                    let (title, domain) =
                        (one_line(&revision.header.title), one_line(&revision.domain));
                    SetAsideRevision { id, title, domain, reason, new_key, at }
                })
                .collect(),
        })
    }

    /// For a server that can call this one but cannot be called, such as a laptop.
    pub async fn allow_caller(
        &self,
        caller: &Caller,
        account: AccountId,
        allowed: bool,
    ) -> Result<()> {
        caller.owner()?;
        let mut tx = self.db.begin().await?;
        sql("DELETE FROM note_callers WHERE account_id = $1")
            .bind(account)
            .execute(&mut tx)
            .await?;
        let allow = sql(
            "INSERT INTO note_callers (account_id) SELECT id FROM accounts WHERE id = $1 AND role = 'peer'",
        );
        if allowed && allow.bind(account).execute(&mut tx).await? == 0 {
            return Err(Problem::not_found("peer"));
        }
        announce(tx).await
    }

    /// Accepts the key of a revision that was set aside. What it signed comes in at the next sync.
    pub async fn trust_key(&self, caller: &Caller, set_aside: i64) -> Result<()> {
        caller.owner()?;
        let mut tx = self.db.begin().await?;
        let found = sql("SELECT body FROM note_set_aside WHERE id = $1 AND new_key")
            .bind(set_aside)
            .optional(&mut tx)
            .await?;
        let Body(revision) = found.ok_or_else(|| Problem::not_found("revision"))?;
        sql("INSERT INTO note_keys (domain, public_key) VALUES ($1, $2) ON CONFLICT DO NOTHING")
            .bind(revision.domain)
            .bind(revision.key)
            .execute(&mut tx)
            .await?;
        // Those under other keys are set aside anew when their documents are read again.
        sql("DELETE FROM note_set_aside WHERE new_key").execute(&mut tx).await?;
        sql("UPDATE note_documents SET complete = FALSE").execute(&mut tx).await?;
        announce(tx).await
    }
}
