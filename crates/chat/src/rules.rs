//! Who may chat: whether guests may, and whom the owner has muted or banned.

use model::chat::{ChatRules, Happening, Sanction};
use model::id::AccountId;
use model::{Caller, Problem};
use store::{Named, settings, sql};

use crate::session::{Credentials, party_of};
use crate::{Chat, announce};

const GUESTS_SETTING: &str = "chat_guests";

impl Chat {
    pub async fn guests_allowed(&self) -> store::Result<bool> {
        Ok(settings::get(&self.db, GUESTS_SETTING).await?.unwrap_or_default())
    }

    pub async fn rules(&self, caller: &Caller) -> Result<ChatRules, Problem> {
        caller.owner()?;
        let rows = sql("SELECT subject, name, sanction FROM chat_sanctions ORDER BY name")
            .all(&self.db)
            .await?;
        let sanctions = rows
            .into_iter()
            .map(|(subject, name, Named(sanction))| (subject, name, sanction))
            .collect();
        Ok(ChatRules { guests_allowed: self.guests_allowed().await?, sanctions })
    }

    pub async fn allow_guests(&self, caller: &Caller, allowed: bool) -> Result<(), Problem> {
        caller.owner()?;
        let mut tx = self.db.begin().await?;
        settings::set(&mut tx, GUESTS_SETTING, allowed).await?;
        announce(&mut tx, Happening::RulesChanged);
        Ok(tx.commit().await?)
    }

    /// A guest must be connected, and is then known by the address that they came from.
    pub async fn impose(
        &self,
        caller: &Caller,
        name: &str,
        sanction: Sanction,
    ) -> Result<(), Problem> {
        let owner = party_of(caller.owner()?.id);
        let connected =
            self.hub.lock().by_nick(name).map(|member| member.credentials.subject.clone());
        let by_account =
            self.accounts.person_named(name).await?.map(|account| party_of(account.id));
        let subject = by_account
            .or(connected)
            .ok_or_else(|| Problem::invalid("name", "Nobody here has that name."))?;
        if subject == owner {
            return Err(Problem::invalid("name", "The owner cannot be muted or banned."));
        }
        let upsert = sql("INSERT INTO chat_sanctions (subject, name, sanction) VALUES $rows
                          ON CONFLICT (subject) DO UPDATE SET sanction = excluded.sanction");
        self.change_rules(upsert.rows([(subject, name, Named(sanction))])).await
    }

    pub async fn lift(&self, caller: &Caller, subject: &str) -> Result<(), Problem> {
        caller.owner()?;
        self.change_rules(sql("DELETE FROM chat_sanctions WHERE subject = $1").bind(subject)).await
    }

    async fn change_rules(&self, change: store::Query) -> Result<(), Problem> {
        let mut tx = self.db.begin().await?;
        change.execute(&mut tx).await?;
        announce(&mut tx, Happening::RulesChanged);
        Ok(tx.commit().await?)
    }

    pub(crate) async fn sanction(
        &self,
        credentials: &Credentials,
    ) -> store::Result<Option<Sanction>> {
        let select = sql("SELECT sanction FROM chat_sanctions WHERE subject = $1")
            .bind(&credentials.subject);
        Ok(select.optional(&self.db).await?.map(|Named(sanction)| sanction))
    }

    pub(crate) async fn check_welcome(&self, credentials: &Credentials) -> Result<(), Problem> {
        let refusal = match &credentials.proof {
            _ if self.sanction(credentials).await? == Some(Sanction::Banned) => {
                "The owner has banned you from chat."
            }
            None if !self.guests_allowed().await? => {
                "Guests cannot chat here. Sign in, or give a token as the password."
            }
            Some(proof) if self.accounts.authenticate(proof).await?.is_none() => {
                "You have been signed out."
            }
            _ => return Ok(()),
        };
        Err(Problem::Forbidden(refusal.into()))
    }

    /// Disconnects those who are no longer welcome: of one account, or of all.
    pub(crate) async fn review(&self, account: Option<AccountId>) {
        let concerned = {
            let state = self.hub.lock();
            let members = state
                .members
                .values()
                .filter(|member| account.is_none() || member.credentials.account == account);
            Vec::from_iter(
                members.map(|member| (member.credentials.clone(), member.outlet.clone())),
            )
        };
        for (credentials, outlet) in concerned {
            if let Err(Problem::Forbidden(why)) = self.check_welcome(&credentials).await {
                outlet.close(&why);
            }
        }
    }
}
