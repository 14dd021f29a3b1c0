//! What makes a look fit to draw.

use super::{Look, Theme};

const MOST_STEPS: usize = 16;
const MOST_THEMES: usize = 12;
const NAME_LIMIT_CHARS: usize = 40;
const CREDIT_LIMIT_CHARS: usize = 120;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct LookError {
    pub field: &'static str,
    pub message: String,
}

fn require(holds: bool, field: &'static str, message: String) -> Result<(), LookError> {
    if holds { Ok(()) } else { Err(LookError { field, message }) }
}

fn require_steps(field: &'static str, count: usize) -> Result<(), LookError> {
    let message = format!("The list of {field} takes 1 to {MOST_STEPS} values, and has {count}.");
    require((1..=MOST_STEPS).contains(&count), field, message)
}

impl Look {
    pub fn check(&self) -> Result<(), LookError> {
        let levels = &self.levels;
        for (field, thresholds) in [
            ("hits", &levels.hits),
            ("names", &levels.names),
            ("streets", &levels.streets),
            ("intersections", &levels.intersections),
        ] {
            require_steps(field, thresholds.len())?;
            for (before, after) in [&0].into_iter().chain(thresholds).zip(thresholds) {
                let message =
                    format!("The thresholds for {field} must rise, but {after} follows {before}.");
                require(before < after, field, message)?;
            }
        }
        let message = format!("There can be 1 to {MOST_THEMES} themes.");
        require((1..=MOST_THEMES).contains(&self.themes.len()), "themes", message)?;
        for (index, theme) in self.themes.iter().enumerate() {
            let is_new = self.themes[..index].iter().all(|other| other.name != theme.name);
            require(is_new, "name", format!("Two themes are named “{}”.", theme.name))?;
            theme.check()?;
        }
        let message = format!("The credit has at most {CREDIT_LIMIT_CHARS} characters.");
        require(self.route_credit.chars().count() <= CREDIT_LIMIT_CHARS, "route_credit", message)
    }
}

impl Theme {
    fn check(&self) -> Result<(), LookError> {
        let is_named =
            !self.name.trim().is_empty() && self.name.chars().count() <= NAME_LIMIT_CHARS;
        require(
            is_named,
            "name",
            format!("A theme's name has 1 to {NAME_LIMIT_CHARS} characters."),
        )?;
        require(self.glow <= 300, "glow", "Glow runs from 0 to 300.".into())?;
        require_steps("networks", self.networks.len())?;
        require_steps("buildings", self.buildings.len())?;
        require_steps("paths", self.paths.len())?;
        require_steps("heights", self.heights.len())?;
        let fits = self.heights.iter().all(|height| (30..=700).contains(height));
        require(fits, "heights", "Heights run from 30 to 700 hundredths of a lot.".into())
    }
}
