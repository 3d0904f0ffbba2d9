//! The marks along an axis.

use egui_plot::GridMark;

const MAX_MARKS: usize = 100;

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
