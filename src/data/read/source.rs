//! A stream of bytes as blocks of whole rows.

use std::io::{Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use memchr::{memchr2_iter, memrchr2};

use super::scanner::last_row_end;
use crate::data::Limit;
use crate::data::Parsed;
use crate::data::room::reserve;
use crate::error::DataError;

/// Small enough that a block and its numbers stay in the cache.
const BLOCK_BYTES: usize = 1 << 18;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

pub(super) struct Source<'a> {
    reader: Box<dyn Read + Send + 'a>,
    /// Read, and not yet handed out.
    pending: Vec<u8>,
    bytes_read: usize,
    exhausted: bool,
}

impl<'a> Source<'a> {
    pub fn open(mut reader: impl Read + Send + 'a) -> Parsed<Self> {
        let mut magic = Vec::new();
        reader.by_ref().take(2).read_to_end(&mut magic).map_err(DataError::Read)?;
        let gzipped = magic == GZIP_MAGIC;
        let raw = Cursor::new(magic).chain(reader);
        let bytes: Box<dyn Read + Send> =
            if gzipped { Box::new(MultiGzDecoder::new(raw)) } else { Box::new(raw) };
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        Ok(Self { reader: Box::new(text), pending: Vec::new(), bytes_read: 0, exhausted: false })
    }

    /// The first lines, enough to tell the layout by. They stay in the stream.
    pub fn head(&mut self) -> Parsed<&str> {
        const LINE_ENDS: usize = 16;
        const ENOUGH_BYTES: usize = 1 << 24;
        loop {
            self.read_more()?;
            if self.exhausted {
                return text(&self.pending);
            }
            let has_lines = memchr2_iter(b'\n', b'\r', &self.pending).nth(LINE_ENDS).is_some();
            if (has_lines || self.pending.len() > ENOUGH_BYTES)
                && let Some(end) = memrchr2(b'\n', b'\r', &self.pending[..self.pending.len() - 1])
            {
                let crlf = self.pending[end..].starts_with(b"\r\n");
                return text(&self.pending[..=end + usize::from(crlf)]);
            }
        }
    }

    /// Passes over the first bytes of the head.
    pub fn skip(&mut self, bytes: usize) {
        self.pending.drain(..bytes);
    }

    pub fn is_finished(&self) -> bool {
        self.exhausted && self.pending.is_empty()
    }

    /// The next few blocks. Quotes count only where there is a separator.
    pub fn batch(&mut self, separator: Option<u8>) -> Parsed<Vec<Vec<u8>>> {
        let mut blocks = Vec::new();
        while !self.is_finished()
            && (blocks.is_empty() || blocks.len() < (4 * rayon::current_num_threads()).min(32))
        {
            blocks.push(self.block(separator)?);
        }
        Ok(blocks)
    }

    fn block(&mut self, separator: Option<u8>) -> Parsed<Vec<u8>> {
        while !self.exhausted {
            if let Some(end) = last_row_end(&self.pending, separator) {
                let rest = self.pending.split_off(end);
                return Ok(std::mem::replace(&mut self.pending, rest));
            }
            self.read_more()?;
        }
        Ok(std::mem::take(&mut self.pending))
    }

    /// Doubles what is pending, so that searching a long row again and again takes linear time.
    fn read_more(&mut self) -> Parsed<()> {
        Limit::RowBytes.check(self.pending.len())?;
        let wanted = self.pending.len().max(BLOCK_BYTES);
        reserve(&mut self.pending, wanted)?;
        let mut next = self.reader.by_ref().take(wanted as u64);
        let found = next.read_to_end(&mut self.pending).map_err(DataError::Read)?;
        self.exhausted = found < wanted;
        self.bytes_read = self.bytes_read.saturating_add(found);
        Limit::TextBytes.check(self.bytes_read)
    }
}

pub(super) fn text(bytes: &[u8]) -> Parsed<&str> {
    str::from_utf8(bytes).map_err(|fault| DataError::NotText {
        line: 1 + super::scanner::count_line_ends(&bytes[..fault.valid_up_to()]),
    })
}
