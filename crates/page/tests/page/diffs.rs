//! Word diffs, their excerpts, and the ignore rules proposed from them.

use model::diff::{Diff, Op, Span};
use model::rules::Rules;
use page::{Reader, diff, propose_ignores};
use proptest::prelude::*;

fn marked(diff: &Diff) -> String {
    let mark = |span: &Span| match span.op {
        Op::Same => span.text.clone(),
        Op::Added => format!("[+{}]", span.text),
        Op::Removed => format!("[-{}]", span.text),
    };
    let rows = diff.hunks.iter().flat_map(|hunk| &hunk.rows);
    rows.map(|row| row.spans.iter().map(mark).collect::<String>()).collect::<Vec<_>>().join("\n")
}

/// Applies a diff to the old text, checking each line that it claims was there.
fn patched(old: &str, diff: &Diff) -> String {
    let (old, mut new, mut at) = (old.lines().collect::<Vec<_>>(), Vec::new(), 0);
    for hunk in &diff.hunks {
        new.extend(old[at..hunk.old_line as usize - 1].iter().map(|line| line.to_string()));
        at = hunk.old_line as usize - 1;
        assert_eq!(hunk.new_line as usize, new.len() + 1);
        for row in &hunk.rows {
            if row.before().next().is_some() {
                assert_eq!(row.before().map(|span| &*span.text).collect::<String>(), old[at]);
                at += 1;
            }
            new.extend(
                row.after().next().map(|_| row.after().map(|span| &*span.text).collect::<String>()),
            );
        }
    }
    new.extend(old[at..].iter().map(|line| line.to_string()));
    new.join("\n")
}

#[test]
fn edits_are_marked_word_by_word() {
    let table = [
        (
            "Now €49.90, until 17:00.",
            "Now €44.90, until 17:00.",
            "Now €[-49.90][+44.90], until 17:00.",
            (1, 1),
        ),
        (
            "休館日は毎週月曜日です",
            "休館日は毎週火曜日です",
            "休館日は毎週[-月][+火]曜日です",
            (1, 1),
        ),
        (
            "Dogs are very welcome here",
            "Dogs are not admitted here",
            "Dogs are [-very welcome][+not admitted] here",
            (2, 2),
        ),
        ("Get it ⟨/v1.2⟩", "Get it ⟨/v1.3⟩", "Get it [-⟨/v1.2⟩][+⟨/v1.3⟩]", (1, 1)),
        ("Oak costs 7", "New: elm\nOak costs 8", "[+New: elm]\nOak costs [-7][+8]", (3, 1)),
        ("", "a b", "[+a b]", (2, 0)),
        ("same", "same", "", (0, 0)),
    ];
    for (old, new, wanted, counts) in table {
        let diff = diff(old, new);
        assert_eq!((&*marked(&diff), (diff.words_added, diff.words_removed)), (wanted, counts));
    }
}

#[test]
fn distant_changes_get_hunks_of_their_own_with_context() {
    let diff = diff("a\nb\nc\nd\ne\nf\ng\nh", "A\nb\nc\nd\ne\nf\ng\nH");
    assert_eq!(marked(&diff), "[-a][+A]\nb\nc\nf\ng\n[-h][+H]");
    assert_eq!(diff.hunks.iter().map(|hunk| hunk.old_line).collect::<Vec<_>>(), [1, 6]);
}

#[test]
fn an_excerpt_shows_the_change_and_little_else() {
    let line = |price| format!("Title\n{}costs {price} now ⟨/a⟩", "very ".repeat(100));
    let excerpt = diff(&line(7), &line(8)).excerpt(120);
    assert_eq!(excerpt.to_string(), "- … very very costs 7 now\n+ … very very costs 8 now\n");
}

#[test]
fn a_huge_diff_is_counted_in_full_and_kept_in_part() {
    let lines =
        |step: usize| (0..60_000).map(|n| (n * step).to_string()).collect::<Vec<_>>().join("\n");
    let diff = diff(&lines(2), &lines(3));
    assert!(diff.truncated);
    assert_eq!((diff.words_added, diff.words_removed), (40_000, 40_000));
}

#[test]
fn a_proposed_rule_covers_later_values_and_spares_the_rest() {
    let table = [
        [
            "Queue: 12 waiting. Fee 5",
            "Queue: 7 waiting. Fee 5",
            "Queue: 1,204 waiting. Fee 5",
            "Queue: 7 waiting. Fee 6",
        ],
        [
            "Tip: oil the chain\nA",
            "Tip: keep tyres firm\nA",
            "Tip: mind (the) gap\nA",
            "Tip: oil the chain\nB",
        ],
        ["Build a1f3 of app", "Build 9c2e of app", "Build beef of app", "Build a1f3 of site"],
        ["Random ⟨/p/1⟩", "Random ⟨/p/two⟩", "Random ⟨/p/3⟩", "Latest ⟨/p/1⟩"],
        ["⟨/hero/1.png⟩", "⟨/hero/2.png⟩", "⟨/hero/x.png⟩", "⟨/menu/1.png⟩"],
        ["A", "A\n3 people bought this", "A\n12 people bought this", "A\n3 left"],
        ["17\n49", "18\n49", "17\n49", "17\n44"],
    ];
    for [first, second, later, edited] in table {
        let mut rules = Rules::default();
        propose_ignores(first, second).iter().for_each(|proposal| rules.accept(proposal));
        let reader = Reader::new(&rules).unwrap();
        let [first, second, later, edited] =
            [first, second, later, edited].map(|text| reader.refilter(text));
        assert!(
            first == second && first == later && first != edited,
            "{rules:?}: {first} / {later} / {edited}"
        );
    }
}

proptest! {
    #[test]
    fn a_diff_rebuilds_the_new_text_and_its_excerpt_fits(
        old in prop::collection::vec("[ab1.月é]( ?[ab1.月é]){0,5}( ⟨/[ab]⟩)?", 0..14),
        new in prop::collection::vec("[ab1.月é]( ?[ab1.月é]){0,5}( ⟨/[ab]⟩)?", 0..14),
        room in 0..60_usize,
    ) {
        let (old, new) = (old.join("\n"), new.join("\n"));
        let diff = diff(&old, &new);
        prop_assert_eq!(patched(&old, &diff), new);
        let excerpt = diff.excerpt(room);
        let spans = excerpt.changed_rows().flat_map(|row| &row.spans);
        prop_assert!(spans.map(|span| span.text.chars().count()).sum::<usize>() <= room);
    }
}
