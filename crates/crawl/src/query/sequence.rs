//! Patterns over the objects of a page, matched in time proportional to their number.

use crate::sight::{Object, Relation};

/// A description such as `jpeg or gif over 20 kB named "logo"`.
#[derive(Debug, Default)]
pub(crate) struct Objects {
    /// With none, any type will do.
    pub kinds: Vec<&'static str>,
    pub over_bytes: Option<u64>,
    pub under_bytes: Option<u64>,
    /// In lower case.
    pub named: Option<String>,
}

impl Objects {
    pub fn of(kind: &'static str) -> Self {
        Self { kinds: vec![kind], ..Self::default() }
    }

    pub fn include(&self, object: &Object) -> bool {
        self.might_include(object)
            && self.over_bytes.is_none_or(|least| object.size.is_some_and(|size| size > least))
            && self.under_bytes.is_none_or(|most| object.size.is_some_and(|size| size < most))
    }

    pub fn needs_size(&self, object: &Object, is_compared: bool) -> bool {
        (is_compared || self.over_bytes.or(self.under_bytes).is_some())
            && self.might_include(object)
    }

    fn might_include(&self, object: &Object) -> bool {
        // A link to a PDF is both a link and a PDF.
        let is = |kind: &&str| {
            object.kind.is(kind) || (*kind == "link" && object.relation != Relation::Embedded)
        };
        let shows = |name: &String| {
            [&object.text, &object.url].iter().any(|text| text.to_lowercase().contains(name))
        };
        (self.kinds.is_empty() || self.kinds.iter().any(is))
            && self.named.as_ref().is_none_or(shows)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Trend {
    Increasing,
    Decreasing,
}

/// One step of a pattern: at least so many objects of a description.
#[derive(Debug)]
pub(super) struct Run {
    pub objects: Objects,
    pub at_least: usize,
    pub trend: Option<Trend>,
    /// No other object stands before or among them.
    pub is_direct: bool,
}

pub(super) fn occurs(runs: &[Run], objects: &[Object]) -> bool {
    // `ready[i]`: the runs so far can end just before object `i`.
    let all_ready = vec![true; objects.len() + 1];
    runs.iter().fold(all_ready, |ready, run| run.ends(objects, &ready)).contains(&true)
}

impl Run {
    fn ends(&self, objects: &[Object], ready: &[bool]) -> Vec<bool> {
        let mut ends = vec![false; ready.len()];
        let first = ready.iter().position(|ready| *ready).unwrap_or(ready.len());
        // `tails[n]` is the least last rank of a rising chain of `n + 1` objects.
        let mut tails = Vec::<i128>::new();
        for (at, object) in objects.iter().enumerate().skip(first) {
            let rank = self.rank(at, object);
            if self.is_direct && rank.is_none_or(|rank| tails.last().is_some_and(|t| *t >= rank)) {
                tails.clear();
            }
            let may_join = !self.is_direct || ready[at] || !tails.is_empty();
            let Some(rank) = rank.filter(|_| may_join) else { continue };
            let before = tails.partition_point(|tail| *tail < rank);
            match tails.get_mut(before) {
                Some(tail) => *tail = rank,
                None => tails.push(rank),
            }
            ends[at + 1] = before + 1 >= self.at_least;
        }
        ends
    }

    /// What must rise along the run, or `None` if the object cannot be part of it.
    fn rank(&self, at: usize, object: &Object) -> Option<i128> {
        match self.trend {
            _ if !self.objects.include(object) => None,
            None => Some(at as i128),
            Some(Trend::Increasing) => object.size.map(i128::from),
            Some(Trend::Decreasing) => object.size.map(|size| -i128::from(size)),
        }
    }
}
