//! Notes, from the merge of texts up to nodes that sync.

#![allow(clippy::unwrap_used)]

mod converging;
mod editing;
mod folders;
mod importing;
mod merging;
mod node;
