//! The look as data. Activity levels turn counts into classes, and a theme gives classes their
//! colours and heights. A theme lists ramps, over which any number of classes is spread.

mod built_in;
mod check;

use std::{fmt, str::FromStr};

pub use check::LookError;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Look {
    pub levels: Levels,
    pub height_shows: Measure,
    pub colour_shows: Measure,
    /// The first is what a new visitor sees.
    pub themes: Vec<Theme>,
    /// Replaces the credit for the built-in routes, unless it is empty.
    pub route_credit: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    Hits,
    Names,
}

/// Ascending thresholds. A count's class is the number of thresholds that it has reached.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Levels {
    pub hits: Vec<u64>,
    pub names: Vec<u64>,
    pub streets: Vec<u64>,
    pub intersections: Vec<u64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Theme {
    pub name: String,
    /// Lights the ground evenly, and turns the page's panels light.
    pub daylight: bool,
    /// The strength of the bloom, in percent.
    pub glow: u64,
    pub sky: Colour,
    /// The horizon, and what distance fades to.
    pub haze: Colour,
    pub unrouted: Colour,
    pub reserved: Colour,
    /// What the densest relief tends to.
    pub peaks: Colour,
    pub street_lights: Colour,
    pub landmark: Colour,
    pub beacon: Colour,
    pub selection: Colour,
    /// Each network takes one of these, by its AS number.
    pub networks: Vec<Colour>,
    pub buildings: Vec<Colour>,
    pub paths: Vec<Colour>,
    /// In hundredths of a lot's width.
    pub heights: Vec<u64>,
}

/// As text: `#rrggbb`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Colour(pub [u8; 3]);

pub fn class_of(thresholds: &[u64], count: u64) -> usize {
    thresholds.partition_point(|&threshold| threshold <= count)
}

impl Levels {
    pub fn of(&self, measure: Measure) -> &[u64] {
        match measure {
            Measure::Hits => &self.hits,
            Measure::Names => &self.names,
        }
    }
}

impl Look {
    /// The theme of that name, or else the first.
    pub fn theme(&self, name: &str) -> Option<&Theme> {
        self.themes.iter().find(|theme| theme.name == name).or(self.themes.first())
    }
}

impl FromStr for Colour {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let digits =
            text.strip_prefix('#').filter(|rest| rest.len() == 6 && !rest.starts_with('+'));
        let number = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok());
        let number = number.ok_or_else(|| format!("“{text}” is not a colour such as #38d6ff."))?;
        Ok(Self::from_number(number))
    }
}

impl Colour {
    fn from_number(number: u32) -> Self {
        let [_, red, green, blue] = number.to_be_bytes();
        Self([red, green, blue])
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [red, green, blue] = self.0;
        write!(f, "#{red:02x}{green:02x}{blue:02x}")
    }
}

crate::serde_as_text!(Colour);
