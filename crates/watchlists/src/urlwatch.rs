//! urlwatch's job list. Its filters are a pipeline and ours a fixed order, so a filter is carried
//! over only where that gives the same result.

use model::Problem;
use model::rules::{Part, Report, Rules};
use model::settings::Settings;
use model::watch::WatchDraft;
use serde_json::Value;

use crate::entry::{Loose, NO_EQUAL, lines_matching};
use crate::{Item, Watchlist, yaml};

const NEVER_RUN: &str = "It is a shell command, and those are never run.";

pub fn recognises(text: &str) -> bool {
    let starts_job = |line: &str| {
        let key = line
            .trim_start_matches([' ', '-'])
            .split_once(':')
            .map(|(key, _)| key.trim_matches(['"', '\'', ' ']));
        matches!(key, Some("url" | "navigate" | "command"))
    };
    text.lines().take(2000).any(starts_job)
}

pub fn read(text: &str) -> Result<Watchlist, Problem> {
    let mut list = Watchlist::new("urlwatch");
    // Jobs copied from a web page can have a no-break space after a key.
    let documents = yaml::documents(&text.replace(":\u{a0}", ": "))?;
    let jobs = documents.iter().flat_map(|document| {
        document.as_array().map_or(std::slice::from_ref(document), Vec::as_slice)
    });
    for (job, number) in jobs.filter(|job| !job.is_null()).zip(1..) {
        let Some(url) = job["url"].text().or(job["navigate"].text()) else {
            let name = job["name"].text().unwrap_or(format!("Job {number}"));
            list.skip(
                &name,
                if job["command"].is_set() { NEVER_RUN } else { "It has no address." },
            )?;
            continue;
        };
        let mut draft = WatchDraft { url: url.clone(), ..WatchDraft::default() };
        for (name, value) in job.entries().filter(|(_, value)| !value.is_null()) {
            if let Err(why) = set(&mut draft, name, value, job) {
                list.note(&url, name, why);
            }
        }
        for (name, options) in filters(&job["filter"]) {
            if let Err(why) = filter(&mut draft.settings.rules, &name, &options) {
                list.note(&url, &format!("filter {name}"), why);
            }
        }
        list.add(Item { draft, history: Vec::new() })?;
    }
    Ok(list)
}

fn pairs(mapping: &Value) -> impl Iterator<Item = (String, String)> {
    mapping.entries().map(|(name, value)| (name.clone(), value.text().unwrap_or_default()))
}

fn set(draft: &mut WatchDraft, name: &str, value: &Value, job: &Value) -> Result<(), &'static str> {
    let Settings { request, rules, .. } = &mut draft.settings;
    match name {
        "url" | "kind" | "filter" | "ignore_cached" | "wait_until" => {}
        "navigate" | "use_browser" => request.browser = value.is_set(),
        "wait_for" => {
            request.browser_steps.extend(value.text().map(|selector| format!("wait {selector}")))
        }
        "name" => draft.title = value.text(),
        "tags" => draft.tags = value.texts(),
        "enabled" => draft.paused = *value == false,
        "method" => request.method = value.text(),
        "headers" => request.headers.extend(pairs(value)),
        "cookies" => {
            let cookies: Vec<_> =
                pairs(value).map(|(name, value)| format!("{name}={value}")).collect();
            request.headers.insert("Cookie".into(), cookies.join("; "));
        }
        "data" => {
            let form = || {
                url::form_urlencoded::Serializer::new(String::new())
                    .extend_pairs(pairs(value))
                    .finish()
            };
            request.body = Some(value.as_str().map_or_else(form, Into::into));
            request.method.get_or_insert("POST".into());
            if !pairs(&job["headers"]).any(|(name, _)| name.eq_ignore_ascii_case("content-type")) {
                request
                    .headers
                    .insert("Content-Type".into(), "application/x-www-form-urlencoded".into());
            }
        }
        "timeout" => {
            request.timeout_seconds =
                value.number().map(|seconds| seconds.ceil() as u32).filter(|seconds| *seconds > 0)
        }
        "ssl_no_verify" => request.accept_invalid_certificates = value.is_set(),
        "http_proxy" | "https_proxy" if draft.url.starts_with(&name.replace("_proxy", ":")) => {
            request.proxy = value.text()
        }
        "http_proxy" | "https_proxy" => {}
        "diff_filter" => {
            rules.report = match &filters(value)[..] {
                [(name, pattern)] if name == "grep" => match option(pattern, "re")
                    .unwrap_or_default()
                    .replace(['@', '\\', '[', ']'], "")
                    .as_str()
                {
                    "^+" => Report::Additions,
                    "^-" => Report::Removals,
                    _ => Report::All,
                },
                _ => Report::All,
            };
            if rules.report == Report::All {
                return Err("Only a filter that keeps additions or removals is carried over.");
            }
        }
        "diff_tool" => return Err(NEVER_RUN),
        "encoding" => return Err("The encoding is found as a browser finds it."),
        "max_tries" if value.number() == Some(3.0) => {}
        _ if name == "max_tries" || name.starts_with("ignore_") => {
            return Err("Here a failure is never a change, and three in a row raise one alert.");
        }
        _ => return Err(NO_EQUAL),
    }
    Ok(())
}

/// From a list of names and one-entry mappings, or from the old form `a:x,b`.
fn filters(value: &Value) -> Vec<(String, Value)> {
    let old = |filter: &str| {
        let (name, argument) = filter.split_once(':').unwrap_or((filter, ""));
        (name.trim().to_owned(), Value::from(argument))
    };
    let new = |filter: &Value| match filter.entries().next() {
        Some((name, options)) => (name.clone(), options.clone()),
        None => (filter.text().unwrap_or_default(), Value::Null),
    };
    match value {
        Value::String(all) => all.split(',').map(old).collect(),
        _ => value.elements().iter().map(new).collect(),
    }
}

/// A bare value stands for the filter's main option.
fn option(options: &Value, main: &str) -> Option<String> {
    options.as_str().or(options[main].as_str()).map(Into::into)
}

fn filter(rules: &mut Rules, name: &str, options: &Value) -> Result<(), &'static str> {
    let main = |key| option(options, key).ok_or("Its argument is missing.");
    let attribute =
        |test: &str, key| main(key).map(|value| format!("[{test}={}]", Value::from(value)));
    match name {
        "html2text" | "strip" | "striplines" | "beautify" | "format-json" | "pretty-xml"
        | "pdf2text" | "sha1sum" | "hexdump" => {}
        "element-by-id" => narrow(rules, attribute("id", "id")?)?,
        "element-by-class" => narrow(rules, attribute("class", "class")?)?,
        "element-by-style" => narrow(rules, attribute("style", "style")?)?,
        "element-by-tag" => narrow(rules, main("tag")?)?,
        "css" | "xpath" => {
            let (skip, most) = (options["skip"].number(), options["maxitems"].number());
            rules.sort_lines |= options["sort"] == true;
            if name == "css" {
                narrow(rules, main("selector")?)?;
                rules.exclude.extend(options["exclude"].text().map(Part::Selector));
                return skip.or(most).map_or(Ok(()), |_| {
                    Err("Its skip and maxitems are not carried over, so every match is compared.")
                });
            }
            if rules.selector.is_some() || rules.xpath.is_some() {
                return Err(CHAINED);
            }
            let (path, first) = (main("path")?, skip.unwrap_or_default());
            let until =
                most.map(|most| format!(" and position() <= {}", first + most)).unwrap_or_default();
            rules.xpath = Some(if skip.or(most).is_some() {
                format!("({path})[position() > {first}{until}]")
            } else {
                path
            });
            rules.exclude.extend(options["exclude"].text().map(|path| {
                Part::Xpath(if path.starts_with(['/', '(']) { path } else { format!("//{path}") })
            }));
        }
        "jq" => {
            rules.jq = Some(
                rules.jq.iter().cloned().chain([main("query")?]).collect::<Vec<_>>().join(" | "),
            )
        }
        "grepi" => rules.ignore_lines.push(format!("/{}/", main("re")?)),
        "grep" | "re.findall" if !rules.extract.is_empty() => return Err(CHAINED),
        "grep" => rules.extract.push(lines_matching(&main("re")?, "")),
        "re.findall" => rules.extract.push(format!("/{}/", main("pattern")?)),
        "re.sub"
            if options["repl"].as_str().is_some_and(|replacement| replacement.contains('\\'))
                || main("pattern")?.contains('<') =>
        {
            return Err("A replacement that keeps a group or works on markup is not carried over.");
        }
        // One group around it all, as otherwise only its own groups would be ignored.
        "re.sub" => rules.ignore_parts.push(format!("/({})/", main("pattern")?)),
        "sort" => rules.sort_lines = true,
        "remove-duplicate-lines" => rules.unique_lines = true,
        "shellpipe" => return Err(NEVER_RUN),
        _ => return Err("Cyberscape has no such filter."),
    }
    Ok(())
}

const CHAINED: &str =
    "It works on the output of an earlier filter in a way that cannot be carried over.";

fn narrow(rules: &mut Rules, selector: String) -> Result<(), &'static str> {
    rules.selector = Some(match &rules.selector {
        _ if rules.xpath.is_some() => return Err(CHAINED),
        None => selector,
        Some(outer) => format!(":is({outer}) :is({selector})"),
    });
    Ok(())
}
