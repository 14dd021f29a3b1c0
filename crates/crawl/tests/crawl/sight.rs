use std::io::Write;

use crawl::sight::{Relation, Sight};

use crate::{see, see_as};

fn objects(sight: &Sight) -> Vec<String> {
    let line = |o: &crawl::sight::Object| {
        format!("{} {}", o.kind.name, o.url.replace("http://site.test", ""))
    };
    sight.objects.iter().map(line).collect()
}

#[test]
fn objects_keep_the_order_of_the_page_and_have_types() {
    let sight = see(
        r##"<title> A &amp; B </title><link rel="Alternate home" type="application/rss+xml" href=/feed>
        <p>One<b>word</b></p><p>two
          lines<script>no()</script><A HREF="next#part">the <i>next</i> page</A><img src=a.JPG alt=Cat>
        <video><source src=/clip type=video/webm></video><audio src=/radio></audio><a href=x.pdf></a>
        <a href="rtsp://cam.test/1"></a><a href="#top"></a><a href="javascript:go()"></a>"##,
    );
    let expected = [
        "rss /feed",
        "link /dir/next",
        "jpeg /dir/a.JPG",
        "webm /clip",
        "audio /radio",
        "pdf /dir/x.pdf",
        "live rtsp://cam.test/1",
    ];
    assert_eq!(objects(&sight), expected);
    assert_eq!((&*sight.title, sight.text.trim()), ("A & B", "Oneword two lines the next page"));
    assert_eq!((&*sight.objects[1].text, &*sight.objects[2].text), ("the next page", "Cat"));
}

#[test]
fn the_first_base_applies_even_to_links_before_it() {
    let sight = see("<a href=a></a><base href=/other/><base href=/late/><a href=b></a>");
    assert_eq!(objects(&sight), ["link /other/a", "link /other/b"]);
}

#[test]
fn an_address_in_srcset_may_hold_commas() {
    let sight = see(r#"<img src=/a.png srcset="/a.png, /w_20,h_30/b.png 2x,/c.png 300w">"#);
    assert_eq!(objects(&sight), ["png /a.png", "png /w_20,h_30/b.png", "png /c.png"]);
}

#[test]
fn nofollow_is_found_among_other_values() {
    let sight = see(r#"<a rel="noopener NoFollow" href=a></a><a rel=nofollower href=b></a>"#);
    assert_eq!(
        [sight.objects[0].nofollow, sight.objects[1].nofollow, sight.nofollow],
        [true, false, false]
    );
    assert!(see("<meta name=ROBOTS content='index,nofollow'>").nofollow);
}

#[test]
fn meta_refresh_is_read_in_its_usual_spellings() {
    for content in ["0;url=/to?a=b", "5; URL = '/to?a=b'", "1,/to?a=b"] {
        let sight = see(&format!(r#"<meta http-equiv=Refresh content="{content}">"#));
        assert_eq!(objects(&sight), ["link /to?a=b"], "{content}");
        assert_eq!(sight.objects[0].relation, Relation::Refresh);
    }
    assert!(see("<meta http-equiv=refresh content=30>").objects.is_empty());
}

#[test]
fn a_sitemap_is_known_by_its_content() {
    let xml = "\u{feff}\n<?xml version='1.0'?><urlset><url><loc> http://site.test/a?x=1&amp;y=2 </loc>
        <image:loc>http://site.test/i</image:loc></url><url><loc><![CDATA[http://site.test/b]]></loc></url></urlset>";
    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    zipped.write_all(xml.as_bytes()).unwrap();
    let list = b"http://site.test/a?x=1&y=2\r\nhttp://site.test/b\r\n";
    for body in [xml.as_bytes(), &zipped.finish().unwrap(), list] {
        for label in ["text/html", "text/plain", "application/octet-stream"] {
            assert_eq!(objects(&see_as(label, body)), ["link /a?x=1&y=2", "link /b"], "{label}");
        }
    }
}
