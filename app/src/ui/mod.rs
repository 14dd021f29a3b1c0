//! Small parts that pages share.

mod controls;
mod form;
mod jobs;
mod loaded;
mod query;
mod time;

pub use controls::{ActionButton, CopyBox, Dialog, LocalOnlyNotice};
pub use form::{Checkbox, Field, Fields, Form, Submit, Task};
pub use jobs::{JobList, JobProgress};
pub use loaded::Loaded;
pub use query::{Pager, QueryParam, SearchBox};
pub(crate) use time::provide_clock;
pub use time::{Clock, When, span_in_words, use_clock};

/// `1234567` as `1,234,567`.
pub fn thousands(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", thousands(number / 1000), number % 1000),
    }
}
