//! The look as data: activity levels turn counts into classes, and a theme gives each class a value.

pub type Rgb = [u8; 3];

/// Ascending thresholds, each with the value for counts from there up. The first also serves below.
#[derive(Debug, Clone, PartialEq)]
pub struct Levels<T> {
    lowest: (u64, T),
    higher: Vec<(u64, T)>,
}

impl<T: Copy> Levels<T> {
    /// `None` unless there is a step and the thresholds ascend.
    pub fn new(steps: &[(u64, T)]) -> Option<Self> {
        let (&lowest, higher) = steps.split_first()?;
        steps.is_sorted_by(|a, b| a.0 < b.0).then(|| Self { lowest, higher: higher.to_vec() })
    }

    pub fn of(&self, count: u64) -> T {
        self.higher.iter().rfind(|step| step.0 <= count).unwrap_or(&self.lowest).1
    }

    pub fn steps(&self) -> impl Iterator<Item = (u64, T)> {
        std::iter::once(self.lowest).chain(self.higher.iter().copied())
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Theme {
    pub sky: Rgb,
    /// The horizon, and what distance fades to.
    pub haze: Rgb,
    pub unrouted: Rgb,
    pub reserved: Rgb,
    /// Each network takes one of these, by its AS number.
    pub networks: [Rgb; 12],
    /// What the densest relief tends to.
    pub peaks: Rgb,
    pub streets: Rgb,
    pub landmark: Rgb,
    pub beacon: Rgb,
    pub selection: Rgb,
    /// A building's height in lots, by hits.
    pub heights: Levels<f32>,
    /// A building's colour, by names.
    pub colours: Levels<Rgb>,
}

impl Theme {
    pub fn night() -> Self {
        Self {
            sky: [5, 7, 20],
            haze: [19, 22, 58],
            unrouted: [9, 12, 29],
            reserved: [17, 20, 40],
            networks: [
                [40, 74, 190],
                [30, 52, 140],
                [52, 96, 214],
                [28, 88, 168],
                [22, 108, 140],
                [20, 92, 108],
                [62, 56, 182],
                [46, 42, 132],
                [92, 54, 184],
                [70, 40, 134],
                [108, 46, 160],
                [36, 64, 160],
            ],
            peaks: [84, 226, 255],
            streets: [56, 214, 255],
            landmark: [255, 92, 190],
            beacon: [255, 176, 64],
            selection: [232, 250, 255],
            heights: Levels {
                lowest: (0, 1.4),
                higher: vec![
                    (1, 1.7),
                    (10, 2.1),
                    (100, 2.7),
                    (1_000, 3.4),
                    (10_000, 4.3),
                    (100_000, 5.5),
                ],
            },
            colours: Levels {
                lowest: (0, [132, 156, 196]),
                higher: vec![
                    (1, [72, 232, 240]),
                    (2, [104, 180, 255]),
                    (4, [164, 144, 255]),
                    (16, [222, 120, 240]),
                    (64, [255, 104, 168]),
                ],
            },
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
