//! Writing files that harm neither the spreadsheet that opens them nor the file they replace.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::error::{DataError, Result};

/// `text` as one cell of a comma-separated file, in quotes if it needs them.
///
/// Text that a spreadsheet would run as a formula gets an apostrophe in front, which
/// [`Table`](super::Table) takes off again. Numbers such as `-1` stay as they are.
pub fn csv_cell(text: &str) -> Cow<'_, str> {
    let is_number = fast_float2::parse::<f64, _>(text).is_ok_and(f64::is_finite);
    let guard = if starts_formula(text) && !is_number { "'" } else { "" };
    if text.contains([',', ';', '\t', '"', '\n', '\r']) {
        format!("\"{guard}{}\"", text.replace('"', "\"\"")).into()
    } else if guard.is_empty() {
        text.into()
    } else {
        format!("{guard}{text}").into()
    }
}

fn starts_formula(text: &str) -> bool {
    text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@'])
}

/// `text` without the apostrophe that [`csv_cell`] gave it.
pub(super) fn unguarded(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| starts_formula(rest)).unwrap_or(text)
}

/// Replaces the file at `path` with what `write` produces, or on any failure leaves it as it was.
///
/// A symbolic link is followed, and an existing file keeps its permissions. A device or pipe,
/// such as `/dev/stdout`, is written directly.
pub fn write_atomically(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let path = path.as_ref();
    let fill = |file: &mut dyn Write| {
        let mut buffered = BufWriter::with_capacity(1 << 16, file);
        write(&mut buffered)?;
        buffered.flush()
    };
    let written = match replaceable(path) {
        // Opened afresh, a redirected output would get a second position and overwrite itself.
        _ if path == Path::new("/dev/stdout") => fill(&mut io::stdout().lock()),
        Some(target) => replace(&target, fill),
        None => File::options().append(true).open(path).and_then(|mut file| fill(&mut file)),
    };
    Ok(written.map_err(|cause| DataError::Write { path: path.to_owned(), cause })?)
}

/// The regular file, present or not, to which `path` leads.
fn replaceable(path: &Path) -> Option<PathBuf> {
    const MOST_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        // An open descriptor may lead to a regular file, which the shell is still writing.
        if path.starts_with("/dev/fd") || path.starts_with("/proc") {
            return None;
        }
        match fs::read_link(&path) {
            Ok(target) => path = path.parent()?.join(target),
            Err(_) => return (path.is_file() || !path.exists()).then_some(path),
        }
    }
    None
}

fn replace(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let old = fs::metadata(path).ok().map(|old| old.permissions());
    if old.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    // Opened here, since tempfile's own files are private to their owner.
    let draft = tempfile::Builder::new()
        .prefix(".wdro")
        .make_in(path.parent().unwrap_or(path), |draft| File::create_new(draft))?;
    if let Some(permissions) = old {
        draft.as_file().set_permissions(permissions)?;
    }
    fill(&mut draft.as_file())?;
    draft.as_file().sync_data()?;
    draft.persist(path)?;
    Ok(())
}
