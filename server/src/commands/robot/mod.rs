//! `robot`: a crawl in this process. It needs no database unless it is to be kept.

mod options;
mod terminal;

use anyhow::{Result, bail, ensure};
use app::server::Services;
use clap::builder::FalseyValueParser;
use crawl::export::Format;
use model::Caller;
use model::job::{JobAction, JobState};
use model::robot::{CrawlRequest, Finding};
use net::{Fetcher, Reach};
use robot::{Crawler, News};
use store::jobs;
use terminal::{Answers, Printing, Terminal};
use tokio_util::sync::CancellationToken;

use crate::options::{Dns, Output, Storage};

#[derive(clap::Args)]
pub struct Robot {
    #[command(flatten)]
    asked: options::Asked,
    /// Print the results at the end, as html, csv or json
    #[arg(long, env = "CYBERSCAPE_FORMAT", value_parser = |name: &str| serde_json::from_value::<Format>(name.into()))]
    format: Option<Format>,
    /// Keep the crawl in the stored data and put it on the map, as naming that data also does
    #[arg(long, env = "CYBERSCAPE_KEEP", value_parser = FalseyValueParser::new())]
    keep: bool,
    #[command(flatten)]
    storage: Storage,
    #[command(flatten)]
    dns: Dns,
    #[command(flatten)]
    output: Output,
}

/// The results if they are to be printed, and a summary.
type Ending = (Vec<Finding>, String);

impl Robot {
    pub async fn run(self) -> Result<()> {
        let is_kept = self.keep || self.storage.is_named() || self.asked.needs_storage();
        let plan = robot::plan(self.asked.request(is_kept)?)?;
        let (title, report) = (robot::title_of(&plan.request), plan.request.report);
        let printing = Printing::of(&plan.request, self.output.json, self.format);
        let (terminal, answers) = Terminal::new(&title, printing)?;
        let (rows, summary) = if is_kept {
            let (services, owner) = self.storage.services(&self.dns).await?;
            let ending = as_job(&services, &owner, plan.request, terminal, answers).await;
            services.db.close().await;
            ending?
        } else {
            let crawler = Crawler::new(plan, &Fetcher::new(self.dns.resolver()), Reach::Owner);
            // On a worker thread, whose tasks start without waking another.
            tokio::spawn(alone(crawler, terminal, answers)).await??
        };
        printing.print_rows(&title, report, &rows)?;
        eprintln!("{summary}");
        Ok(())
    }
}

/// Ctrl+C ends it with the results so far.
async fn alone(
    mut crawler: Crawler,
    mut terminal: Terminal,
    mut answers: Answers,
) -> Result<Ending> {
    let (mut found, mut interrupted) = (Vec::new(), std::pin::pin!(tokio::signal::ctrl_c()));
    loop {
        tokio::select! {
            news = crawler.next() => {
                let Some(news) = news else { break };
                terminal.tell(&news, &crawler)?;
                if let News::Visited(visit) = news && terminal.needs_rows() {
                    found.extend(visit.found);
                }
            }
            Some((question, answer)) = answers.recv() => crawler.answer(question, answer),
            _ = &mut interrupted => break,
        }
    }
    let plan = crawler.plan();
    Ok((
        crawl::report::arrange(found, plan.request.report, plan.is_join()),
        crawler.progress().note,
    ))
}

/// Ctrl+C pauses it, to be resumed from the Robot page. If this process dies, a server takes over.
async fn as_job(
    services: &Services,
    owner: &Caller,
    request: CrawlRequest,
    mut terminal: Terminal,
    mut answers: Answers,
) -> Result<Ending> {
    let (robot, db) = (&services.robot, &services.db);
    let lease = robot.start_here(owner, request).await?;
    let (id, needs_rows, unheard) = (lease.id, terminal.needs_rows(), CancellationToken::new());
    let mut onlooker = |news: &News, crawler: &Crawler| {
        if terminal.tell(news, crawler).is_err() {
            unheard.cancel();
        }
    };
    let answering = async {
        while let Some((question, answer)) = answers.recv().await {
            if let Err(problem) = robot.answer(owner, id, &question, &answer).await {
                eprintln!("{problem}");
            }
        }
    };
    let has_ended = tokio::select! {
        () = robot.run_here(lease, &mut onlooker) => true,
        () = answering => false,
        () = unheard.cancelled() => false,
        _ = tokio::signal::ctrl_c() => false,
    };
    if !has_ended {
        jobs::control(db, owner, id, JobAction::Pause).await?;
        bail!("the crawl was paused; resume it at /robot/{id}");
    }
    let job = jobs::get(db, owner, id).await?;
    ensure!(job.state == JobState::Done, "the crawl did not finish: {}", job.progress.note);
    let rows = if needs_rows { robot.rows(owner, id).await? } else { Vec::new() };
    Ok((rows, job.progress.note))
}
