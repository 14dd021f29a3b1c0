use crawl::export::Format;
use crawl::query::Query;
use crawl::sight::Sight;
use model::robot::{Finding, Report};

use crate::see;

fn chooses(query: &str, page: &Sight) -> bool {
    query.parse::<Query>().unwrap().judge(page).is_some()
}

/// From `v a5 i`: a video, an audio file of 5 bytes, and an image.
fn page_of(objects: &str) -> Sight {
    let extension = |name: &str| ["mp4", "mp3", "gif"]["vai".find(&name[..1]).unwrap()];
    let mut page = see(&String::from_iter(
        objects.split(' ').map(|name| format!("<a href={name}.{}></a>", extension(name))),
    ));
    for (object, name) in page.objects.iter_mut().zip(objects.split(' ')) {
        object.size = name[1..].parse().ok();
    }
    page
}

#[test]
fn keywords_combine_with_and_or_not() {
    let page = see("<title>Jazz club</title><p>A DOUBLE\n bass, pianos and a list. 東京都");
    for query in [
        "jazz bass",
        "rock or jazz and not drums",
        "\"double bass\"",
        "piano*",
        "title:club",
        "title:\"jazz club\"",
        "url:/dir/",
        "\"list\"",
        "東京",
        "",
    ] {
        assert!(chooses(query, &page), "{query}");
    }
    for query in ["piano", "(rock or jazz) and drums", "not jazz", "title:bass", "\"bass double\""]
    {
        assert!(!chooses(query, &page), "{query}");
    }
}

#[test]
fn the_snippet_shows_the_match_as_it_is_written() {
    let page = see(&format!("<p>{} the Needle {}", "İİ ".repeat(300), "hay ".repeat(300)));
    let found = "needle".parse::<Query>().unwrap().judge(&page).unwrap();
    assert!(
        found.snippet.contains("the Needle hay") && found.snippet.len() < 260,
        "{}",
        found.snippet
    );
}

#[test]
fn order_types_and_sizes_can_be_asked_in_plain_words() {
    let (next_to, rising) = (
        "a video directly followed by an audio file",
        "a video followed by at least three audio files of increasing size",
    );
    #[rustfmt::skip]
    let cases = [
        (next_to, "i v a", true), (next_to, "v i a", false), (next_to, "a v", false), (next_to, "v i v a", true),
        (rising, "v a1 i a2 a3", true), (rising, "v a9 a1 a2 a3", true), (rising, "v a1 a2 a2", false),
        (rising, "a1 v a2 a3", false), (rising, "v a1 a a3", false),
        ("video directly followed by 2 audio of decreasing size", "v a2 a1", true),
        ("video directly followed by 2 audio of decreasing size", "v a1 a3 a2", false),
        ("has mpeg or jpeg or gif", "a i", true), ("has mpeg or jpeg or gif", "a", false),
        ("has mp3 over 1.5 kB", "a1501", true), ("has mp3 over 1.5kB", "a1500", false),
        ("has 2 images named i7 and not has video", "i7 i70", true),
    ];
    for (query, objects, expected) in cases {
        assert_eq!(chooses(query, &page_of(objects)), expected, "{query} in {objects}");
    }
}

#[test]
fn a_mistake_has_its_line_and_column() {
    let deep = "(".repeat(2000);
    for (query, place) in [
        ("é and\n  (b or", (2, 8)),
        ("a \"b", (1, 3)),
        ("list cats", (1, 6)),
        ("has gif over big", (1, 14)),
        ("a ) b", (1, 3)),
        (&deep, (1, 34)),
    ] {
        let mistake = query.parse::<Query>().unwrap_err();
        assert_eq!((mistake.line, mistake.column), place, "{mistake}");
    }
}

#[test]
fn exports_keep_a_pages_text_as_text() {
    let rows = [Finding {
        url: "http://a.test/\"".into(),
        title: "=1+<b>".into(),
        kind: "gif".into(),
        ..Finding::default()
    }];
    let write = |format: Format| {
        String::from_utf8(format.write("t", Report::Pictures, &rows).unwrap()).unwrap()
    };
    assert!(write(Format::Csv).contains(",'=1+<b>,gif,"));
    let html = write(Format::Html);
    assert!(html.contains("src=\"http://a.test/&quot;\"") && html.contains("=1+&lt;b&gt;"));
}
