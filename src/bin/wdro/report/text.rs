//! Names and numbers as the page shows them.

/// The most room that a name takes in running text, in narrow letters.
const NAME_WIDTH: usize = 60;

/// Text that stays text in an element or a quoted attribute.
pub fn escape(text: &str) -> String {
    let entities = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;")];
    entities.iter().fold(text.to_owned(), |text, (sign, entity)| text.replace(*sign, entity))
}

/// A name from the user's file, fit for a sentence.
pub fn name(name: &str) -> String {
    shorten(name, NAME_WIDTH)
}

/// `name` in the room of `room` narrow letters. The middle goes, since long names tend to differ
/// at an end. So do the characters that would reorder the text around them.
pub fn shorten(name: &str, room: usize) -> String {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let name = name.replace(steers, " ");
    if width(&name) <= room as f64 {
        return name;
    }
    let half = |letters: &mut dyn Iterator<Item = char>| -> Vec<char> {
        let mut left = (room as f64 - 1.5) / 2.0;
        let fits = |&letter: &char| {
            left -= letter_width(letter);
            left >= 0.0
        };
        letters.take_while(fits).collect()
    };
    let (head, tail) = (half(&mut name.chars()), half(&mut name.chars().rev()));
    head.into_iter().chain(['…']).chain(tail.into_iter().rev()).collect()
}

/// About how many narrow letters `text` is wide. The reader's font is not known.
pub fn width(text: &str) -> f64 {
    text.chars().map(letter_width).sum()
}

fn letter_width(letter: char) -> f64 {
    match letter {
        'M' | 'W' | 'm' | 'w' | '%' | '@' => 1.6,
        '\u{1100}'.. => 1.9,
        'A'..='Z' | '\u{370}'.. => 1.25,
        _ => 1.0,
    }
}

/// A round number in its fewest digits.
pub fn plain(value: f64) -> String {
    let rounded = format!("{value:.11e}").parse().unwrap_or(value) + 0.0;
    let is_ordinary = rounded == 0.0 || (1e-4..1e6).contains(&f64::abs(rounded));
    if is_ordinary { format!("{rounded}") } else { format!("{rounded:e}") }.replace('-', "−")
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}
