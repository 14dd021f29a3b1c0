//! The children of one built element, while some of them may still merge with later ones.

use std::collections::HashMap;

use crate::document::{write_attribute, write_body};

/// Carries an element's identity from one engine to another.
pub(super) const IDENTITY: &str = "xmlql.identity";

#[derive(Default)]
pub(super) struct Siblings {
    /// Each with the finished markup that comes before it.
    groups: Vec<(String, Group)>,
    /// Finished markup after the last group.
    pub tail: String,
    by_identity: HashMap<String, usize>,
}

struct Group {
    /// The start tag without its `>`.
    start: String,
    children: Siblings,
}

impl Siblings {
    /// The children of the element with this identity, and whether it has just been made.
    pub fn group(&mut self, identity: &str, start: impl FnOnce(&mut String)) -> (&mut Self, bool) {
        let known = self.by_identity.get(identity).copied();
        let index = known.unwrap_or_else(|| {
            let mut group = Group { start: String::new(), children: Self::default() };
            start(&mut group.start);
            self.by_identity.insert(identity.into(), self.groups.len());
            self.groups.push((std::mem::take(&mut self.tail), group));
            self.groups.len() - 1
        });
        (&mut self.groups[index].1.children, known.is_none())
    }

    pub fn into_markup(mut self, keep_identities: bool) -> String {
        let Some((first, _)) = self.groups.first_mut() else { return self.tail };
        let mut out = std::mem::take(first);
        self.write(&mut out, keep_identities);
        out
    }

    fn write(self, out: &mut String, keep_identities: bool) {
        let mut identities =
            Vec::from_iter(self.by_identity.into_iter().filter(|_| keep_identities));
        identities.sort_unstable_by_key(|(_, index)| *index);
        for (index, (before, Group { start, children })) in self.groups.into_iter().enumerate() {
            out.extend([&*before, &start]);
            identities.get(index).inspect(|(identity, _)| write_attribute(out, IDENTITY, identity));
            let name = start[1..].split(' ').next().unwrap_or_default();
            write_body(out, name, |out| children.write(out, keep_identities));
        }
        out.push_str(&self.tail);
    }
}
