use std::time::Duration;

use crawl::robots_txt::Rules;

#[test]
fn rules_are_chosen_and_matched_as_rfc_9309_says() {
    let groups = "Disallow: /early\nUser-agent: *\nDisallow: /\nuser-agent: OurBot/2\n\nUser-agent: other\n\
                  Disallow: /one\nUser-agent: third\nDisallow: /three\nUSER-AGENT: ourbot\rDISALLOW: /two # why";
    let patterns = "\u{feff}User-agent: *\nDisallow: /shop\nAllow: /shop/open\nDisallow: /*.csv$\nDisallow: /tie\n\
                    Allow: /tie\nDisallow: /caf\u{e9}\nDisallow: /%7euser\nDisallow: /a%2Fb\nDisallow:";
    #[rustfmt::skip]
    let cases = [
        (groups, "/early", true), (groups, "/one", false), (groups, "/two", false), (groups, "/three", true),
        (patterns, "/shopping", false), (patterns, "/Shop", true), (patterns, "/shop/open/1", true),
        (patterns, "/a.csv.csv", false), (patterns, "/a.csv?x", true), (patterns, "/tie", true),
        (patterns, "/caf%c3%a9", false), (patterns, "/~user", false), (patterns, "/a/b", true),
        ("User-agent: *\nDisallow: /", "/robots.txt", true), ("User-agent: Our\nDisallow: /", "/", true),
    ];
    for (file, target, allowed) in cases {
        assert_eq!(Rules::read(file.as_bytes(), "OurBot").allow(target), allowed, "{target}");
    }
}

#[test]
fn the_crawl_delay_is_that_of_the_agents_group() {
    let file = b"User-agent: *\nCrawl-delay: 9\nDisallow:\nUser-agent: a\nCrawl-delay: 0.5\nCrawl-delay: -1";
    assert_eq!(Rules::read(file, "a").delay, Duration::from_millis(500));
    assert_eq!(Rules::read(file, "b").delay, Duration::from_secs(9));
}

#[test]
fn the_first_512_kib_are_read() {
    let (first, last) = ("User-agent: *\n", "\nDisallow: /");
    for (bytes, is_allowed) in [(512 << 10, false), ((512 << 10) + 1, true)] {
        let file = [first, &"#".repeat(bytes - first.len() - last.len()), last].concat();
        assert_eq!(Rules::read(file.as_bytes(), "a").allow("/page"), is_allowed);
    }
}
