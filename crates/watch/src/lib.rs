//! Polls pages and records their changes.
