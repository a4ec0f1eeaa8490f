//! One block of a delimited file, straight to numbers.

use std::borrow::Cow;
use std::collections::HashMap;

use super::scanner::Scanner;
use crate::data::Parsed;
use crate::data::cells::Cells;
use crate::data::room::reserve;
use crate::data::text::Mark;
use crate::error::DataError;

/// In a wider table than this, a label stands near one end.
const SPELLED_COLUMNS: usize = 256;

/// The rows of `text`, which has a column for each of the decimal marks.
pub(super) fn parse(text: &str, separator: u8, marks: &[Mark]) -> Parsed<Cells> {
    let width = marks.len();
    let mut cells = Cells::new(width);
    let inner = cells.spellings.iter_mut().skip(SPELLED_COLUMNS / 2).rev();
    inner.skip(SPELLED_COLUMNS / 2).for_each(|spellings| spellings.close());
    reserve(&mut cells.values, text.len() / 7)?;

    // From each column on, the first whose numbers have a decimal comma.
    let mut plain_until = vec![width; width + 1];
    for column in (0..width).rev() {
        plain_until[column] =
            if marks[column] == Mark::Comma { column } else { plain_until[column + 1] };
    }

    let mut words: HashMap<Cow<str>, f64> = HashMap::new();
    let (mut scanner, mut is_set_apart) = (Scanner::new(text, separator), false);
    while !scanner.is_finished() {
        let (line, offset, start) = (scanner.lines + 1, scanner.at, cells.values.len());
        reserve(&mut cells.values, width)?;
        cells.values.resize(start + width, 0.0);
        // The cells in the row, and those up to the last that is not empty.
        let (mut found, mut filled) = (0, 0);
        loop {
            if let Some(plain) = cells.spellings.get_mut(found..plain_until[found.min(width)]) {
                let (count, goes_on) = scanner.numbers(&mut cells.values[start + found..], plain);
                found += count;
                filled = if count > 0 { found } else { filled };
                if !goes_on {
                    break;
                }
            }
            let text = scanner.cell()?;
            filled = if text.is_empty() { filled } else { found + 1 };
            if let Some(&mark) = marks.get(found) {
                cells.values[start + found] = pack(&mut cells, &mut words, text, found, mark);
            }
            found += 1;
            if !scanner.next_cell() {
                break;
            }
        }
        // A note below the table stands alone, after an empty row.
        let is_note = is_set_apart && filled == 1 && width > 2 && cells.values[start].is_nan();
        // In a single column, only quotes tell a missing value from an empty row.
        let filled = filled.max(usize::from(width == 1 && text[offset..].starts_with("\"\"")));
        is_set_apart = filled == 0 || is_note;
        if !is_set_apart && (filled..=found).contains(&width) {
            cells.lines.push(line);
        } else if is_set_apart || is_comment(&text[offset..]) {
            cells.values.truncate(start);
        } else {
            return Err(DataError::Ragged { line, expected: width, found });
        }
    }
    cells.line_count = scanner.lines;
    Ok(cells)
}

/// Whether a line that does not fit the table is a remark, or the fence of a code block.
fn is_comment(line: &str) -> bool {
    line.starts_with("# ") || line.starts_with("```")
}

/// Packs a cell, keeping each word of a block once.
fn pack<'a>(
    cells: &mut Cells,
    words: &mut HashMap<Cow<'a, str>, f64>,
    text: Cow<'a, str>,
    column: usize,
    mark: Mark,
) -> f64 {
    // What starts with a digit may be a number under one column's mark and not another's.
    if text.is_empty() || text.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit()) {
        return cells.pack(&text, column, mark);
    }
    if let Some(&packed) = words.get(&text) {
        return packed;
    }
    let packed = cells.pack(&text, column, mark);
    if packed.is_nan() {
        words.insert(text, packed);
    }
    packed
}
