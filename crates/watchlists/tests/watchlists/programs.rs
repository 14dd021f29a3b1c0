//! The files of other watchers.

use super::*;

#[test]
fn urlwatch_jobs_keep_their_requests_and_filters_but_no_command() {
    let list = read(
        r#"
name: Offers
url: http://a.test/
enabled: no
data: {q: tea pot}
cookies: {lang: de}
filter:
  - css: {selector: main, exclude: aside}
  - element-by-id: list
  - html2text
  - grepi: Updated
  - re.sub: '\d+ (left|sold)'
  - shellpipe: sort
diff_filter: [grep: '^[@+]']
---
navigate: http://b.test/
filter: xpath://li,grep:Tea
---
name: Disk
command: df
"#,
    );
    let expected = json!([
        {
            "url": "http://a.test/", "title": "Offers", "paused": true, "method": "POST", "body": "q=tea+pot",
            "headers": { "Cookie": "lang=de", "Content-Type": "application/x-www-form-urlencoded" },
            "selector": ":is(main) :is([id=\"list\"])", "exclude": [{ "selector": "aside" }],
            "ignore_lines": ["/Updated/"], "ignore_parts": [r"/(\d+ (left|sold))/"], "report": "additions",
        },
        { "url": "http://b.test/", "browser": true, "xpath": "//li", "extract": ["/^(.*(?:Tea).*)$/"] },
    ]);
    assert_eq!(drafts(&list), expected);
    assert_eq!(left_out(&list), ["filter shellpipe", "Disk"]);
}

#[test]
fn distill_monitors_keep_their_selections() {
    let frame = json!({ "index": 0, "includes": [{ "type": "css", "expr": "h1" }, { "type": "css", "expr": "p" }], "excludes": [{ "type": "js", "expr": "x" }] });
    let config =
        json!({ "selections": [{ "frames": [frame], "dynamic": true, "delay": 3 }] }).to_string();
    let schedule = json!({ "type": "INTERVAL", "params": { "interval": 60 } }).to_string();
    let list = read(json!({ "data": [{ "uri": "http://a.test/", "config": config, "schedule": schedule }, { "name": "Lost" }] }).to_string());
    let expected = json!([{ "url": "http://a.test/", "selector": "h1, p", "browser": true, "browser_steps": ["wait 3s"], "interval_seconds": 60 }]);
    assert_eq!((drafts(&list), left_out(&list)), (expected, vec!["excludes", "Lost"]));
}

#[test]
fn both_layouts_of_a_changedetection_backup_give_the_same() {
    let day = json!({ "enabled": true, "start_time": "22:00", "duration": { "hours": "4", "minutes": "30" } });
    let watch = json!({
        "url": "http://a.test/", "title": null, "tags": ["t"], "include_filters": ["#a", "xpath://b"], "subtractive_selectors": ".ad",
        "ignore_text": [r"/\d+ views/"], "time_between_check": { "days": 1, "hours": null, "minutes": 1 }, "filter_text_removed": false,
        "time_schedule_limit": { "enabled": true, "timezone": "Europe/Oslo", "friday": day }, "notification_urls": ["ntfy://own"],
        "conditions": [{ "field": "word_count", "operator": ">", "value": "5" }],
    });
    let tag = json!({ "title": "Shops", "ignore_text": ["Advert"] });
    let settings = |tags| json!({ "application": { "tags": tags, "notification_urls": ["ntfy://all"], "global_ignore_text": ["Cookies"] } });
    let mut packed = Vec::new();
    brotli::BrotliCompress(&mut &b"second"[..], &mut packed, &Default::default()).unwrap();
    let history: [(&str, &[u8]); 3] = [
        ("w/history.txt", b"20,/datastore/w/b.txt.br\n10,a.txt\n30,../../lost.txt\n"),
        ("w/a.txt", b"first"),
        ("w/b.txt.br", &packed),
    ];
    let older = vec![(
        "url-watches.json",
        json!({ "watching": { "w": watch }, "settings": settings(json!({ "t": tag })) }),
    )];
    let current = vec![
        ("url-watches.json", json!({ "watching": { "stale": { "url": "http://stale.test/" } } })),
        ("changedetection.json", json!({ "settings": settings(json!({})) })),
        ("w/watch.json", watch),
        ("t/tag.json", tag),
    ];
    for layout in [older, current] {
        let texts: Vec<_> = layout.iter().map(|(name, json)| (*name, json.to_string())).collect();
        let list = read(zipped(&Vec::from_iter(
            texts.iter().map(|(name, text)| (*name, text.as_bytes())).chain(history),
        )));
        let expected = json!([{
            "url": "http://a.test/", "tags": ["Shops"], "selector": "#a", "xpath": "//b", "exclude": [{ "selector": ".ad" }],
            "ignore_lines": [r"/\d+ views/i", "Cookies"], "report": "additions", "interval_seconds": 86_460,
            "active_days": [5], "active_hours": "22:00-02:30", "time_zone": "Europe/Oslo", "channels": [list.channels[1].0],
        }]);
        assert_eq!((drafts(&list), left_out(&list)), (expected, vec!["conditions", "history"]));
        assert_eq!(set_fields(&list.tags[0].1), json!({ "ignore_lines": ["Advert"] }));
        let channels =
            Value::from_iter(list.channels.iter().map(|(_, channel)| set_fields(channel)));
        assert_eq!(
            channels,
            json!([{ "url": "ntfy://all" }, { "url": "ntfy://own", "only_when_chosen": true }])
        );
        let history: Vec<_> = list.items[0]
            .history
            .iter()
            .map(|version| (version.at.millis(), &*version.text))
            .collect();
        assert_eq!(history, [(10_000, "first"), (20_000, "second")]);
    }
}
