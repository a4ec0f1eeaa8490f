//! How a delimited file is laid out, as its first rows show: separator, start and decimal marks.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::header::{self, Start};
use super::scanner::Scanner;
use crate::data::Limit;
use crate::data::text::{self, Mark};
use crate::data::{Note, Parsed};
use crate::error::DataError;

/// In the order that settles a tie. A space stands for any run of blanks.
const SEPARATORS: [u8; 5] = *b"\t;,| ";
const ROWS_FOR_SEPARATOR: usize = 64;
const ROWS_FOR_LAYOUT: usize = 500;
/// Once so many cells are seen, a few rows are enough.
const ENOUGH_CELLS: usize = 20_000;

pub(super) struct Layout {
    pub separator: u8,
    /// One for each column.
    pub marks: Vec<Mark>,
    pub header: Option<Vec<String>>,
    /// The bytes and the lines above the first row of data.
    pub start: usize,
    pub lines_before: usize,
    /// A first line that counts the rows of two classes, as MiniBooNE's does, after its number.
    pub class_counts: Option<(usize, [usize; 2])>,
    pub notes: Vec<Note>,
}

/// A row of the head that is not empty.
pub(super) struct Record<'a> {
    pub cells: Vec<Cow<'a, str>>,
    offset: usize,
    pub line: usize,
}

impl Record<'_> {
    /// The number of cells up to the last that is not empty.
    pub fn extent(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell)
    }
}

impl Layout {
    pub fn detect(head: &str) -> Parsed<Self> {
        let separator = separator(head);
        let (records, fault) = records(head, separator, ROWS_FOR_LAYOUT);
        // The head may stop within a quoted cell; a real fault is met again with the rows.
        if records.len() < 2
            && let Some(fault) = fault
        {
            return Err(fault);
        }
        let Start { titles, header, units, width, class_counts } = header::find(&records)?;
        let skipped =
            titles + usize::from(header.is_some() || class_counts.is_some()) + usize::from(units);
        let data = &records[skipped..];
        let first = data.first().ok_or(DataError::Empty)?;
        let marks = marks(data, width, separator)?;
        let notes = [
            (titles > 0).then_some(Note::TitleLines { count: titles }),
            units.then_some(Note::UnitsRow),
            header.is_none().then_some(Note::NoHeader),
            marks.contains(&Mark::Comma).then_some(Note::DecimalComma),
        ];
        Ok(Self {
            separator,
            marks,
            header,
            start: first.offset,
            lines_before: first.line - 1,
            class_counts: class_counts.map(|counts| (records[titles].line, counts)),
            notes: notes.into_iter().flatten().collect(),
        })
    }
}

/// The first rows, and the fault that cut them short, if one did.
fn records(head: &str, separator: u8, most: usize) -> (Vec<Record<'_>>, Option<DataError>) {
    let mut scanner = Scanner::new(head, separator);
    let (mut records, mut seen) = (Vec::new(), 0);
    while !scanner.is_finished() && records.len() < if seen < ENOUGH_CELLS { most } else { 8 } {
        let mut record = Record { cells: Vec::new(), offset: scanner.at, line: scanner.lines + 1 };
        loop {
            match Limit::Columns.check(record.cells.len() + 1).and_then(|()| scanner.cell()) {
                Ok(cell) => record.cells.push(cell),
                Err(fault) => return (records, Some(fault)),
            }
            if !scanner.next_cell() {
                break;
            }
        }
        if record.extent() > 0 {
            seen += record.cells.len();
            records.push(record);
        }
    }
    (records, None)
}

/// The number of cells a row that accounts for the most cells.
pub(super) fn usual_width(records: &[Record<'_>]) -> usize {
    let mut cells = BTreeMap::new();
    for record in records {
        *cells.entry(record.cells.len()).or_insert(0) += record.cells.len();
    }
    cells.into_iter().max_by_key(|&(_, count)| count).map_or(0, |(width, _)| width)
}

/// The separator that gives the most rows of one width, and the most numbers in them.
fn separator(head: &str) -> u8 {
    // One name over lines such as `1,5` is one column, not a title over two.
    let mut lines = head.lines().take(ROWS_FOR_SEPARATOR);
    if lines.next().is_some_and(|name| !name.is_empty() && !name.contains([',', ';', '\t', '|']))
        && lines.clone().any(|line| line.contains(','))
        && lines.all(|line| text::number(line, Mark::Comma).is_some())
    {
        return b';';
    }
    let mut best = (0.0, b',');
    for separator in SEPARATORS {
        if memchr::memchr(separator, head.as_bytes()).is_none() {
            continue;
        }
        let (records, fault) = records(head, separator, ROWS_FOR_SEPARATOR);
        if matches!(fault, Some(DataError::TooLarge { .. })) {
            return separator;
        }
        let width = usual_width(&records);
        // Titles above the table do not count against it.
        let table = records.iter().skip_while(|record| record.cells.len() != width);
        let regular: Vec<_> = table.clone().filter(|record| record.cells.len() == width).collect();
        let is_stray_space = separator == b' ' && 2 * regular.len() <= table.clone().count();
        if width < 2 || 4 * regular.len() < records.len() || is_stray_space {
            continue;
        }
        let cells = regular.iter().rev().take(8).flat_map(|record| &record.cells);
        let numbers = cells.clone().filter(|cell| text::is_numeric(cell)).count();
        let regularity = regular.len() as f64 / (table.count() + records.len()) as f64;
        let score = regularity * (1.0 + numbers as f64 / cells.count() as f64);
        // Spaces turn up in any text, so they must do clearly better.
        if score > best.0 * if separator == b' ' { 1.25 } else { 1.0 } {
            best = (score, separator);
        }
    }
    best.1
}

/// Each column's decimal mark: the one that its own numbers show, or else the file's.
fn marks(data: &[Record<'_>], width: usize, separator: u8) -> Parsed<Vec<Mark>> {
    let has_commas = data.iter().flat_map(|record| &record.cells).any(|cell| cell.contains(','));
    // Where semicolons separate, a point may well mark thousands.
    if !has_commas && separator != b';' {
        return Ok(vec![Mark::Either; width]);
    }
    // Above zero for commas, below for points.
    let mut votes = vec![0_i64; width];
    let (mut ambiguous, mut dotted) = (None, None);
    for record in data {
        for (vote, cell) in votes.iter_mut().zip(&record.cells) {
            match (text::number(cell, Mark::Point), text::number(cell, Mark::Comma)) {
                (Some(_), None) => *vote -= 1,
                (None, Some(_)) => *vote += 1,
                (point, comma) if point != comma && cell.contains(',') => {
                    ambiguous = ambiguous.or(Some((record.line, cell)));
                }
                (point, comma) if point != comma => dotted = dotted.or(Some((record.line, cell))),
                _ => {}
            }
        }
    }
    let elected =
        |vote: i64| (vote != 0).then_some(if vote > 0 { Mark::Comma } else { Mark::Point });
    let usual = match (elected(votes.iter().sum()), ambiguous, separator) {
        (Some(Mark::Point), ..) if !has_commas => return Ok(vec![Mark::Either; width]),
        (Some(mark), ..) => mark,
        (None, None, b';') if let Some((line, cell)) = dotted => {
            return Err(DataError::AmbiguousMark { line, text: cell.to_string() });
        }
        (None, None, _) => Mark::Either,
        (None, Some(_), b',') => Mark::Point,
        // Spreadsheets separate by semicolons where the comma marks decimals.
        (None, Some(_), b';') => Mark::Comma,
        (None, Some((line, cell)), _) => {
            return Err(DataError::AmbiguousMark { line, text: cell.to_string() });
        }
    };
    Ok(votes.into_iter().map(|vote| elected(vote).unwrap_or(usual)).collect())
}
