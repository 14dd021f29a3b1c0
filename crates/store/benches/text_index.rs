//! Keyword search over synthetic pages: `cargo bench -p store -- [PAGES] [postgres]`.

use std::time::Instant;

use model::id::AccountId;
use store::Dialect;
use store::testing::Scratch;
use store::text_index::{self, Entry, Reader};

const WORDS_PER_PAGE: usize = 600;
const VOCABULARY: f64 = 200_000.0;

/// Words whose frequency falls with their rank, as those of a language do.
struct Words(u64);

impl Words {
    fn next(&mut self) -> String {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        format!("w{}", VOCABULARY.powf((self.0 >> 11) as f64 / (1_u64 << 53) as f64) as u64)
    }

    fn some(&mut self, count: usize) -> Vec<String> {
        (0..count).map(|_| self.next()).collect()
    }
}

#[tokio::main]
async fn main() -> store::Result<()> {
    let pages: usize =
        std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(100_000);
    let dialect = if std::env::args().any(|argument| argument == "postgres") {
        Dialect::Postgres
    } else {
        Dialect::Sqlite
    };
    let (scratch, mut words) = (Scratch::new(dialect).await, Words(1));
    let db = scratch.open().await;
    for start in (0..pages).step_by(1000) {
        let page = |number: usize| {
            let (title, text) = (words.some(4).join(" "), words.some(WORDS_PER_PAGE).join(" "));
            Entry { kind: "crawled", key: number.to_string(), title, text, ..Entry::default() }
                .prepare()
        };
        let entries = (start..pages.min(start + 1000)).map(page).collect::<Result<Vec<_>, _>>()?;
        let mut tx = db.begin().await?;
        text_index::put(&mut tx, &entries).await?;
        tx.commit().await?;
    }
    // Drawn as the pages' words are, so many queries hold words that are on every page.
    let mut times = Vec::new();
    for query in 0..600 {
        let (phrases, started) = (words.some(1 + query % 3), Instant::now());
        text_index::search(&db, Reader::Member(AccountId(1)), text_index::Among::All, &phrases, 30)
            .await?;
        times.push(started.elapsed());
    }
    times.sort();
    println!("{pages} pages, one to three words: median {:?}, p99 {:?}", times[300], times[594]);
    Ok(())
}
