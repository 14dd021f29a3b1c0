//! Publishing, withdrawing and removing observations that are already stored.

use accounts::Accounts;
use atlas::Place;
use model::id::{AccountId, GrantId};
use model::{Caller, Problem};
use store::{Query, ROWS_PER_STATEMENT, Result, Tx, sql, sql_built};

use super::{index_names, refresh, take_turn};
use crate::observation::{Lot, exposure};
use crate::{Layer, Source, World};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Edit {
    Publish,
    Withdraw,
    Remove,
}

/// Which observations at a lot an edit applies to.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub layer: Layer,
    pub source: Option<Source>,
    pub name: Option<&'a str>,
}

impl Scope<'_> {
    pub fn whole(layer: Layer) -> Self {
        Self { layer, source: None, name: None }
    }

    fn query(self, start: &str, end: &str, lots: &[Lot]) -> Query {
        sql_built(format!(
            "{start} WHERE lot IN ($rows) AND layer = $1 AND source = COALESCE($2, source)
             AND name = COALESCE($3, name) {end}"
        ))
        .bind(self.layer)
        .bind(self.source)
        .bind(self.name)
        .rows(lots.iter().map(|lot| (*lot,)))
    }
}

impl Edit {
    /// Takes at most [`ROWS_PER_STATEMENT`] lots, and returns how many observations changed.
    pub async fn apply(self, tx: &mut Tx, scope: Scope<'_>, lots: &[Lot]) -> Result<usize> {
        take_turn(tx).await?;
        let (start, condition) = match self {
            Self::Publish => ("UPDATE observations SET exposure = 2", "AND exposure = 1"),
            Self::Withdraw => ("UPDATE observations SET exposure = 1", "AND exposure = 2"),
            Self::Remove => ("DELETE FROM observations", ""),
        };
        let end = format!("{condition} RETURNING lot, name, ipv6, exposure");
        let edited: Vec<Edited> = scope.query(start, &end, lots).all(&mut *tx).await?;
        if edited.is_empty() {
            return Ok(0);
        }
        let all: Vec<_> = edited.iter().collect();
        match self {
            Self::Publish => {
                let names: Vec<_> = search_keys(&all).map(|(key, lot)| (key, lot, true)).collect();
                index_names(tx, Layer::Commons, &names).await?;
                refresh(tx, Layer::Commons, all.iter().map(|row| row.0).collect(), false).await?;
            }
            Self::Withdraw => settle_loss(tx, Layer::Commons, &all).await?,
            Self::Remove => {
                scope.query("DELETE FROM daily_hits", "", lots).execute(tx).await?;
                settle_loss(tx, scope.layer, &all).await?;
                if scope.layer != Layer::Commons {
                    let published = edited.iter().filter(|row| row.3 == exposure::PUBLISHED);
                    settle_loss(tx, Layer::Commons, &published.collect::<Vec<_>>()).await?;
                }
            }
        }
        Ok(edited.len())
    }

    /// A name's IPv6 addresses lie in the dock, and would show there once it has lost its last lot.
    async fn follow_into_dock(self, tx: &mut Tx, scope: Scope<'_>, names: &[String]) -> Result<()> {
        let least = if self == Self::Withdraw { exposure::PUBLISHED } else { exposure::PRIVATE };
        for chunk in names.chunks(ROWS_PER_STATEMENT) {
            let standing = sql("SELECT DISTINCT n.name FROM host_names n
                     JOIN observations o ON o.lot = n.lot AND o.name = n.name AND o.layer = n.layer
                 WHERE n.layer = $1 AND n.name IN ($rows) AND n.lot < $2 AND o.exposure >= $3");
            let standing = standing.bind(scope.layer).bind(Lot::FIRST_IN_DOCK).bind(least);
            let standing: Vec<String> =
                standing.rows(chunk.iter().map(|name| (name,))).all(&mut *tx).await?;
            let berths =
                chunk.iter().filter(|name| !standing.contains(name)).map(|name| Lot::in_dock(name));
            self.apply(tx, scope, &berths.collect::<Vec<_>>()).await?;
        }
        Ok(())
    }

    /// Applies the edit to the layer's next lots after `after`, and returns where to go on from.
    pub async fn apply_to_next(
        self,
        tx: &mut Tx,
        scope: Scope<'_>,
        after: Option<Lot>,
    ) -> Result<Option<Lot>> {
        let after = after.unwrap_or(Lot(-1));
        let lots: Vec<Lot> = sql("SELECT lot FROM cells
             WHERE layer = $1 AND length = 32 AND parent >= $2 AND lot > $3
             ORDER BY parent, lot LIMIT $4")
        .bind(scope.layer)
        .bind(after.parent(32))
        .bind(after)
        .bind(ROWS_PER_STATEMENT)
        .all(&mut *tx)
        .await?;
        self.apply(tx, scope, &lots).await?;
        Ok(lots.last().copied())
    }
}

/// Lot, name, IPv6 address and exposure.
type Edited = (Lot, String, String, u8);

fn search_keys<'a>(rows: &[&'a Edited]) -> impl Iterator<Item = (&'a str, Lot)> {
    let keys = rows.iter().flat_map(|(lot, name, ipv6, _)| [(&**name, *lot), (&**ipv6, *lot)]);
    keys.filter(|(key, _)| !key.is_empty())
}

/// Updates a layer's names and cells after these observations have left it.
async fn settle_loss(tx: &mut Tx, layer: Layer, gone: &[&Edited]) -> Result<()> {
    let names: Vec<_> = search_keys(gone).map(|(key, _)| (key,)).collect();
    for chunk in names.chunks(ROWS_PER_STATEMENT) {
        let unbacked = format!("name IN ($rows) AND NOT {}", layer.backs_name());
        sql_built(format!("DELETE FROM host_names AS n WHERE layer = $1 AND {unbacked}"))
            .bind(layer)
            .rows(chunk.iter().copied())
            .execute(tx)
            .await?;
    }
    refresh(tx, layer, gone.iter().map(|row| row.0).collect(), true).await
}

impl World {
    /// Shows what the caller knows of a place just now in the commons, or takes it back.
    /// Names learnt later stay unpublished.
    pub async fn set_place_published(
        &self,
        caller: &Caller,
        place: &Place,
        published: bool,
    ) -> Result<(), Problem> {
        let edit = if published { Edit::Publish } else { Edit::Withdraw };
        self.edit_place(caller, place, edit).await
    }

    /// Removes a place from the caller's layer. It returns if a source sees it again.
    pub async fn forget_place(&self, caller: &Caller, place: &Place) -> Result<(), Problem> {
        self.edit_place(caller, place, Edit::Remove).await
    }

    async fn edit_place(&self, caller: &Caller, place: &Place, edit: Edit) -> Result<(), Problem> {
        let scope = Scope::whole(Layer::Account(caller.person()?.id));
        let lots = [Lot::from(place)];
        let mut tx = self.db.begin().await?;
        let widest = scope.query("SELECT MAX(exposure) FROM observations", "", &lots);
        match widest.one::<Option<u8>>(&mut tx).await? {
            None => return Err(Problem::not_found("place in your layer")),
            Some(exposure::PRIVATE) if edit == Edit::Publish => {
                let message = "A private address or local name cannot be published.";
                return Err(Problem::invalid("place", message));
            }
            Some(_) => {}
        }
        let names = scope.query("SELECT DISTINCT name FROM observations", "", &lots);
        let names: Vec<String> = names.all(&mut tx).await?;
        edit.apply(&mut tx, scope, &lots).await?;
        if edit != Edit::Publish {
            edit.follow_into_dock(&mut tx, scope, &names).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Removes an account together with its places, from the commons too, and its grants.
    pub async fn remove_account(&self, caller: &Caller, account: AccountId) -> Result<(), Problem> {
        let mut tx = self.db.begin().await?;
        let grants = sql("SELECT id FROM grants WHERE account_id = $1").bind(account);
        let grants: Vec<GrantId> = grants.all(&mut tx).await?;
        // Public sweeps are in no account's layer, and someone must be able to undo them.
        sql("UPDATE sources SET account_id = (SELECT id FROM accounts WHERE role = 'owner')
             WHERE account_id = $1 AND layer = 0")
        .bind(account)
        .execute(&mut tx)
        .await?;
        Accounts::remove(&mut tx, caller, account).await?;
        for layer in grants.into_iter().map(Layer::Grant).chain([Layer::Account(account)]) {
            self.empty_layer(&mut tx, layer).await?;
        }
        Ok(tx.commit().await?)
    }

    pub(crate) async fn empty_layer(&self, tx: &mut Tx, layer: Layer) -> Result<()> {
        while Edit::Remove.apply_to_next(tx, Scope::whole(layer), None).await?.is_some() {}
        sql("DELETE FROM former_addresses WHERE layer = $1").bind(layer).execute(tx).await?;
        Ok(())
    }
}
