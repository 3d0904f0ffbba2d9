use std::borrow::Cow;

/// Spells out control characters, so that a job's text cannot drive the terminal or reorder what is read.
/// Line breaks and tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    // Every unsafe character starts with one of these bytes, and looking for those is far quicker.
    let may_be_unsafe =
        text.bytes().fold(false, |found, byte| found | matches!(byte, 0..=8 | 11..=31 | 0x7f | 0xc2 | 0xd8 | 0xe2));
    if !may_be_unsafe || !text.contains(is_unsafe) {
        return Cow::Borrowed(text);
    }
    // JSON's own escape, so that this is harmless inside a JSON string too.
    text.chars().map(|c| if is_unsafe(c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() }).collect()
}

fn is_unsafe(c: char) -> bool {
    let sets_direction =
        matches!(c, '\u{061c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let separates_lines = matches!(c, '\u{2028}' | '\u{2029}');
    sets_direction || separates_lines || (c.is_control() && !matches!(c, '\n' | '\t'))
}
