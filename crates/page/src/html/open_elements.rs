//! The stack of open elements, with the end tags that HTML lets authors leave out.

use super::role::Role;
use crate::Unreadable;

const MAX_DEPTH: usize = 2_048;
/// A tree builder may search the whole stack at each tag, so depth times tags is limited as well.
const MAX_WORK: usize = 100_000_000;

pub(super) struct Open<'a, T> {
    pub name: &'a str,
    pub role: Role,
    pub state: T,
}

pub(super) struct OpenElements<'a, T> {
    stack: Vec<Open<'a, T>>,
    work: usize,
}

impl<'a, T> OpenElements<'a, T> {
    pub fn new() -> Self {
        Self { stack: Vec::with_capacity(32), work: 0 }
    }

    pub fn any(&self, wanted: impl Fn(Role) -> bool) -> bool {
        self.stack.iter().any(|open| wanted(open.role))
    }

    pub fn top(&self) -> Option<&Open<'a, T>> {
        self.stack.last()
    }

    pub fn push(&mut self, element: Open<'a, T>) {
        self.stack.push(element);
    }

    /// The innermost element, if more than `depth` are open.
    pub fn pop_above(&mut self, depth: usize) -> Option<Open<'a, T>> {
        if self.stack.len() > depth { self.stack.pop() } else { None }
    }

    /// Called once a tag. A tree builder also compares each attribute with all before it.
    pub fn check_limits(&mut self, attributes: usize) -> Result<(), Unreadable> {
        self.work += self.stack.len() + attributes.saturating_mul(attributes) / 2;
        if self.stack.len() > MAX_DEPTH || self.work > MAX_WORK {
            return Err(Unreadable::TooDeep);
        }
        Ok(())
    }

    /// How many elements stay open when one with this role starts.
    pub fn depth_at_start(&self, role: Role) -> usize {
        use Role::*;
        let closed = match role {
            Cell => self.find(|open| open.role == Cell, |role| matches!(role, Row | Table)),
            Row => self
                .find(|open| open.role == Row, |role| role == Table)
                .or_else(|| self.find(|open| open.role == Cell, |role| role == Table)),
            Item => self.find(|open| open.role == Item, |role| matches!(role, List | Cell)),
            Link => {
                self.find(|open| open.role == Link, |role| role == Cell || role.starts_a_line())
            }
            Break => None,
            _ if role.starts_a_line() => self.find(
                |open| open.role == Paragraph,
                |role| role.starts_a_line() || matches!(role, Cell | Control | Unseen),
            ),
            _ => None,
        };
        closed.unwrap_or(self.stack.len())
    }

    /// How many elements stay open after this end tag, unless it closes nothing.
    pub fn depth_at_end(&self, name: &str) -> Option<usize> {
        let is_named = |open: &Open<T>| open.name.eq_ignore_ascii_case(name);
        if self.top().is_some_and(is_named) {
            return Some(self.stack.len() - 1);
        }
        match Role::of(name) {
            Role::Table | Role::Unseen => self.find(is_named, |_| false),
            Role::Heading => {
                self.find(|open| open.role == Role::Heading, |role| role == Role::Cell)
            }
            _ => self.find(is_named, |role| role == Role::Table),
        }
    }

    fn find(
        &self,
        wanted: impl Fn(&Open<T>) -> bool,
        stops: impl Fn(Role) -> bool,
    ) -> Option<usize> {
        let at = self.stack.iter().rposition(|open| wanted(open) || stops(open.role))?;
        wanted(&self.stack[at]).then_some(at)
    }
}
