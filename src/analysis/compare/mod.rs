//! Whether a change helped. Every pair in this module is `[before, after]`. `docs/comparing.md` gives the method.

mod absence;
mod changes;
mod explanation;
mod findings;
mod forecast;
mod growth;
mod headline;
mod measures;
mod nature;
mod operators;
mod side;
mod significance;
#[cfg(test)]
mod tests;
mod traffic;
mod verdict;
mod weighing;

pub use self::changes::SettingChange;
pub use self::findings::{Fate, FindingChange};
pub use self::forecast::{ForecastCheck, Foreseen};
use self::headline::Headline;
pub use self::measures::{Measure, Unit};
pub use self::operators::{OperatorChange, match_operators, without_counters};
pub use self::side::Side;
use self::traffic::Throughput;
pub use self::traffic::Traffic;
pub use self::verdict::{Outcomes, Verdict, judge};

pub const SIDE_NAMES: [&str; 2] = ["Before", "After"];

#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    pub verdict: Verdict,
    /// One sentence, with gains and costs together.
    pub summary: String,
    /// What it means for the findings, or what to do next.
    pub explanation: String,
    /// Duration first.
    pub measures: Vec<Measure>,
    /// The biggest movers first, and those on one side only last.
    pub operators: Vec<OperatorChange>,
    pub changes: Vec<SettingChange>,
    pub findings: Vec<FindingChange>,
    /// If the change is one that the side before had a forecast for.
    pub forecast: Option<ForecastCheck>,
    /// Reasons to doubt that the sides are comparable.
    pub warnings: Vec<String>,
    /// What was compared, and what could not be.
    pub notes: Vec<String>,
}

impl Comparison {
    /// The measures, other than time taken and failures, that got notably worse.
    pub fn costs(&self) -> impl Iterator<Item = &Measure> {
        self.measures.iter().filter(|measure| measure.is_cost())
    }
}

pub fn compare(sides: [&Side; 2]) -> Comparison {
    let jobs = sides.map(|side| &side.job);
    let outcomes = sides.map(Side::outcomes);
    let (timing, throughput) = (judge([&outcomes[0], &outcomes[1]]), Throughput::of(sides));
    let measures = measures::of_jobs(sides, throughput);
    let pairs = match_operators(jobs.map(|job| job.operators.as_slice()));
    let findings = findings::changes(sides, &pairs, throughput);
    let (verdict, basis) = weighing::weigh(timing, sides, &outcomes, &findings, throughput);
    let headline = Headline {
        verdict,
        basis,
        timing,
        sides,
        outcomes: &outcomes,
        measures: &measures,
        findings: &findings,
        throughput,
    };
    Comparison {
        verdict,
        summary: headline.write(),
        explanation: explanation::explain(&timing, basis, sides, &findings),
        operators: operators::changes(jobs, &pairs),
        changes: changes::settings(jobs, &pairs),
        forecast: forecast::check(sides, &measures),
        warnings: changes::warnings(sides, &pairs, throughput),
        notes: explanation::notes(sides, &measures, throughput)
            .into_iter()
            .chain(changes::withheld_note(jobs))
            .collect(),
        measures,
        findings,
    }
}
