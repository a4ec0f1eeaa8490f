//! The LIBSVM format: on each line a label, then `index:value` for the features that are not 0.

use std::collections::HashMap;

use super::scanner::Scanner;
use crate::data::Limit;
use crate::data::Parsed;
use crate::data::cells::{Cells, MISSING, SparseRows};
use crate::data::room::reserve;
use crate::data::text::{self, Mark};
use crate::error::DataError;

/// Whether most of the first lines that hold more than a label are in this format.
pub(super) fn recognises(head: &str) -> bool {
    let is_entry = |token: &str| {
        token.split_once(':').is_some_and(|(index, value)| {
            index == "qid" || (is_index(index) && value.parse::<f64>().is_ok())
        })
    };
    let verdicts = head.split(['\n', '\r']).filter_map(|line| {
        let mut tokens = line.split('#').next()?.split_ascii_whitespace();
        let first = tokens.next()?;
        let is_label = !first.contains([',', ';', '|']);
        match tokens.next() {
            Some(second) => {
                Some(is_label && is_entry(second) && tokens.next().is_none_or(is_entry))
            }
            None => (!is_label || is_entry(first)).then_some(is_label),
        }
    });
    verdicts.take(20).map(|sparse| if sparse { 1 } else { -1 }).sum::<i32>() > 0
}

fn is_index(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub(super) fn parse(text: &str) -> Parsed<Cells> {
    let mut cells = Cells::new(1);
    let most = memchr::memchr_iter(b':', text.as_bytes()).count();
    reserve(&mut cells.sparse.indices, most)?;
    reserve(&mut cells.sparse.values, most)?;

    let mut words = HashMap::new();
    let mut scanner = Scanner::new(text, b' ');
    while !scanner.is_finished() {
        let (line, start) = (scanner.lines + 1, cells.sparse.values.len());
        let mut label = None;
        loop {
            if let Some((index, value)) = scanner.entry() {
                Limit::SparseIndex.check(index)?;
                cells.sparse.indices.push(index as u32);
                cells.sparse.values.push(value);
                label = label.or(Some(MISSING));
            } else {
                let token = scanner.token();
                if token.starts_with("qid:") {
                    label = label.or(Some(MISSING));
                } else if label.is_none() && !token.is_empty() && !token.contains(':') {
                    label = Some(match token.parse::<f64>() {
                        Ok(_) => cells.pack(token, 0, Mark::Point),
                        Err(_) => {
                            *words.entry(token).or_insert_with(|| cells.pack(token, 0, Mark::Point))
                        }
                    });
                } else if !token.is_empty() {
                    return Err(DataError::SparseEntry { line, text: text::excerpt(token) });
                }
            }
            if !scanner.next_cell() {
                break;
            }
        }
        if let Some(label) = label {
            end_row(&mut cells.sparse, start, line)?;
            cells.values.push(label);
            cells.lines.push(line);
        }
    }
    cells.line_count = scanner.lines;
    Ok(cells)
}

/// Closes the row that began at `start`, and puts its entries in order.
fn end_row(rows: &mut SparseRows, start: usize, line: usize) -> Parsed<()> {
    rows.ends.push(rows.values.len());
    let (indices, values) = (&mut rows.indices[start..], &mut rows.values[start..]);
    if indices.is_sorted_by(|a, b| a < b) {
        return Ok(());
    }
    let mut entries: Vec<_> = indices.iter().copied().zip(values.iter().copied()).collect();
    entries.sort_unstable_by_key(|entry| entry.0);
    for (k, entry) in entries.into_iter().enumerate() {
        (indices[k], values[k]) = entry;
    }
    match indices.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => Err(DataError::RepeatedIndex { line, index: pair[0] }),
        None => Ok(()),
    }
}
