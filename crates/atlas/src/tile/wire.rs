//! What map data is written in: LEB128 numbers, texts, bytes and lists.

use super::TileError;

#[derive(Default)]
pub struct Writer(Vec<u8>);

impl Writer {
    pub fn number(&mut self, number: impl Into<u64>) {
        let mut rest = number.into();
        while rest >= 0x80 {
            self.0.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        self.0.push(rest as u8);
    }

    pub fn text(&mut self, text: &str) {
        self.bytes(text.as_bytes());
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.number(bytes.len() as u64);
        self.0.extend_from_slice(bytes);
    }

    pub fn list<T>(&mut self, items: &[T], mut write: impl FnMut(&mut Self, &T)) {
        self.number(items.len() as u64);
        items.iter().for_each(|item| write(self, item));
    }

    pub fn finish(self) -> Vec<u8> {
        self.0
    }
}

pub struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    pub fn number<T: TryFrom<u64>>(&mut self) -> Result<T, TileError> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let (&byte, rest) = self.0.split_first().ok_or(TileError::Damaged)?;
            self.0 = rest;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return T::try_from(number).map_err(|_| TileError::Damaged);
            }
        }
        Err(TileError::Damaged)
    }

    pub fn text(&mut self) -> Result<&'a str, TileError> {
        str::from_utf8(self.bytes()?).map_err(|_| TileError::Damaged)
    }

    pub fn bytes(&mut self) -> Result<&'a [u8], TileError> {
        let length = self.number()?;
        let (bytes, rest) = self.0.split_at_checked(length).ok_or(TileError::Damaged)?;
        self.0 = rest;
        Ok(bytes)
    }

    pub fn list<T>(
        &mut self,
        mut read: impl FnMut(&mut Self) -> Result<T, TileError>,
    ) -> Result<Vec<T>, TileError> {
        let count: usize = self.number()?;
        // Every item takes at least a byte, so a false count cannot claim much memory.
        if count > self.0.len() {
            return Err(TileError::Damaged);
        }
        let mut items = Vec::with_capacity(count);
        for _ in 0..count {
            items.push(read(self)?);
        }
        Ok(items)
    }

    /// Fails if anything is left unread.
    pub fn finish(self) -> Result<(), TileError> {
        if self.0.is_empty() { Ok(()) } else { Err(TileError::Damaged) }
    }
}
