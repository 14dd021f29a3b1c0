//! What to do in a page before it is read.

use std::str::FromStr;
use std::time::Duration;

const LONGEST_PAUSE: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Click(String),
    Type { selector: String, text: String },
    WaitFor(String),
    Pause(Duration),
}

impl Step {
    /// Stands between the selector and the text of a `type` step.
    pub const ARROW: &str = " => ";
}

impl FromStr for Step {
    type Err = &'static str;

    fn from_str(line: &str) -> Result<Self, Self::Err> {
        const FORMS: &str =
            "write `click SELECTOR`, `type SELECTOR => TEXT`, `wait SELECTOR` or `wait 2s`";
        let (verb, rest) = line.trim_start().split_once(' ').ok_or(FORMS)?;
        let seconds = rest.trim().strip_suffix('s').and_then(|number| number.trim().parse().ok());
        match (&*verb.to_lowercase(), seconds.map(Duration::try_from_secs_f64)) {
            _ if rest.trim().is_empty() => Err(FORMS),
            ("click", _) => Ok(Self::Click(rest.trim().into())),
            ("type", _) => {
                let (selector, text) = rest.split_once(Self::ARROW).ok_or(FORMS)?;
                Ok(Self::Type { selector: selector.trim().into(), text: text.into() })
            }
            ("wait", None) => Ok(Self::WaitFor(rest.trim().into())),
            ("wait", Some(Ok(pause))) if pause <= LONGEST_PAUSE => Ok(Self::Pause(pause)),
            ("wait", Some(_)) => Err("a pause lasts 0 to 30 seconds"),
            _ => Err(FORMS),
        }
    }
}
