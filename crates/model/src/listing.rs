//! Lists that are read a part at a time.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
pub struct Paging {
    /// How many items to return: 100 by default, 1,000 at most.
    pub limit: Option<u32>,
    /// The `next` of the previous reply.
    pub after: Option<i64>,
}

impl Paging {
    pub fn first(limit: u32) -> Self {
        Self { limit: Some(limit), after: None }
    }

    fn size(self) -> usize {
        self.limit.unwrap_or(100).clamp(1, 1000) as usize
    }

    /// The bound for a list that runs from the highest id down.
    pub fn below(self) -> i64 {
        self.after.unwrap_or(i64::MAX)
    }

    /// One more than is returned, which tells whether there is a next part.
    pub fn rows_to_read(self) -> i64 {
        self.size() as i64 + 1
    }

    pub fn listing<T>(self, mut items: Vec<T>, cursor: impl Fn(&T) -> i64) -> Listing<T> {
        let more = items.len() > self.size();
        items.truncate(self.size());
        Listing { next: items.last().filter(|_| more).map(cursor), items }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Listing<T> {
    pub items: Vec<T>,
    /// Pass as `after` to read on; null at the end.
    pub next: Option<i64>,
}

impl<T> From<Vec<T>> for Listing<T> {
    fn from(items: Vec<T>) -> Self {
        Self { items, next: None }
    }
}
