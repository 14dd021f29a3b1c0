#![allow(clippy::unwrap_used)]

use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use proptest::prelude::*;
use xmlql::{Comparison, Constraint, Document, Error, Field, Limits, Query};

const MANUAL: &str = include_str!("../../../docs/xml-ql.md");

fn limits() -> Limits<'static> {
    static NEVER: AtomicBool = AtomicBool::new(false);
    Limits {
        rows: 100_000,
        output_bytes: 1 << 20,
        deadline: Instant::now() + Duration::from_secs(60),
        cancelled: &NEVER,
    }
}

/// Also checks that going by way of parts gives the same.
fn run_within(query: &str, documents: &[(&str, &str)], limits: Limits) -> Result<String, Error> {
    let parsed =
        Vec::from_iter(documents.iter().map(|(name, xml)| (name, Document::parse(xml).unwrap())));
    let find = |wanted: &str| {
        parsed.iter().find(|(name, _)| **name == wanted).map(|(_, document)| document)
    };
    let query = Query::parse(query)?;
    let (answer, _) = query.answer(&find, limits)?;
    let parts = query.parts(&find, limits)?;
    assert_eq!(query.combine(&Vec::from_iter(&parts), limits)?, answer);
    Ok(answer)
}

fn run(query: &str, xml: &str) -> String {
    let answer = run_within(query, &[("d", xml)], limits()).unwrap();
    answer.replace("<results>", "").replace("</results>", "").replace("<results/>", "")
}

#[test]
fn every_example_in_the_manual_gives_its_answer() {
    let examples =
        MANUAL.split("## 3. Examples").nth(1).unwrap().split("### Queries that").next().unwrap();
    let blocks = Vec::from_iter(
        examples.split("```").skip(1).step_by(2).map(|block| block.trim_start_matches("xml")),
    );
    let documents = [("db.xml", blocks[0]), ("staff.xml", blocks[1])];
    assert_eq!(blocks.len(), 2 + 2 * 12);
    for example in blocks[2..].chunks(2) {
        let expected: String = example[1].lines().map(str::trim).collect();
        assert_eq!(
            run_within(example[0], &documents, limits()).unwrap(),
            expected,
            "{}",
            example[0]
        );
    }
}

#[test]
fn refusals_give_the_place_and_the_reason() {
    for (query, expected) in [
        (r#"WHERE <news> $b </title> IN "d" CONSTRUCT <r> $b </>"#, "column 17: the end tag"),
        (
            "WHERE <news> $b </> IN \"d\"\nCONSTRUCT <é> $c </>",
            "Line 2, column 15: no pattern binds `$c`",
        ),
        ("WHERE <title> $t </> IN $b CONSTRUCT <r> $t </>", "column 25: `$b` is used as a source"),
        (r#"WHERE <news> $b </> IN "d""#, "CONSTRUCT, but the query ends"),
        (r#"<a.b> $b </a> IN "d" CONSTRUCT $b"#, "ends with `</>`"),
        (r#"<a> $b </> IN "d CONSTRUCT $b"#, "never closed"),
        (r#"<a> $b </> IN "d" CONSTRUCT <r x="1" x=$b/>"#, "given twice"),
        (r#"<a> $b </> IN "d" CONSTRUCT <$b/>"#, "column 30: “two words” is not an XML name"),
        (
            r#"<a/> IN "d" CONSTRUCT <r> { <a> $b </> IN "d" CONSTRUCT $b } $b </>"#,
            "no pattern binds",
        ),
        (&"<a>".repeat(100), "nested at most"),
    ] {
        let error =
            run_within(query, &[("d", "<a>two words</a>")], limits()).unwrap_err().to_string();
        assert!(error.contains(expected), "{query}: {error}");
    }
}

#[test]
fn the_finer_rules_hold() {
    let numbers =
        "<d><n>10</n><n>b</n><n>-2</n><n>9.50</n><n>-10</n><n>1e3</n><n>9.5</n><n>-0</n></d>";
    let nested = "<a><a><b>1</b></a><b>2</b></a>";
    for (query, xml, expected) in [
        (
            r#"<n>$n</> IN "d" ORDER-BY $n CONSTRUCT $n " ""#,
            numbers,
            "-10 -2 -0 9.50 9.5 10 1e3 b ",
        ),
        (
            r#"<n>$n</> IN "d", $n > 9 ORDER_BY $n descending CONSTRUCT $n ";""#,
            numbers,
            "b;1e3;10;9.50;9.5;",
        ),
        (r#"$n IN {0, "b"} <n>$n</> IN "d" CONSTRUCT $n"#, numbers, "b-0"),
        (
            r#"<n>$n</> IN "d", $n > 9007199254740992 CONSTRUCT $n"#,
            "<n>9007199254740993</n>",
            "9007199254740993",
        ),
        (r#"<a*.a*.b>$b</> IN "d" CONSTRUCT $b"#, nested, "12"),
        (r#"<$*><$*.b>$b</></> IN "d" CONSTRUCT $b"#, nested, "12"),
        (r#"<a><a?><b>$b</></></> IN "d" CONSTRUCT $b"#, nested, "21"),
        (r#"<a/> ELEMENT_AS $e IN "d", <a.b>$b</> IN $e CONSTRUCT $b"#, nested, "121"),
        (r#"<$t/> IN "d", <$>$x</> IN $t CONSTRUCT $x"#, nested, ""),
        (
            r#"<d><n>$x</><m>$x</></> IN "d" CONSTRUCT $x"#,
            "<d><n>04</n><n>5</n><m>4</m><m>4.0</m></d>",
            "04",
        ),
        (
            r#"<n>$x</> <m>$y</> IN "d", $y = $x CONSTRUCT $x $y"#,
            "<d><n>04</n><n>5</n><m>4</m></d>",
            "044",
        ),
        (
            r#"<p>$p</> IN "d" CONSTRUCT <q t=$p>$p</>"#,
            "<p><b>a</b>\n<i>b</i> c<!--x-->d</p>",
            "<q t=\"a b cd\"><b>a</b>\n<i>b</i> cd</q>",
        ),
        (
            r#"<p>$p</> IN "d" CONSTRUCT <q t=$p>$p " &#60;" a &amp; b</>"#,
            "<p><![CDATA[<b>\"]]></p>",
            "<q t=\"&lt;b&gt;&quot;\">&lt;b&gt;\" &lt;a &amp; b</q>",
        ),
        (
            r#"<p>$p</> IN "d" CONSTRUCT $p"#,
            "<!DOCTYPE p [<!ENTITY e SYSTEM \"file:///x\">]><p>&e;</p>",
            "&amp;e;",
        ),
        (
            r#"<n k=$k>$n</> IN "d" CONSTRUCT <g ID=G($k) k=$k>$n<v>$n</></> <x/>"#,
            "<d><n k='1'>a</n><n k='01'>b</n></d>",
            "<g k=\"1\">a<v>a</v><v>b</v></g><x/><x/>",
        ),
        (
            r#"<where in="in">construct</> IN "d" CONSTRUCT somewhere "where""#,
            "<where in='in'>construct</where>",
            "somewherewhere",
        ),
        (r#"<a/> IN "other" CONSTRUCT x"#, "<a/>", ""),
    ] {
        assert_eq!(run(query, xml), expected, "{query}");
    }
}

#[test]
fn order_and_grouping_hold_over_several_engines() {
    let query = Query::parse(
        r#"<n k=$k>$n</> IN "d" ORDER-BY $n CONSTRUCT <g ID=G($k)><k ID=K()>$k</><v>$n</></>"#,
    )
    .unwrap();
    let documents = ["<d><n k='a'>3</n><n k='b'>10</n></d>", "<d><n k='b'>2</n><n k='a'>4</n></d>"]
        .map(|xml| Document::parse(xml).unwrap());
    let parts = Vec::from_iter(
        documents.iter().flat_map(|document| query.parts(&|_| Some(document), limits()).unwrap()),
    );
    let expected =
        "<results><g><k>b</k><v>2</v><v>10</v></g><g><k>a</k><v>3</v><v>4</v></g></results>";
    assert_eq!(query.combine(&Vec::from_iter(&parts), limits()).unwrap(), expected);
}

#[test]
fn a_runaway_query_is_stopped_with_the_reason() {
    let xml = format!("<d>{}</d>", "<n>1</n>".repeat(300));
    let stop = |query, limits| run_within(query, &[("d", &xml)], limits).unwrap_err().reason;
    assert!(
        stop(r#"<n>$a</> <n>$b</> <n>$c</> IN "d" CONSTRUCT x"#, limits())
            .contains("more than 100000 rows")
    );
    assert!(
        stop(r#"<d>$d</> <n>$a</> <n>$b</> IN "d" CONSTRUCT <g ID=G($a)>$d</>"#, limits())
            .contains("larger than")
    );
    let endless = r#"<n>$a</> <n>$b</> <n>$c</> <n>$e</> <n>$f</> IN "d", $a < $f CONSTRUCT x"#;
    assert!(stop(endless, Limits { deadline: Instant::now(), ..limits() }).contains("time limit"));
}

#[test]
fn conditions_are_pushed_down_only_where_that_is_safe() {
    let constraints = |query: &str| Query::parse(query).unwrap().constraints("t", "table", "row");
    let constraint = |field, comparison, values: &[&str]| Constraint {
        field,
        comparison,
        values: values.iter().map(|v| v.to_string()).collect(),
    };
    assert_eq!(
        constraints(
            r#"<row id="7"><a>$a</><b>$b</></> IN "t", 5 < $a, $b IN {x}, $a = 1 OR $b = 2 CONSTRUCT $a"#
        ),
        [
            constraint(Field::Attribute("id".into()), Comparison::Equal, &["7"]),
            constraint(Field::Child("a".into()), Comparison::Greater, &["5"]),
            constraint(Field::Child("b".into()), Comparison::Equal, &["x"]),
        ]
    );
    for query in [
        r#"<row><a>1</></> IN "t" CONSTRUCT <r>{ <row><a>$a</></> IN "t" CONSTRUCT $a }</>"#,
        r#"<table><row><a>1</></></> ELEMENT_AS $all IN "t" CONSTRUCT $all"#,
        r#"<row><a>$a</></> IN "t", NOT $a = 1 CONSTRUCT $a"#,
    ] {
        assert_eq!(constraints(query), [], "{query}");
    }
}

proptest! {
    #[test]
    fn no_query_panics(words in prop::collection::vec(prop::sample::select(vec![
        "<a>", "<a", "<$*>", "<$t>", "</>", "/>", ">", "$t", "$b", "\\$", " IN ", "\"d\"", "\"", ",", "{", "}", "(", ")", "é", "‘’",
        " where ", " CONSTRUCT ", " ORDER-BY ", " ID=F(", " ELEMENT_AS ", " NOT ", "=", "-1.", "&#x0;", "<a>$b</> IN \"d\" ",
    ]), 0..14)) {
        _ = run_within(&words.concat(), &[("d", "<a>x<a>1</a></a>")], limits());
    }

    #[test]
    fn an_indexed_join_gives_the_rows_of_nested_loops(left in prop::collection::vec(0..9_u8, 0..30), right in prop::collection::vec(0..9_u8, 0..30)) {
        let list = |tag: &str, keys: &[u8]| String::from_iter(keys.iter().enumerate().map(|(n, key)| format!("<{tag} n='{n}'>{key}</{tag}>")));
        let pairs = left.iter().enumerate().flat_map(|(l, key)| right.iter().enumerate().filter(move |(_, other)| *other == key).map(move |(r, _)| format!("{l}:{r};")));
        let answer = run(r#"<l n=$l>$k</> <r n=$r>$k</> IN "d" CONSTRUCT $l : $r ;"#, &format!("<d>{}{}</d>", list("l", &left), list("r", &right)));
        prop_assert_eq!(answer, String::from_iter(pairs));
    }
}

#[test]
fn sort_keys_count_against_memory() {
    let table = format!("<table>{}</table>", "<row>some text</row>".repeat(1000));
    let query = r#"WHERE <table><row>$r</></> CONTENT_AS $all IN "t" ORDER-BY $all CONSTRUCT <x/>"#;
    let refusal = run_within(query, &[("t", &table)], limits()).unwrap_err();
    assert!(refusal.to_string().contains("too much memory"), "{refusal}");
}
