//! One edit, named by a hash of its content and parents, and signed by the server that took it.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ed25519_dalek::{Signature, Signer, VerifyingKey};
use model::Timestamp;
use model::note::NoteFormat;
use peers::Identity;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use store::{Bind, Column, Row, Value};

use crate::Delta;

pub(crate) const COMMENT_LIMIT_CHARS: usize = 1000;
pub(crate) const PARENTS_LIMIT: usize = 1000;

/// A hash, key or signature. As text, it is base64url.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bytes<const N: usize>(pub [u8; N]);

pub type Hash = Bytes<32>;
pub type Key = Bytes<32>;

impl<const N: usize> Bytes<N> {
    pub fn parse(text: &str) -> Option<Self> {
        URL_SAFE_NO_PAD.decode(text).ok()?.try_into().ok().map(Self)
    }
}

impl<const N: usize> fmt::Display for Bytes<N> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&URL_SAFE_NO_PAD.encode(self.0))
    }
}

impl<const N: usize> Serialize for Bytes<N> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de, const N: usize> Deserialize<'de> for Bytes<N> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?)
            .ok_or_else(|| serde::de::Error::custom(format!("not {N} bytes in base64url")))
    }
}

impl Bind for Hash {
    const NULL: Value = Value::Bytes(None);
    fn value(&self) -> Value {
        Value::Bytes(Some(self.0.to_vec()))
    }
}

impl Column for Hash {
    fn read(row: &Row, index: usize) -> store::Result<Option<Self>> {
        let corrupt = |_| store::Error::Corrupt("a hash of the wrong length".into());
        let bytes = Vec::<u8>::read(row, index)?;
        bytes.map(|bytes| bytes.try_into().map(Self).map_err(corrupt)).transpose()
    }
}

/// A note's version is its heads, in order.
pub(crate) fn version_of(heads: &[Hash]) -> String {
    heads.iter().map(Hash::to_string).collect::<Vec<_>>().join(".")
}

pub(crate) fn heads_of(version: &str) -> Option<Vec<Hash>> {
    version.split_terminator('.').map(Hash::parse).collect()
}

pub(crate) fn key_of(identity: &Identity) -> Key {
    Bytes(identity.key.verifying_key().to_bytes())
}

pub(crate) fn sign(identity: &Identity, message: &[u8]) -> Bytes<64> {
    Bytes(identity.key.sign(message).to_bytes())
}

pub(crate) fn is_signed_by(key: &Key, message: &[u8], signature: &Bytes<64>) -> bool {
    VerifyingKey::from_bytes(&key.0)
        .and_then(|key| key.verify_strict(message, &Signature::from_bytes(&signature.0)))
        .is_ok()
}

/// Whether XML can hold it in an attribute, and a terminal can print it.
pub(crate) fn is_printable(c: char) -> bool {
    !c.is_control() && !matches!(c, '\u{fffe}' | '\u{ffff}')
}

pub(crate) fn one_line(text: &str) -> String {
    let chars = text.trim().chars().take(COMMENT_LIMIT_CHARS);
    chars.map(|c| if is_printable(c) { c } else { ' ' }).collect()
}

/// All that a hash covers, but for the text and the domain.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    pub title: String,
    pub parents: Vec<Hash>,
    /// A name at the signer's domain, or if imported, `name@wiki`.
    pub author: String,
    pub imported: bool,
    /// Shown, and never compared.
    pub at: Timestamp,
    pub comment: String,
    pub format: NoteFormat,
}

impl Header {
    /// An import's hash leaves out who imported it, so that two servers that import one file agree.
    pub fn hash(&self, domain: &str, text: &str) -> Hash {
        let (at, parents) = (self.at.millis().to_string(), version_of(&self.parents));
        let (origin, domain) = if self.imported { ("imported", "") } else { ("written", domain) };
        let mut hasher = blake3::Hasher::new();
        let (format, Self { title, author, comment, .. }) = (self.format.name(), self);
        for field in [origin, domain, title, &parents, author, &at, comment, format] {
            hasher.update(&(field.len() as u64).to_le_bytes()).update(field.as_bytes());
        }
        Bytes(hasher.update(blake3::hash(text.as_bytes()).as_bytes()).finalize().into())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Revision {
    pub hash: Hash,
    pub header: Header,
    /// From the text of the first parent.
    pub delta: Delta,
    pub domain: String,
    pub key: Key,
    pub signature: Bytes<64>,
}

fn signed_message(hash: &Hash, domain: &str) -> Vec<u8> {
    [b"cyberscape note revision\0", &hash.0[..], domain.as_bytes()].concat()
}

impl Revision {
    pub(crate) fn new(identity: &Identity, header: Header, parent_text: &str, text: &str) -> Self {
        let domain = identity.domain.clone();
        let hash = header.hash(&domain, text);
        let signature = sign(identity, &signed_message(&hash, &domain));
        let delta = Delta::between(parent_text, text);
        Self { hash, header, delta, domain, key: key_of(identity), signature }
    }

    pub(crate) fn is_signed(&self) -> bool {
        is_signed_by(&self.key, &signed_message(&self.hash, &self.domain), &self.signature)
    }

    pub(crate) fn author(&self) -> String {
        let Header { author, imported, .. } = &self.header;
        if *imported { author.clone() } else { format!("{author}@{}", self.domain) }
    }
}
