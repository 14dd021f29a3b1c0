//! Chooses which signs become labels. None overlaps another, and one that is showing keeps its place
//! against a slightly better newcomer, so labels do not flicker as the camera moves.

use std::hash::{DefaultHasher, Hash, Hasher};

use atlas::Selection;
use three_d::{InnerSpace, vec2};

use crate::{Camera, Point, patch::Sign};

/// Longer text is cut short.
const TEXT_LIMIT_CHARS: usize = 32;
/// The screen area for each label, at most. It leaves the map room to be seen.
const AREA_PER_LABEL_PX: f64 = 26_000.0;
/// How much larger a newcomer must be to displace a label that is showing.
const LOYALTY: f64 = 1.6;

/// In order of precedence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LabelKind {
    Beacon,
    Selection,
    Dock,
    Landmark,
    /// The prefix of the block ahead.
    Street,
    /// The address of a building beside the walker.
    Door,
    Note,
    Place,
    Network,
    Reserved,
}

/// A rectangle on the screen.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Frame {
    pub centre: Point,
    pub size: Point,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Label {
    /// The same from frame to frame.
    pub key: u64,
    pub kind: LabelKind,
    pub text: String,
    /// The room kept for it. The style sheet must fit the text inside.
    pub frame: Frame,
    pub subject: Selection,
}

impl LabelKind {
    /// Whether it is written on the ground, rather than floating over a point.
    fn is_flat(self) -> bool {
        matches!(self, Self::Network | Self::Reserved | Self::Dock)
    }

    /// How wide its subject must look.
    fn least_extent_px(self) -> f64 {
        match self {
            Self::Place => 6.0,
            Self::Reserved => 30.0,
            _ => 22.0,
        }
    }
}

impl Frame {
    pub(crate) fn contains(self, point: Point) -> bool {
        self.overlaps(Self { centre: point, size: vec2(0.0, 0.0) })
    }

    pub fn overlaps(self, other: Self) -> bool {
        let (apart, reach) = (other.centre - self.centre, (other.size + self.size) / 2.0);
        apart.x.abs() < reach.x && apart.y.abs() < reach.y
    }
}

/// `covers` are kept clear, except by beacons and the selection.
pub(crate) fn place<'a>(
    camera: &Camera,
    signs: impl Iterator<Item = &'a Sign>,
    showing: &[Label],
    covers: &[Frame],
    is_hidden: impl Fn(&Sign) -> bool,
) -> Vec<Label> {
    let mut candidates: Vec<_> =
        signs.filter_map(|sign| candidate(camera, sign, showing)).collect();
    // Reserved space competes with networks by size.
    let precedence = |label: &Label| label.kind.min(LabelKind::Network);
    candidates.sort_by(|a, b| {
        precedence(&a.label).cmp(&precedence(&b.label)).then(b.rank.total_cmp(&a.rank))
    });
    let limit = (camera.size.x * camera.size.y / AREA_PER_LABEL_PX) as usize + 6;
    // Places leave room for the names of networks, the more so from afar.
    let mut room_for_places = limit / if camera.relief() < 1.0 { 3 } else { 10 };
    let mut placed = Vec::<Label>::new();
    for Candidate { label, sign, was_showing, .. } in candidates {
        let is_place = matches!(label.kind, LabelKind::Note | LabelKind::Place);
        if placed.len() == limit || (is_place && room_for_places == 0) {
            continue;
        }
        let margin = match (was_showing, label.kind.is_flat()) {
            (true, _) => vec2(4.0, 2.0),
            (false, false) => vec2(16.0, 6.0),
            (false, true) => vec2(28.0, 22.0),
        };
        let room = Frame { size: label.frame.size + margin, ..label.frame };
        let covered =
            label.kind > LabelKind::Selection && covers.iter().any(|cover| cover.overlaps(room));
        let clashes = |other: &Label| {
            other.frame.overlaps(room)
                || (other.text == label.text && label.kind != LabelKind::Beacon)
        };
        // Occlusion costs the most, so it is asked last.
        if !(covered
            || placed.iter().any(clashes)
            || (label.kind > LabelKind::Dock && is_hidden(sign)))
        {
            room_for_places -= usize::from(is_place);
            placed.push(label);
        }
    }
    placed
}

struct Candidate<'a> {
    label: Label,
    sign: &'a Sign,
    rank: f64,
    was_showing: bool,
}

/// `None` if the sign is out of view, or what it names looks too small.
fn candidate<'a>(camera: &Camera, sign: &'a Sign, showing: &[Label]) -> Option<Candidate<'a>> {
    let anchor = camera.project(sign.at)?;
    let on_screen =
        (0.0..camera.size.x).contains(&anchor.x) && (0.0..camera.size.y).contains(&anchor.y);
    if !on_screen || (sign.at - camera.eye).magnitude() > camera.sight() * 0.7 {
        return None;
    }
    let extent_px = sign.extent / camera.lots_per_px(sign.at);
    if extent_px * LOYALTY < sign.kind.least_extent_px() {
        return None;
    }
    let mut hasher = DefaultHasher::new();
    (sign.kind, &sign.text, sign.at.x as i32, sign.at.y as i32).hash(&mut hasher);
    let key = hasher.finish();
    let was_showing = showing.iter().any(|label| label.key == key);
    let extent_px = extent_px * if was_showing { LOYALTY } else { 1.0 };
    if extent_px < sign.kind.least_extent_px() {
        return None;
    }
    let text = shortened(&sign.text);
    let (char_px, height, lift) = match sign.kind {
        LabelKind::Beacon => (7.0, 24.0, 46.0),
        LabelKind::Landmark => (6.8, 20.0, 58.0),
        kind if kind.is_flat() => (8.2, 16.0, 0.0),
        _ => (6.8, 20.0, 17.0),
    };
    let size = vec2(text.chars().count() as f64 * char_px + 18.0, height);
    // Slid inside the window, so that no label is cut off at its sides.
    let centre =
        vec2(anchor.x.min(camera.size.x - size.x / 2.0).max(size.x / 2.0), anchor.y - lift);
    let label = Label {
        key,
        kind: sign.kind,
        text,
        frame: Frame { centre, size },
        subject: sign.subject.clone(),
    };
    Some(Candidate { label, sign, rank: extent_px, was_showing })
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(TEXT_LIMIT_CHARS) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()),
        None => text.to_owned(),
    }
}
