//! Merges, deltas and rendering, without a database.

use model::note::NoteFormat;
use notes::merge::{both, merge};
use notes::{Delta, to_html};
use proptest::prelude::*;

#[test]
fn edits_to_different_lines_or_sentences_merge() {
    for (base, ours, theirs, merged) in [
        ("a\nb\nc\n", "A\nb\nc\n", "a\nB\nc\n", "A\nB\nc\n"),
        ("a\nb", "a\nb\nc", "a\nB", "a\nB\nc"),
        ("a\n", "a\nb\n", "a\nc\n", "a\nb\nc\n"),
        ("a\nb\nc", "a\nc", "a\nb\nC", "a\nC"),
        ("One. Two. Three.", "1. Two. Three.", "One. 2. Three.", "1. 2. Three."),
        ("One.", "One. Two.", "1.", "1. Two."),
        ("一。二。", "壱。二。", "一。弐。", "壱。弐。"),
        ("a\nb", "A\nb", "A\nB", "A\nB"),
    ] {
        assert_eq!(merge(base, ours, theirs, both), merged, "{ours:?} and {theirs:?}");
    }
}

#[test]
fn two_edits_of_one_sentence_are_both_kept_whole() {
    let merged =
        merge("a\nBuilt in 1899.\nz", "a\nBuilt in 1900.\nz", "a\nBuilt in 1901.\nz", both);
    assert_eq!(merged, format!("a\n{}z", both("Built in 1900.\n", "Built in 1901.\n")));
}

#[test]
fn markup_is_rendered_and_scripts_are_not() {
    let hostile = "<script>x()</script><img src=x onerror=x()><a href='javascript:x()'>a</a>";
    for format in NoteFormat::ALL {
        let html = to_html(format, hostile);
        assert!(
            !["<script", "<img", "href=\"javascript"].iter().any(|bad| html.contains(bad)),
            "{html}"
        );
    }
    assert!(to_html(NoteFormat::Markdown, "[[A b]]").contains("href=\"/notes/page?title=A%20b\""));
    let html =
        to_html(NoteFormat::Wikitext, "== H ==\n* '''b'''\n** [[pear_tree|pears]]\n{{cite|''x''}}");
    for part in ["<h2>H</h2>", "<ul><li><b>b</b><ul><li><a", "title=Pear%20tree", "{{cite|''x''}}"]
    {
        assert!(html.contains(part), "{part} in {html}");
    }
}

const TEXT: &str = "(a|é|日|\\. |\n|a longer line, which is worth a copy of its own\n){0,24}";

proptest! {
    #[test]
    fn a_delta_rebuilds_its_text(old in TEXT, new in TEXT) {
        prop_assert_eq!(Delta::between(&old, &new).apply(&old), Some(new));
    }

    #[test]
    fn a_merge_with_no_other_change_is_the_edit(base in TEXT, edit in TEXT) {
        prop_assume!(!base.is_empty());
        prop_assert_eq!(&merge(&base, &edit, &base, both), &edit);
        prop_assert_eq!(&merge(&base, &base, &edit, both), &edit);
        prop_assert_eq!(&merge(&base, &edit, &edit, both), &edit);
    }

    #[test]
    fn what_either_side_adds_survives(base in TEXT, parts in [TEXT, TEXT, TEXT, TEXT]) {
        let [a, b, c, d] = parts;
        let merged = merge(&base, &format!("{a}OURS{b}"), &format!("{c}THEIRS{d}"), both);
        prop_assert!(merged.contains("OURS") && merged.contains("THEIRS"), "{}", merged);
    }

    #[test]
    fn any_wikitext_renders(text in "([=*#:'{}<é\n ]|\\[|\\]|http|nowiki>){0,40}") {
        to_html(NoteFormat::Wikitext, &text);
    }
}
