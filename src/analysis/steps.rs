//! Round steps for axes.

use crate::model::Millis;

/// An axis has up to this many steps, so that its end is not far beyond its largest value.
const STEPS_TO_AN_END: f64 = 5.0;

/// The smallest round step of at least `least_ms`.
pub fn time_step_ms(least_ms: f64) -> f64 {
    const CLOCK_STEPS_S: [f64; 15] =
        [1.0, 2.0, 5.0, 10.0, 15.0, 30.0, 60.0, 120.0, 300.0, 600.0, 1_800.0, 3_600.0, 7_200.0, 21_600.0, 43_200.0];
    const DAY_MS: f64 = 86_400_000.0;
    if least_ms <= 500.0 {
        return decimal_step(least_ms);
    }
    let on_the_clock = CLOCK_STEPS_S.into_iter().map(|seconds| seconds * 1e3).find(|&step| step >= least_ms);
    on_the_clock.unwrap_or_else(|| decimal_step(least_ms / DAY_MS) * DAY_MS)
}

/// The smallest power of two of at least `least_bytes`.
pub fn byte_step(least_bytes: f64) -> f64 {
    least_bytes.max(1.0).log2().ceil().exp2()
}

/// 1, 2, 5, 10, 20 …
pub fn decimal_step(least: f64) -> f64 {
    let magnitude = 10_f64.powf(least.max(1.0).log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|m| m * magnitude).find(|&step| step >= least).unwrap_or(10.0 * magnitude)
}

/// A round value of at least `largest_ms`.
pub fn time_axis_end_ms(largest_ms: u64) -> u64 {
    axis_end(largest_ms, time_step_ms)
}

pub fn byte_axis_end(largest_bytes: u64) -> u64 {
    axis_end(largest_bytes, byte_step)
}

/// A round value, unrounded: "150 ms", "2.5 s", "4 min".
pub fn exact_time(ms: u64) -> String {
    if (1_000..60_000).contains(&ms) { format!("{} s", ms as f64 / 1e3) } else { Millis(ms).as_setting() }
}

fn axis_end(largest: u64, step_of: fn(f64) -> f64) -> u64 {
    let step = (step_of(largest as f64 / STEPS_TO_AN_END) as u64).max(1);
    largest.div_ceil(step).saturating_mul(step)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn axes_end_at_a_round_value_just_beyond_the_largest() {
        assert_eq!([0, 118, 4_420, 211_000].map(time_axis_end_ms), [0, 150, 5_000, 240_000]);
        assert_eq!([0, 15_600_000, u64::MAX].map(byte_axis_end), [0, 16 << 20, u64::MAX]);
    }
}
