//! Times reading and diffing. With file names as arguments, it times those pages instead of its own.

use std::error::Error;
use std::fmt::Write;
use std::hint::black_box;
use std::time::Instant;

use model::rules::Rules;
use page::{Fetched, Reader};

const RUNS: usize = 301;

fn median_micros<T>(mut work: impl FnMut() -> T) -> u128 {
    let time = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed().as_micros()
    };
    let mut times: Vec<u128> = (0..RUNS).map(time).collect();
    times.sort_unstable();
    times[RUNS / 2]
}

fn words(seed: usize, count: usize) -> String {
    const SYLLABLES: [&str; 11] =
        ["ba", "ker", "lo", "min", "su", "tan", "ve", "ri", "do", "pe", "wu"];
    let word = |n: usize| {
        let mixed = (seed * 131 + n).wrapping_mul(2_654_435_761) >> 7;
        (0..=mixed % 3).map(|at| SYLLABLES[(mixed >> (4 * at + 2)) % 11]).collect::<String>()
    };
    (0..count).map(word).collect::<Vec<_>>().join(" ")
}

/// An article with a script, a menu and a table. A price, a paragraph and a row follow `version`.
fn article(version: usize) -> Result<String, std::fmt::Error> {
    let script = "function f(e){return e.size>4096?\"large\":e}".repeat(450);
    let mut page = format!(
        "<!doctype html><html><head><title>Page</title><script>{script}</script></head><body><ul>"
    );
    for n in 0..40 {
        writeln!(
            page,
            r#"<li class="nav-item"><a class="link" href="/page/{n}.html">{}</a></li>"#,
            words(n, 2)
        )?;
    }
    write!(
        page,
        r#"</ul><main id="content"><p class="price">${version}9.50</p><p>{}</p>"#,
        words(version, 40)
    )?;
    for n in 0..28 {
        write!(page, r#"<section class="block"><h2>{}</h2><div class="prose">"#, words(n, 4))?;
        for seed in n * 4..n * 4 + 4 {
            writeln!(
                page,
                "<p>{} <b>{}</b> {}.</p>",
                words(seed, 35),
                words(n, 2),
                words(seed + 500, 30)
            )?;
        }
        writeln!(page, "</div></section>")?;
    }
    page.push_str("<table>");
    for n in std::iter::once(version + 100).chain(0..60) {
        writeln!(
            page,
            r#"<tr class="row"><td class="name">{}</td><td>{n}</td><td class="num">{n}.25</td></tr>"#,
            words(n, 3)
        )?;
    }
    Ok(page + "</table></main></body></html>")
}

fn main() -> Result<(), Box<dyn Error>> {
    let url = "https://example.org/docs/page.html".parse()?;
    let fetched = |body| Fetched { url: &url, content_type: Some("text/html"), body };
    let whole = Reader::new(&Rules::default())?;
    let files = std::env::args().skip(1).filter(|argument| !argument.starts_with("--"));
    let files =
        files.map(|name| Ok((std::fs::read(&name)?, name))).collect::<std::io::Result<Vec<_>>>()?;
    for (body, name) in &files {
        let outcome = whole
            .explain(fetched(body))
            .map(|reading| (reading.text.len(), reading.set_aside.len()));
        let micros = median_micros(|| whole.read(fetched(body)));
        println!(
            "{micros:>6} µs {:>5} KB  {name}: (text bytes, set aside) {outcome:?}",
            body.len() / 1000
        );
    }
    if !files.is_empty() {
        return Ok(());
    }
    let (old, new) = (article(1)?, article(2)?);
    let (old, new) = (fetched(old.as_bytes()), fetched(new.as_bytes()));
    let css = Reader::new(&Rules { selector: Some(".price".into()), ..Rules::default() })?;
    let xpath =
        Reader::new(&Rules { xpath: Some("//p[@class='price']".into()), ..Rules::default() })?;
    let (old_text, new_text) = (whole.read(old)?.text, whole.read(new)?.text);
    println!("A page of {} KB, median of {RUNS} runs", old.body.len() / 1000);
    for (name, reader) in [("default rules", &whole), ("a selector", &css), ("an XPath", &xpath)] {
        println!("{:>6} µs  read with {name}", median_micros(|| reader.read(old)));
    }
    println!(
        "{:>6} µs  diff of three edited lines",
        median_micros(|| page::diff(&old_text, &new_text))
    );
    println!("{:>6} µs  links", median_micros(|| page::links(old)));
    Ok(())
}
