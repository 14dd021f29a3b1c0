//! One note's graph of revisions, and the text that its heads merge to. No I/O.

use std::collections::{BTreeSet, BinaryHeap, HashMap, HashSet};
use std::sync::Arc;

use model::note::NoteFormat;
use store::{Error, Result, unpack};

use crate::Delta;
use crate::merge::Content;
use crate::revision::Hash;

/// Merges of merges are followed this far back for a common base. It is part of the merge rule:
/// servers that differed in it could show different texts.
const DEEPEST_BASE: u8 = 8;
const TEXTS_KEPT: usize = 16;

pub struct Node {
    pub parents: Vec<Hash>,
    pub generation: u32,
    pub format: NoteFormat,
    pub delta: Delta,
    /// The text, packed.
    pub whole: Option<Vec<u8>>,
}

#[derive(Default)]
pub struct History {
    nodes: HashMap<Hash, Node>,
    heads: BTreeSet<Hash>,
    recent_texts: Vec<(Hash, Arc<str>)>,
    merges: HashMap<(Vec<Hash>, u8), Content>,
    node_bytes: usize,
}

impl History {
    /// Parents come before their children.
    pub fn insert(&mut self, hash: Hash, node: Node) {
        if !self.has(&hash) {
            self.heads.retain(|head| !node.parents.contains(head));
            self.heads.insert(hash);
            self.node_bytes += 2 * size_of::<Node>()
                + node.delta.size_bytes()
                + node.whole.as_ref().map_or(0, Vec::len);
            self.nodes.insert(hash, node);
        }
    }

    /// Lets go of all but the latest texts, and returns about how many bytes it still takes.
    pub(crate) fn shrink(&mut self) -> usize {
        self.recent_texts.truncate(self.heads.len() + 1);
        self.node_bytes + self.recent_texts.iter().map(|(_, text)| text.len()).sum::<usize>()
    }

    pub fn has(&self, hash: &Hash) -> bool {
        self.nodes.contains_key(hash)
    }

    pub fn heads(&self) -> Vec<Hash> {
        self.heads.iter().copied().collect()
    }

    /// The highest among `revisions`, or 0 for none.
    pub fn generation(&self, revisions: &[Hash]) -> u32 {
        let nodes = revisions.iter().filter_map(|hash| self.nodes.get(hash));
        nodes.map(|node| node.generation).max().unwrap_or(0)
    }

    /// `revisions` and all that they descend from.
    pub fn ancestry(&self, revisions: &[Hash]) -> HashSet<Hash> {
        let (mut found, mut next) = (HashSet::new(), revisions.to_vec());
        while let Some(hash) = next.pop() {
            if let Some(node) = self.nodes.get(&hash).filter(|_| found.insert(hash)) {
                next.extend(&node.parents);
            }
        }
        found
    }

    pub(crate) fn remember_text(&mut self, hash: Hash, text: Arc<str>) {
        self.recent_texts.truncate(TEXTS_KEPT - 1);
        self.recent_texts.insert(0, (hash, text));
    }

    /// What a child of `parents` has its delta from.
    pub fn first_text(&mut self, parents: &[Hash]) -> Result<Arc<str>> {
        parents.first().map_or_else(|| Ok("".into()), |first| self.text(*first))
    }

    pub fn text(&mut self, hash: Hash) -> Result<Arc<str>> {
        let broken = || Error::Corrupt(format!("the note revision {hash} cannot be rebuilt"));
        let (mut deltas, mut at) = (Vec::new(), hash);
        let mut text: Arc<str> = loop {
            if let Some((_, text)) = self.recent_texts.iter().find(|(known, _)| *known == at) {
                break text.clone();
            }
            let node = self.nodes.get(&at).ok_or_else(broken)?;
            if let Some(whole) = &node.whole {
                break unpack(whole, "")?.into();
            }
            deltas.push(&node.delta);
            let Some(parent) = node.parents.first() else { break "".into() };
            at = *parent;
        };
        for delta in deltas.into_iter().rev() {
            text = delta.apply(&text).ok_or_else(broken)?.into();
        }
        self.remember_text(hash, text.clone());
        Ok(text)
    }

    /// What `heads`, which are in order, merge to.
    pub fn content(&mut self, heads: &[Hash]) -> Result<Content> {
        let content = self.merged(heads, 0);
        self.merges.clear();
        content
    }

    fn merged(&mut self, heads: &[Hash], depth: u8) -> Result<Content> {
        let Some((last, others)) = heads.split_last() else { return Ok(Content::ABSENT) };
        let key = (heads.to_vec(), depth);
        if let Some(content) = self.merges.get(&key) {
            return Ok(content.clone());
        }
        let text = self.text(*last)?.to_string();
        let mut content = Content { format: self.nodes[last].format, text };
        if !others.is_empty() && depth < DEEPEST_BASE {
            let base = self.merged(&self.common_bases(others, *last), depth + 1)?;
            content = Content::merged(&base, &self.merged(others, depth)?, &content);
            self.merges.insert(key, content.clone());
        }
        Ok(content)
    }

    /// The common ancestors that no other common ancestor descends from, in order.
    fn common_bases(&self, ours: &[Hash], theirs: Hash) -> Vec<Hash> {
        const OURS: u8 = 1;
        const THEIRS: u8 = 2;
        const BELOW_A_BASE: u8 = 4;
        let (mut marks, mut queue) = (HashMap::<Hash, u8>::new(), BinaryHeap::new());
        let mut to_mark: Vec<_> = ours.iter().map(|hash| (*hash, OURS)).collect();
        to_mark.push((theirs, THEIRS));
        let mut bases = Vec::new();
        loop {
            for (hash, mark) in to_mark.drain(..) {
                *marks.entry(hash).or_insert_with(|| {
                    queue.push((self.generation(&[hash]), hash));
                    0
                }) |= mark;
            }
            let is_open = queue.iter().any(|(_, hash)| marks[hash] & BELOW_A_BASE == 0);
            // The highest generation comes first, so its marks are final.
            let Some((_, hash)) = queue.pop().filter(|_| is_open) else { break };
            let mut mark = marks[&hash];
            if mark == OURS | THEIRS {
                bases.push(hash);
                mark |= BELOW_A_BASE;
            }
            let parents = self.nodes.get(&hash).into_iter().flat_map(|node| &node.parents);
            to_mark.extend(parents.map(|parent| (*parent, mark)));
        }
        bases.sort();
        bases
    }
}
