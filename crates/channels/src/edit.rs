//! Making, listing and editing channels. An address goes in, and never comes out again.

use std::time::Duration;

use model::account::{Account, Role};
use model::channel::{Channel, ChannelDraft};
use model::id::{AccountId, ChannelId};
use model::{Caller, Event, Problem, Timestamp};
use store::{FromRow, Json, Named, Row, Target, sql, sql_built};

use crate::send::new_signing_secret;
use crate::target::{self, Service};
use crate::timing::Timing;
use crate::{Channels, no_such_channel, template};

const MOST_PER_ACCOUNT: usize = 200;
const NAME_LIMIT_CHARS: usize = 100;
const ADDRESS_LIMIT_BYTES: usize = 4096;

pub(crate) struct Stored {
    pub id: ChannelId,
    pub account: AccountId,
    pub role: Role,
    pub draft: ChannelDraft,
    pub signing_secret: String,
    pub is_public: bool,
    pub after_seq: i64,
    pub lease: i64,
    pub failures: u32,
    error: Option<String>,
}

impl FromRow for Stored {
    fn from_row(row: Row) -> store::Result<Self> {
        let (
            id,
            account,
            Named(role),
            Json(draft),
            signing_secret,
            is_public,
            after_seq,
            lease,
            failures,
            error,
        ) = FromRow::from_row(row)?;
        Ok(Self {
            id,
            account,
            role,
            draft,
            signing_secret,
            is_public,
            after_seq,
            lease,
            failures,
            error,
        })
    }
}

impl Stored {
    pub const COLUMNS: &str = "id, account_id, (SELECT role FROM accounts WHERE accounts.id = channels.account_id), \
        settings, signing_secret, is_public, after_seq, lease, failures, error";

    pub async fn of_account<'a>(
        on: impl Into<Target<'a>>,
        account: AccountId,
    ) -> store::Result<Vec<Self>> {
        let select =
            format!("SELECT {} FROM channels WHERE account_id = $1 ORDER BY id", Self::COLUMNS);
        sql_built(select).bind(account).all(on).await
    }

    fn shown(self, with_secret: bool) -> Channel {
        let target = target::Target::parse(&self.draft.url).ok();
        let is_signed =
            target.as_ref().is_some_and(|target| matches!(target.service, Service::Webhook { .. }));
        Channel {
            id: self.id,
            destination: target.map(|target| target.destination()).unwrap_or_default(),
            error: self.error,
            signing_secret: (with_secret && is_signed).then_some(self.signing_secret),
            settings: ChannelDraft { url: String::new(), ..self.draft },
        }
    }
}

impl Channels {
    pub async fn list(&self, caller: &Caller) -> Result<Vec<Channel>, Problem> {
        let stored = Stored::of_account(&self.db, caller.person()?.id).await?;
        Ok(stored.into_iter().map(|channel| channel.shown(false)).collect())
    }

    pub async fn get(&self, caller: &Caller, id: ChannelId) -> Result<Channel, Problem> {
        Ok(self.own(caller, id).await?.shown(false))
    }

    /// With their addresses. Only for a caller who can read the database anyway.
    pub async fn with_secrets(&self, caller: &Caller) -> Result<Vec<ChannelDraft>, Problem> {
        let stored = Stored::of_account(&self.db, caller.person()?.id).await?;
        Ok(stored.into_iter().map(|channel| channel.draft).collect())
    }

    pub async fn create(&self, caller: &Caller, draft: ChannelDraft) -> Result<Channel, Problem> {
        self.insert(caller, draft, net::Clearance::PATIENCE).await
    }

    /// For imports: the name of the channel that is equal to `draft`, made if there is none.
    /// Without an address, it is the one of that name.
    pub async fn adopt(&self, caller: &Caller, mut draft: ChannelDraft) -> Result<String, Problem> {
        let existing = Stored::of_account(&self.db, caller.person()?.id).await?;
        let is_same = |own: &ChannelDraft| match draft.url.trim() {
            "" => own.name == draft.name,
            url => {
                (&*own.url, &own.title_template, &own.body_template)
                    == (url, &draft.title_template, &draft.body_template)
            }
        };
        if let Some(same) = existing.iter().find(|channel| is_same(&channel.draft)) {
            return Ok(same.draft.name.clone());
        }
        if draft.url.is_empty() {
            return Err(Problem::invalid(
                "url",
                "Its address is a secret, and was left out of the export. Add a channel of this name.",
            ));
        }
        if existing.iter().any(|channel| channel.draft.name == draft.name) {
            draft.name.clear();
        }
        Ok(self.insert(caller, draft, Duration::ZERO).await?.settings.name)
    }

    async fn insert(
        &self,
        caller: &Caller,
        mut draft: ChannelDraft,
        patience: Duration,
    ) -> Result<Channel, Problem> {
        let account = caller.person()?;
        let target = self.vet(&mut draft)?;
        let is_public = self.is_public(account, &target, patience).await?;
        let existing = Stored::of_account(&self.db, account.id).await?;
        if existing.len() >= MOST_PER_ACCOUNT {
            return Err(Problem::Conflict(format!(
                "An account has at most {MOST_PER_ACCOUNT} channels."
            )));
        }
        if draft.name.is_empty() {
            let service = target.service_name();
            let mut names =
                std::iter::once(service.into()).chain((2..).map(|n| format!("{service} {n}")));
            draft.name = names
                .find(|name| existing.iter().all(|channel| channel.draft.name != *name))
                .unwrap_or_default();
        }
        let mut tx = self.db.begin().await?;
        let insert = sql("INSERT INTO channels (account_id, name, settings, signing_secret, is_public, after_seq)
             VALUES ($1, $2, $3, $4, $5, (SELECT COALESCE(MAX(seq), 0) FROM events)) ON CONFLICT DO NOTHING RETURNING id");
        let insert = insert
            .bind(account.id)
            .bind(&draft.name)
            .bind(Json(&draft))
            .bind(new_signing_secret())
            .bind(is_public);
        let id = insert
            .optional(&mut tx)
            .await?
            .ok_or_else(|| Problem::invalid("name", "Another channel has this name."))?;
        tx.emit(account.id, Event::ChannelUpdated);
        tx.commit().await?;
        Ok(self.own(caller, id).await?.shown(true))
    }

    /// Replaces the settings. What is waiting is timed anew, and tried without further rest.
    pub async fn update(
        &self,
        caller: &Caller,
        id: ChannelId,
        mut draft: ChannelDraft,
    ) -> Result<Channel, Problem> {
        let (account, before) = (caller.person()?, self.own(caller, id).await?);
        if !draft.name.is_empty() && draft.name.trim() != before.draft.name {
            return Err(Problem::invalid(
                "name",
                "Watches and tags refer to this name, so it cannot be changed.",
            ));
        }
        draft.name = before.draft.name;
        let keeps_address = draft.url.trim().is_empty();
        if keeps_address {
            draft.url = before.draft.url;
        }
        let target = self.vet(&mut draft)?;
        let is_public = if keeps_address {
            before.is_public
        } else {
            self.is_public(account, &target, net::Clearance::PATIENCE).await?
        };
        let mut tx = self.db.begin().await?;
        let update = sql(
            "UPDATE channels SET settings = $2, is_public = $3, resting_until = 0, failures = 0 WHERE id = $1",
        );
        update.bind(id).bind(Json(&draft)).bind(is_public).execute(&mut tx).await?;
        let retime = sql(
            "UPDATE deliveries SET due_at = $2 WHERE channel_id = $1 AND state = 'waiting' AND is_held AND message_id IS NULL",
        );
        retime.bind(id).bind(Timing::new(&draft)?.due(Timestamp::now())).execute(&mut tx).await?;
        tx.emit(account.id, Event::ChannelUpdated);
        tx.commit().await?;
        self.get(caller, id).await
    }

    /// Replaces a webhook's key. The reply is the only one that holds it.
    pub async fn renew_signing_secret(
        &self,
        caller: &Caller,
        id: ChannelId,
    ) -> Result<Channel, Problem> {
        let update =
            sql("UPDATE channels SET signing_secret = $3 WHERE id = $1 AND account_id = $2");
        update
            .bind(id)
            .bind(caller.person()?.id)
            .bind(new_signing_secret())
            .commit(&self.db)
            .await?;
        Ok(self.own(caller, id).await?.shown(true))
    }

    /// Its deliveries go with it.
    pub async fn remove(&self, caller: &Caller, id: ChannelId) -> Result<(), Problem> {
        let account = self.own(caller, id).await?.account;
        let mut tx = self.db.begin().await?;
        sql("DELETE FROM channels WHERE id = $1").bind(id).execute(&mut tx).await?;
        tx.emit(account, Event::ChannelUpdated);
        Ok(tx.commit().await?)
    }

    pub(crate) async fn own(&self, caller: &Caller, id: ChannelId) -> Result<Stored, Problem> {
        let stored = Stored::of_account(&self.db, caller.person()?.id).await?;
        stored.into_iter().find(|channel| channel.id == id).ok_or_else(no_such_channel)
    }

    fn vet(&self, draft: &mut ChannelDraft) -> Result<target::Target, Problem> {
        (draft.name, draft.url) = (draft.name.trim().into(), draft.url.trim().into());
        if draft.name.chars().count() > NAME_LIMIT_CHARS
            || draft.name.contains(|c: char| c == ',' || c.is_control())
        {
            return Err(Problem::invalid(
                "name",
                format!("Use at most {NAME_LIMIT_CHARS} characters, and no comma."),
            ));
        }
        if draft.url.len() > ADDRESS_LIMIT_BYTES {
            return Err(Problem::invalid("url", "The address is longer than 4,096 bytes."));
        }
        let target = self.sender.target(&draft.url).map_err(|why| Problem::invalid("url", why))?;
        for (field, source) in
            [("title_template", &draft.title_template), ("body_template", &draft.body_template)]
        {
            source
                .as_deref()
                .map_or(Ok(()), template::check)
                .map_err(|why| Problem::invalid(field, why))?;
        }
        Timing::new(draft)?;
        Ok(target)
    }

    /// Refuses an address that the guard would refuse. With no patience, no name is looked up.
    async fn is_public(
        &self,
        account: &Account,
        target: &target::Target,
        patience: Duration,
    ) -> Result<bool, Problem> {
        if target.url.domain().is_some() && (patience.is_zero() || target.is_hosted) {
            return Ok(target.is_hosted);
        }
        let reach = self.accounts.reach(account.role).await?;
        let cleared = self.sender.fetcher.guard().preflight(&target.url, &reach, patience).await;
        Ok(cleared
            .map_err(|refusal| Problem::invalid("url", refusal))?
            .is_some_and(|cleared| cleared.has_public_address()))
    }
}
