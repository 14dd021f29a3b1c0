//! Turns fetched bytes into comparable text, and texts into diffs.
