use std::cell::OnceCell;

/// A message in the corner. Good news leaves by itself; a problem stays until dismissed.
pub struct Notice {
    pub text: String,
    pub is_problem: bool,
    pub stays: bool,
    pub first_shown_s: OnceCell<f64>,
}

impl Notice {
    pub fn done(text: String) -> Self {
        Self { text, is_problem: false, stays: false, first_shown_s: OnceCell::new() }
    }

    pub fn problem(text: String) -> Self {
        Self { is_problem: true, ..Self::lasting(text) }
    }

    /// Good news that must not be missed.
    pub fn lasting(text: String) -> Self {
        Self { stays: true, ..Self::done(text) }
    }
}
