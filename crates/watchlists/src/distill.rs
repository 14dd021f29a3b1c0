//! Distill's export, whose `config` and `schedule` are JSON inside strings.

use model::Problem;
use model::rules::Part;
use model::watch::WatchDraft;
use serde_json::Value;

use crate::entry::{Loose, NO_EQUAL, include};
use crate::{Item, Watchlist};

fn part(selection: &Value) -> Option<Part> {
    let expression = selection["expr"].text()?;
    match selection["type"].as_str()? {
        "css" => Some(Part::Selector(expression)),
        "xpath" => Some(Part::Xpath(expression)),
        _ => None,
    }
}

pub fn read(json: &Value) -> Result<Watchlist, Problem> {
    let mut list = Watchlist::new("Distill");
    for monitor in json["data"].elements() {
        match monitor["uri"].text() {
            Some(url) => {
                let draft = draft(&url, monitor, &mut list);
                list.add(Item { draft, history: Vec::new() })?;
            }
            None => list.skip(
                &monitor["name"].text().unwrap_or("A monitor".into()),
                "It has no address.",
            )?,
        }
    }
    Ok(list)
}

fn draft(url: &str, monitor: &Value, list: &mut Watchlist) -> WatchDraft {
    let [config, schedule, conditions] =
        ["config", "schedule", "rule"].map(|name| match &monitor[name] {
            Value::String(inner) if !inner.is_empty() => serde_json::from_str(inner)
                .unwrap_or_else(|error| {
                    list.note(url, name, format!("It is damaged: {error}."));
                    Value::Null
                }),
            plain => plain.clone(),
        });
    let tags = monitor["tags"]
        .elements()
        .iter()
        .filter_map(|tag| tag.text().or(tag["name"].text()))
        .collect();
    let mut draft = WatchDraft {
        url: url.into(),
        title: monitor["name"].text(),
        tags,
        ..WatchDraft::default()
    };
    let settings = &mut draft.settings;
    for selection in config["selections"].elements() {
        settings.request.browser |= selection["dynamic"] == true;
        if let Some(seconds) =
            selection["delay"].number().filter(|seconds| *seconds > 0.0 && settings.request.browser)
        {
            settings.request.browser_steps.push(format!("wait {}s", seconds.ceil()));
        }
        for frame in selection["frames"].elements() {
            if frame["index"].is_set() {
                list.note(
                    url,
                    "frames",
                    "Parts inside a frame cannot be chosen. Watch the frame's own address.",
                );
                continue;
            }
            for side in ["includes", "excludes"] {
                for chosen in frame[side].elements() {
                    match part(chosen) {
                        Some(part) if side == "includes" => _ = include(&mut settings.rules, part),
                        Some(part) => settings.rules.exclude.push(part),
                        None => {
                            list.note(url, side, "Only CSS and XPath selections are carried over.")
                        }
                    }
                }
            }
        }
    }
    let regex = config["regexp"]["expr"].text().or(config["regexp"].text());
    settings
        .rules
        .extract
        .extend(regex.map(|regex| {
            format!("/{regex}/{}", config["regexp"]["flags"].as_str().unwrap_or("i"))
        }));
    settings.rules.raw_source = config["dataAttr"] == "data";
    let params = &schedule["params"];
    match (schedule["type"].as_str(), params["interval"].number().or(params["min"].number())) {
        (None, _) => {}
        (Some("INTERVAL"), Some(seconds)) => settings.interval_seconds = Some(seconds as u32),
        (Some("RANDOM"), Some(seconds)) => {
            settings.interval_seconds = Some(seconds as u32);
            list.note(url, "schedule", "Intervals are not random here, so its shortest is used.");
        }
        (Some("CRON"), _) if params["expr"].is_set() => settings.cron = params["expr"].text(),
        (Some(other), _) => list.note(
            url,
            "schedule",
            format!("A schedule of type {other} is not understood, so the default applies."),
        ),
    }
    for (name, value) in
        [("rule", &conditions), ("actions", &monitor["actions"]), ("macro", &monitor["macro"])]
    {
        if value.is_set() {
            list.note(url, name, NO_EQUAL);
        }
    }
    draft
}
