//! From bytes to a [`Table`]. The text passes through in blocks, which are parsed on all
//! threads, so only the numbers are ever held whole.

mod decimal;
mod delimited;
mod header;
mod layout;
mod libsvm;
mod scanner;
mod source;

use std::collections::HashSet;
use std::io::Read;

use self::layout::Layout;
use self::source::Source;
use super::cells::Cells;
use super::table::unnamed;
use super::{Note, Parsed, Table};
use crate::error::DataError;
use crate::linalg::parallel;

pub(super) fn table<'a>(reader: impl Read + Send + 'a) -> Parsed<Table> {
    let mut source = Source::open(reader)?;
    let head = source.head()?;
    if libsvm::recognises(head) {
        let cells = parse_blocks(&mut source, None, Cells::new(1), libsvm::parse)?;
        return Ok(Table { cells, names: vec!["label".into()], has_header: false, notes: vec![] });
    }

    let layout = Layout::detect(head)?;
    source.skip(layout.start);
    let mut cells = Cells::new(layout.marks.len());
    cells.line_count = layout.lines_before;
    let parse = |block: &str| delimited::parse(block, layout.separator, &layout.marks);
    let mut cells = parse_blocks(&mut source, Some(layout.separator), cells, parse)?;

    let Layout { header, mut notes, class_counts, .. } = layout;
    if let Some((line, [signal, background])) = class_counts {
        if signal.checked_add(background) != Some(cells.rows()) {
            return Err(DataError::Ragged { line, expected: cells.width, found: 2 });
        }
        cells.add_column([("signal", signal), ("background", background)])?;
        notes.push(Note::CountedClasses { signal, background });
    }
    notes.extend(cells.drop_totals().then_some(Note::TotalsRow));
    let has_header = header.is_some();
    let names = distinct_names(header.unwrap_or_default(), cells.width);
    Ok(Table { cells, names, has_header, notes })
}

/// Adds the rest of the source to `cells`. One thread joins the last batch of blocks and reads
/// the next, while the others parse.
fn parse_blocks(
    source: &mut Source<'_>,
    separator: Option<u8>,
    mut cells: Cells,
    parse: impl Fn(&str) -> Parsed<Cells> + Sync,
) -> Parsed<Cells> {
    let parse_all =
        |batch: Vec<Vec<u8>>| parallel::map(batch, |block| parse(source::text(&block)?));
    let join = |cells: &mut Cells, blocks: Vec<Parsed<Cells>>| {
        blocks.into_iter().try_for_each(|block| {
            let block = block.map_err(|fault| after_lines(fault, cells.line_count))?;
            cells.append(block)
        })
    };
    let (mut batch, mut parsed) = (source.batch(separator)?, Vec::new());
    parallel::enter(batch.iter().map(Vec::len).sum(), || {
        while !source.is_finished() {
            let (next, fresh) = rayon::join(
                || {
                    join(&mut cells, std::mem::take(&mut parsed))
                        .and_then(|()| source.batch(separator))
                },
                || parse_all(batch),
            );
            (batch, parsed) = (next?, fresh);
        }
        parsed.extend(parse_all(batch));
        join(&mut cells, parsed)
    })?;
    if cells.rows() == 0 { Err(DataError::Empty) } else { Ok(cells) }
}

/// A block's fault, with its line counted from the start of the file.
fn after_lines(mut fault: DataError, before: usize) -> DataError {
    if let DataError::NotText { line }
    | DataError::OpenQuote { line }
    | DataError::Ragged { line, .. }
    | DataError::SparseEntry { line, .. }
    | DataError::RepeatedIndex { line, .. } = &mut fault
    {
        *line += before;
    }
    fault
}

/// A name for each column. A repeat is told apart by its position.
fn distinct_names(mut names: Vec<String>, width: usize) -> Vec<String> {
    names.resize(width, String::new());
    let mut taken = HashSet::with_capacity(width);
    for (column, name) in names.iter_mut().enumerate() {
        if name.is_empty() {
            *name = unnamed(column);
        }
        while !taken.insert(name.clone()) {
            *name = format!("{name} ({})", unnamed(column));
        }
    }
    names
}
