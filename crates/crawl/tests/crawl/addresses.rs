use crawl::address::key;
use crawl::frontier::{Frontier, Lead, Step};

fn links(urls: impl IntoIterator<Item = String>) -> Vec<Lead> {
    urls.into_iter()
        .map(|url| Lead { url, text: String::new(), step: Step::Link, promise: 0 })
        .collect()
}

/// How many pages are visited, up to 1,000, where page `n` links only to page `n + 1`.
fn chain_length(page: impl Fn(usize) -> String) -> usize {
    let mut frontier = Frontier::new(5000, false);
    frontier.start(&format!("http://a.test{}", page(0)));
    let visit = |n: &usize| {
        let Some(turn) = frontier.next_turn() else { return false };
        frontier.release(turn.id);
        frontier.record(turn.id, &links([format!("http://a.test{}", page(*n))]), false);
        true
    };
    (1..=1000).take_while(visit).count()
}

#[test]
fn sessions_tracking_and_order_make_no_new_page() {
    let same =
        |a: &str, b: &str| key(&format!("http://a.test{a}")) == key(&format!("http://a.test{b}"));
    assert!(same("/p", "/p;jsessionid=A1?PHPSESSID=9&utm_source=x"));
    assert!(same("/~p?a=1&b=2", "/%7Ep?b=2&a=1&a=1&sid=0123456789abcdef"));
    for (a, b) in [("/p?sid=1", "/p?sid=2"), ("/a/b", "/a%2Fb"), ("/p", "/p/"), ("/p", "/P")] {
        assert!(!same(a, b), "{a} and {b}");
    }
}

#[test]
fn traps_end_and_long_series_do_not() {
    assert_eq!(chain_length(|n| format!("/c/{}/{:02}/", 2000 + n / 12, n % 12 + 1)), 25);
    assert_eq!(chain_length(|n| format!("/events?month={n}")), 25);
    assert_eq!(chain_length(|n| "/a/b".repeat(n + 1)), 3);
    assert_eq!(chain_length(|n| (0..=n).map(|part| format!("/{part}")).collect()), 31);
    assert_eq!(chain_length(|n| (0..n).fold("/p?".into(), |url, x| format!("{url}&sort={x}"))), 7);
    assert_eq!(chain_length(|n| format!("/list?page={n}")), 1000);
    assert_eq!(chain_length(|n| format!("/2020/05/story-{n}")), 1000);
}

#[test]
fn a_shorter_route_found_late_reaches_what_was_cut_off() {
    let url = |name: &str| format!("http://{name}.test/");
    let mut frontier = Frontier::new(2, true);
    frontier.start(&url("slow"));
    frontier.start(&url("fast"));
    let slow = frontier.next_turn().unwrap();
    for next in ["middle", "target", "beyond"] {
        let turn = frontier.next_turn().unwrap();
        frontier.release(turn.id);
        frontier.record(turn.id, &links([url(next)]), false);
    }
    assert!(frontier.next_turn().is_none());
    frontier.release(slow.id);
    frontier.record(slow.id, &links([url("target")]), false);
    let turn = frontier.next_turn().unwrap();
    assert_eq!((turn.url, turn.depth), (url("beyond"), 2));
}

#[test]
fn what_a_public_page_links_to_may_only_be_public() {
    let mut frontier = Frontier::new(1, false);
    frontier.start("http://a.test/");
    let start = frontier.next_turn().unwrap();
    frontier.release(start.id);
    frontier.record(start.id, &links(["http://b.test/".into()]), true);
    assert_eq!((start.public_only, frontier.next_turn().unwrap().public_only), (false, true));
}
