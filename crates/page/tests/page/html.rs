//! The text, links, offer and safe copy of HTML pages.

use model::rules::{Amount, Offer};

use crate::{assert_each, fetched, read, text};

#[test]
fn text_reads_as_a_browser_shows_it() {
    let table = [
        (
            "<title> A  &amp; B </title><h1>One</h1>two<br>three<P>four",
            "A & B\nOne\ntwo\nthree\nfour",
        ),
        ("a&nbsp; b\r\n\tc\u{AD}d\u{200B}e\u{3000}f", "a b cde f"),
        ("&lt;&#65;&#x42&#150;&notit; &nope; R&D &", "<AB–¬it; &nope; R&D &"),
        ("1 < 2 <!-- x > y --> <!--> 3<?php ?>", "1 < 2 3"),
        ("<p title='a>b' x=\"<p>\">c", "c"),
        ("a<script>'<p>x</p>'</SCRIPT ><style>b{}</style><template><p>t</template>b", "ab"),
        ("a<script><!-- w('<script>x</script>') --></script>b", "ab"),
        ("<svg><title>icon</title><path/></svg>un<b>break</b><span>able</span>", "unbreakable"),
        ("<span>12</span><span>5</span><a href=#>Home</a><a href=#>news</a>", "12 5 Home news"),
        ("<pre>a  b\nc</pre>", "a b\nc"),
        (
            "<table><tr><td>1<td><td>25<tr><td><p>a</p><td><div>b</div><div>c</div></table>",
            "1 | | 25\na | b\nc",
        ),
        ("<table><tr> <td> 1 </td> <td> 2 </td> </tr></table>", "1 | 2"),
        ("<ul><li hidden>a<li>b</ul><p hidden>c<div>d</div>", "b\nd"),
        ("<select><option>S<option>M</select><input type=submit value=Buy>", "S\nM\nBuy"),
        ("Read <a href=/a>the notes</a> first.", "Read the notes first. ⟨/a⟩"),
        ("<base href=/x/><img alt=Menu src=data:, data-src=m.png>", "[Menu] ⟨/x/m.png⟩"),
        ("<div style='background:url(&quot;/w1.png&quot;)'>Menu</div>", "Menu ⟨/w1.png⟩"),
        ("<div style=display:none>Shown by a script</div>", "Shown by a script"),
        (
            "<p>Write to <a class=__cf_email__ data-cfemail=1071507226>[email protected]</a>.",
            "Write to a@b6.",
        ),
    ];
    assert_each(&table, text);
}

#[test]
fn links_are_resolved_against_the_base() {
    let page = "<meta http-equiv=refresh content='5; URL=next'><a href='a?x=1&amp;y=2#f' rel='me NOFOLLOW'>One <b>two</b></a> no\
                <base href=/b/><a href=#top>Top</a><a href=mailto:a@b>Mail</a><a href=//c.example><img alt=Logo></a>";
    let links = page::links(fetched("text/html", page));
    let links: Vec<_> =
        links.iter().map(|link| (link.url.as_str(), &*link.text, link.nofollow)).collect();
    let wanted = [
        ("https://shop.example/b/next", "", false),
        ("https://shop.example/b/a?x=1&y=2", "One two", true),
        ("https://c.example/", "Logo", false),
    ];
    assert_eq!(links, wanted);
    let page = "<a href=/a>A</a><meta name=robots content='noindex, nofollow'>";
    assert!(page::links(fetched("text/html", page))[0].nofollow);
}

#[test]
fn price_and_stock_come_from_json_ld_microdata_and_open_graph() {
    let json_ld = |json: &str| format!("<script type='application/ld+json'>{json}</script>");
    let pages = [
        json_ld(r#"{"@type":"Product","offers":{"price":"1299.50","priceCurrency":"EUR","availability":"https://schema.org/InStock"}}"#),
        json_ld(r#"{"@graph":[{},{"offers":[{"price":9,"availability":"SoldOut"},
            {"availability":"InStock","priceSpecification":{"price":1299.5,"priceCurrency":"eur"}}]}]}"#),
        json_ld("{broken offer") + "<span itemprop=price><b>1.299,50 €</b></span><meta itemprop=priceCurrency content=EUR>\
            <link itemprop=availability href=http://schema.org/InStock>",
        "<meta property=product:price:amount content='1,299.50'><meta property=og:price:currency content=EUR>\
            <meta property=product:availability content='in stock'>".to_owned(),
    ];
    let wanted = Offer {
        price: Some(Amount::from(1299.5)),
        currency: Some("EUR".into()),
        in_stock: Some(true),
    };
    for page in pages {
        assert_eq!(
            read("text/html", &format!("<h1>Kettle</h1>{page}")).unwrap().offer.as_ref(),
            Some(&wanted),
            "{page}"
        );
    }
    assert_eq!(read("text/html", "<p>€49.90").unwrap().offer, None);
}

#[test]
fn the_pickers_copy_keeps_the_shape_and_nothing_that_runs_or_loads() {
    let page = "<meta http-equiv=refresh content='0;evil'><link rel=stylesheet href=evil><style>p{color:red}</style>\
        <body onload=evil()><script>evil()</script><p id=a class=b onclick=evil()>Text<!-- evil --></p>\
        <a href=javascript:evil()>x</a><img src=evil srcset=evil><iframe srcdoc=evil>evil</iframe>\
        <form action=evil><button formaction=evil>b</button></form><template><script>evil</script></template>\
        <svg><a xlink:href=evil><set to=evil /></a><style>&lt;/style>&lt;img src=evil></style></svg>";
    let copy = page::picker_copy(fetched("text/html", page)).unwrap();
    assert!(!copy.contains("evil"), "{copy}");
    assert!(copy.contains(r#"<script></script><p id="a" class="b">Text</p>"#), "{copy}");
    assert!(copy.contains("p{color:red}") && copy.contains("default-src 'none'"), "{copy}");
}
