//! What was forecast for a setting, beside what happened once it was made.

use std::ops::RangeInclusive;

use super::measures::Unit;
use super::{Measure, Side};

/// The only setting that forecasts are made for.
const UNALIGNED: &str = "execution.checkpointing.unaligned";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ForecastCheck {
    pub setting: String,
    /// The duration, and the in-flight data.
    pub figures: [Foreseen; 2],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Foreseen {
    /// As in JSON.
    pub name: &'static str,
    pub label: &'static str,
    pub unit: Unit,
    pub expected: RangeInclusive<u64>,
    /// The median after the change.
    pub actual: Option<u64>,
}

impl Foreseen {
    /// "within", "above" or "below".
    pub fn position(&self) -> Option<&'static str> {
        Some(match self.actual? {
            actual if actual < *self.expected.start() => "below",
            actual if actual > *self.expected.end() => "above",
            _ => "within",
        })
    }

    /// Less is better in both figures.
    pub fn is_as_good_as_forecast(&self) -> Option<bool> {
        Some(self.actual? <= *self.expected.end())
    }

    /// "118 ms, within the forecast"
    pub fn outcome(&self) -> String {
        let outcome = self.actual.zip(self.position());
        outcome.map_or("none has completed yet".to_owned(), |(actual, position)| {
            format!("{}, {position} the forecast", self.unit.format(actual))
        })
    }

    /// "80 ms to 240 ms"
    pub fn range(&self) -> String {
        self.unit.format_range(&self.expected)
    }
}

pub fn check([before, after]: [&Side; 2], measures: &[Measure]) -> Option<ForecastCheck> {
    after.job.checkpointing.config().filter(|config| config.unaligned)?;
    let mut forecasts = before.diagnosis.findings.iter().filter_map(|finding| finding.forecast.as_ref());
    let forecast = forecasts.find(|forecast| forecast.setting.starts_with(UNALIGNED))?;
    let foreseen = |name: &'static str, label: &'static str, expected: RangeInclusive<u64>| {
        let measure = measures.iter().find(|measure| measure.name == name)?;
        Some(Foreseen { name, label, unit: measure.unit, expected, actual: measure.medians[1] })
    };
    let figures = [
        foreseen("duration_ms", "Duration", forecast.duration.start().0..=forecast.duration.end().0)?,
        foreseen("persisted_bytes", "In-flight data", forecast.persisted.start().0..=forecast.persisted.end().0)?,
    ];
    Some(ForecastCheck { setting: forecast.setting.clone(), figures })
}
