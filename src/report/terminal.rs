use std::borrow::Cow;

/// Spells out control characters, so that a job's text cannot drive the terminal. Line breaks and tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| c.is_control() && !matches!(c, '\n' | '\t');
    // Every control character starts with one of these bytes, and looking for those is far quicker.
    let may_be_unsafe = text.bytes().fold(false, |found, byte| found | matches!(byte, 0..=8 | 11..=31 | 0x7f | 0xc2));
    if !may_be_unsafe || !text.contains(is_unsafe) {
        return Cow::Borrowed(text);
    }
    // JSON's own escape, so that this is harmless inside a JSON string too.
    text.chars().map(|c| if is_unsafe(c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() }).collect()
}
