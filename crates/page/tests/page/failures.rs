//! Replies that are not the page, and pages that only look like such replies.

use page::Unreadable;

use crate::{assert_each, read};

const MENU: &str =
    "<nav><a href=/>Home</a> <a href=/a>News</a> <a href=/b>Visit</a> <a href=/c>Contact</a></nav>";

fn verdict(content_type: &str, body: &str) -> String {
    let verdict = match read(content_type, &body.replace("MENU", MENU)) {
        Ok(_) => "page",
        Err(Unreadable::Challenge(_)) => "challenge",
        Err(Unreadable::ErrorPage(_)) => "error",
        Err(Unreadable::NeedsScripts) => "scripts",
        Err(Unreadable::Empty) => "empty",
        Err(Unreadable::CutOff) => "cut off",
        Err(other) => return other.to_string(),
    };
    verdict.to_owned()
}

#[test]
fn checks_for_robots_fail_and_pages_about_them_do_not() {
    let table = [
        (
            "<title>Ellenőrzés</title><p>Kérjük, igazolja magát.<div class=cf-turnstile></div>",
            "challenge",
        ),
        ("<title>Sign in</title><p>Name <input type=text><div class=g-recaptcha></div>", "page"),
        ("<title>Attention Required! | Cloudflare</title><p>Please enable cookies.", "challenge"),
        (
            "<title>Einen Moment bitte…</title><p>Bestätigen Sie, dass Sie ein Mensch sind.",
            "challenge",
        ),
        ("<title>shop.example</title><h1>Подтвердите, что вы не робот</h1>", "challenge"),
        (
            "<title>shop.example</title><p>Please wait.<script src=//ct.captcha-delivery.com/c.js></script>",
            "challenge",
        ),
        (
            "<title>Security check</title>MENU<p>Please confirm you are human.<div class=g-recaptcha></div>",
            "challenge",
        ),
        (
            "<title>Just a Moment | Lantern Cinema</title>MENU<h1>Just a Moment</h1><p>Friday 19:30",
            "page",
        ),
        (
            "<title>Help</title>MENU<h1>Why you see “Checking your browser”</h1><p>We verify you are human.",
            "page",
        ),
        (
            "<title>Contact</title>MENU<form><p>Confirm you are human<div class=g-recaptcha></div></form>",
            "page",
        ),
    ];
    assert_each(&table, |body| verdict("text/html", body));
}

#[test]
fn error_pages_fail_and_pages_about_errors_do_not() {
    let table = [
        ("<title>502 Bad Gateway</title><center><h1>502 Bad Gateway</h1></center>nginx", "error"),
        ("<title>Page not found | Shop</title>MENU<h1>Oops! Page not found</h1>", "error"),
        ("<title>Shop</title>MENU<h1>Something went wrong</h1><p>Please try again later.", "error"),
        ("<h1>Error establishing a database connection</h1>", "error"),
        ("<br><b>Fatal error</b>: Uncaught PDOException in db.php", "error"),
        ("<title>Seite nicht gefunden</title>MENU", "error"),
        (
            "<title>Status | Shop</title>MENU<h1>Service unavailable</h1><p>Payments are down since 9:00.",
            "page",
        ),
        ("<title>Fixing 404 Not Found</title>MENU<h1>Fixing 404 Not Found</h1>", "page"),
        ("<title>500 | Fiat dealer</title>MENU<h1>500</h1><p>From €18,000", "page"),
        ("<p>There are no vacancies.", "page"),
    ];
    assert_each(&table, |body| verdict("text/html", body));
    assert_each(
        &[("Service Unavailable", "error"), ("error code: 1020", "error"), ("404", "page")],
        |body| verdict("text/plain", body),
    );
    let json = [
        (r#"{"error":{"message":"Rate limit exceeded"}}"#, "error"),
        (r#"{"error":null,"a":1}"#, "page"),
    ];
    assert_each(&json, |body| verdict("application/json", body));
}

#[test]
fn empty_and_cut_off_pages_fail() {
    let table = [
        (" \r\n", "empty"),
        ("<html><head><title>Shop</title></head><body></body></html>", "empty"),
        ("<title>App</title><div id=root></div><script src=app.js></script>", "scripts"),
        (
            "<noscript>You need to enable JavaScript.</noscript><div>Loading…</div><script></script>",
            "scripts",
        ),
        ("<img src=menu.png><script></script>", "page"),
        ("<html><body><main><ul><li>Ranger<li>Coo", "cut off"),
        ("<html><body><p>Ranger<a href='/a", "cut off"),
        ("<html><body><main><p>Ranger</main>", "page"),
        ("<html><body><div><p>Never closed</body></html>", "page"),
    ];
    assert_each(&table, |body| verdict("text/html", body));
    assert_eq!(verdict("application/json", r#"{"a": [1, "#), "cut off");
    assert_eq!(verdict("application/xml", "<rss><channel><item><tit"), "cut off");
    assert_eq!(verdict("application/pdf", ""), "empty");
}

#[test]
fn the_user_can_overrule_a_failure() {
    let rules = serde_json::json!({ "read_anyway": true });
    assert_eq!(crate::text_under(rules, "text/html", "<h1>Not found</h1>"), "Not found");
}
