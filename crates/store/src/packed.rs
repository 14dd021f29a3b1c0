//! Compressed values. Text can be packed against a prefix, so that what it shares with that prefix
//! costs next to nothing; unpacking needs the same prefix.

use std::cell::RefCell;

use serde::Serialize;
use serde::de::DeserializeOwned;
use zstd::zstd_safe::{self, CCtx, CParameter, DCtx};

use crate::{Bind, Column, Error, Result, Row, Value};

/// Past this, the fast level's tables are too small to find the prefix in the text.
const LONG_PREFIX_BYTES: usize = 64 << 10;
/// Below this, a slower level costs microseconds and finds shorter matches.
const SHORT_TEXT_BYTES: usize = 4 << 10;
const LARGEST_BYTES: u64 = 1 << 30;

/// What stored JSON is mostly made of. Stored data depends on it: never change it.
const JSON_PREFIX: &str = concat!(
    r#"{"type":"job.updated","job":{"id":1,"kind":"","title":"","state":"running","progress":{"done":0,"total":null,"note":""},"created_at":""#,
    r#"{"type":"world.changed","commons":false}{"type":"watch.updated","watch_id":null}"#,
    r#"{"type":"watch.changed","id":1,"watch_id":1,"title":"","url":"https://www.","place":"","at":"2027-01-01T00:00:00.000Z","unread":true,"#,
    r#""excerpt":{"hunks":[{"old_line":1,"new_line":1,"rows":[{"spans":[{"op":"same","text":""},{"op":"removed","text":""},"#,
    r#"{"op":"added","text":""},{"op":"same","text":" "}]},{"spans":[{"op":"added","text":"","address":true}]}]}],"#,
    r#""words_added":1,"words_removed":1,"truncated":false},"lines":"- \n+ "}"#,
);

fn failed(code: usize) -> Error {
    Error::Corrupt(zstd_safe::get_error_name(code).into())
}

pub fn pack(text: &str, prefix: &str) -> Result<Vec<u8>> {
    thread_local!(static CONTEXT: RefCell<CCtx<'static>> = RefCell::default());
    let is_long = prefix.len() > LONG_PREFIX_BYTES;
    let mut packed = Vec::with_capacity(zstd_safe::compress_bound(text.len()));
    let mut compress =
        |context: &mut CCtx| {
            context.set_parameter(CParameter::CompressionLevel(
                if text.len() < SHORT_TEXT_BYTES { 4 } else { 1 },
            ))?;
            context.set_parameter(CParameter::EnableLongDistanceMatching(is_long))?;
            context.compress_with_prefix(&mut packed, text.as_bytes(), prefix.as_bytes())
        };
    // A context keeps the tables of its largest job, so the thread's own gets only the usual ones.
    if is_long { compress(&mut CCtx::default()) } else { CONTEXT.with_borrow_mut(compress) }
        .map_err(failed)?;
    Ok(packed.as_slice().into())
}

pub fn unpack(packed: &[u8], prefix: &str) -> Result<String> {
    thread_local!(static CONTEXT: RefCell<DCtx<'static>> = RefCell::default());
    let size = zstd_safe::get_frame_content_size(packed).ok().flatten().unwrap_or_default();
    let mut bytes = Vec::with_capacity(size.min(LARGEST_BYTES) as usize);
    // A dictionary that is text, and so lacks the magic number, is taken as a plain prefix.
    CONTEXT
        .with_borrow_mut(|context| {
            context.decompress_using_dict(&mut bytes, packed, prefix.as_bytes())
        })
        .map_err(failed)?;
    String::from_utf8(bytes).map_err(|error| Error::Corrupt(error.to_string()))
}

/// A value stored as compressed JSON, for rows that are many and are never searched by SQL.
pub struct Packed<T>(pub T);

impl<T: Serialize> Bind for Packed<T> {
    const NULL: Value = Value::Bytes(None);
    fn value(&self) -> Value {
        let json = serde_json::to_string(&self.0).expect("stored types serialise to JSON");
        Value::Bytes(Some(
            pack(&json, JSON_PREFIX).expect("the buffer has room for the worst case"),
        ))
    }
}

impl<T: DeserializeOwned> Column for Packed<T> {
    fn read(row: &Row, index: usize) -> Result<Option<Self>> {
        let Some(packed) = Vec::<u8>::read(row, index)? else { return Ok(None) };
        let value = serde_json::from_str(&unpack(&packed, JSON_PREFIX)?);
        value.map(|value| Some(Self(value))).map_err(|error| Error::Corrupt(error.to_string()))
    }
}

#[cfg(test)]
mod tests {
    use std::hash::{DefaultHasher, Hash, Hasher};

    use super::*;

    #[test]
    fn a_small_edit_to_a_text_of_any_size_packs_small() {
        let mut hasher = DefaultHasher::new();
        for lines in [1_000_u32, 3_800, 15_000, 300_000] {
            let old: String = (0..lines)
                .map(|n| (n.hash(&mut hasher), format!("{:016x}\n", hasher.finish())).1)
                .collect();
            let new = format!("{}edited{}", &old[..5000], &old[5010..]);
            let undo = pack(&old, &new).unwrap();
            assert!(undo.len() < 100 + old.len() / 2000, "{} bytes for {lines} lines", undo.len());
            assert_eq!(unpack(&undo, &new).unwrap(), old);
        }
    }
}
