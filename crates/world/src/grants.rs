//! Grants: the places that a share link shows to whoever holds it.
//!
//! A grant is a layer of its own, copied when it is made from exactly the places and names that
//! the sender read. Nothing they learn later can appear in it, and no private address ever does.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;

use accounts::{random_secret, secret_hash};
use atlas::Place;
use model::id::{AccountId, GrantId};
use model::world::{Grant, GrantPreview, IssuedGrant, SharedPlace};
use model::{Caller, Event, Listing, Paging, Problem, Timestamp};
use store::events::Audience;
use store::{Json, ROWS_PER_STATEMENT, Tx, sql};

use crate::observation::{Lot, exposure};
use crate::write::{index_names, refresh, take_turn};
use crate::{Layer, Source, Viewer, World};

/// A grant must be short enough to read before it is made.
const MOST_PLACES: usize = 500;
const MOST_NAMES_OF_A_PLACE: usize = 20;
const MOST_GRANTS: usize = 200;

impl World {
    /// The caller, with the grant in their link. One that was revoked adds nothing.
    pub async fn viewer(&self, caller: &Caller, token: Option<&str>) -> Result<Viewer, Problem> {
        let viewer = Viewer::from(caller);
        let Some(token) = token else { return Ok(viewer) };
        let found = self.grant_of(token).await?;
        let others = found.filter(|(_, sender)| Some(*sender) != viewer.account);
        Ok(Viewer { grant: others.map(|(grant, _)| grant), ..viewer })
    }

    /// False for a token that was revoked or never existed.
    pub async fn is_granted(&self, token: &str) -> Result<bool, Problem> {
        Ok(self.grant_of(token).await?.is_some())
    }

    async fn grant_of(&self, token: &str) -> store::Result<Option<(GrantId, AccountId)>> {
        let query = sql("SELECT id, account_id FROM grants WHERE secret_hash = $1");
        query.bind(secret_hash(token)).optional(&self.db).await
    }

    /// What the caller could share: all their places or, if they have too many, those around `near`.
    pub async fn preview_grant(
        &self,
        caller: &Caller,
        near: Option<&Place>,
    ) -> Result<GrantPreview, Problem> {
        let layer = Layer::Account(caller.person()?.id);
        let centre = near.map_or(Ipv4Addr::UNSPECIFIED.into(), Lot::from);
        let mut lots: Vec<Lot> = sql("SELECT lot FROM (SELECT lot FROM cells WHERE layer = $1
                 AND length = 32 AND parent >= $2 ORDER BY parent LIMIT $3) AS onward
             UNION ALL SELECT lot FROM (SELECT lot FROM cells WHERE layer = $1
                 AND length = 32 AND parent < $2 ORDER BY parent DESC LIMIT $3) AS back")
        .bind(layer)
        .bind(centre.parent(32))
        .bind(MOST_PLACES + 1)
        .all(&self.db)
        .await?;
        let is_partial = lots.len() > MOST_PLACES;
        lots.sort_unstable_by_key(|lot| lot.0.abs_diff(centre.0));
        lots.truncate(MOST_PLACES);
        // The IPv6 side of a host that has a lot is not a place of its own.
        let rows: Vec<(Lot, String, String, u8)> = sql("SELECT lot, name, ipv6, exposure FROM (
                 SELECT lot, name, MIN(ipv6) AS ipv6, MAX(exposure) AS exposure, ROW_NUMBER()
                     OVER (PARTITION BY lot ORDER BY SUM(hits) DESC, name) AS standing
                 FROM observations o WHERE lot IN ($rows) AND layer = $1
                 AND (lot < $3 OR NOT EXISTS (SELECT 1 FROM host_names n
                     WHERE n.layer = $1 AND n.name = o.name AND n.lot < $3))
                 GROUP BY lot, name) AS ranked
             WHERE standing <= $2 ORDER BY lot, standing")
        .bind(layer)
        .bind(MOST_NAMES_OF_A_PLACE)
        .bind(Lot::FIRST_IN_DOCK)
        .rows(lots.iter().map(|lot| (*lot,)))
        .all(&self.db)
        .await?;
        let is_private = |row: &&(Lot, String, String, u8)| row.3 == exposure::PRIVATE;
        let mut private_lots: Vec<_> = rows.iter().filter(is_private).map(|row| row.0).collect();
        private_lots.dedup();
        let public = rows.iter().filter(|row| !is_private(row));
        let places = gather(public.map(|(lot, name, ipv6, _)| (*lot, &**name, &**ipv6)));
        Ok(GrantPreview { places, private_places: private_lots.len(), is_partial })
    }

    /// Shares those of `places`, and of their names, that are public and in the caller's layer.
    pub async fn create_grant(
        &self,
        caller: &Caller,
        places: &[SharedPlace],
    ) -> Result<IssuedGrant, Problem> {
        let account = caller.person()?.id;
        if places.len() > MOST_PLACES
            || places.iter().any(|place| place.names.len() > MOST_NAMES_OF_A_PLACE)
        {
            let limit = format!("{MOST_PLACES} places with {MOST_NAMES_OF_A_PLACE} names each");
            return Err(Problem::invalid("places", format!("A link shows at most {limit}.")));
        }
        let (token, created_at) = (random_secret(), Timestamp::now());
        let mut tx = self.db.begin().await?;
        take_turn(&mut tx).await?;
        let count = sql("SELECT COUNT(*) FROM grants WHERE account_id = $1").bind(account);
        if count.one::<usize>(&mut tx).await? >= MOST_GRANTS {
            let message =
                format!("You have {MOST_GRANTS} links that show places. Revoke one first.");
            return Err(Problem::Conflict(message));
        }
        let id = sql("INSERT INTO grants (account_id, secret_hash, places, created_at)
                      VALUES ($1, $2, '[]', $3) RETURNING id")
        .bind(account)
        .bind(secret_hash(&token.0))
        .bind(created_at)
        .one(&mut tx)
        .await?;
        let places = copy_places(&mut tx, account, id, places).await?;
        if places.is_empty() {
            return Err(Problem::invalid("places", "Choose at least one of your public places."));
        }
        let listed =
            sql("UPDATE grants SET places = $2 WHERE id = $1").bind(id).bind(Json(&places));
        listed.execute(&mut tx).await?;
        tx.commit().await?;
        Ok(IssuedGrant { grant: Grant { id, created_at, places }, token })
    }

    pub async fn grants(&self, caller: &Caller, paging: Paging) -> Result<Listing<Grant>, Problem> {
        let rows = sql("SELECT id, created_at, places FROM grants
                        WHERE account_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3")
        .bind(caller.person()?.id)
        .bind(paging.below())
        .bind(paging.rows_to_read())
        .all(&self.db)
        .await?;
        let grant = |(id, created_at, Json(places))| Grant { id, created_at, places };
        Ok(paging.listing(rows.into_iter().map(grant).collect(), |grant| grant.id.0))
    }

    pub async fn revoke_grant(&self, caller: &Caller, id: GrantId) -> Result<(), Problem> {
        let account = caller.person()?.id;
        let mut tx = self.db.begin().await?;
        take_turn(&mut tx).await?;
        let delete = sql("DELETE FROM grants WHERE id = $1 AND account_id = $2");
        if delete.bind(id).bind(account).execute(&mut tx).await? == 0 {
            return Err(Problem::not_found("shared link"));
        }
        self.empty_layer(&mut tx, Layer::Grant(id)).await?;
        // Whoever has the link open is a guest like any other, so all are told to look again.
        tx.emit(Audience::Everyone, Event::WorldChanged { commons: false });
        Ok(tx.commit().await?)
    }
}

/// Returns what was copied.
async fn copy_places(
    tx: &mut Tx,
    account: AccountId,
    grant: GrantId,
    places: &[SharedPlace],
) -> store::Result<Vec<SharedPlace>> {
    let mut wanted = Vec::new();
    for SharedPlace { place, names } in places {
        let names = names.iter().map(String::as_str).chain([""]);
        wanted.extend(names.map(|name| (Lot::from(place), name)));
    }
    wanted.sort_unstable();
    wanted.dedup();
    let layer = Layer::Grant(grant);
    let mut copied: Vec<(Lot, String, String)> = Vec::new();
    for chunk in wanted.chunks(ROWS_PER_STATEMENT) {
        let copy = sql("INSERT INTO observations
                 (lot, name, layer, source, ipv6, exposure, hits, first_seen, last_seen)
             SELECT lot, name, $1, $2, ipv6, 1, SUM(hits), MIN(first_seen), MAX(last_seen)
             FROM (VALUES $rows) AS wanted CROSS JOIN observations
             WHERE lot = column1 AND name = column2 AND layer = $3 AND exposure > 0
             GROUP BY lot, name, ipv6 RETURNING lot, name, ipv6");
        let copy = copy.bind(layer).bind(Source::SHARED).bind(account).rows(chunk.iter().copied());
        copied.extend(copy.all(&mut *tx).await?);
    }
    let keys = copied
        .iter()
        .flat_map(|(lot, name, ipv6)| [(&**name, *lot, false), (&**ipv6, *lot, false)]);
    let keys: Vec<_> = keys.filter(|(key, ..)| !key.is_empty()).collect();
    index_names(tx, layer, &keys).await?;
    refresh(tx, layer, copied.iter().map(|row| row.0).collect(), false).await?;
    copied.sort_unstable();
    Ok(gather(copied.iter().map(|(lot, name, ipv6)| (*lot, &**name, &**ipv6))))
}

/// Groups rows of lot, name and IPv6 address by place.
fn gather<'a>(rows: impl Iterator<Item = (Lot, &'a str, &'a str)>) -> Vec<SharedPlace> {
    let mut places = BTreeMap::<Place, Vec<String>>::new();
    for (lot, name, ipv6) in rows {
        let names = places.entry(lot.place(if name.is_empty() { ipv6 } else { name })).or_default();
        if !name.is_empty() && names.last().is_none_or(|last| last != name) {
            names.push(name.into());
        }
    }
    places.into_iter().map(|(place, names)| SharedPlace { place, names }).collect()
}
