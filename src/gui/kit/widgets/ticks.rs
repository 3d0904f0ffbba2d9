//! Round steps for axes.

use egui_plot::GridMark;

const MAX_MARKS: usize = 100;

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

/// The multiples of `step` within `bounds`, from zero up.
pub fn marks((min, max): (f64, f64), step: f64) -> Vec<GridMark> {
    let first = (min.max(0.0) / step).ceil();
    let values = (0..MAX_MARKS).map(|n| (first + n as f64) * step).take_while(|&value| value <= max);
    values.map(|value| GridMark { value, step_size: step }).collect()
}

/// "250 ms", "1.5 s", "2 min": exact, and in one unit along the axis where that is possible.
pub fn time_label(mark: GridMark, axis_end_ms: f64) -> String {
    match mark.value {
        ms if mark.step_size >= 3_600_000.0 => format!("{} h", ms / 3_600_000.0),
        ms if mark.step_size >= 60_000.0 => format!("{} min", ms / 60_000.0),
        ms if axis_end_ms >= 1_000.0 => format!("{} s", ms / 1_000.0),
        ms => format!("{ms} ms"),
    }
}
