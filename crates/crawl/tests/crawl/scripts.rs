use std::sync::Arc;

use crawl::script::{Answers, Halt, Kept, Script, Verdict};

use crate::see;

fn run(source: &str) -> Result<Verdict, Halt> {
    let page = see("<title>T</title><a href=/a>yes</a><a href=/b>no</a><img src=c.png>");
    Script::compile(source).unwrap().judge(Arc::new(page), 0, Answers::default(), |_| true)
}

#[test]
fn a_script_chooses_links_and_results() {
    let verdict = run(r#"
        fn follow(page, link) { if link.text == "yes" { 7 } else { false } }
        fn keep(page) { let kept = [page.title]; for o in page.objects { if o.is_a("image") { kept.push(o) } } kept }"#)
    .unwrap();
    assert_eq!(verdict.follow, [Some(7), None, None]);
    let kept = verdict.kept.unwrap();
    assert!(
        matches!(&kept[..], [Kept::Page { note }, Kept::Object(image)] if note == "T" && image.kind.name == "png")
    );
}

#[test]
fn a_question_stops_it_even_inside_try() {
    let asked = run(r#"fn keep(page) { try { ask(`${page.title}?`) } catch { true } }"#);
    assert_eq!(asked.unwrap_err(), Halt::Question("T?".into()));
}

#[test]
fn it_is_limited_in_time_and_memory() {
    for (body, cause) in [
        ("loop {}", "a second"),
        ("let s = \"x\"; loop { s += s }", "string"),
        ("keep(page)", "overflow"),
        ("sleep(60)", "sleep"),
    ] {
        let halt = run(&format!("fn keep(page) {{ {body} }}")).unwrap_err();
        assert!(
            matches!(&halt, Halt::Failed(mistake) if mistake.message.contains(cause)),
            "{halt:?}"
        );
    }
}

#[test]
fn it_may_hold_as_much_as_is_allowed_and_no_more() {
    type Body = fn(usize) -> String;
    let limits: [(usize, Body); 3] = [
        // `page` is one of them.
        (64, |n| (1..n).map(|n| format!("let v{n} = 0;")).collect()),
        (1 << 20, |n| format!("let text = \"\"; text.pad({n}, 'a');")),
        (100_000, |n| format!("let list = []; list.pad({n}, 0);")),
    ];
    for (limit, body) in limits {
        for size in [limit, limit + 1] {
            let source = format!("fn keep(page) {{ {} true }}", body(size));
            let runs = Script::compile(&source).is_ok() && run(&source).is_ok();
            assert_eq!(runs, size == limit, "{size}");
        }
    }
}

#[test]
fn mistakes_and_imports_are_refused_with_their_place() {
    let refusal =
        |source: &str| Script::compile(source).err().map(|mistake| (mistake.line, mistake.column));
    assert_eq!(refusal("fn keep(page) {\n  pgae.title\n}"), Some((2, 3)));
    assert_eq!(refusal("fn keep(page) {\nimport \"x\" as x; }"), Some((2, 1)));
    assert_eq!(refusal("fn keep(page) {\n  page.titel\n}"), Some((2, 8)));
    assert_eq!(refusal("fn keep(page) {\n  aks(page.url)\n}"), Some((2, 3)));
    assert_eq!(refusal("fn keep(page) { page.objects.get(5).text }"), None);
    assert_eq!(refusal("fn follow(link) { true }"), Some((1, 1)));
}
