//! Where observations came from. An import is a source, so it can be published or undone whole.

use model::id::SourceId;
use model::world::SourceSummary;
use model::{Caller, Listing, Paging, Problem, Timestamp};
use store::{Bind, Tx, Value, sql};

use crate::write::{Edit, Scope};
use crate::{Layer, World};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Source(pub(crate) i64);

impl Source {
    pub const WATCHES: Self = Self(-1);
    /// Names that were looked up because someone went to them.
    pub const LOOK_UPS: Self = Self(-2);
    /// The rows of a grant, which do not say how the sender came by them.
    pub(crate) const SHARED: Self = Self(-3);
    pub const ROBOT: Self = Self(-4);

    pub(crate) fn built_in_label(self) -> Option<&'static str> {
        match self {
            Self::WATCHES => Some("Watches"),
            Self::LOOK_UPS => Some("Look-ups"),
            Self::ROBOT => Some("Robot"),
            Self::SHARED => Some("Shared with you"),
            _ => None,
        }
    }

    /// Whether its new observations go to the commons too, or `None` if it has been removed.
    pub(crate) async fn publishes(self, tx: &mut Tx) -> store::Result<Option<bool>> {
        if self.built_in_label().is_some() {
            return Ok(Some(false));
        }
        sql("SELECT published FROM sources WHERE id = $1 AND NOT removing")
            .bind(self)
            .optional(tx)
            .await
    }
}

impl From<SourceId> for Source {
    fn from(id: SourceId) -> Self {
        Self(id.0)
    }
}

impl Bind for Source {
    const NULL: Value = Value::Integer(None);
    fn value(&self) -> Value {
        self.0.value()
    }
}

impl World {
    /// `layer` is the caller's own or the commons. Only the caller ever sees `label`.
    pub async fn create_source(
        &self,
        tx: &mut Tx,
        caller: &Caller,
        layer: Layer,
        label: &str,
    ) -> Result<SourceId, Problem> {
        let account = caller.person()?.id;
        if layer != Layer::Commons && layer != Layer::Account(account) {
            return Err(Problem::not_found("layer"));
        }
        Ok(sql("INSERT INTO sources (account_id, layer, label, published, created_at)
                VALUES ($1, $2, $3, $4, $5) RETURNING id")
        .bind(account)
        .bind(layer)
        .bind(label)
        .bind(layer == Layer::Commons)
        .bind(Timestamp::now())
        .one(tx)
        .await?)
    }

    pub async fn sources(
        &self,
        caller: &Caller,
        paging: Paging,
    ) -> Result<Listing<SourceSummary>, Problem> {
        let rows = sql("SELECT id, label, published, created_at FROM sources
                        WHERE account_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3")
        .bind(caller.person()?.id)
        .bind(paging.below())
        .bind(paging.rows_to_read())
        .all(&self.db)
        .await?;
        let summary =
            |(id, label, published, created_at)| SourceSummary { id, label, published, created_at };
        Ok(paging.listing(rows.into_iter().map(summary).collect(), |source| source.id.0))
    }

    /// Publishes a source's public addresses, with those it gains later, or withdraws them.
    pub async fn set_source_published(
        &self,
        caller: &Caller,
        id: SourceId,
        published: bool,
    ) -> Result<(), Problem> {
        let scope = self.scope_of(caller, id).await?;
        if scope.layer == Layer::Commons && !published {
            let message = "This source exists only in the commons. Undo it instead.";
            return Err(Problem::Conflict(message.into()));
        }
        let mark = sql("UPDATE sources SET published = $2 WHERE id = $1").bind(id).bind(published);
        mark.commit(&self.db).await?;
        self.edit_throughout(if published { Edit::Publish } else { Edit::Withdraw }, scope).await
    }

    /// For a source just made, which spares going through its layer.
    pub async fn publish_empty_source(&self, tx: &mut Tx, id: SourceId) -> store::Result<()> {
        sql("UPDATE sources SET published = TRUE WHERE id = $1")
            .bind(id)
            .execute(tx)
            .await
            .map(drop)
    }

    /// Undoes a source. It stays listed until it is empty, so an interrupted undo can be repeated.
    pub async fn remove_source(&self, caller: &Caller, id: SourceId) -> Result<(), Problem> {
        let scope = self.scope_of(caller, id).await?;
        sql("UPDATE sources SET removing = TRUE WHERE id = $1").bind(id).commit(&self.db).await?;
        self.edit_throughout(Edit::Remove, scope).await?;
        sql("DELETE FROM sources WHERE id = $1").bind(id).commit(&self.db).await?;
        Ok(())
    }

    async fn scope_of(&self, caller: &Caller, id: SourceId) -> Result<Scope<'static>, Problem> {
        let account = caller.person()?.id;
        let query = sql("SELECT layer FROM sources WHERE id = $1 AND account_id = $2");
        let layer = match query.bind(id).bind(account).optional::<i64>(&self.db).await? {
            None => return Err(Problem::not_found("source")),
            Some(0) => Layer::Commons,
            Some(_) => Layer::Account(account),
        };
        Ok(Scope { layer, source: Some(id.into()), name: None })
    }

    async fn edit_throughout(&self, edit: Edit, scope: Scope<'_>) -> Result<(), Problem> {
        let mut after = None;
        loop {
            let mut tx = self.db.begin().await?;
            after = edit.apply_to_next(&mut tx, scope, after).await?;
            tx.commit().await?;
            if after.is_none() {
                return Ok(());
            }
        }
    }
}
