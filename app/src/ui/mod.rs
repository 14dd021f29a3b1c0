//! Small parts that pages share.

mod controls;
mod form;
mod jobs;
mod loaded;
mod query;
mod time;
mod upload;

pub use controls::{ActionButton, CopyBox, Dialog, LocalOnlyNotice};
pub use form::{Checkbox, Field, Fields, Form, Submit, Task};
pub use jobs::{JobList, JobProgress};
pub use loaded::Loaded;
pub use model::thousands;
pub use query::{Pager, QueryParam, SearchBox};
pub(crate) use time::provide_clock;
pub use time::{Clock, When, span_in_words, use_clock};
pub use upload::post_file;
