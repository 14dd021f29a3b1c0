//! What an element's attributes say about it: that it is hidden, an advert, a counter or a clock.

use super::Tag;
use super::adverts::{AdvertMark, is_advert_label};
use super::role::Role;
use crate::noise::Hint;

#[derive(Default)]
pub(super) struct Marks<'a> {
    pub hidden: bool,
    pub advert: AdvertMark,
    pub hint: Option<Hint<'a>>,
    /// The name that gave the hint could also be that of a whole section.
    pub is_vague: bool,
    /// The name of a microdata or OpenGraph property.
    pub property: Option<&'a str>,
    /// The address of a picture set through `style`, as written.
    pub background: Option<&'a str>,
}

const PLAIN_ADVERT_NAMES: &str = "\
    (?:ads?|advert|adv)[-_]*(?:slot|banner|unit|zone|space|spot|placement|leaderboard|sidebar|\
        sticky|rectangle|billboard|skyscraper|rotator|[0-9]+x[0-9]+)s?|\
    (?:banner|display|google|sidebar|sticky|native|leaderboard|gpt|dfp|carbon)[-_]*(?:ads?|adverts?)|\
    adsbygoogle|adsense|adfox|adrotate|adthrive|taboola|outbrain|yandex_rtb|werbebanner|werbeplatz";
const LIKELY_ADVERT_NAMES: &str = "\
    advert(?:isement)?|sponsored|ads?[-_]?(?:box|container|wrapper|wrap|block|area)|\
    werbung|publicidade?|publicite|pubblicita|reklam[ae]?|guanggao|koukoku";
const WEAK_ADVERT_NAMES: &str = "ads?|adverts|advertisements|advertising|anzeige|advertentie";
const COUNTER_NAMES: &str = "\
    (?:page|post|num)?[-_]?views|(?:views?|hits?|visits?|visitors?|read)[-_]*(?:count|counter|num)|\
    hits|busuanzi_value";
const CLOCK_NAMES: &str = "(?:live)?clock|(?:current|server)[-_]?(?:time|date|datetime)";
const AGE_NAMES: &str = "ago|time[-_]?ago|relative[-_]?(?:time|date)|timestamp";

/// Matches one of `names` as a whole part of a class or id: `ad-slot` has `ad`, `lead` has not.
fn name_pattern(names: &str) -> String {
    format!("(?i-u)(?:^|[ \t\n_-])(?:{names})(?:$|[ \t\n_0-9-])")
}

impl<'a> Marks<'a> {
    pub fn of(tag: Tag<'_, 'a>, role: Role) -> Self {
        let mut marks = Self::default();
        for &(key, value) in tag.attributes {
            let is = |name: &str| key.eq_ignore_ascii_case(name);
            if is("class") || is("id") {
                marks.read_names(value);
            } else if is("hidden") {
                marks.hidden |= !value.eq_ignore_ascii_case("until-found");
            } else if is("style") {
                let hides = regex!(r"(?i-u)(?:^|[; ])(?:display *: *none|visibility *: *hidden)");
                marks.hidden |= hides.is_match(value);
                marks.background =
                    value.split_once("url(").and_then(|(_, rest)| rest.split(')').next());
            } else if is("itemprop") || is("property") {
                marks.property = Some(value);
            } else if is("datetime") && value.starts_with(|c: char| c.is_ascii_digit()) {
                marks.hint = Some(Hint::Moment(value));
            } else if is_advert_attribute(key)
                || ((is("aria-label") || is("title") || is("data-label"))
                    && role != Role::Link
                    && is_advert_label(value))
            {
                marks.advert = AdvertMark::Plain;
            }
        }
        marks.hidden = marks.hidden && !is_revealed_on_demand(tag);
        marks
    }

    fn read_names(&mut self, names: &str) {
        let any = regex!(name_pattern(
            &[
                PLAIN_ADVERT_NAMES,
                LIKELY_ADVERT_NAMES,
                WEAK_ADVERT_NAMES,
                COUNTER_NAMES,
                CLOCK_NAMES,
                AGE_NAMES
            ]
            .join("|")
        ));
        if !any.is_match(names) {
            return;
        }
        // `has-ads`, `job-ad` and `icon-clock` describe something else.
        let describes_other = regex!(name_pattern(
            "has|with|without|no|free|hide|job|jobs|classified|classifieds|small|icon|fa|bi"
        ));
        for name in names.split_ascii_whitespace().filter(|name| !describes_other.is_match(name)) {
            if regex!(name_pattern(PLAIN_ADVERT_NAMES)).is_match(name) {
                self.advert = AdvertMark::Plain;
            } else if regex!(name_pattern(LIKELY_ADVERT_NAMES)).is_match(name) {
                self.advert = self.advert.max(AdvertMark::Likely);
            } else if regex!(name_pattern(WEAK_ADVERT_NAMES)).is_match(name) {
                self.advert = self.advert.max(AdvertMark::Weak);
            } else if regex!(format!("(?i-u)(?:^|[_-])(?:{COUNTER_NAMES})(?:$|_)")).is_match(name) {
                // Drupal's lists are "views", and Algolia's results "hits".
                if !regex!("(?i-u)^(?:block|ais)[_-]").is_match(name) {
                    self.hint = Some(Hint::Counter);
                    self.is_vague = !regex!("(?i-u)count|num|value").is_match(name);
                }
            } else if regex!(name_pattern(CLOCK_NAMES)).is_match(name) {
                self.hint = Some(Hint::Clock);
            } else if regex!(name_pattern(AGE_NAMES)).is_match(name) {
                self.hint = self.hint.or(Some(Hint::Age));
            }
        }
    }
}

fn is_advert_attribute(key: &str) -> bool {
    matches!(
        key,
        "data-ad"
            | "data-ad-slot"
            | "data-ad-client"
            | "data-ad-unit"
            | "data-adunit"
            | "data-ad-zone"
    )
}

/// Tabs, accordions and streamed parts (React's `S:1`) are hidden only until they are shown.
fn is_revealed_on_demand(tag: Tag) -> bool {
    let names = regex!(r"(?i-u)(?:^|[ _-])tab|accordion|collaps|panel|answer|faq|spoiler|more|^S:");
    tag.has_word("role", "tabpanel")
        || tag.has_word("role", "region")
        || ["class", "id"].iter().filter_map(|key| tag.raw(key)).any(|value| names.is_match(value))
}
