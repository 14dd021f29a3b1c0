//! The tiles that have arrived, and which to ask for next. A tile stays until a newer one replaces
//! it, and a failed one is asked for again, less and less often.

use std::{cell::Cell, collections::BTreeMap, rc::Rc};

use atlas::{BaseTile, PathTile, PlaceTile, TileId};

/// What a browser sends to one host at once over HTTP/1.1. More would queue behind stale views.
const REQUESTS_AT_ONCE: usize = 6;
/// Tiles kept for views that may come back. A base tile takes 32 KiB.
const SPARE_TILES: usize = 192;
const LONGEST_RETRY_MS: f64 = 15_000.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layer {
    Base,
    Commons,
    Mine,
    /// Someone else's places, seen through the grant in a link.
    Granted,
    /// Worn paths.
    Paths,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Request {
    pub layer: Layer,
    pub id: TileId,
}

#[derive(PartialEq)]
pub(crate) enum Tile {
    Base(BaseTile),
    Places(PlaceTile),
    Paths(PathTile),
}

#[derive(Default)]
struct Slot {
    tile: Option<Rc<Tile>>,
    /// False until it arrives, and again once the world has changed.
    fresh: bool,
    in_flight: bool,
    /// The world changed while it was on its way.
    overtaken: bool,
    failures: i32,
    retry_at_ms: f64,
    /// The last plan that read or wanted it.
    used: Cell<u64>,
}

#[derive(Default)]
pub(crate) struct Tiles {
    slots: BTreeMap<Request, Slot>,
    /// What the present view needs, the most urgent first.
    wanted: Vec<Request>,
    plans: u64,
}

impl Tiles {
    pub(crate) fn get(&self, layer: Layer, id: TileId) -> Option<Rc<Tile>> {
        let slot = self.slots.get(&Request { layer, id })?;
        slot.used.set(self.plans);
        slot.tile.clone()
    }

    pub(crate) fn want(&mut self, mut wanted: Vec<Request>) {
        wanted.sort_by_key(|request| request.id.prefix().length());
        for &request in &wanted {
            self.slots.entry(request).or_default().used.set(self.plans);
        }
        self.wanted = wanted;
        self.drop_least_used();
        self.plans += 1;
    }

    fn drop_least_used(&mut self) {
        let uses = self.slots.values().map(|slot| slot.used.get());
        let mut spare: Vec<_> = uses.filter(|&used| used < self.plans).collect();
        if let Some(excess) = spare.len().checked_sub(SPARE_TILES + 1) {
            let last_dropped = *spare.select_nth_unstable(excess).1;
            self.slots.retain(|_, slot| slot.in_flight || slot.used.get() > last_dropped);
        }
    }

    /// The requests to send now. Each must be answered with [`Self::settle`].
    pub(crate) fn take_requests(&mut self, now_ms: f64) -> Vec<Request> {
        let in_flight = self.slots.values().filter(|slot| slot.in_flight).count();
        let due = self.missing().filter(|(_, slot)| !slot.in_flight && slot.retry_at_ms <= now_ms);
        let room = REQUESTS_AT_ONCE.saturating_sub(in_flight);
        let requests: Vec<_> = due.take(room).map(|(request, _)| request).collect();
        for &request in &requests {
            let slot = self.slots.entry(request).or_default();
            (slot.in_flight, slot.overtaken) = (true, false);
        }
        requests
    }

    /// Takes a reply, or `None` for a failure. Says whether there is something new to draw.
    pub(crate) fn settle(&mut self, request: Request, bytes: Option<&[u8]>, now_ms: f64) -> bool {
        let slot = self.slots.entry(request).or_default();
        slot.in_flight = false;
        let Some(tile) = bytes.and_then(|bytes| decode(request, bytes)) else {
            slot.retry_at_ms = now_ms + (500.0 * 2f64.powi(slot.failures)).min(LONGEST_RETRY_MS);
            slot.failures += 1;
            return false;
        };
        (slot.fresh, slot.failures) = (!slot.overtaken, 0);
        let changed = slot.tile.as_deref() != Some(&tile);
        if changed {
            slot.tile = Some(Rc::new(tile));
        }
        changed
    }

    /// Takes the answer that a tile does not exist, so that its parent stays for good.
    pub(crate) fn forgo(&mut self, request: Request) {
        self.slots.insert(request, Slot { fresh: true, ..Slot::default() });
    }

    /// Whether the tile was asked for in vain.
    pub(crate) fn is_absent(&self, request: Request) -> bool {
        self.slots
            .get(&request)
            .is_some_and(|slot| slot.tile.is_none() && (slot.fresh || slot.failures > 0))
    }

    pub(crate) fn refresh(&mut self, is_stale: impl Fn(Layer) -> bool) {
        for (_, slot) in self.slots.iter_mut().filter(|(request, _)| is_stale(request.layer)) {
            (slot.fresh, slot.overtaken) = (false, true);
        }
    }

    /// Whether a tile that the view needs is still to have its first try.
    pub(crate) fn is_loading(&self) -> bool {
        self.missing().any(|(_, slot)| slot.failures == 0)
    }

    pub(crate) fn is_failing(&self, layer: Layer) -> bool {
        self.missing().any(|(request, slot)| request.layer == layer && slot.failures > 0)
    }

    pub(crate) fn next_retry_ms(&self) -> Option<f64> {
        let waiting = self.missing().filter(|(_, slot)| slot.failures > 0 && !slot.in_flight);
        waiting.map(|(_, slot)| slot.retry_at_ms).reduce(f64::min)
    }

    fn missing(&self) -> impl Iterator<Item = (Request, &Slot)> {
        let slots =
            self.wanted.iter().filter_map(|&request| Some((request, self.slots.get(&request)?)));
        slots.filter(|(_, slot)| !slot.fresh)
    }
}

fn decode(request: Request, bytes: &[u8]) -> Option<Tile> {
    let (id, tile) = match request.layer {
        Layer::Base => BaseTile::decode(bytes).map(|tile| (tile.id, Tile::Base(tile))),
        Layer::Paths => PathTile::decode(bytes).map(|tile| (tile.id, Tile::Paths(tile))),
        _ => PlaceTile::decode(bytes).map(|tile| (tile.id, Tile::Places(tile))),
    }
    .ok()?;
    (id == request.id).then_some(tile)
}

impl Tile {
    pub(crate) fn base(&self) -> Option<&BaseTile> {
        if let Self::Base(tile) = self { Some(tile) } else { None }
    }

    pub(crate) fn places(&self) -> Option<&PlaceTile> {
        if let Self::Places(tile) = self { Some(tile) } else { None }
    }
}
