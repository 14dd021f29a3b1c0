//! Answering a query: compile it against the documents, find the rows, and build from them.

mod build;
mod output;
mod path;
mod plan;
mod rows;

use std::borrow::Cow;
use std::cell::Cell;
use std::cmp::Ordering;
use std::sync::atomic;
use std::time::Instant;

use self::build::Built;
use self::plan::Compiler;
use crate::ast::{Block, outermost_blocks};
use crate::text::key;
use crate::{Document, Error, Limits, Query};

/// What one engine built for some rows of one outermost block. Elements with an identity keep it in
/// an attribute, so that they can still merge with those of other engines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    /// Which of the outermost blocks, from 0.
    pub block: usize,
    /// The values that the block is ordered by.
    pub keys: Vec<String>,
    pub rows: usize,
    pub xml: String,
}

impl Part {
    /// Whether its markup, which came from elsewhere, can stand in an answer as it is.
    pub fn is_well_formed(&self) -> bool {
        let is_reference = |rest: &str| {
            rest.split_once(';').is_some_and(|(name, _)| crate::text::reference(name).is_some())
        };
        !["<!", "<?"].iter().any(|markup| self.xml.contains(markup))
            && self.xml.split('&').skip(1).all(is_reference)
            && Document::parse(&format!("<part>{}</part>", self.xml)).is_ok()
    }
}

/// Why an evaluation stopped, and the offset of the block or variable at fault.
struct Stop(usize, String);

struct Budget<'a> {
    limits: Limits<'a>,
    steps: Cell<u32>,
    /// The block being evaluated.
    at: Cell<usize>,
    /// Output that is kept apart from the text being written.
    held_bytes: Cell<usize>,
}

impl Budget<'_> {
    fn stop(&self, reason: impl Into<String>) -> Stop {
        Stop(self.at.get(), reason.into())
    }

    #[inline]
    fn step(&self) -> Result<(), Stop> {
        self.steps.set(self.steps.get().wrapping_add(1));
        if self.steps.get().is_multiple_of(1024) { self.check_time() } else { Ok(()) }
    }

    #[cold]
    fn check_time(&self) -> Result<(), Stop> {
        match self.limits.cancelled.load(atomic::Ordering::Relaxed)
            || Instant::now() > self.limits.deadline
        {
            true => Err(self.stop("the query ran past its time limit")),
            false => Ok(()),
        }
    }

    #[inline]
    fn check_rows(&self, rows: usize) -> Result<(), Stop> {
        let most = self.limits.rows;
        if rows > most {
            Err(self.stop(format!("the query matches more than {most} rows")))
        } else {
            Ok(())
        }
    }

    /// For a block's rows, and for the keys that it sorts them by.
    #[inline]
    fn check_working_memory(&self, bytes: usize) -> Result<(), Stop> {
        if bytes > self.limits.output_bytes.saturating_mul(2) {
            Err(self.stop("the query's rows or their sort keys take too much memory"))
        } else {
            self.step()
        }
    }

    fn check_output(&self, bytes: usize) -> Result<(), Stop> {
        let most = self.limits.output_bytes;
        if bytes + self.held_bytes.get() > most {
            Err(self.stop(format!("the answer is larger than {most} bytes")))
        } else {
            self.step()
        }
    }
}

fn in_order<'a>(
    descending: impl Iterator<Item = bool>,
    left: &[Cow<'a, str>],
    right: &[Cow<'a, str>],
) -> Ordering {
    let orders = left.iter().zip(right).zip(descending).map(|((left, right), descending)| {
        let order = key(left).cmp(&key(right));
        if descending { order.reverse() } else { order }
    });
    orders.into_iter().find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

impl Query {
    /// The whole answer from these documents alone, and how many rows its outermost blocks had.
    /// A name that `documents` does not know yields no rows.
    pub fn answer<'a>(
        &'a self,
        documents: &dyn Fn(&str) -> Option<&'a Document>,
        limits: Limits,
    ) -> Result<(String, usize), Error> {
        self.within(limits, |budget| {
            let root = Compiler::new(documents).template(&self.root);
            let (mut xml, rows) = (String::new(), Cell::new(0));
            let builder = build::Builder { budget, keep_identities: false, outermost_rows: &rows };
            builder.element(&root, &[], &mut xml)?;
            Ok((xml, rows.get()))
        })
    }

    /// This engine's share of an answer that others contribute to.
    pub fn parts<'a>(
        &'a self,
        documents: &dyn Fn(&str) -> Option<&'a Document>,
        limits: Limits,
    ) -> Result<Vec<Part>, Error> {
        self.within(limits, |budget| {
            let builder =
                build::Builder { budget, keep_identities: true, outermost_rows: &Cell::new(0) };
            let mut parts = Vec::new();
            for (index, block) in outermost_blocks(&self.root.items).into_iter().enumerate() {
                builder.parts(index, &Compiler::new(documents).block(block), &mut parts)?;
            }
            Ok(parts)
        })
    }

    /// The answer from all engines' parts. Where the order does not decide, they stay as given.
    pub fn combine(&self, parts: &[&Part], limits: Limits) -> Result<String, Error> {
        self.within(limits, |budget| {
            let blocks = outermost_blocks(&self.root.items);
            let mut next = 0..;
            let mut given = |block: &Block| {
                let index = next.next();
                let own = parts.iter().filter(|part| Some(part.block) == index);
                let mut own: Vec<(Vec<Cow<str>>, &str)> = own
                    .map(|part| (part.keys.iter().map(Into::into).collect(), &*part.xml))
                    .collect();
                own.sort_by(|(left, _), (right, _)| {
                    in_order(block.order.iter().map(|(_, descending)| *descending), left, right)
                });
                Built::Given(own.into_iter().map(|(_, xml)| xml).collect())
            };
            budget.at.set(blocks.first().map_or(0, |block| block.at));
            let root =
                Compiler::new(&|_| None).template_with(&self.root, &mut |_, block| given(block));
            let mut xml = String::new();
            build::Builder { budget, keep_identities: false, outermost_rows: &Cell::new(0) }
                .element(&root, &[], &mut xml)?;
            Ok(xml)
        })
    }

    /// Whether finished answers can simply be put one after another under one root.
    pub fn is_plain_list(&self) -> bool {
        let [crate::ast::Item::Block(block)] = &self.root.items[..] else { return false };
        block.order.is_empty() && !Compiler::new(&|_| None).template(&self.root).merges
    }

    fn within<T>(
        &self,
        limits: Limits,
        work: impl FnOnce(&Budget) -> Result<T, Stop>,
    ) -> Result<T, Error> {
        let (steps, at, held_bytes) = Default::default();
        work(&Budget { limits, steps, at, held_bytes })
            .map_err(|Stop(at, reason)| Error::at(&self.source, at, reason))
    }
}
