//! `sweep`.

use std::io::IsTerminal;

use anyhow::{Result, ensure};
use model::survey::{GENTLE_RATE, SweepRequest};

use super::{Common, with_bar};

#[derive(clap::Args)]
pub struct Sweep {
    /// Such as 192.0.2.0/24. A sweep that was stopped goes on from where it was
    range: String,
    /// Queries a second; 0 is unlimited
    #[arg(long, env = "CYBERSCAPE_RATE", value_name = "N", default_value_t = GENTLE_RATE)]
    rate: u32,
    /// Start a large sweep without asking
    #[arg(long, short, env = "CYBERSCAPE_YES", value_parser = clap::builder::FalseyValueParser::new())]
    yes: bool,
    #[command(flatten)]
    common: Common,
}

impl Sweep {
    pub async fn run(self) -> Result<()> {
        let (db, survey, owner) = self.common.open().await?;
        let request = SweepRequest { range: self.range, rate: Some(self.rate) };
        let plan = survey.plan_sweep(&owner, &request).await?;
        if plan.is_large() {
            eprintln!("{plan}");
            if !self.yes && std::io::stdin().is_terminal() && std::io::stderr().is_terminal() {
                eprint!("Start? [y/N] ");
                let answer = std::io::stdin().lines().next().transpose()?.unwrap_or_default();
                ensure!(answer.trim().starts_with(['y', 'Y']), "the sweep was not started");
            }
        }
        let swept = with_bar(&request.range, async |reporter| {
            survey.sweep(&owner, &request, reporter).await
        })
        .await??;
        db.close().await;
        self.common.output.print(&swept, &swept)
    }
}
