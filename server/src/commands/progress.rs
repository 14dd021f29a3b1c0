//! The progress bar of a command. It goes to standard error, and only if that is a terminal.

use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use model::job::Progress;

const REDRAW_EVERY: Duration = Duration::from_millis(100);

/// Clears itself when the last clone is dropped.
#[derive(Clone)]
pub struct Bar(ProgressBar);

impl Bar {
    pub fn new(title: &str) -> Result<Self> {
        let layout = "{prefix} {spinner} [{bar:24}] {percent:>3}% {eta} left  {wide_msg}";
        let style = ProgressStyle::with_template(layout)?.progress_chars("=> ");
        let bar = ProgressBar::no_length().with_style(style).with_prefix(title.to_owned());
        bar.enable_steady_tick(REDRAW_EVERY);
        Ok(Self(bar.with_finish(ProgressFinish::AndClear)))
    }

    pub fn show(&self, progress: &Progress) {
        match progress.total {
            Some(total) => self.0.set_length(total),
            None => self.0.unset_length(),
        }
        self.0.set_position(progress.done);
        self.0.set_message(progress.note.lines().next().unwrap_or_default().to_owned());
    }

    /// Hides the bar while `print` writes to the terminal.
    pub fn above<T>(&self, print: impl FnOnce() -> T) -> T {
        self.0.suspend(print)
    }

    /// For when a clone lives on in another thread.
    pub fn clear(&self) {
        self.0.finish_and_clear();
    }
}

/// Shows a spinner during work whose length is not known.
pub async fn waiting<T>(title: &'static str, work: impl Future<Output = T>) -> T {
    let spinner =
        ProgressBar::new_spinner().with_message(title).with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(REDRAW_EVERY);
    work.await
}
