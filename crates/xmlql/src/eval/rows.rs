//! Finds a block's rows, in the order of nested loops but without their cost: a pattern's table is
//! kept while its starting node stays the same, and indexed once it is joined a second time.

use std::borrow::Cow;
use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::plan::{Block, Kind, Member, Pattern, Probe, Slot, Start, Test, Use};
use super::{Budget, Stop, in_order};
use crate::ast::Comparison;
use crate::document::NodeId;
use crate::text::key;

/// Scanning this few is quicker than hashing them.
const ROWS_WORTH_INDEXING: usize = 8;

#[derive(Default)]
pub(super) struct Rows {
    nodes: Vec<NodeId>,
    width: usize,
    count: usize,
}

impl Rows {
    fn push(&mut self, row: &[NodeId]) {
        self.nodes.extend_from_slice(row);
        (self.width, self.count) = (row.len(), self.count + 1);
    }

    fn get(&self, index: usize) -> &[NodeId] {
        &self.nodes[index * self.width..][..self.width]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[NodeId]> + Clone {
        (0..self.count).map(|index| self.get(index))
    }

    fn of<'a>(rows: impl Iterator<Item = &'a [NodeId]>) -> Self {
        rows.fold(Self::default(), |mut all, row| (all.push(row), all).1)
    }
}

#[derive(Default)]
pub(super) struct Table {
    from: Option<NodeId>,
    rows: Rows,
    /// The hash of each row's keys with its number, sorted.
    index: Vec<(u64, u32)>,
    scratch: Vec<NodeId>,
}

type Emit<'e> = &'e mut dyn FnMut(&mut [NodeId]) -> Result<(), Stop>;

fn equal(left: &str, right: &str) -> bool {
    left == right || key(left) == key(right)
}

fn hash_of<'a>(slots: impl Iterator<Item = Slot<'a>>, row: &[NodeId]) -> u64 {
    let mut hasher = DefaultHasher::new();
    slots.for_each(|slot| key(&slot.text(row)).hash(&mut hasher));
    hasher.finish()
}

impl Test<'_> {
    fn holds(&self, row: &[NodeId]) -> bool {
        let (order, comparison) = match self {
            Self::Not(test) => return !test.holds(row),
            Self::All(tests) => return all_hold(tests, row),
            Self::Any(tests) => return tests.iter().any(|test| test.holds(row)),
            Self::Compare(left, Comparison::Contains, right) => {
                return left.text(row).to_lowercase().contains(&right.text(row).to_lowercase());
            }
            Self::Compare(left, how, right) => {
                (key(&left.text(row)).cmp(&key(&right.text(row))), how)
            }
            Self::Order(slot, how, literal) => (key(&slot.text(row)).cmp(literal), how),
        };
        match comparison {
            Comparison::Equal | Comparison::Contains => order.is_eq(),
            Comparison::NotEqual => order.is_ne(),
            Comparison::Less => order.is_lt(),
            Comparison::LessOrEqual => order.is_le(),
            Comparison::Greater => order.is_gt(),
            Comparison::GreaterOrEqual => order.is_ge(),
        }
    }
}

fn all_hold(tests: &[Test], row: &[NodeId]) -> bool {
    tests.iter().all(|test| test.holds(row))
}

impl Pattern<'_> {
    fn probe(&self, probes: &[Probe], element: NodeId, row: &mut [NodeId]) -> bool {
        probes.iter().all(|Probe { kind, attribute, then }| {
            let node = match kind {
                Kind::Attribute => {
                    attribute.and_then(|name| self.document.attribute(element, name))
                }
                _ => Some(element),
            };
            node.is_some_and(|node| match then {
                Use::Bind(index) => {
                    row[*index] = node;
                    true
                }
                Use::Equal(operand) => equal(&kind.text(self.document, node), &operand.text(row)),
            })
        })
    }
}

impl Member<'_> {
    fn fill(&self, table: &mut Table, from: NodeId, budget: &Budget) -> Result<(), Stop> {
        let (pattern, Table { rows, scratch, .. }) = (&self.pattern, table);
        scratch.resize(pattern.width, 0);
        rows.nodes.clear();
        rows.count = 0;
        let or_itself = matches!(self.start, Start::Root | Start::Element(_));
        pattern.path.walk(pattern.document, from, or_itself, budget, &mut |element| {
            if !pattern.probe(&pattern.before, element, scratch) {
                return Ok(());
            }
            let mut keep = |row: &mut [NodeId]| {
                if pattern.probe(&pattern.after, element, row) && all_hold(&self.filters, row) {
                    rows.push(row);
                }
                budget.check_rows(rows.count)
            };
            match &pattern.children[..] {
                [] => keep(scratch),
                children => join(children, element, scratch, budget, &mut keep),
            }
        })
    }
}

fn join(
    members: &[Member],
    parent: NodeId,
    row: &mut [NodeId],
    budget: &Budget,
    emit: Emit,
) -> Result<(), Stop> {
    let Some((member, later)) = members.split_first() else { return emit(row) };
    let from = match member.start {
        Start::Nowhere => return Ok(()),
        Start::Root => 0,
        Start::Parent => parent,
        Start::Content(index) | Start::Element(index) => row[index],
    };
    let table = &mut *member.table.borrow_mut();
    let is_reused = table.from.replace(from) == Some(from);
    if !is_reused {
        table.index.clear();
        member.fill(table, from, budget)?;
    } else if table.index.is_empty()
        && !member.keys.is_empty()
        && table.rows.count > ROWS_WORTH_INDEXING
    {
        let hashes = table
            .rows
            .iter()
            .map(|found| hash_of(member.keys.iter().map(|(column, _)| *column), found));
        table.index.extend(hashes.zip(0..));
        table.index.sort_unstable();
    }

    let candidates = if table.index.is_empty() {
        0..table.rows.count
    } else {
        let wanted = hash_of(member.keys.iter().map(|(_, slot)| *slot), row);
        let first = table.index.partition_point(|(hash, _)| *hash < wanted);
        first..first + table.index[first..].iter().take_while(|(hash, _)| *hash == wanted).count()
    };
    for candidate in candidates {
        budget.step()?;
        let found = table
            .rows
            .get(table.index.get(candidate).map_or(candidate, |(_, number)| *number as usize));
        if !member.keys.iter().all(|(column, slot)| equal(&column.text(found), &slot.text(row))) {
            continue;
        }
        member.binds.iter().for_each(|(column, index)| row[*index] = found[*column]);
        if all_hold(&member.tests, row) {
            join(later, parent, row, budget, emit)?;
        }
        // With nothing bound, further matches could only repeat these rows.
        if member.binds.is_empty() {
            break;
        }
    }
    Ok(())
}

impl<'a> Block<'a> {
    /// `outer` is the row of the block around this one, with which each of these begins.
    pub fn rows(&self, outer: &[NodeId], budget: &Budget) -> Result<Rows, Stop> {
        budget.at.set(self.at);
        let (mut row, mut rows) = (outer.to_vec(), Rows::default());
        row.resize(self.width, 0);
        if all_hold(&self.tests, &row) {
            join(&self.members, 0, &mut row, budget, &mut |row| {
                rows.push(row);
                budget.check_working_memory(size_of_val(&rows.nodes[..]))?;
                budget.check_rows(rows.count)
            })?;
        }
        // Rows that come in strict document order, as most do, cannot repeat.
        if !rows.iter().is_sorted_by(|earlier, later| earlier < later) {
            let mut seen = HashSet::new();
            rows = Rows::of(rows.iter().filter(|row| seen.insert(*row)));
        }
        if !self.order.is_empty() {
            let (mut keys, mut key_bytes) = (Vec::new(), 0);
            for key in rows.iter().flat_map(|row| self.keys(row)) {
                key_bytes +=
                    size_of_val(&key) + if let Cow::Owned(text) = &key { text.len() } else { 0 };
                budget.check_working_memory(key_bytes)?;
                keys.push(key);
            }
            let mut keyed: Vec<_> = keys.chunks(self.order.len()).zip(rows.iter()).collect();
            keyed.sort_by(|(left, _), (right, _)| {
                in_order(self.order.iter().map(|(_, descending)| *descending), left, right)
            });
            rows = Rows::of(keyed.into_iter().map(|(_, row)| row));
        }
        Ok(rows)
    }

    pub fn keys(&self, row: &[NodeId]) -> impl Iterator<Item = Cow<'a, str>> {
        self.order.iter().map(|(slot, _)| slot.text(row))
    }
}
