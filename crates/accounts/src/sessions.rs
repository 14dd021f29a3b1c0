//! Signing in and out of the page, by one-time link or by password.

use std::net::IpAddr;
use std::time::Duration;

use model::account::Secret;
use model::id::AccountId;
use model::{Caller, Event, Problem, Timestamp};
use store::sql;

use crate::Accounts;
use crate::credentials::{self, Kind, secret_hash};
use crate::people::fold;

/// For this long after signing in, a password can be replaced without the old one. That is how
/// a one-time link recovers an account.
const JUST_SIGNED_IN: Duration = Duration::from_secs(15 * 60);

impl Accounts {
    /// The code works once, within a day.
    pub async fn sign_in_code(&self, account: AccountId) -> Result<Secret, Problem> {
        self.issue(account, Kind::SignInCode, "").await
    }

    /// A code for the owner, unless they have a way in already: a session or a password.
    pub async fn first_sign_in_code(&self) -> Result<Option<Secret>, Problem> {
        let owner = self.owner().await?;
        if owner.has_password || !self.credentials(owner.id, Kind::Session).await?.is_empty() {
            return Ok(None);
        }
        self.sign_in_code(owner.id).await.map(Some)
    }

    pub async fn sign_in_with_code(&self, code: &Secret) -> Result<Secret, Problem> {
        let gone = || {
            Problem::Unauthenticated(
                "This sign-in link was used already or is over a day old.".into(),
            )
        };
        let mut tx = self.db.begin().await?;
        let account =
            credentials::redeem(&mut tx, Kind::SignInCode, code).await?.ok_or_else(gone)?;
        // Links printed by earlier starts may still sit in a log.
        let others =
            sql("DELETE FROM credentials WHERE account_id = $1 AND kind = $2 AND created_at < $3");
        let before = Timestamp::now() - JUST_SIGNED_IN;
        others.bind(account).bind(Kind::SignInCode.name()).bind(before).execute(&mut tx).await?;
        let session = credentials::issue(&mut tx, account, Kind::Session, "").await?;
        tx.commit().await?;
        Ok(session)
    }

    pub async fn sign_in(
        &self,
        name: &str,
        password: Secret,
        from: Option<IpAddr>,
    ) -> Result<Secret, Problem> {
        let account = self.check_password(name, password, from).await?;
        let wrong = || Problem::Unauthenticated("That name and password do not match.".into());
        self.issue(account.ok_or_else(wrong)?, Kind::Session, "").await
    }

    pub async fn sign_out(&self, session: &Secret) -> Result<(), Problem> {
        let mut tx = self.db.begin().await?;
        let delete = sql("DELETE FROM credentials WHERE secret_hash = $1 RETURNING account_id");
        if let Some(account) =
            delete.bind(secret_hash(&session.0)).optional::<AccountId>(&mut tx).await?
        {
            tx.emit(account, Event::SignedOut);
        }
        Ok(tx.commit().await?)
    }

    /// Ends every session of the account but this one.
    pub async fn set_password(
        &self,
        caller: &Caller,
        session: &Secret,
        current: Secret,
        password: Secret,
    ) -> Result<(), Problem> {
        let (account, this_session) = (caller.person()?, secret_hash(&session.0));
        let started =
            sql("SELECT created_at FROM credentials WHERE secret_hash = $1").bind(&this_session);
        let started: Option<Timestamp> = started.optional(&self.db).await?;
        let fresh = started.is_some_and(|started| Timestamp::now().since(started) < JUST_SIGNED_IN);
        let excused = !account.has_password || (fresh && current.0.is_empty());
        if !excused && self.check_password(&account.name, current, None).await?.is_none() {
            return Err(Problem::invalid("current", "That is not your current password."));
        }
        let hash = self.gate.hash(password).await?;
        let mut tx = self.db.begin().await?;
        let update = sql("UPDATE accounts SET password_hash = $2 WHERE id = $1");
        update.bind(account.id).bind(hash).execute(&mut tx).await?;
        let others = sql(
            "DELETE FROM credentials WHERE account_id = $1 AND kind = $2 AND secret_hash <> $3",
        );
        others
            .bind(account.id)
            .bind(Kind::Session.name())
            .bind(this_session)
            .execute(&mut tx)
            .await?;
        tx.emit(account.id, Event::SignedOut);
        Ok(tx.commit().await?)
    }

    async fn check_password(
        &self,
        name: &str,
        password: Secret,
        from: Option<IpAddr>,
    ) -> Result<Option<AccountId>, Problem> {
        let name = fold(name);
        self.gate.admit(&name, from)?;
        let find = sql("SELECT id, password_hash FROM accounts WHERE folded_name = $1").bind(name);
        let (account, hash) = find.optional::<(AccountId, Option<String>)>(&self.db).await?.unzip();
        let matches = self.gate.verify(password, hash.flatten()).await?;
        Ok(account.filter(|_| matches))
    }
}
