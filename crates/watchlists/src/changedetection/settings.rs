//! changedetection.io's settings, of the instance, a tag or a watch, in our terms.

use std::collections::BTreeMap;

use model::Problem;
use model::channel::ChannelDraft;
use model::rules::{Part, Report, Rules};
use model::settings::Settings;
use model::watch::WatchDraft;
use serde_json::Value;

use crate::entry::{Loose, NO_EQUAL, include, lines_matching};
use crate::{Watchlist, table};

const USUAL_INTERVAL_SECONDS: u32 = 3 * 60 * 60;
const DAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const WITHOUT_EQUAL: [&str; 6] = [
    "ignore_status_codes",
    "link_to_open",
    "llm_intent",
    "llm_change_summary",
    "notification_screenshot",
    "webdriver_js_execute_code",
];

/// Setting, and why it was not carried over.
type Notes = Vec<(&'static str, String)>;

pub struct Instance<'a> {
    global: &'a Value,
    tags: BTreeMap<String, Value>,
}

impl<'a> Instance<'a> {
    /// Adds the instance's channels and tags to `list`.
    pub fn new(global: &'a Value, tags: BTreeMap<String, Value>, list: &mut Watchlist) -> Self {
        let instance = Self { global, tags };
        instance.channels(&global["application"], false, list);
        for tag in instance.tags.values() {
            let Some(name) = tag["title"].text() else { continue };
            let mut notes = Notes::new();
            let channels = instance.channels(tag, true, list);
            let settings = Settings {
                rules: rules(tag, &mut notes),
                muted: tag["notification_muted"] == true,
                channels,
                ..Settings::default()
            };
            notes.extend(
                tag["url_match_pattern"].is_set().then(|| ("url_match_pattern", NO_EQUAL.into())),
            );
            notes
                .into_iter()
                .for_each(|(setting, why)| list.note(&format!("Tag “{name}”"), setting, why));
            list.tags.push((name, settings));
        }
        instance
    }

    /// Returns their names in `list`. A template belongs to a channel here, so each wording makes one.
    fn channels(&self, owner: &Value, only_when_chosen: bool, list: &mut Watchlist) -> Vec<String> {
        let application = &self.global["application"];
        let template = |name: &str, stock: &str| {
            owner[name].text().or(application[name].text()).filter(|text| !text.starts_with(stock))
        };
        let title_template = template("notification_title", "ChangeDetection.io Notification");
        let body_template = template("notification_body", "{{watch_url}} had a change.");
        let add = |url: String| {
            let (title_template, body_template) = (title_template.clone(), body_template.clone());
            let draft = ChannelDraft {
                url,
                only_when_chosen,
                title_template,
                body_template,
                ..ChannelDraft::default()
            };
            list.channels
                .iter()
                .find(|(_, known)| *known == draft)
                .map(|(name, _)| name.clone())
                .unwrap_or_else(|| {
                    let scheme = draft.url.split_once("://").map_or("", |(scheme, _)| scheme);
                    let name = format!("{} ({scheme}://…)", list.channels.len() + 1);
                    list.channels.push((name.clone(), draft));
                    name
                })
        };
        owner["notification_urls"]
            .texts()
            .into_iter()
            .filter(|url| !url.starts_with('#'))
            .map(add)
            .collect()
    }

    /// `None` if the watch is skipped.
    pub fn draft(
        &self,
        id: &str,
        watch: &Value,
        list: &mut Watchlist,
    ) -> Result<Option<WatchDraft>, Problem> {
        let Some(typed) = watch["url"].text() else {
            return list.skip(id, "It has no address.").map(|()| None);
        };
        if typed.contains("{{") || typed.contains("{%") {
            return list
                .skip(&typed, "Its address is a template, and addresses here are fixed.")
                .map(|()| None);
        }
        let url = typed.trim_start_matches("source:");
        let (application, mut notes) = (&self.global["application"], Notes::new());
        let tags: Vec<&Value> =
            watch["tags"].texts().iter().filter_map(|id| self.tags.get(id)).collect();
        let mut settings = Settings { rules: rules(watch, &mut notes), ..Settings::default() };
        settings.rules.raw_source = url != typed;
        settings.rules.ignore_lines.extend(patterns(&application["global_ignore_text"]));
        settings.rules.exclude.extend(parts(&application["global_subtractive_selectors"]));
        // A watch's own selector would hide its tags' here, where there they add up.
        for part in tags.iter().flat_map(|tag| parts(&tag["include_filters"])) {
            include(&mut settings.rules, part);
        }
        let prices = tags
            .iter()
            .find(|tag| tag["overrides_watch"] == true && tag["restock_settings"].is_object())
            .unwrap_or(&watch);
        set_processor(&mut settings.rules, watch, &prices["restock_settings"], &mut notes);
        self.set_request(&mut settings, watch, &mut notes);
        self.set_schedule(&mut settings, watch, &mut notes);
        settings.muted = watch["notification_muted"] == true || application["all_muted"] == true;
        settings.keep_versions = [watch, application]
            .iter()
            .find_map(|of| of["history_snapshot_max_length"].number())
            .map(|most| most as u32);
        settings.channels = self.channels(watch, true, list);
        for name in ["notification_title", "notification_body"]
            .into_iter()
            .filter(|name| watch[name].is_set() && settings.channels.is_empty())
        {
            notes.push((
                name,
                "Templates belong to channels here, and this watch has no channel of its own."
                    .into(),
            ));
        }
        notes.extend(
            WITHOUT_EQUAL
                .into_iter()
                .filter(|name| watch[name].is_set())
                .map(|name| (name, NO_EQUAL.into())),
        );
        notes.into_iter().for_each(|(setting, why)| list.note(url, setting, why));
        let named = table::tags(watch["tag"].as_str().unwrap_or_default());
        Ok(Some(WatchDraft {
            url: url.into(),
            title: watch["title"].text(),
            paused: watch["paused"] == true || application["all_paused"] == true,
            tags: tags.iter().filter_map(|tag| tag["title"].text()).chain(named).collect(),
            settings,
        }))
    }

    fn set_request(&self, settings: &mut Settings, watch: &Value, notes: &mut Notes) {
        let request = &mut settings.request;
        request.method = watch["method"].text().filter(|method| method != "GET");
        request.body = watch["body"].text();
        let headers = self.global["headers"].entries().chain(watch["headers"].entries());
        request
            .headers
            .extend(headers.filter_map(|(name, value)| Some((name.clone(), value.text()?))));
        if request
            .headers
            .values()
            .chain(&request.body)
            .any(|text| text.contains("{{") || text.contains("{%"))
        {
            notes.push((
                "headers, body",
                "Templates in a request are sent as they are written.".into(),
            ));
        }
        let requests = &self.global["requests"];
        if let Some(key) =
            watch["proxy"].text().or(requests["proxy"].text()).filter(|key| key != "no-proxy")
        {
            let is_meant = |proxy: &&Value| {
                proxy["proxy_name"].text().is_some_and(|name| key.ends_with(&name))
            };
            request.proxy = requests["extra_proxies"]
                .elements()
                .iter()
                .find(is_meant)
                .and_then(|proxy| proxy["proxy_url"].text());
            notes.extend(request.proxy.is_none().then(|| {
                ("proxy", "Its address is not in the backup, so requests go directly.".into())
            }));
        }
        let backend = watch["fetch_backend"].text().filter(|backend| backend != "system");
        let backend = backend.or(self.global["application"]["fetch_backend"].text());
        request.browser = backend.is_some_and(|backend| backend != "html_requests");
        for step in watch["browser_steps"].elements().iter().filter(|_| request.browser) {
            let [selector, value] =
                ["selector", "optional_value"].map(|name| step[name].text().unwrap_or_default());
            match step["operation"].as_str().unwrap_or_default() {
                "" | "Choose one" | "Goto site" => {}
                "Click element" | "Check checkbox" => {
                    request.browser_steps.push(format!("click {selector}"))
                }
                "Enter text in field" => {
                    request.browser_steps.push(format!("type {selector} => {value}"))
                }
                "Wait for seconds" => request.browser_steps.push(format!("wait {value}s")),
                other => notes.push(("browser_steps", format!("There is no step like “{other}”."))),
            }
        }
        if let Some(seconds) =
            watch["webdriver_delay"].number().filter(|seconds| request.browser && *seconds > 0.0)
        {
            request.browser_steps.push(format!("wait {}s", seconds.ceil()));
        }
    }

    fn set_schedule(&self, settings: &mut Settings, watch: &Value, notes: &mut Notes) {
        let interval = |of: &Value| {
            let units = [
                ("weeks", 604_800.0),
                ("days", 86_400.0),
                ("hours", 3600.0),
                ("minutes", 60.0),
                ("seconds", 1.0),
            ];
            let seconds: f64 = units
                .iter()
                .filter_map(|(unit, size)| Some(of["time_between_check"][unit].number()? * size))
                .sum();
            let seconds = seconds + of["minutes_between_check"].number().unwrap_or_default() * 60.0;
            (seconds >= 1.0).then_some(seconds as u32)
        };
        let global = &self.global["requests"];
        let source = if watch["time_between_check_use_default"] == true { global } else { watch };
        settings.interval_seconds =
            interval(source).or(interval(global)).or(Some(USUAL_INTERVAL_SECONDS));
        let limit = &source["time_schedule_limit"];
        if limit["enabled"] != true {
            return;
        }
        let span = |day: &Value| {
            let (hour, minute) = day["start_time"].as_str()?.split_once(':')?;
            let start = hour.parse::<f64>().ok()? * 60.0 + minute.parse::<f64>().ok()?;
            let [hours, minutes] =
                ["hours", "minutes"].map(|unit| day["duration"][unit].number().unwrap_or_default());
            Some((start as u32, (start + hours * 60.0 + minutes) as u32))
        };
        let days: Vec<(u8, (u32, u32))> = (1..)
            .zip(DAYS)
            .filter(|(_, day)| limit[day]["enabled"] == true)
            .filter_map(|(number, day)| Some((number, span(&limit[day])?)))
            .collect();
        let (Some(opens), Some(closes)) =
            (days.iter().map(|(_, span)| span.0).min(), days.iter().map(|(_, span)| span.1).max())
        else {
            return;
        };
        if days.iter().any(|(_, span)| *span != (opens, closes)) {
            notes.push((
                "time_schedule_limit",
                "All days have the same hours here, so they run from the earliest to the latest."
                    .into(),
            ));
        }
        let clock = |minutes: u32| format!("{:02}:{:02}", minutes / 60 % 24, minutes % 60);
        settings.active_days = days.iter().map(|(number, _)| *number).collect();
        settings.active_hours = (closes.saturating_sub(opens) < 24 * 60)
            .then(|| format!("{}-{}", clock(opens), clock(closes)));
        let application = &self.global["application"];
        settings.time_zone = limit["timezone"]
            .text()
            .or(application["scheduler_timezone_default"].text())
            .or(application["timezone"].text())
            .or(Some("UTC".into()));
    }
}

fn parts(filters: &Value) -> impl Iterator<Item = Part> + use<> {
    filters.texts().into_iter().map(|line| Part::from_line(&line))
}

/// There a regular expression without flags ignores case, and `a` and `l` are flags of Python's.
fn patterns(list: &Value) -> Vec<String> {
    let ours =
        |pattern: String| match pattern.strip_prefix('/').and_then(|rest| rest.rsplit_once('/')) {
            Some((body, "")) if !body.is_empty() => format!("/{body}/i"),
            Some((body, flags))
                if !body.is_empty() && flags.chars().all(|flag| "ailmsux".contains(flag)) =>
            {
                format!("/{body}/{}", flags.replace(['a', 'l'], ""))
            }
            _ => pattern,
        };
    list.texts().into_iter().map(ours).collect()
}

fn rules(of: &Value, notes: &mut Notes) -> Rules {
    let mut rules = Rules {
        exclude: parts(&of["subtractive_selectors"]).collect(),
        ignore_lines: patterns(&of["ignore_text"]),
        extract: patterns(&of["extract_text"]),
        trigger: patterns(&of["trigger_text"]),
        hold_while: patterns(&of["text_should_not_be_present"]),
        sort_lines: of["sort_text_alphabetically"] == true,
        unique_lines: of["remove_duplicate_lines"] == true,
        ..Rules::default()
    };
    for part in parts(&of["include_filters"]).chain(parts(&of["css_filter"])) {
        if !include(&mut rules, part.clone()) {
            notes.push((
                "include_filters",
                format!("A watch takes one JSONPath, so {part} is left out."),
            ));
        }
    }
    let wanted: Vec<_> =
        of["extract_lines_containing"].texts().iter().map(|text| regex::escape(text)).collect();
    match (wanted.is_empty(), rules.extract.is_empty()) {
        (true, _) => {}
        (false, true) => rules.extract.push(lines_matching(&wanted.join("|"), "i")),
        (false, false) => notes.push((
            "extract_lines_containing",
            "It cannot be combined with extract_text here.".into(),
        )),
    }
    rules.report = match ["added", "removed", "replaced"]
        .map(|side| of[format!("filter_text_{side}")] != false)
    {
        [true, true, true] | [false, false, false] => Report::All,
        [true, false, _] => Report::Additions,
        [false, true, _] => Report::Removals,
        _ => {
            notes.push((
                "filter_text_replaced",
                "Replaced lines are not told apart here, so every change is reported.".into(),
            ));
            Report::All
        }
    };
    if of["check_unique_lines"] == true {
        rules.report = Report::Additions;
        notes.push((
            "check_unique_lines",
            "Only additions are reported, but a line that comes back counts as one.".into(),
        ));
    }
    set_conditions(&mut rules, of, notes);
    rules
}

/// Triggers are alternatives and holds all apply, so only conditions that combine that way fit.
fn set_conditions(rules: &mut Rules, of: &Value, notes: &mut Notes) {
    let is_real = |condition: &&Value| {
        condition["operator"].text().is_some_and(|operator| operator != "None")
    };
    let conditions: Vec<_> = of["conditions"].elements().iter().filter(is_real).collect();
    let all_must_hold = of["conditions_match_logic"] != "ANY" || conditions.len() == 1;
    for condition in conditions {
        let [field, operator, value] =
            ["field", "operator", "value"].map(|name| condition[name].text().unwrap_or_default());
        let pattern =
            if operator.ends_with("regex") { format!("/{value}/i") } else { value.clone() };
        match (all_must_hold, &*field, &*operator) {
            (true, "page_filtered_text", "in" | "contains_regex") if rules.trigger.is_empty() => rules.trigger.push(pattern),
            (true, "page_filtered_text", "!in" | "!contains_regex") => rules.hold_while.push(pattern),
            _ => notes.push(("conditions", format!("“{field} {operator} {value}” has no equal here, so more changes may be reported."))),
        }
    }
}

fn set_processor(rules: &mut Rules, watch: &Value, prices: &Value, notes: &mut Notes) {
    match watch["processor"].as_str() {
        None | Some("text_json_diff") => {}
        Some("restock_diff") => {
            let amount = |name: &str| prices[name].number().map(Into::into);
            rules.price_only = true;
            (rules.price_below, rules.price_above) =
                (amount("price_change_min"), amount("price_change_max"));
            rules.price_change_percent = amount("price_change_threshold_percent");
            if prices["in_stock_processing"].text().is_some_and(|mode| mode != "all_changes") {
                notes.push((
                    "in_stock_processing",
                    "Every change of stock is reported here.".into(),
                ));
            }
            if prices["follow_price_changes"] == false {
                notes.push((
                    "follow_price_changes",
                    "Prices are reported too, unless a threshold holds them back.".into(),
                ));
            }
        }
        Some(other) => notes.push((
            "processor",
            format!("There is nothing like {other} here, so the page's text is compared."),
        )),
    }
}
