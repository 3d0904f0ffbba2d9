//! A quantity that is known only to lie between two values.

use std::ops::Add;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Span {
    pub low: f64,
    pub high: f64,
}

impl Span {
    pub const fn new(low: f64, high: f64) -> Self {
        Self { low, high }
    }

    pub fn times(self, factor: f64) -> Self {
        Self::new(self.low * factor, self.high * factor)
    }

    pub fn max(self, other: Self) -> Self {
        Self::new(self.low.max(other.low), self.high.max(other.high))
    }

    /// Both ends are brought in by the same factor, until one is at most `ratio` times the other.
    pub fn narrowed_to(self, ratio: f64) -> Self {
        let excess = (self.high / self.low / ratio).max(1.0).sqrt();
        Self::new(self.low * excess, self.high / excess)
    }
}

impl Add for Span {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.low + other.low, self.high + other.high)
    }
}
