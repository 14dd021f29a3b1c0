//! Every setting that the form offers: its name in the API, its label and its kind.

use model::rules::NoiseKind;
use serde_json::{Value, json};

#[derive(Clone, Copy)]
pub enum Kind {
    Text,
    Password,
    Paragraph,
    Number,
    Interval,
    Flag,
    /// A list, one to a line.
    Lines,
    /// A list, with commas between.
    Words,
    Parts,
    Headers,
    OneOf(&'static [(&'static str, &'static str)]),
    AnyOf(fn() -> Vec<(Value, &'static str)>),
}

pub struct Setting {
    pub name: &'static str,
    pub label: &'static str,
    pub kind: Kind,
    pub example: &'static str,
}

pub struct Section {
    /// Empty for the fields that are always shown.
    pub title: &'static str,
    pub hint: &'static str,
    /// Tags have no address or title.
    pub watch_only: bool,
    pub settings: &'static [Setting],
}

const fn setting(
    name: &'static str,
    label: &'static str,
    kind: Kind,
    example: &'static str,
) -> Setting {
    Setting { name, label, kind, example }
}

fn days() -> Vec<(Value, &'static str)> {
    (1..=7_u8).map(Value::from).zip(["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]).collect()
}

fn noise() -> Vec<(Value, &'static str)> {
    NoiseKind::ALL.iter().map(|kind| (json!(kind), kind.label())).collect()
}

const REPORTS: &[(&str, &str)] =
    &[("all", "Every change"), ("additions", "Additions only"), ("removals", "Removals only")];
const METHODS: &[(&str, &str)] = &[
    ("", "GET"),
    ("POST", "POST"),
    ("PUT", "PUT"),
    ("PATCH", "PATCH"),
    ("DELETE", "DELETE"),
    ("OPTIONS", "OPTIONS"),
];

#[rustfmt::skip]
pub const SECTIONS: &[Section] = &[
    Section { title: "", hint: "", watch_only: true, settings: &[
        setting("url", "Page address", Kind::Text, "example.org/page"),
        setting("title", "Title", Kind::Text, "The page's own"),
        setting("tags", "Tags", Kind::Words, "prices, work"),
    ] },
    Section { title: "", hint: "", watch_only: false, settings: &[
        setting("interval_seconds", "Check every", Kind::Interval, "5 min, unless a tag says otherwise"),
    ] },
    Section { title: "Part of the page", hint: "Leave these empty to compare the whole page.", watch_only: false, settings: &[
        setting("selector", "CSS selector", Kind::Text, "main .price"),
        setting("xpath", "XPath", Kind::Text, "//table[1]//tr"),
        setting("json_path", "JSONPath", Kind::Text, "$.items[*].name"),
        setting("jq", "jq filter", Kind::Text, ".items[] | .name"),
        setting("exclude", "Leave out (CSS, /XPath, $JSONPath or jq:, one to a line)", Kind::Parts, "footer"),
    ] },
    Section { title: "Text", hint: "One pattern to a line: plain text, or /a regular expression/.", watch_only: false, settings: &[
        setting("ignore_lines", "Ignore lines that match", Kind::Lines, ""),
        setting("ignore_parts", "Ignore the parts that match", Kind::Lines, ""),
        setting("extract", "Compare only the parts that match", Kind::Lines, ""),
        setting("trigger", "Report only while the text matches", Kind::Lines, "In stock"),
        setting("hold_while", "Report nothing while the text matches", Kind::Lines, "Sold out"),
        setting("report", "Report", Kind::OneOf(REPORTS), ""),
        setting("sort_lines", "Sort the lines, so that a new order is no change", Kind::Flag, ""),
        setting("unique_lines", "Drop repeated lines", Kind::Flag, ""),
        setting("raw_source", "Compare the source, markup and noise included", Kind::Flag, ""),
        setting("exact_bytes", "Report any difference in the bytes", Kind::Flag, ""),
        setting("read_anyway", "Compare it even if it looks like an error page", Kind::Flag, ""),
        setting("keep_noise", "Treat this noise as content", Kind::AnyOf(noise), ""),
    ] },
    Section { title: "Price and stock", hint: "For shops that declare them in JSON-LD, microdata or OpenGraph.", watch_only: false, settings: &[
        setting("price_only", "Compare only the price and stock", Kind::Flag, ""),
        setting("price_below", "Report a price below", Kind::Number, ""),
        setting("price_above", "Report a price above", Kind::Number, ""),
        setting("price_change_percent", "Report a move of at least, in percent", Kind::Number, ""),
    ] },
    Section { title: "Schedule", hint: "", watch_only: false, settings: &[
        setting("cron", "Cron schedule, instead of the interval", Kind::Text, "0 9 * * 1-5"),
        setting("active_days", "Only on", Kind::AnyOf(days), ""),
        setting("active_hours", "Only between", Kind::Text, "09:00-17:30"),
        setting("time_zone", "Time zone", Kind::Text, "The server's, or such as Europe/Oslo"),
    ] },
    Section { title: "Request", hint: "Saved secrets show as ********, and are sent to this site only.", watch_only: false, settings: &[
        setting("method", "Method", Kind::OneOf(METHODS), ""),
        setting("headers", "Headers", Kind::Headers, "Accept-Language: de"),
        setting("body", "Body", Kind::Paragraph, ""),
        setting("username", "User name", Kind::Text, ""),
        setting("password", "Password", Kind::Password, ""),
        setting("proxy", "Proxy", Kind::Text, "socks5://host:1080"),
        setting("timeout_seconds", "Time limit", Kind::Interval, "30 s"),
        setting("keep_cookies", "Keep cookies between checks", Kind::Flag, ""),
        setting("accept_invalid_certificates", "Accept a self-signed or expired certificate", Kind::Flag, ""),
    ] },
    Section { title: "Browser", hint: "For pages that need their scripts. The server must have Chromium.", watch_only: false, settings: &[
        setting("browser", "Load the page in a browser", Kind::Flag, ""),
        setting("browser_steps", "Steps, one to a line: click SELECTOR, type SELECTOR => TEXT, wait SELECTOR, wait 2s", Kind::Lines, "click #accept"),
    ] },
    Section { title: "Notifications", hint: "", watch_only: false, settings: &[
        setting("muted", "Show changes here, but send no notification", Kind::Flag, ""),
        setting("channels", "Channels to tell, by name", Kind::Words, "The default ones"),
    ] },
    Section { title: "History", hint: "Nothing is deleted unless you set a limit.", watch_only: false, settings: &[
        setting("keep_versions", "Versions to keep", Kind::Number, "All"),
        setting("keep_days", "Days to keep", Kind::Number, "For ever"),
    ] },
];
