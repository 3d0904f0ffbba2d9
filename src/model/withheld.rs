//! Values of which all or part is kept from us, by Flink or by redaction.

/// The same as Flink's own mask.
pub const MASK: &str = "******";

pub fn is_withheld(value: &str) -> bool {
    value.contains(MASK)
}

/// Whether two values of an option differ, where `None` is one that is not set. Unknown if only a mask could tell.
pub fn option_differs(values: [Option<&str>; 2]) -> Option<bool> {
    match values {
        [Some(MASK), Some(_)] | [Some(_), Some(MASK)] => None,
        [Some(before), Some(after)] if before == after && is_withheld(before) => None,
        [before, after] => Some(before != after),
    }
}
