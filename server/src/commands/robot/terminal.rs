//! What `robot` prints, and how it puts a script's questions.

use std::io::{self, Write};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::Result;
use crawl::export::Format;
use model::robot::{CrawlRequest, Finding, Report};
use robot::{Crawler, News, Visit};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use crate::commands::printable::one_line;
use crate::commands::progress::Bar;

const SHOW_EVERY: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Printing {
    /// A line for each page, as it is visited.
    Pages,
    JsonLines,
    /// The results, at the end.
    Rows,
    File(Format),
}

/// Pairs of a question and its answer.
pub type Answers = UnboundedReceiver<(String, String)>;

pub struct Terminal {
    printing: Printing,
    bar: Bar,
    shown: Instant,
    questions: mpsc::Sender<String>,
}

impl Printing {
    pub fn of(request: &CrawlRequest, json: bool, format: Option<Format>) -> Self {
        let is_plain = request.report == Report::Pages
            && request.query.is_empty()
            && request.script.is_empty();
        match format {
            Some(format) => Self::File(format),
            None if json && request.peer.is_some() => Self::File(Format::Json),
            None if json => Self::JsonLines,
            None if is_plain && request.peer.is_none() => Self::Pages,
            None => Self::Rows,
        }
    }

    pub fn needs_rows(self) -> bool {
        matches!(self, Self::Rows | Self::File(_))
    }

    pub fn print_rows(self, title: &str, report: Report, rows: &[Finding]) -> Result<()> {
        let mut out = io::BufWriter::new(io::stdout().lock());
        match self {
            Self::Pages | Self::JsonLines => {}
            Self::File(format) => out.write_all(&format.write(title, report, rows)?)?,
            Self::Rows if report == Report::Statistics => {
                for chart in crawl::report::charts(rows, report) {
                    writeln!(out, "{}", chart.title)?;
                    chart
                        .bars
                        .iter()
                        .try_for_each(|b| writeln!(out, "{:>9}  {}", b.count, b.label))?;
                }
            }
            Self::Rows => rows.iter().try_for_each(|row| print_row(&mut out, row))?,
        }
        Ok(out.flush()?)
    }
}

fn print_row(out: &mut impl Write, row: &Finding) -> io::Result<()> {
    writeln!(out, "{:<8} {}  {}", row.kind, row.url, one_line(&row.title))?;
    if !row.note.is_empty() {
        writeln!(out, "{:<8} {}", "", one_line(&row.note))?;
    }
    row.pages.iter().try_for_each(|page| writeln!(out, "{:<8} on {page}", ""))
}

impl Terminal {
    /// At the end of standard input, every question gets an empty answer.
    pub fn new(title: &str, printing: Printing) -> Result<(Self, Answers)> {
        let ((questions, asked), (answered, answers)) =
            (mpsc::channel::<String>(), unbounded_channel());
        let bar = Bar::new(title)?;
        let prompt = bar.clone();
        // A thread of its own, which unlike a blocking task does not hold up the program's end.
        std::thread::spawn(move || {
            for question in asked {
                prompt.above(|| eprintln!("? {}", one_line(&question)));
                let answer = io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
                _ = answered.send((question, answer.trim().to_owned()));
            }
        });
        Ok((Self { printing, bar, shown: Instant::now(), questions }, answers))
    }

    pub fn needs_rows(&self) -> bool {
        self.printing.needs_rows()
    }

    pub fn tell(&mut self, news: &News, crawler: &Crawler) -> Result<()> {
        if self.shown.elapsed() >= SHOW_EVERY {
            self.shown = Instant::now();
            self.bar.show(&crawler.progress());
        }
        match news {
            News::Question(question) => Ok(self.questions.send(question.clone())?),
            News::Visited(_) if self.printing.needs_rows() => Ok(()),
            News::Visited(visit) => self.bar.above(|| self.print(visit)),
        }
    }

    fn print(&self, visit: &Visit) -> Result<()> {
        let said =
            one_line(visit.error.as_ref().or(visit.redirect.as_ref()).unwrap_or(&visit.title));
        if visit.is_skipped {
            return Ok(writeln!(io::stderr(), "Left alone: {}  {said}", visit.url)?);
        }
        let line = match self.printing {
            Printing::JsonLines => serde_json::to_string(visit)?,
            _ => {
                let status = visit.status.map_or("---".into(), |status| status.to_string());
                format!("{status} {:>2}  {}  {said}", visit.depth, visit.url)
            }
        };
        Ok(io::stdout().write_all((line + "\n").as_bytes())?)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.bar.clear();
    }
}
