//! What the text of a cell means: a number, a missing value, or a word.

use unicode_normalization::UnicodeNormalization;

/// The character before the decimals of a column's numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mark {
    Point,
    Comma,
    /// A point, or a comma where that cannot be a thousands separator.
    Either,
}

pub(super) fn is_missing(text: &str) -> bool {
    matches!(text, "" | "?" | "NA" | "N/A" | "n/a" | "#N/A" | "<NA>" | "NULL" | "null" | "\\N")
}

/// Whether the text is NaN or an infinity: a fault in a numeric column, not a word.
pub(super) fn is_non_finite(text: &str) -> bool {
    fast_float2::parse::<f64, _>(text).is_ok_and(|value| !value.is_finite())
}

/// Whether, among numbers, the text stands for a gap or a spreadsheet's fault and is no code.
pub(super) fn is_placeholder(text: &str) -> bool {
    text.starts_with('#')
        || !text.contains(char::is_alphanumeric)
        || ["na", "none", "null"].iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// The finite number that `text` spells.
pub(super) fn number(text: &str, mark: Mark) -> Option<f64> {
    if mark != Mark::Comma
        && let Ok(value) = fast_float2::parse::<f64, _>(text)
    {
        return value.is_finite().then_some(value);
    }
    match mark {
        Mark::Point => formatted(text, '.', ','),
        Mark::Comma => formatted(text, ',', '.'),
        Mark::Either => match (formatted(text, '.', ','), formatted(text, ',', '.')) {
            (Some(point), Some(comma)) if point != comma && text.contains(',') => None,
            (point, comma) => point.or(comma),
        },
    }
}

/// Whether `text` is a number under one mark or the other.
pub(super) fn is_numeric(text: &str) -> bool {
    number(text, Mark::Point).or_else(|| number(text, Mark::Comma)).is_some()
}

/// A number as a spreadsheet shows it: `1.234,5`, `($12.50)`, `−3`, `12 %`.
fn formatted(text: &str, decimal: char, thousands: char) -> Option<f64> {
    let is_ornament = |c: char| matches!(c, '$' | '€' | '£' | '¥') || c.is_whitespace();
    let text = text.trim_matches(is_ornament);
    let negated = (text.strip_prefix(['-', '−']).or_else(|| text.strip_suffix('-')))
        .or_else(|| text.strip_prefix('(')?.strip_suffix(')'));
    let text = negated.or_else(|| text.strip_prefix('+')).unwrap_or(text);
    let percent = text.strip_suffix('%');
    let text = percent.unwrap_or(text).trim_matches(is_ornament);
    if !text.ends_with(|c: char| c.is_ascii_digit()) {
        return None;
    }

    let (whole, rest) = text.split_at(text.find([decimal, 'e', 'E']).unwrap_or(text.len()));
    let is_separator = |c: char| c == thousands || matches!(c, ' ' | '\u{a0}' | '\u{202f}' | '\'');
    let mut plain = [0; 64];
    let mut length = 0;
    for (k, group) in whole.split(is_separator).enumerate() {
        let in_threes = match k {
            0 if group.len() == whole.len() => true,
            0 => (1..=3).contains(&group.len()) && !group.starts_with('0'),
            _ => group.len() == 3,
        };
        if !in_threes || !group.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        plain.get_mut(length..length + group.len())?.copy_from_slice(group.as_bytes());
        length += group.len();
    }
    plain.get_mut(length..length + rest.len())?.copy_from_slice(rest.as_bytes());
    if rest.starts_with(decimal) {
        plain[length] = b'.';
    }
    let value: f64 = fast_float2::parse(&plain[..length + rest.len()]).ok()?;
    let value = if percent.is_some() { value / 100.0 } else { value };
    value.is_finite().then_some(if negated.is_some() { -value } else { value })
}

/// The shortest text that reads back as `value`.
pub(super) fn spell(value: f64) -> String {
    let plain = value == 0.0 || (1e-5..1e16).contains(&value.abs());
    if plain { format!("{}", value + 0.0) } else { format!("{value:e}") }
}

/// What two spellings of one word share, whatever their case, spacing, accents' encoding or
/// final full stop.
pub(super) fn fold(text: &str) -> String {
    let lower = if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        text.nfkc().collect::<String>().to_lowercase()
    };
    let mut key = lower.split_whitespace().collect::<Vec<_>>().join(" ");
    if key.ends_with('.') && !key.ends_with("..") && key.len() > 1 {
        key.pop();
    }
    key
}

/// The same for the names of columns, in which an underscore is a space.
pub(crate) fn fold_name(name: &str) -> String {
    fold(&name.replace('_', " "))
}

/// The start of a text, to quote in a message.
pub(super) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The first few names, to list in a message.
pub(super) fn listing(names: &[String]) -> String {
    const SHOWN: usize = 12;
    let shown = names.iter().take(SHOWN).map(|name| excerpt(name).escape_debug().to_string());
    shown.chain((names.len() > SHOWN).then(|| "…".into())).collect::<Vec<_>>().join(", ")
}
