//! A look and one of its themes, worked out into a value for each class.

use atlas::look::{self, Colour, Look, Measure, class_of};

pub type Rgb = [u8; 3];

/// A value for each class of a count.
#[derive(Debug, Clone, PartialEq)]
pub struct Scale<T> {
    pub thresholds: Vec<u64>,
    /// One more than there are thresholds.
    pub values: Vec<T>,
}

impl<T: Copy> Scale<T> {
    /// Spreads the classes evenly over `ramp`.
    fn new(thresholds: &[u64], ramp: &[T], blend: fn(T, T, f32) -> T) -> Self {
        let value = |class: usize| {
            let along = (class * (ramp.len() - 1)) as f32 / thresholds.len() as f32;
            blend(ramp[along as usize], ramp[along.ceil() as usize], along.fract())
        };
        Self {
            thresholds: thresholds.to_vec(),
            values: (0..=thresholds.len()).map(value).collect(),
        }
    }

    pub fn of(&self, count: u64) -> T {
        self.values[class_of(&self.thresholds, count)]
    }

    /// Where the class of `count` lies, from 0 for the lowest to 1 for the highest.
    pub(crate) fn rank(&self, count: u64) -> f32 {
        class_of(&self.thresholds, count) as f32 / self.thresholds.len() as f32
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Theme {
    pub(crate) daylight: bool,
    pub(crate) glow: f32,
    pub(crate) sky: Rgb,
    pub(crate) haze: Rgb,
    pub(crate) unrouted: Rgb,
    pub(crate) reserved: Rgb,
    pub(crate) networks: Vec<Rgb>,
    pub(crate) peaks: Rgb,
    pub(crate) streets: Rgb,
    pub(crate) landmark: Rgb,
    pub(crate) beacon: Rgb,
    pub(crate) selection: Rgb,
    pub height_shows: Measure,
    pub colour_shows: Measure,
    /// In lots.
    pub heights: Scale<f32>,
    pub colours: Scale<Rgb>,
    pub street_wear: Scale<Rgb>,
    pub(crate) intersection_wear: Scale<Rgb>,
}

impl Theme {
    /// Both must have passed [`Look::check`].
    pub fn new(look: &Look, theme: &look::Theme) -> Self {
        let rgb = |colours: &[Colour]| colours.iter().map(|colour| colour.0).collect::<Vec<_>>();
        let heights: Vec<_> = theme.heights.iter().map(|&height| height as f32 / 100.0).collect();
        let between = |from, to, share| from + (to - from) * share;
        Self {
            daylight: theme.daylight,
            glow: theme.glow as f32 / 100.0,
            sky: theme.sky.0,
            haze: theme.haze.0,
            unrouted: theme.unrouted.0,
            reserved: theme.reserved.0,
            networks: rgb(&theme.networks),
            peaks: theme.peaks.0,
            streets: theme.street_lights.0,
            landmark: theme.landmark.0,
            beacon: theme.beacon.0,
            selection: theme.selection.0,
            height_shows: look.height_shows,
            colour_shows: look.colour_shows,
            heights: Scale::new(look.levels.of(look.height_shows), &heights, between),
            colours: Scale::new(look.levels.of(look.colour_shows), &rgb(&theme.buildings), mix),
            street_wear: Scale::new(&look.levels.streets, &rgb(&theme.paths), mix),
            intersection_wear: Scale::new(&look.levels.intersections, &rgb(&theme.paths), mix),
        }
    }

    pub(crate) fn network(&self, asn: u32) -> Rgb {
        // Fibonacci hashing: neighbouring numbers get unrelated colours.
        let hash = asn.wrapping_mul(0x9e37_79b9) >> 8;
        let shade = 0.5 + (hash % 8) as f32 * 0.062;
        mix(self.unrouted, self.networks[(hash as usize * self.networks.len()) >> 24], shade)
    }
}

pub(crate) fn mix(from: Rgb, to: Rgb, share: f32) -> Rgb {
    let channel = |i: usize| (f32::from(from[i]) * (1.0 - share) + f32::from(to[i]) * share) as u8;
    [channel(0), channel(1), channel(2)]
}
