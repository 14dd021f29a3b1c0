//! Limits on work and on results, from both sides. Those on nesting are in `hostile`.

use model::diff::Op;
use page::{Reader, diff, links};
use serde_json::json;

use crate::{fetched, reader, rules};

#[test]
fn the_first_50_000_links_are_read() {
    for (count, read) in [(50_000, 50_000), (50_001, 50_000)] {
        let page: String = (0..count).map(|n| format!("<a href=/{n}>Pier</a>")).collect();
        let found = links(fetched("text/html", &page));
        assert_eq!((found.len(), &*found[read - 1].text), (read, "Pier"));
    }
}

/// What counts as a step is the evaluator's own affair, so these stand a factor from the limit.
#[test]
fn a_query_has_room_for_real_work_and_no_more() {
    let counts_to = |end: usize| {
        let rules = json!({ "jq": format!("reduce range({end}) as $n (0; . + 1)") });
        reader(rules).read(fetched("", "{}")).is_ok()
    };
    assert_eq!([counts_to(5_000), counts_to(1_000_000)], [true, false]);
    let prices = json!(vec![json!({ "price": 2 }); 50_000]).to_string();
    let sum = reader(json!({ "jq": "map(.price) | add" })).read(fetched("", &prices));
    assert_eq!(sum.map(|reading| reading.text), Ok("100000".into()));
    let pairs_up = |paragraphs: usize| {
        let rules = json!({ "xpath": "//p[count(//p) > 1]" });
        reader(rules).read(fetched("", &"<p>a".repeat(paragraphs))).is_ok()
    };
    assert_eq!([pairs_up(400), pairs_up(2_000)], [true, false]);
}

#[test]
fn a_diff_shows_its_first_2_mib() {
    for (bytes, is_cut) in [((2 << 20) - 1, false), ((2 << 20) + 1, true)] {
        assert_eq!(diff("", &"a".repeat(bytes)).truncated, is_cut, "{bytes}");
    }
}

#[test]
fn words_are_marked_in_the_first_mib_of_edited_lines() {
    for (bytes, marks_words) in [((1 << 19) - 100, true), (1 << 19, false)] {
        let text = |end| format!("{} {end}\nSame\nThe pier is {end}", "a".repeat(bytes));
        let diff = diff(&text("open"), &text("shut"));
        let last = diff.hunks.last().and_then(|hunk| hunk.rows.last()).expect("a row");
        assert_eq!(last.spans[0].op == Op::Same, marks_words, "{bytes}");
    }
}

#[test]
fn a_moved_line_is_found_among_40_000() {
    for (lines, words_removed) in [(20_000, 1), (20_001, 20_000)] {
        let rest = Vec::from_iter((1..lines).map(|n| format!("word{n}"))).join("\n");
        let diff = diff(&format!("{rest}\nmoved"), &format!("moved\n{rest}"));
        assert_eq!(diff.words_removed, words_removed);
    }
}

#[test]
fn patterns_have_room_alone_and_together() {
    let compile = |patterns: usize, repeats: usize| {
        let list = vec![format!(r"/\w{{{repeats}}}/"); patterns];
        Reader::new(&rules(json!({ "ignore_lines": list, "trigger": list })))
    };
    assert_eq!([200, 256].map(|repeats| compile(1, repeats).is_ok()), [true, false]);
    let fitting = (64 << 20) / compile(1, 200).expect("room").size_bytes();
    assert_eq!([fitting, fitting + 1].map(|count| compile(count, 200).is_ok()), [true, false]);
}
