//! The look of a new server.

use super::{Colour, Levels, Look, Measure, Theme};

impl Default for Look {
    fn default() -> Self {
        Self {
            levels: Levels {
                hits: vec![1, 10, 100, 1_000, 10_000, 100_000],
                names: vec![1, 2, 4, 16, 64],
                streets: vec![1, 3, 10, 30, 100],
                intersections: vec![1, 5, 20, 80, 300],
            },
            height_shows: Measure::Hits,
            colour_shows: Measure::Names,
            themes: vec![night(), day(), colour_blind_safe()],
            route_credit: String::new(),
        }
    }
}

fn colour(number: u32) -> Colour {
    Colour::from_number(number)
}

fn colours(numbers: &[u32]) -> Vec<Colour> {
    numbers.iter().copied().map(colour).collect()
}

fn night() -> Theme {
    Theme {
        name: "Night".into(),
        daylight: false,
        glow: 110,
        sky: colour(0x050714),
        haze: colour(0x13163a),
        unrouted: colour(0x090c1d),
        reserved: colour(0x111428),
        peaks: colour(0x54e2ff),
        street_lights: colour(0x38d6ff),
        landmark: colour(0xff5cbe),
        beacon: colour(0xffb040),
        selection: colour(0xe8faff),
        networks: colours(&[
            0x284abe, 0x1e348c, 0x3460d6, 0x1c58a8, 0x166c8c, 0x145c6c, 0x3e38b6, 0x2e2a84,
            0x5c36b8, 0x462886, 0x6c2ea0, 0x2440a0,
        ]),
        buildings: colours(&[0x849cc4, 0x48e8f0, 0x68b4ff, 0xa490ff, 0xde78f0, 0xff68a8]),
        paths: colours(&[0x50341c, 0xa8642a, 0xf0a03c, 0xffe9a8]),
        heights: vec![140, 170, 210, 270, 340, 430, 550],
    }
}

fn day() -> Theme {
    Theme {
        name: "Day".into(),
        daylight: true,
        glow: 0,
        sky: colour(0x9cc6f0),
        haze: colour(0xe2edf8),
        unrouted: colour(0xeceee9),
        reserved: colour(0xd2d7e0),
        peaks: colour(0x1c3c9c),
        street_lights: colour(0x34507e),
        landmark: colour(0xd6248a),
        beacon: colour(0xf07800),
        selection: colour(0x10204a),
        networks: colours(&[
            0x4f86d8, 0x3fa0c0, 0x4cab86, 0x86b455, 0xd4b045, 0xdc8a55, 0xcc6f86, 0x9278d0,
        ]),
        buildings: colours(&[0xb4bccb, 0x38b8c8, 0x4c8cf0, 0x8a70f0, 0xc858d8, 0xf04888]),
        paths: colours(&[0xe8c890, 0xe8a040, 0xd86018, 0x981c08]),
        ..night()
    }
}

/// Buildings and paths grow lighter with each class, so no reading rests on red against green.
fn colour_blind_safe() -> Theme {
    Theme {
        name: "Colour-blind safe".into(),
        glow: 70,
        peaks: colour(0xd8e4f0),
        street_lights: colour(0x7cb8e8),
        landmark: colour(0xffffff),
        beacon: colour(0xffc020),
        networks: colours(&[0x1c48a0, 0x3870c8, 0x14306c, 0x5c6478, 0x887838, 0x584c24, 0x4888b0]),
        buildings: colours(&[0x4060b0, 0x5890d8, 0x98a8c0, 0xc8b878, 0xf0d050, 0xfff4b0]),
        paths: colours(&[0x484020, 0x988030, 0xe8c848, 0xffffff]),
        ..night()
    }
}
