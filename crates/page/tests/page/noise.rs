//! Noise that must be set aside, and content that looks like it and must not be.

use model::rules::NoiseKind;
use serde_json::json;

use crate::{assert_each, assert_none, fetched, reader, text, text_under};

/// Expands `a {x¦y} b` into `a x b` and `a y b`, and reads each as part of a page.
fn versions(template: &str) -> Vec<String> {
    let (before, rest) = template.split_once('{').expect("an opening brace");
    let (values, after) = rest.split_once('}').expect("a closing brace");
    values
        .split('¦')
        .map(|value| text(&format!("<h1>Notes</h1><div>{before}{value}{after}</div>")))
        .collect()
}

#[track_caller]
fn assert_noise(templates: &[&str]) {
    assert_none(templates.iter().filter_map(|template| {
        let texts = versions(template);
        texts
            .iter()
            .any(|text| *text != texts[0])
            .then(|| format!("false alarm: {template}\n  {texts:?}"))
    }));
}

#[track_caller]
fn assert_content(templates: &[&str]) {
    assert_none(templates.iter().filter_map(|template| {
        let texts = versions(template);
        texts
            .windows(2)
            .any(|pair| pair[0] == pair[1])
            .then(|| format!("missed: {template}\n  {texts:?}"))
    }));
}

#[test]
fn relative_times_are_noise_in_the_major_languages() {
    assert_noise(&[
        "Posted {just now¦a minute ago¦about 2 hours ago¦yesterday¦Yesterday at 14:32¦3 weeks ago¦a year ago} by Ann",
        "<a href=/t/1>Topic</a><span>{5m ago¦3h ago¦2d ago¦1 hour, 20 minutes ago¦less than a minute ago}</span>",
        "Ann · {4 mins ago¦yesterday¦2 days ago¦11 months ago¦2 years ago}",
        "Seed swap this weekend ({3 hours ago¦2 days ago})",
        "Last updated: {9 seconds ago¦3 days ago}.",
        "This reading was taken {5¦12} minutes ago.",
        "<b>Ann</b> replied {<b>3</b> hours ago¦<b>1</b> day ago}",
        "Veröffentlicht {gerade eben¦vor 1 Minute¦vor 12 Minuten¦vor einer Stunde¦gestern¦vor 3 Tagen¦vor 2 Monaten}",
        "Publié {à l’instant¦il y a 5 minutes¦il y a une heure¦hier¦il y a 3 jours¦il y a 2 ans} par Luc",
        "<span>{hace 1 minuto¦hace 3 horas¦ayer¦hace 2 días¦hace un mes}</span>",
        "<span>{há 5 minutos¦há 1 hora¦ontem¦2 dias atrás}</span>",
        "<span>{5 minuti fa¦un'ora fa¦ieri¦3 giorni fa}</span>",
        "<span>{5 minuten geleden¦1 uur geleden¦gisteren¦2 weken geleden}</span>",
        "<span>{för 5 minuter sedan¦för 2 dagar sedan}</span>",
        "<span>{5 minut temu¦godzinę temu¦2 godziny temu¦3 dni temu}</span>",
        "<span>{5 dakika önce¦2 gün önce}</span>",
        "Опубликовано {только что¦минуту назад¦21 минуту назад¦2 часа назад¦вчера¦5 дней назад}",
        "<span>{3 хвилини тому¦2 дні тому}</span>",
        "发布于{刚刚¦3分钟前¦2小时前¦昨天¦5天前¦1个月前}",
        "<span>{たった今¦３分前¦2時間前¦3日前¦1か月前}</span>に投稿",
        "{3分前¦2日前}に更新",
        "<span>{방금 전¦3분 전¦2시간 전¦1일 전}</span>",
        "<span>{منذ ٣ دقائق¦منذ ساعتين¦منذ 4 أيام}</span>",
        "<span>{5 मिनट पहले¦2 दिन पहले}</span>",
        "<span>{5 menit yang lalu¦2 hari lalu}</span>",
        "<time datetime='2031-03-01T09:00Z'>{now¦5m¦3h¦2d¦3 days ago}</time>",
        "Ends <time datetime='2031-03-14T17:00Z'>{in 3 days¦in 5 hours}</time>",
    ]);
}

#[test]
fn dates_durations_and_history_are_content() {
    assert_content(&[
        "The firm was founded {20¦25} years ago.",
        "Founded {20¦25} years ago",
        "The bridge closed {3¦4} days ago and stays shut until May.",
        "Delivery in {3¦5} days",
        "Ready in {20¦45} minutes",
        "Open {today¦tomorrow} from 9:00",
        "Today at {14:30¦15:30}",
        "Last updated: {3¦4} March 2031",
        "Doors open at <time>{19:00¦19:30}</time>",
        "<time datetime=PT2H>{2h¦3h}</time>",
        "Ends <time datetime='{2031-03-14¦2031-03-15}'>in 3 days</time>",
        "Lieferung in {2¦3} Tagen",
        "Das Haus wurde vor {100¦120} Jahren gebaut.",
        "Il y a {3¦4} places",
        "Il y a {3¦4} jours de fête en juin.",
        "请于3月{15¦20}日前提交",
        "キャンセルは{3¦7}日前まで",
        "開演の{30¦45}分前に集合してください。",
        "Tickets {hier¦gestern}",
    ]);
}

#[test]
fn visit_counters_are_noise() {
    assert_noise(&[
        "{1 view¦999 views¦1,024 views¦1.2K views¦3M views}",
        "By Ann | Views: {12¦1 300}",
        "<span>{310 views 2 hours ago¦420 views 1 day ago}</span>",
        "<b>{12¦13}</b> views",
        "This page has been viewed {1,203¦1,204} times.",
        "You are visitor number {004211¦004212}",
        "Total visits: {88¦91}",
        "{14¦9} people are viewing this item",
        "There are {3¦12} users online",
        "{998¦1.024} Aufrufe",
        "Dieser Artikel wurde {88¦91} mal gelesen.",
        "Besucher: {4211¦4212}",
        "{998¦1&nbsp;024} vues",
        "{998¦1.024} visitas",
        "{1 просмотр¦22 просмотра¦1 025 просмотров}",
        "Просмотров: {12¦13}",
        "阅读量：{998¦1.2万}",
        "{998¦1024}次浏览",
        "閲覧数 {998¦1,024}",
        "조회수 {998¦1,024}회",
        "<i class=icon></i><span class=view-count>{998¦1k}</span>",
        "<table><tr><th>Topic<th>Views<tr><td>Clay<td>{12¦13}</table>",
    ]);
}

#[test]
fn other_counts_are_content() {
    assert_content(&[
        "{12¦3} in stock",
        "{3¦4} comments",
        "{120¦121} reviews",
        "A room with {2¦3} views of the harbour",
        "The cave admits <b>{200¦150} visitors</b> a day.",
        "<dl><dt>Capacity<dd>{200¦150} visitors</dl>",
        "Your plan includes {5¦10} visits",
        "The museum had {40,000¦52,000} visitors last year.",
        "Maximal {20¦25} Besucher",
        "<table><tr><th>Topic<th>Replies<th>Views<tr><td>Clay<td>{2¦3}<td>12</table>",
        "<span>{49¦44}</span> <span>310 views</span>",
        "<span class=stock-counter>{4¦5}</span>",
        "<td class=views-field-price>{40¦45}</td>",
    ]);
}

#[test]
fn clocks_render_times_and_ids_are_noise() {
    assert_noise(&[
        "Server time: {2031-03-07 09:59:58 UTC¦2031-03-08 10:00:07 UTC}",
        "The time now is {09:59 AM¦02:10 PM}.",
        "Current time: {Fri, 07 Mar 2031 09:00:02 GMT¦Sat, 08 Mar 2031 10:00:07 GMT}",
        "Today is {Monday, March 31st, 2031¦Tuesday, April 1st, 2031}",
        "Page generated on {7 March 2031 at 09:00:02¦8 March 2031 at 11:10:12}",
        "Aktuelle Uhrzeit: {09:59¦10:04} Uhr",
        "当前时间：{2031年3月7日 09:00:02¦2031年3月8日 10:00:07}",
        "<span id=clock>{09:59:58¦10:00:07}</span>",
        "Rendered in {12ms¦7 ms}",
        "Page created in {0.042 seconds with 14 queries¦0.1 seconds with 1 query}.",
        "Processed in {0.031 second(s), 9 queries¦0.044 second(s), 12 queries}",
        "{14 queries in 0.212¦11 queries in 0.198} seconds",
        "About 120 results ({0.42¦0.37} seconds)",
        "Seite generiert in {0,042¦0,117} Sekunden",
        "Page générée en {0,042¦0,117} seconde",
        "Страница сгенерирована за {0.042¦0.117} сек.",
        "Request ID: {7d41c09be2a35f68¦a2f86e1734cb90d5}",
        "<input type=hidden value={a1¦b2}><span hidden>x</span>",
        "<div style='display: none'>token {a1¦b2}</div>",
        "<img src='/t.gif?u={a¦b}' width=1 height=1>",
    ]);
}

#[test]
fn other_times_and_ids_are_content() {
    assert_content(&[
        "Closing time: {17:00¦12:00}",
        "Start time: {09:00¦10:00}",
        "Current time: 10:00, {12¦3} seats left",
        "0–100 km/h in {4.2¦3.9} seconds",
        "Every order you place with us is processed in {30¦60} seconds or your money back.",
        "SHA-256: {7d41c09be2a35f68¦a2f86e1734cb90d5}",
        "Order ID: {A1234¦A1235}",
        "<p {hidden¦class=x}>Sold out</p>",
        "<div role=tabpanel hidden>Weight {2¦3} kg</div>",
        "<details><summary>More</summary>Weight {2¦3} kg</details>",
    ]);
}

#[test]
fn marked_adverts_are_noise() {
    assert_noise(&[
        "<div class='ad-banner'>{Towels¦Bread¦}</div>",
        "<div id='div-gpt-ad-123-0'><p>{Towels¦Bread}</div>",
        "<ins class=adsbygoogle data-ad-slot=1>{Towels¦Bread}</ins>",
        "<div class=advertisement>{Towels for less¦Fresh bread}</div>",
        "<div class=ad><a href=/go>{<img src=/1.png>Towels¦<img src=/2.png>Bread}</a></div>",
        "<aside class=ads><h3>{Towels¦Bread}</h3></aside>",
        "<aside aria-label=Werbung>{Handtücher¦Brot}</aside>",
        "<div><small>Anzeige</small><p><a href=/go>{Handtücher¦Brot}</a></div>",
        "<section><h4>Publicité</h4><a href=/go>{Serviettes¦Pain}</a></section>",
        "<aside><p>Реклама<p>{Полотенца¦Хлеб}</aside>",
        "<div><span>广告</span><a href=/go><img src=/{1¦2}.png></a></div>",
        "<ul><li>News<li class=sponsored><a href=/go>{Towels¦Bread}</a><li>More news</ul>",
        "<a rel='nofollow sponsored' href=/{1><img src=/1¦2><img src=/2}.png></a>",
        "<iframe src='https://ad.doubleclick.net/{1¦2}'></iframe>",
    ]);
}

#[test]
fn small_ads_and_look_alike_names_are_content() {
    assert_content(&[
        "<div class=ad><h2>Oak bookcase</h2><a href=/1>{35¦30}.00</a></div>",
        "<div class=ad>Wheelbarrow, {15¦12}.00</div>",
        "<ul class=ads><li><a href=/1>Bookcase, 35</a><li><a href=/2>Bicycle, {120¦99}</a></ul>",
        "<div class=ad><a href=/1>Bookcase, £{35¦30}</a></div>",
        "<div class=job-ad><a href=/1>{Ranger¦Cook}</a></div>",
        "<div class='header download-banner thread-top'>{a¦b}</div>",
        "<div class=has-ad-slot>{a¦b}</div>",
        "<div><a href=/ads>Advertising</a> <a href=/c>{Contact¦Imprint}</a></div>",
        "<section><h2>Advertising</h2><p>A full page costs {400¦450}.</section>",
        "Buy the <a rel=sponsored href=/go>kettle</a> at €{49¦44}",
        "<div class=sponsors>Thanks to {Acme¦Globex}</div>",
    ]);
    let classifieds = |item| {
        text(&format!("<title>Kleinanzeigen</title><div class=anzeige><a href=/1>{item}</a></div>"))
    };
    assert_ne!(classifieds("Regal"), classifieds("Fahrrad"));
}

#[test]
fn addresses_lose_their_noise_and_nothing_else() {
    let address = |href: &str| {
        text(&format!("<a href='{href}'>x</a>"))[1..].trim_matches([' ', '⟨', '⟩']).to_owned()
    };
    let table = [
        ("/a?utm_source=x&amp;id=7&amp;msclkid=1#part", "/a?id=7#part"),
        ("/a;jsessionid=0AB12.node1?page=2", "/a?page=2"),
        ("/(S(lit3py55t21z5v55vlm25s55))/a.aspx", "/a.aspx"),
        ("/a?PHPSESSID=abc&t=12", "/a?t=12"),
        ("/topic?t=12&sid=0f3a9c1e5b7d2f4a", "/topic?t=12"),
        ("/story?sid=12", "/story?sid=12"),
        ("/a.pdf?X-Amz-Date=1&X-Amz-Signature=ab&versionId=3", "/a.pdf?versionId=3"),
        ("/a.pdf?Expires=1772441003&Signature=ab&Key-Pair-Id=K", "/a.pdf"),
        ("/offers?expires=2031", "/offers?expires=2031"),
        ("/a.png?1772441003", "/a.png"),
        ("/a.png?v=9f8e7d6c", "/a.png"),
        ("/a.pdf?t=1772441003123", "/a.pdf"),
        ("/a.zip?v=1.3", "/a.zip?v=1.3"),
        ("/watch?v=dQw4w9WgXcQ&t=42", "/watch?v=dQw4w9WgXcQ&t=42"),
        ("/logout?_wpnonce=ab12&copy=1", "/logout?copy=1"),
        ("https://shop.example/a", "/a"),
        ("HTTPS://Shop.Example:443/b/../a", "/a"),
        ("//cdn.example/a", "https://cdn.example/a"),
        ("https://shop.example.org/a", "https://shop.example.org/a"),
        ("old.html", "/news/old.html"),
        ("../../a", "/a"),
        ("./é b", "/news/%C3%A9%20b"),
        ("?page=2", "/news/today.html?page=2"),
        ("mailto:%61n&#110;@b%2eexample", "mailto:ann@b.example"),
        ("#top", ""),
        ("javascript:go(17)", ""),
        ("/cdn-cgi/l/email-protection#1071507226", "mailto:a@b6"),
    ];
    assert_each(&table, address);
}

#[test]
fn a_counter_or_time_chosen_for_its_own_sake_is_content() {
    let page = "<li><a href=/1>Clay</a> <span>posted 3 minutes ago</span></li><p id=v>This page: <b>998 views</b><p id=o>£420 · 12 views";
    let chosen = |selector: &str| text_under(json!({ "selector": selector }), "text/html", page);
    let table = [
        ("span", "posted 3 minutes ago"),
        ("#v", "This page: 998 views"),
        ("li", "Clay posted ⟦time⟧ ⟨/1⟩"),
        ("#o", "£420 · ⟦counter⟧"),
    ];
    assert_each(&table, chosen);
    assert_eq!(text_under(json!({ "extract": [r"/(\d+) views/"] }), "text/html", page), "998\n12");
    assert_eq!(
        text_under(
            json!({ "selector": ".ad-slot" }),
            "text/html",
            "<div class=ad-slot>Towels</div>"
        ),
        "Towels"
    );
}

#[test]
fn the_user_sees_what_was_set_aside_and_can_overrule_it() {
    let page = "<p>12 views<p>3 hours ago<div class=ad-slot>Towels</div><a href='/a?gclid=1'>A</a>";
    let reading =
        reader(json!({ "keep_noise": ["counter"] })).explain(fetched("text/html", page)).unwrap();
    assert_eq!(reading.text, "12 views\n⟦time⟧\nA ⟨/a⟩");
    let listed: Vec<_> = reading.set_aside.iter().map(|item| (item.kind, &*item.text)).collect();
    assert_eq!(
        listed,
        [
            (NoiseKind::RelativeTime, "3 hours ago"),
            (NoiseKind::Advert, "Towels"),
            (NoiseKind::AddressPart, "gclid=1")
        ]
    );
}

#[test]
fn numbers_that_only_look_like_noise_are_kept() {
    let table =
        "<table><tr><th colspan=2>Topic<th>Replies<th>Views<tr><td>Pinned<td>Rules<td>49<td>7";
    for (kind, page) in [
        ("text/html", "<div class='block block-views'><h2>Kettle</h2><span>49</span></div>"),
        ("text/html", "<div id=hits><ul><li>Kettle<li>49</ul></div>"),
        ("text/html", table),
        ("text/xml", "<jobs><job><took>49</took></job><job><took>5</took></job></jobs>"),
        ("text/xml", "<jobs><job took='49'/><job took='5'/></jobs>"),
    ] {
        let text = crate::read(kind, page).unwrap().text;
        assert!(text.contains("49") && !text.contains('7'), "{page}: {text}");
    }
}
