//! One visitor's stay. It decides what of their moving others may see, and what it wears.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use atlas::streets::lot_at;
use atlas::{Place, Prefix, Selection, Viewpoint, classify};
use model::city::{Pose, Visitor};
use model::{Caller, Problem};
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};
use world::Viewer;

use crate::City;
use crate::crowd::Picture;
use crate::wear::{Target, Tracker, Walker};

const MOST_VISITORS: usize = 10_000;
/// A visitor leaves no trace in squares of this length that hold a secret of theirs, or near them.
const SECLUDED_LENGTH: u8 = 20;
const SECLUDED_MARGIN_LOTS: f64 = 24.0;
const SECRETS_KNOWN_FOR: Duration = Duration::from_secs(2);
/// From further out, a move is under a pixel, and is told as seldom as to a frugal visitor.
const DISTANT_LOTS: f64 = 2000.0;
const FRUGAL_GAP: Duration = Duration::from_secs(1);

/// Dropping it removes the avatar.
pub struct Visit {
    city: City,
    id: u64,
    /// `None` for a guest.
    name: Option<String>,
    walker: Walker,
    viewer: Viewer,
    pose: Pose,
    tracker: Tracker,
    secrets: HashMap<Prefix, bool>,
    secrets_expire_at: Instant,
    pictures: watch::Receiver<Arc<Picture>>,
    told: String,
    quiet_until: Instant,
}

impl City {
    /// `from` limits the hits of guests, and is never stored or shown.
    pub async fn arrive(
        &self,
        caller: &Caller,
        grant: Option<&str>,
        from: IpAddr,
    ) -> Result<Visit, Problem> {
        if self.crowd.connections() >= MOST_VISITORS {
            return Err(Problem::TooManyRequests(
                "The map has all the visitors it can show.".into(),
            ));
        }
        let person = caller.person().ok();
        Ok(Visit {
            viewer: self.world.viewer(caller, grant).await?,
            city: self.clone(),
            id: self.crowd.new_id(&self.db).await?,
            name: person.map(|account| account.name.clone()),
            walker: person.map_or(Walker::guest(from), |account| Walker::Member(account.id)),
            pose: Pose::default(),
            tracker: Tracker::default(),
            secrets: HashMap::new(),
            secrets_expire_at: Instant::now(),
            pictures: self.crowd.subscribe(),
            told: "[]".into(),
            quiet_until: Instant::now(),
        })
    }
}

impl Visit {
    pub async fn report(&mut self, pose: Pose) {
        let is_willing = pose.seen || self.name.is_none();
        let mut at = pose.at.filter(|at| is_willing || at.is_on_foot());
        if let Some(view) = at
            && self.is_secluded(view).await
        {
            at = None;
        }
        let shown = at.filter(|_| is_willing);
        self.city
            .crowd
            .set(self.id, shown.map(|at| Visitor { id: self.id, name: self.name.clone(), at }));

        let spots = self.tracker.advance(at.filter(|at| at.is_on_foot()));
        let opened = match pose.opened {
            Some(Selection::Place(Place::Lot(address))) => Some(Target::Building(address)),
            _ => None,
        };
        self.city.tally.add(self.walker, spots.into_iter().map(Target::Street).chain(opened));
        // A visitor who is shown hears again with the next picture, which their move brings about.
        if shown.is_none() {
            self.pictures.mark_changed();
        }
        self.pose = pose;
    }

    /// Waits until those in sight have changed, and returns them as a JSON list. Cancel safe.
    pub async fn others(&mut self) -> String {
        loop {
            if self.quiet_until > Instant::now() {
                sleep_until(self.quiet_until).await;
            }
            // The sender lives as long as `self.city`.
            _ = self.pictures.changed().await;
            let Pose { at: Some(at), follow, frugal, .. } = self.pose else { continue };
            let others = self.pictures.borrow_and_update().clone().seen_from(at, self.id, follow);
            if frugal || (at.distance > DISTANT_LOTS && follow.is_none()) {
                self.quiet_until = Instant::now() + FRUGAL_GAP;
            }
            if others != self.told {
                self.told.clone_from(&others);
                return others;
            }
        }
    }

    /// In the dock, in private space, or near a place that only this visitor sees. In doubt, yes.
    async fn is_secluded(&mut self, Viewpoint { x, y, .. }: Viewpoint) -> bool {
        if !lot_at(x, y).is_some_and(|lot| classify(lot.into()).is_public()) {
            return true;
        }
        if self.viewer == Viewer::default() {
            return false;
        }
        if self.secrets_expire_at < Instant::now() {
            self.secrets.clear();
            self.secrets_expire_at = Instant::now() + SECRETS_KNOWN_FOR;
        }
        let margins = [-SECLUDED_MARGIN_LOTS, SECLUDED_MARGIN_LOTS];
        for lot in
            margins.map(|east| margins.map(|south| lot_at(x + east, y + south))).as_flattened()
        {
            let Some(square) = lot.map(|lot| Prefix::containing(lot, SECLUDED_LENGTH)) else {
                continue;
            };
            let is_secret = match self.secrets.get(&square) {
                Some(known) => *known,
                None => self.city.world.has_secrets_in(self.viewer, square).await.unwrap_or(true),
            };
            self.secrets.insert(square, is_secret);
            if is_secret {
                return true;
            }
        }
        false
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        self.city.crowd.set(self.id, None);
    }
}
