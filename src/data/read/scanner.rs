//! Cutting text into rows and cells, with the count of lines that messages need.
//!
//! Beyond RFC 4180, padding may surround a quoted cell, a space as the separator stands for any
//! run of spaces and tabs, and a number is parsed where it stands, which also finds its end.

use std::borrow::Cow;

use memchr::{memchr, memchr2_iter, memrchr2};

use super::decimal::{self, number_at};
use crate::data::Parsed;
use crate::data::cells::Spellings;
use crate::data::output::unguarded;
use crate::error::DataError;

pub(super) struct Scanner<'a> {
    text: &'a str,
    separator: u8,
    /// The next byte.
    pub at: usize,
    /// The line ends passed.
    pub lines: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str, separator: u8) -> Self {
        Self { text, separator, at: 0, lines: 0 }
    }

    pub fn is_finished(&self) -> bool {
        self.at >= self.text.len()
    }

    /// The byte at `at`. The text ends as a line does.
    #[inline(always)]
    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(b'\n')
    }

    #[inline(always)]
    fn ends_cell(&self, byte: u8) -> bool {
        byte == self.separator
            || matches!(byte, b'\n' | b'\r')
            || (byte == b'\t' && self.separator == b' ')
    }

    #[inline(always)]
    fn skip_padding(&mut self) {
        while is_padding(self.byte(self.at), self.separator) {
            self.at += 1;
        }
    }

    /// Fills `values` for as long as the cells are plain numbers. Gives their count, and whether
    /// the row goes on.
    #[inline(never)]
    pub fn numbers(&mut self, values: &mut [f64], spellings: &mut [Spellings]) -> (usize, bool) {
        let (text, separator, mut at) = (self.text, self.separator, self.at);
        let room = values.len().min(spellings.len());
        for (count, (slot, spellings)) in values.iter_mut().zip(spellings).enumerate() {
            // Most cells are short, and the next follows at once.
            if let Some((value, end, [next, b'!'..=u8::MAX])) = decimal::short(text.as_bytes(), at)
                && next == separator
            {
                if spellings.is_open() {
                    spellings.record(value, &text[at..end]);
                }
                (*slot, at) = (value, end + 1);
                continue;
            }
            self.at = at;
            let Some(value) = self.number(spellings) else { return (count, true) };
            *slot = value;
            if !self.next_cell() {
                return (count + 1, false);
            }
            at = self.at;
        }
        self.at = at;
        (room, true)
    }

    /// Takes the next cell if it is a plain number.
    #[inline(never)]
    fn number(&mut self, spellings: &mut Spellings) -> Option<f64> {
        self.skip_padding();
        let number = number_at(self.text.as_bytes(), self.at);
        let (value, end) = number.filter(|&(_, end)| self.ends_cell(self.byte(end)))?;
        spellings.record(value, &self.text[self.at..end]);
        self.at = end;
        Some(value)
    }

    /// Takes the next cell if it is `index:value`.
    #[inline(always)]
    pub fn entry(&mut self) -> Option<(usize, f64)> {
        self.skip_padding();
        let (mut index, mut colon) = (0_usize, self.at);
        while let digit @ b'0'..=b'9' = self.byte(colon) {
            index = index.saturating_mul(10).saturating_add(usize::from(digit - b'0'));
            colon += 1;
        }
        if colon == self.at || self.byte(colon) != b':' {
            return None;
        }
        let start = colon + 1 + usize::from(self.byte(colon + 1) == b'+');
        let (value, end) = number_at(self.text.as_bytes(), start)?;
        let ends = self.ends_cell(self.byte(end)) || self.byte(end) == b'#';
        ends.then(|| {
            self.at = end;
            (index, value)
        })
    }

    /// Takes the next cell as it stands. A `#` starts a comment, which is passed over.
    pub fn token(&mut self) -> &'a str {
        let token = self.take_bare();
        let Some((before, _)) = token.split_once('#') else { return trim(token) };
        while !matches!(self.byte(self.at), b'\n' | b'\r') {
            self.at += 1;
        }
        trim(before)
    }

    /// Takes the next cell, without its quotes and padding.
    pub fn cell(&mut self) -> Parsed<Cow<'a, str>> {
        self.skip_padding();
        let start = self.at;
        if self.byte(start) != b'"' {
            return Ok(trim(self.take_bare()).into());
        }
        let open = DataError::OpenQuote { line: self.lines + 1 };
        let Some(close) = closing_quote(self.text.as_bytes(), start) else { return Err(open) };
        let inner = &self.text[start + 1..close];
        let lines = count_line_ends(inner.as_bytes());
        self.at = close + 1;
        if !trim(self.take_bare()).is_empty() {
            // The quotes are part of the text, unless a stray one has swallowed whole rows.
            return if lines == 0 {
                Ok(trim(&self.text[start..self.at]).into())
            } else {
                Err(open)
            };
        }
        self.lines += lines;
        let inner = trim(inner);
        Ok(if inner.contains('"') { inner.replace("\"\"", "\"").into() } else { inner.into() })
    }

    fn take_bare(&mut self) -> &'a str {
        let start = self.at;
        while !self.ends_cell(self.byte(self.at)) {
            self.at += 1;
        }
        &self.text[start..self.at]
    }

    /// Passes what follows a cell, and tells whether the row has another.
    #[inline(always)]
    pub fn next_cell(&mut self) -> bool {
        if self.separator == b' ' {
            self.skip_padding();
        }
        let byte = self.byte(self.at);
        if !matches!(byte, b'\n' | b'\r') {
            self.at += usize::from(self.separator != b' ');
            return true;
        }
        let crlf = byte == b'\r' && self.byte(self.at + 1) == b'\n';
        self.at = (self.at + 1 + usize::from(crlf)).min(self.text.len());
        self.lines += 1;
        false
    }
}

#[inline(always)]
fn is_padding(byte: u8, separator: u8) -> bool {
    byte == b' ' || (byte == b'\t' && separator != b'\t')
}

fn trim(cell: &str) -> &str {
    unguarded(cell.trim_matches(|c: char| c.is_whitespace() || c.is_control() || c == '\u{feff}'))
}

/// The quote that closes the one at `open`. Two in a row stand for one within the text.
fn closing_quote(text: &[u8], open: usize) -> Option<usize> {
    let mut at = open + 1;
    loop {
        at += memchr(b'"', &text[at..])?;
        if text.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        at += 2;
    }
}

pub(super) fn count_line_ends(text: &[u8]) -> usize {
    memchr2_iter(b'\n', b'\r', text).filter(|&at| !text[at..].starts_with(b"\r\n")).count()
}

/// The length of the whole rows in `text`, which starts a row and may stop anywhere.
pub(super) fn last_row_end(text: &[u8], separator: Option<u8>) -> Option<usize> {
    // A line feed may be yet to come.
    let text = text.strip_suffix(b"\r").unwrap_or(text);
    let (mut at, mut end) = (0, None);
    loop {
        let quote = separator.and_then(|_| memchr(b'"', &text[at..])).map(|offset| at + offset);
        let unquoted = &text[at..quote.unwrap_or(text.len())];
        end = memrchr2(b'\n', b'\r', unquoted).map(|offset| at + offset + 1).or(end);
        let (Some(quote), Some(separator)) = (quote, separator) else { return end };
        let before = text[..quote].iter().rposition(|&byte| !is_padding(byte, separator));
        let opens = before.is_none_or(|before| {
            [separator, b'\n', b'\r'].contains(&text[before])
                || (separator == b' ' && before + 1 < quote)
        });
        match if opens { closing_quote(text, quote) } else { Some(quote) } {
            Some(last) => at = last + 1,
            None => return end,
        }
    }
}
