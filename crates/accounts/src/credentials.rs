//! Secrets that stand for an account. Only their hashes are stored.

use std::time::Duration;

use base64::Engine;
use model::account::{Account, Credential, Secret};
use model::id::{AccountId, CredentialId};
use model::{Caller, Event, Problem, Timestamp};
use store::{Row, Tx, sql};

use crate::Accounts;
use crate::people::read_account;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// Use is recorded this coarsely so that most requests write nothing.
const USE_RESOLUTION: Duration = Duration::from_secs(60 * 60);
const LABEL_LIMIT_CHARS: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Session,
    Token,
    SignInCode,
    Invitation,
}

impl Kind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Session => "session",
            Self::Token => "token",
            Self::SignInCode => "sign_in_code",
            Self::Invitation => "invitation",
        }
    }

    /// Counted from the last use.
    fn expiry(self, now: Timestamp) -> Option<Timestamp> {
        match self {
            Self::Session => Some(now + DAY * 180),
            Self::Token => None,
            Self::SignInCode => Some(now + DAY),
            Self::Invitation => Some(now + DAY * 7),
        }
    }
}

/// What a request shows to say who made it.
#[derive(Clone, Debug)]
pub enum Proof {
    Session(Secret),
    Token(Secret),
}

/// 192 random bits, safe in an address, a cookie or a command line.
pub fn random_secret() -> Secret {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes).expect("the system gives random numbers");
    // A leading '-' would read as an option, and a double click stops at one.
    Secret(base64::engine::general_purpose::URL_SAFE_NO_PAD.encode(bytes).replace(['-', '_'], "x"))
}

/// A fast hash is enough for secrets that cannot be guessed.
pub fn secret_hash(secret: &str) -> Vec<u8> {
    blake3::hash(secret.as_bytes()).as_bytes().to_vec()
}

pub(crate) async fn issue(
    tx: &mut Tx,
    account: AccountId,
    kind: Kind,
    label: &str,
) -> Result<Secret, Problem> {
    let label = label.trim();
    if label.chars().count() > LABEL_LIMIT_CHARS {
        return Err(Problem::invalid(
            "label",
            format!("Use at most {LABEL_LIMIT_CHARS} characters."),
        ));
    }
    let (secret, now) = (random_secret(), Timestamp::now());
    let sweep = sql("DELETE FROM credentials WHERE account_id = $1 AND expires_at < $2");
    sweep.bind(account).bind(now).execute(tx).await?;
    sql("INSERT INTO credentials (account_id, kind, secret_hash, label, created_at, expires_at) VALUES $rows")
        .rows([(account, kind.name(), secret_hash(&secret.0), label, now, kind.expiry(now))])
        .execute(tx)
        .await?;
    Ok(secret)
}

/// Uses up a one-time secret, and returns the account that it was issued for.
pub(crate) async fn redeem(
    tx: &mut Tx,
    kind: Kind,
    secret: &Secret,
) -> store::Result<Option<AccountId>> {
    sql("DELETE FROM credentials WHERE secret_hash = $1 AND kind = $2 AND expires_at > $3 RETURNING account_id")
        .bind(secret_hash(&secret.0))
        .bind(kind.name())
        .bind(Timestamp::now())
        .optional(tx)
        .await
}

impl Accounts {
    /// `None` if the secret is unknown, revoked or out of date.
    pub async fn authenticate(&self, proof: &Proof) -> Result<Option<Account>, Problem> {
        let (kind, secret) = match proof {
            Proof::Session(secret) => (Kind::Session, secret),
            Proof::Token(secret) => (Kind::Token, secret),
        };
        let (hash, now) = (secret_hash(&secret.0), Timestamp::now());
        let row: Option<Row> =
            sql("SELECT accounts.*, last_used_at FROM credentials JOIN accounts ON accounts.id = account_id
                 WHERE secret_hash = $1 AND kind = $2 AND (expires_at IS NULL OR expires_at > $3)")
            .bind(&hash)
            .bind(kind.name())
            .bind(now)
            .optional(&self.db)
            .await?;
        let Some(row) = row else { return Ok(None) };
        let last_used: Option<Timestamp> = row.get("last_used_at")?;
        if last_used.is_none_or(|used| now.since(used) > USE_RESOLUTION) {
            let touch = sql(
                "UPDATE credentials SET last_used_at = $2, expires_at = $3 WHERE secret_hash = $1",
            );
            let touch = touch.bind(hash).bind(now).bind(kind.expiry(now));
            // Not waited for: a locked or full database must not keep people from reading.
            let db = self.db.clone();
            tokio::spawn(async move { touch.commit(&db).await });
        }
        Ok(Some(read_account(&row)?))
    }

    pub async fn create_token(&self, caller: &Caller, label: &str) -> Result<Secret, Problem> {
        self.token_for(caller.person()?.id, label).await
    }

    pub async fn token_for(&self, account: AccountId, label: &str) -> Result<Secret, Problem> {
        self.issue(account, Kind::Token, label).await
    }

    pub async fn tokens(&self, caller: &Caller) -> Result<Vec<Credential>, Problem> {
        self.credentials(caller.person()?.id, Kind::Token).await
    }

    /// Revokes one of the caller's tokens or invitations.
    pub async fn revoke(&self, caller: &Caller, id: CredentialId) -> Result<(), Problem> {
        let account = caller.person()?.id;
        let mut tx = self.db.begin().await?;
        let delete = sql("DELETE FROM credentials WHERE id = $1 AND account_id = $2");
        if delete.bind(id).bind(account).execute(&mut tx).await? == 0 {
            return Err(Problem::not_found("token or invitation"));
        }
        tx.emit(account, Event::SignedOut);
        Ok(tx.commit().await?)
    }

    pub(crate) async fn issue(
        &self,
        account: AccountId,
        kind: Kind,
        label: &str,
    ) -> Result<Secret, Problem> {
        let mut tx = self.db.begin().await?;
        let secret = issue(&mut tx, account, kind, label).await?;
        tx.commit().await?;
        Ok(secret)
    }

    pub(crate) async fn credentials(
        &self,
        account: AccountId,
        kind: Kind,
    ) -> Result<Vec<Credential>, Problem> {
        let rows = sql("SELECT id, label, created_at, last_used_at FROM credentials
                        WHERE account_id = $1 AND kind = $2 AND (expires_at IS NULL OR expires_at > $3)
                        ORDER BY id DESC")
        .bind(account)
        .bind(kind.name())
        .bind(Timestamp::now())
        .all(&self.db)
        .await?;
        let read = |(id, label, created_at, last_used_at)| Credential {
            id,
            label,
            created_at,
            last_used_at,
        };
        Ok(rows.into_iter().map(read).collect())
    }
}
