//! The owner, members and peers: making, inviting, naming and removing them.

use model::account::{Account, Credential, Role, Secret};
use model::id::AccountId;
use model::{Caller, Event, Problem, Timestamp};
use store::{Named, Row, Tx, sql};

use crate::Accounts;
use crate::credentials::{self, Kind};

const NAME_LIMIT_CHARS: usize = 64;

pub(crate) fn read_account(row: &Row) -> store::Result<Account> {
    let Named(role) = row.get("role")?;
    let has_password = row.get::<Option<String>>("password_hash")?.is_some();
    Ok(Account { id: row.get("id")?, name: row.get("name")?, role, has_password })
}

pub(crate) fn fold(name: &str) -> String {
    name.trim().to_lowercase()
}

/// Names appear as `name@domain` and in chat, so they hold no space or `@`.
fn checked_name(name: &str) -> Result<&str, Problem> {
    let name = name.trim();
    let allowed = |c: char| c.is_alphanumeric() || matches!(c, '.' | '-' | '_');
    if name.is_empty() || name.chars().count() > NAME_LIMIT_CHARS || !name.chars().all(allowed) {
        let rule = format!(
            "A name is 1 to {NAME_LIMIT_CHARS} letters, digits, dots, hyphens or underscores."
        );
        return Err(Problem::invalid("name", rule));
    }
    Ok(name)
}

fn name_taken() -> Problem {
    Problem::invalid("name", "That name is taken. Choose another.")
}

/// `None` if the name is taken, or there is an owner already.
async fn insert(
    tx: &mut Tx,
    name: &str,
    role: Role,
    hash: Option<String>,
) -> Result<Option<AccountId>, Problem> {
    let insert = sql(
        "INSERT INTO accounts (name, folded_name, role, password_hash, created_at) VALUES $rows
                      ON CONFLICT DO NOTHING RETURNING id",
    );
    let row = (checked_name(name)?, fold(name), Named(role), hash, Timestamp::now());
    Ok(insert.rows([row]).optional(tx).await?)
}

impl Accounts {
    pub async fn get(&self, id: AccountId) -> Result<Account, Problem> {
        let row = sql("SELECT * FROM accounts WHERE id = $1").bind(id).optional(&self.db).await?;
        Ok(read_account(&row.ok_or_else(|| Problem::not_found("account"))?)?)
    }

    pub async fn owner(&self) -> Result<Account, Problem> {
        let find = || sql("SELECT * FROM accounts WHERE role = 'owner'");
        if let Some(row) = find().optional(&self.db).await? {
            return Ok(read_account(&row)?);
        }
        let mut tx = self.db.begin().await?;
        insert(&mut tx, "owner", Role::Owner, None).await?;
        let owner = read_account(&find().one(&mut tx).await?)?;
        tx.commit().await?;
        Ok(owner)
    }

    /// The member or peer of this name, made if absent. The owner counts as a member.
    pub async fn named(&self, name: &str, role: Role) -> Result<Account, Problem> {
        self.owner().await?;
        let mut tx = self.db.begin().await?;
        insert(&mut tx, name, role, None).await?;
        let find = sql("SELECT * FROM accounts WHERE folded_name = $1").bind(fold(name));
        let account = read_account(&find.one(&mut tx).await?)?;
        if (account.role == Role::Peer) != (role == Role::Peer) {
            return Err(name_taken());
        }
        tx.commit().await?;
        Ok(account)
    }

    /// The owner or member of this name, in any case.
    pub async fn person_named(&self, name: &str) -> store::Result<Option<Account>> {
        let find = sql("SELECT * FROM accounts WHERE folded_name = $1 AND role <> 'peer'")
            .bind(fold(name));
        find.optional(&self.db).await?.as_ref().map(read_account).transpose()
    }

    pub async fn everyone(&self, caller: &Caller) -> Result<Vec<Account>, Problem> {
        caller.owner()?;
        let rows: Vec<Row> = sql("SELECT * FROM accounts ORDER BY id").all(&self.db).await?;
        Ok(rows.iter().map(read_account).collect::<Result<_, _>>()?)
    }

    pub async fn rename(&self, caller: &Caller, name: &str) -> Result<(), Problem> {
        let update = sql("UPDATE accounts SET name = $2, folded_name = $3 WHERE id = $1");
        let update = update.bind(caller.person()?.id).bind(checked_name(name)?).bind(fold(name));
        match update.commit(&self.db).await {
            Err(error) if error.is_duplicate() => Err(name_taken()),
            result => Ok(result.map(drop)?),
        }
    }

    /// Removes a member or peer, and with them every row that refers to their account. A member can
    /// remove themselves.
    pub async fn remove(tx: &mut store::Tx, caller: &Caller, id: AccountId) -> Result<(), Problem> {
        let remover = if caller.person()?.id == id { caller.person()? } else { caller.owner()? };
        if remover.id == id && remover.role == Role::Owner {
            return Err(Problem::Conflict("The owner cannot be removed.".into()));
        }
        if sql("DELETE FROM accounts WHERE id = $1").bind(id).execute(tx).await? == 0 {
            return Err(Problem::not_found("account"));
        }
        store::events::forget(tx, id).await?;
        tx.emit(id, Event::SignedOut);
        Ok(())
    }

    /// The code works once, within a week. `label` reminds the owner who it was for.
    pub async fn invite(&self, caller: &Caller, label: &str) -> Result<Secret, Problem> {
        self.issue(caller.owner()?.id, Kind::Invitation, label).await
    }

    pub async fn invitations(&self, caller: &Caller) -> Result<Vec<Credential>, Problem> {
        self.credentials(caller.owner()?.id, Kind::Invitation).await
    }

    pub async fn check_invitation(&self, code: &Secret) -> Result<(), Problem> {
        sql("SELECT account_id FROM credentials WHERE secret_hash = $1 AND kind = $2 AND expires_at > $3")
            .bind(credentials::secret_hash(&code.0))
            .bind(Kind::Invitation.name())
            .bind(Timestamp::now())
            .optional::<AccountId>(&self.db)
            .await?
            .map(drop)
            .ok_or_else(invitation_gone)
    }

    /// Makes the member and returns their session. A refusal leaves the invitation usable.
    pub async fn join(
        &self,
        code: &Secret,
        name: &str,
        password: Secret,
    ) -> Result<Secret, Problem> {
        self.check_invitation(code).await?;
        checked_name(name)?;
        let hash = self.gate.hash(password).await?;
        let mut tx = self.db.begin().await?;
        credentials::redeem(&mut tx, Kind::Invitation, code).await?.ok_or_else(invitation_gone)?;
        let member =
            insert(&mut tx, name, Role::Member, Some(hash)).await?.ok_or_else(name_taken)?;
        let session = credentials::issue(&mut tx, member, Kind::Session, "").await?;
        tx.commit().await?;
        Ok(session)
    }
}

fn invitation_gone() -> Problem {
    Problem::NotFound(
        "This invitation was used, withdrawn or is over a week old. Ask for a new one.".into(),
    )
}
