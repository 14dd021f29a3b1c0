//! Keeps text that is exported as CSV from being run as a formula.

fn is_formula(cell: &str) -> bool {
    cell.starts_with(['\t', '\r']) || cell.trim_start().starts_with(['=', '+', '-', '@'])
}

/// With an apostrophe in front, if a spreadsheet would run it.
pub fn guarded(cell: &str) -> String {
    [if is_formula(cell) { "'" } else { "" }, cell].concat()
}

/// Undoes [`guarded`].
pub fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(cell)
}
