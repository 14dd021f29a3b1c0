//! Small parts that pages share.

mod controls;
mod files;
mod form;
mod jobs;
mod loaded;
mod query;
mod socket;
mod time;

pub use controls::{ActionButton, CopyBox, Dialog, panel_header};
pub use files::{download, upload};
pub use form::{Checkbox, Field, Fields, Form, Submit, Task};
pub use jobs::{JobList, JobProgress};
pub use loaded::{Loaded, WaitLine, Waits};
pub use model::thousands;
pub use query::{Pager, QueryParam, SearchBox};
pub use socket::Socket;
pub(crate) use time::provide_clock;
pub use time::{Clock, When, span_in_words, use_clock};
