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
    Place,
    Reserved,
    Network,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Label {
    /// The same from frame to frame.
    pub key: u64,
    pub kind: LabelKind,
    pub text: String,
    pub centre: Point,
    /// The room kept for it. The style sheet must fit the text inside.
    pub size: Point,
    pub subject: Selection,
}

impl LabelKind {
    /// Whether it is written on the ground, rather than floating over a point.
    fn is_flat(self) -> bool {
        matches!(self, Self::Network | Self::Reserved | Self::Dock)
    }

    /// How wide its subject must look.
    fn least_extent_px(self) -> f64 {
        if self == Self::Place { 6.0 } else { 20.0 }
    }
}

impl Label {
    pub(crate) fn contains(&self, point: Point) -> bool {
        self.is_within(point, vec2(0.0, 0.0))
    }

    fn is_within(&self, centre: Point, size: Point) -> bool {
        let (apart, reach) = (centre - self.centre, (size + self.size) / 2.0);
        apart.x.abs() < reach.x && apart.y.abs() < reach.y
    }
}

pub(crate) fn place<'a>(
    camera: &Camera,
    signs: impl Iterator<Item = &'a Sign>,
    showing: &[Label],
) -> Vec<Label> {
    let mut candidates: Vec<_> =
        signs.filter_map(|sign| candidate(camera, sign, showing)).collect();
    candidates.sort_by(|a, b| a.0.kind.cmp(&b.0.kind).then(b.1.total_cmp(&a.1)));
    let limit = (camera.size.x * camera.size.y / AREA_PER_LABEL_PX) as usize + 6;
    let (mut placed, mut places) = (Vec::<Label>::new(), 0);
    for (label, _, was_showing) in candidates {
        let is_place = label.kind == LabelKind::Place;
        // Places leave room for the names of networks.
        if placed.len() == limit || (is_place && places >= limit / 3) {
            continue;
        }
        let margin = match (was_showing, label.kind.is_flat()) {
            (true, _) => vec2(4.0, 2.0),
            (false, false) => vec2(16.0, 6.0),
            (false, true) => vec2(40.0, 28.0),
        };
        let clashes = |other: &Label| {
            other.is_within(label.centre, label.size + margin)
                || (other.text == label.text && label.kind != LabelKind::Beacon)
        };
        if !placed.iter().any(clashes) {
            places += usize::from(is_place);
            placed.push(label);
        }
    }
    placed
}

/// The label for `sign` if it is in view, with its rank and whether it is showing already.
fn candidate(camera: &Camera, sign: &Sign, showing: &[Label]) -> Option<(Label, f64, bool)> {
    let anchor = camera.project(sign.at)?;
    let on_screen =
        (0.0..camera.size.x).contains(&anchor.x) && (0.0..camera.size.y).contains(&anchor.y);
    if !on_screen || (sign.at - camera.eye).magnitude() > camera.sight() * 0.7 {
        return None;
    }
    let mut hasher = DefaultHasher::new();
    (sign.kind, &sign.text, sign.at.x as i32, sign.at.y as i32).hash(&mut hasher);
    let key = hasher.finish();
    let was_showing = showing.iter().any(|label| label.key == key);
    let extent_px =
        sign.extent / camera.lots_per_px(sign.at) * if was_showing { LOYALTY } else { 1.0 };
    if extent_px < sign.kind.least_extent_px() {
        return None;
    }
    let text = shortened(&sign.text);
    let (char_px, height, lift) = match sign.kind {
        LabelKind::Beacon => (7.0, 24.0, 46.0),
        kind if kind.is_flat() => (8.2, 16.0, 0.0),
        _ => (6.8, 20.0, 17.0),
    };
    let size = vec2(text.chars().count() as f64 * char_px + 18.0, height);
    // Slid inside the window, so that no label is cut off at its sides.
    let centre =
        vec2(anchor.x.min(camera.size.x - size.x / 2.0).max(size.x / 2.0), anchor.y - lift);
    let label = Label { key, kind: sign.kind, text, centre, size, subject: sign.subject.clone() };
    Some((label, extent_px, was_showing))
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(TEXT_LIMIT_CHARS) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()),
        None => text.to_owned(),
    }
}
