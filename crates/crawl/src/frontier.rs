//! Every address that a crawl has met, and which to visit next: one at a time for each origin.
//!
//! A page's depth is its shortest distance from a start, in whatever order replies arrive. The
//! links of visited pages are kept, so a shorter route found later reaches what had been cut off.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, VecDeque};

use serde::{Deserialize, Serialize};

use crate::address;

const MOST_ADDRESSES: usize = 5_000_000;
const MOST_ADDRESS_BYTES: usize = 1 << 30;
/// Redirects and sitemaps in a row.
const MOST_FORWARDS: u8 = 20;
/// Dated pages in a row, after which they are taken for an endless calendar.
const MOST_DATED: u8 = 24;
const UNREACHED: u16 = u16::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Step {
    /// Not to be followed.
    None,
    /// One link further from the start.
    Link,
    /// At the same depth, as a redirect is.
    Forward,
}

/// A way on from a page.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lead {
    pub url: String,
    pub text: String,
    pub step: Step,
    /// When the best go first, the highest does.
    pub promise: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PageId(u32);

/// A page to visit now.
pub struct Turn {
    pub id: PageId,
    pub url: String,
    pub depth: u16,
    pub found_on: Option<String>,
    /// A public page led here, so no private address may be dialled.
    pub public_only: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Met,
    Trap,
    Queued,
    Fetching,
    Visited,
}

/// Small, since there may be millions.
#[derive(Clone, Copy)]
struct Node {
    start: u32,
    length: u16,
    origin: u32,
    parent: Option<PageId>,
    depth: u16,
    promise: u16,
    forwards: u8,
    dated_run: u8,
    is_dated: bool,
    /// It has been counted as a trap, though a shorter way to it may still be found.
    was_too_far: bool,
    public_only: bool,
    state: State,
}

/// The lowest goes first.
type Place = (u32, PageId);

#[derive(Default)]
struct Origin {
    /// May hold stale places, of pages that have since moved up.
    queue: BinaryHeap<Reverse<Place>>,
    listed: Option<Place>,
    is_busy: bool,
}

struct Links {
    to: Box<[(PageId, Step)]>,
    public_only: bool,
}

#[derive(Default)]
pub struct Frontier {
    radius: u16,
    best_first: bool,
    addresses: String,
    nodes: Vec<Node>,
    ids: HashMap<u64, PageId>,
    links: HashMap<PageId, Links>,
    origins: Vec<Origin>,
    origin_ids: HashMap<u64, u32>,
    /// The best page of each idle origin.
    ready: BTreeSet<Place>,
    /// How many pages are queued or being fetched, by depth.
    open: BTreeMap<u16, u64>,
    traps: u64,
}

impl Frontier {
    pub fn new(radius: u16, best_first: bool) -> Self {
        Self { radius, best_first, ..Self::default() }
    }

    pub fn waiting(&self) -> u64 {
        self.open.values().sum()
    }

    /// How many addresses were left out as traps, or for lack of room.
    pub fn traps(&self) -> u64 {
        self.traps
    }

    pub fn start(&mut self, url: &str) {
        let Some(id) = self.meet(url) else { return };
        if self.node(id).state == State::Trap {
            self.node_mut(id).state = State::Met;
            self.traps -= 1;
        }
        let node = Node { depth: 0, promise: u16::MAX, public_only: false, ..self.node(id) };
        self.place(id, node);
        self.spread(id);
    }

    /// Notes a page that an earlier run visited. Call this for each, and then `start`.
    pub fn restore(&mut self, url: &str, leads: &[Lead], public_only: bool) {
        if let Some(id) = self.meet(url) {
            self.node_mut(id).state = State::Visited;
            self.record(id, leads, public_only);
        }
    }

    /// Unless the best go first, a page waits until no shorter route of links to it can turn up.
    pub fn next_turn(&mut self) -> Option<Turn> {
        let (_, id) = *self.ready.first()?;
        let (node, shallowest) = (self.node(id), *self.open.first_key_value()?.0);
        if !self.best_first && node.depth - shallowest > 1 {
            return None;
        }
        self.node_mut(id).state = State::Fetching;
        self.origins[node.origin as usize].is_busy = true;
        self.relist(node.origin);
        let found_on = node.parent.map(|parent| self.url(parent).into());
        let Node { depth, public_only, .. } = node;
        Some(Turn { id, url: self.url(id).into(), depth, found_on, public_only })
    }

    /// Frees the page's origin. Its leads may come much later, if a script has a question.
    pub fn release(&mut self, id: PageId) {
        let node = self.node(id);
        if node.state == State::Fetching {
            self.count(node.depth, -1);
            self.node_mut(id).state = State::Visited;
            self.origins[node.origin as usize].is_busy = false;
            self.relist(node.origin);
        }
    }

    pub fn record(&mut self, id: PageId, leads: &[Lead], public_only: bool) {
        let followed = leads.iter().filter(|lead| lead.step != Step::None);
        let to = followed.filter_map(|lead| {
            let target = self.meet(&lead.url)?;
            let node = self.node(target);
            if self.best_first && lead.promise > node.promise {
                self.place(target, Node { promise: lead.promise, ..node });
            }
            Some((target, lead.step))
        });
        let links = Links { to: to.collect(), public_only };
        self.links.insert(id, links);
        self.spread(id);
    }

    /// Gives every page that is reached through `from` its distance that way, if that is shorter.
    fn spread(&mut self, from: PageId) {
        let mut moved = VecDeque::from([from]);
        while let Some(id) = moved.pop_front() {
            let parent = self.node(id);
            let Some(links) = self.links.remove(&id) else { continue };
            for &(target, step) in links.to.iter().filter(|_| parent.depth != UNREACHED) {
                let old = self.node(target);
                let is_link = step == Step::Link;
                let new = Node {
                    parent: Some(id),
                    depth: parent.depth + u16::from(is_link),
                    forwards: if is_link { 0 } else { parent.forwards + 1 },
                    dated_run: if old.is_dated { parent.dated_run + 1 } else { 0 },
                    public_only: links.public_only,
                    ..old
                };
                if new.depth >= old.depth || new.depth > self.radius || old.state == State::Trap {
                    continue;
                }
                if new.forwards > MOST_FORWARDS || new.dated_run > MOST_DATED {
                    self.traps += u64::from(old.state == State::Met && !old.was_too_far);
                    self.nodes[target.0 as usize].was_too_far = true;
                    continue;
                }
                self.place(target, new);
                moved.extend(Some(target).filter(|_| old.state == State::Visited));
            }
            self.links.insert(id, links);
        }
    }

    /// Gives a page a new depth or promise, and queues it if it is within reach.
    fn place(&mut self, id: PageId, mut node: Node) {
        let old = self.node(id);
        if matches!(old.state, State::Queued | State::Fetching) {
            self.count(old.depth, -1);
        }
        if node.state == State::Met && node.depth != UNREACHED {
            node.state = State::Queued;
        }
        *self.node_mut(id) = node;
        if matches!(node.state, State::Queued | State::Fetching) {
            self.count(node.depth, 1);
        }
        if node.state == State::Queued {
            let shortfall = if self.best_first { u16::MAX - node.promise } else { 0 };
            let rank = u32::from(shortfall) << 16 | u32::from(node.depth);
            self.origins[node.origin as usize].queue.push(Reverse((rank, id)));
            self.relist(node.origin);
        }
    }

    fn relist(&mut self, origin: u32) {
        let origin = &mut self.origins[origin as usize];
        let is_stale = |top: &Reverse<Place>| self.nodes[top.0.1.0 as usize].state != State::Queued;
        while origin.queue.peek().is_some_and(is_stale) {
            origin.queue.pop();
        }
        let best = origin.queue.peek().map(|top| top.0).filter(|_| !origin.is_busy);
        if best != origin.listed {
            if let Some(old) = std::mem::replace(&mut origin.listed, best) {
                self.ready.remove(&old);
            }
            self.ready.extend(best);
        }
    }

    fn count(&mut self, depth: u16, change: i64) {
        let count = self.open.entry(depth).or_default();
        *count = count.saturating_add_signed(change);
        if *count == 0 {
            self.open.remove(&depth);
        }
    }

    fn meet(&mut self, url: &str) -> Option<PageId> {
        let key = address::key(url);
        if let Some(id) = self.ids.get(&key) {
            return Some(*id);
        }
        let has_room =
            self.nodes.len() < MOST_ADDRESSES && self.addresses.len() < MOST_ADDRESS_BYTES;
        let Some(length) = u16::try_from(url.len()).ok().filter(|_| has_room) else {
            self.traps += 1;
            return None;
        };
        let origin = self.origin_ids.entry(address::hash(address::split(url).0));
        let origin = *origin.or_insert_with(|| {
            self.origins.push(Origin::default());
            self.origins.len() as u32 - 1
        });
        let (id, is_trap) = (PageId(self.nodes.len() as u32), address::is_trap(url));
        self.traps += u64::from(is_trap);
        self.nodes.push(Node {
            start: self.addresses.len() as u32,
            length,
            origin,
            parent: None,
            depth: UNREACHED,
            promise: 0,
            forwards: 0,
            dated_run: 0,
            is_dated: address::is_dated(url),
            was_too_far: false,
            public_only: true,
            state: if is_trap { State::Trap } else { State::Met },
        });
        self.addresses.push_str(url);
        self.ids.insert(key, id);
        Some(id)
    }

    fn node(&self, id: PageId) -> Node {
        self.nodes[id.0 as usize]
    }

    fn node_mut(&mut self, id: PageId) -> &mut Node {
        &mut self.nodes[id.0 as usize]
    }

    pub fn url(&self, id: PageId) -> &str {
        let node = self.node(id);
        &self.addresses[node.start as usize..][..node.length.into()]
    }
}
