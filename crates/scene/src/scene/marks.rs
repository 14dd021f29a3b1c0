//! What points at things on the map: beams, signs, arcs, and the figures of other visitors.

use atlas::{Place, Selection, Viewpoint, hilbert::Area};
use three_d::{InnerSpace, vec3};

use super::Scene;
use crate::{
    LabelKind, Point, Position, Rgb,
    camera::centre_of,
    patch::{Form, Sign},
    pick,
};

const FIGURE_HEIGHT_LOTS: f64 = 0.25;

/// Another visitor on the screen. The page draws them, so their moving costs no frame.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Figure {
    /// Their feet.
    pub at: Point,
    pub height_px: f64,
    /// Behind a building.
    pub is_hidden: bool,
}

/// A shaft of light that marks a point from any distance.
pub(crate) struct Beam {
    pub foot: Position,
    pub height_px: f64,
    pub colour: Rgb,
    pub ringed: bool,
}

impl Scene {
    /// The signs and beams of beacons, landmarks, notes and the selection.
    pub(super) fn marks(&self) -> Vec<(Sign, Option<Beam>)> {
        let theme = &self.theme;
        let mark = |kind, text: &str, subject: Selection, height_px: f64, colour| {
            let area = self.area_of(&subject)?;
            let at = centre_of(area).extend(self.roof_of(&subject));
            let beam = Beam { foot: at, height_px, colour, ringed: kind != LabelKind::Landmark };
            // In a small window's view of the world a landmark is only its beam.
            let extent = if kind == LabelKind::Landmark { 2800.0 } else { f64::INFINITY };
            Some((
                Sign { kind, text: text.to_owned(), at, extent, subject },
                (area.width == 1).then_some(beam),
            ))
        };
        let beacons = self.beacons.iter().map(|(place, text)| {
            mark(LabelKind::Beacon, text, place.clone().into(), 230.0, theme.beacon)
        });
        let landmarks = self.landmarks.iter().map(|(name, address, _)| {
            mark(LabelKind::Landmark, name, (*address).into(), 80.0, theme.landmark)
        });
        let selected = self.selection.iter().map(|subject| {
            let signs = self.patches.iter().flat_map(|patch| &patch.signs);
            let mut names = signs.filter(|sign| sign.subject == *subject).map(|sign| &sign.text);
            let landmark = self.landmarks.iter().find(|(_, at, _)| *subject == (*at).into());
            let name = landmark.map(|(name, ..)| name).or_else(|| names.next());
            let text = name.cloned().unwrap_or_else(|| subject.to_string());
            let lit = self.beacons.iter().any(|(place, _)| *subject == place.clone().into());
            let (sign, beam) =
                mark(LabelKind::Selection, &text, subject.clone(), 110.0, theme.selection)?;
            Some((sign, beam.filter(|_| !lit)))
        });
        let unlit = |kind, (place, text): &(Place, String)| {
            mark(kind, text, place.clone().into(), 0.0, theme.peaks).map(|(sign, _)| (sign, None))
        };
        let linked = self.links.iter().map(|link| unlit(LabelKind::Place, link));
        let noted = self.notes.iter().map(|note| unlit(LabelKind::Note, note));
        beacons.chain(landmarks).chain(selected).chain(linked).chain(noted).flatten().collect()
    }

    /// From the roof of the selection to that of each place linked with it.
    pub(super) fn link_arcs(&self) -> Vec<[Position; 2]> {
        let top = |subject: &Selection| {
            Some(centre_of(self.area_of(subject)?).extend(self.roof_of(subject)))
        };
        let Some(from) = self.selection.as_ref().and_then(top) else { return Vec::new() };
        let ends = self.links.iter().filter_map(|(place, _)| top(&place.clone().into()));
        ends.filter(|to| *to != from).map(|to| [from, to]).collect()
    }

    /// How a visitor at `view` appears, unless they are out of sight.
    pub fn figure(&self, view: Viewpoint) -> Option<Figure> {
        let (camera, feet) = (&self.camera, vec3(view.x, view.y, 0.0));
        let at = camera.project(feet)?;
        let height_px = FIGURE_HEIGHT_LOTS / camera.lots_per_px(feet);
        let is_in_view = (0.0..camera.size.x).contains(&at.x)
            && (0.0..camera.size.y + height_px).contains(&at.y)
            && (feet - camera.eye).magnitude() < camera.sight();
        is_in_view.then(|| {
            let chest = feet + vec3(0.0, 0.0, FIGURE_HEIGHT_LOTS * 0.7);
            Figure { at, height_px, is_hidden: pick::is_hidden(camera, &self.patches, chest, None) }
        })
    }

    /// The height of what stands for `subject`, if anything does.
    fn roof_of(&self, subject: &Selection) -> f64 {
        let Some(area) = self.area_of(subject) else { return 0.0 };
        let holds = |whole: Area| {
            area.x.wrapping_sub(whole.x) < whole.width
                && area.y.wrapping_sub(whole.y) < whole.height
        };
        let patches = self.patches.iter().filter(|patch| {
            matches!(patch.form, Form::Buildings | Form::Clusters) && holds(patch.area)
        });
        let blocks =
            patches.flat_map(|patch| &patch.blocks).filter(|block| block.subject == *subject);
        blocks.map(|block| f64::from(block.height)).fold(0.0, f64::max)
    }
}
