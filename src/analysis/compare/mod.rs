//! Whether a change helped. Every pair in this module is `[before, after]`. `docs/comparing.md` gives the method.

mod changes;
mod findings;
mod measures;
mod operators;
mod side;
mod significance;
mod summary;
mod verdict;

pub use self::changes::SettingChange;
pub use self::findings::{Fate, FindingChange};
pub use self::measures::{Measure, Unit};
pub use self::operators::{OperatorChange, match_operators, without_counters};
pub use self::side::Side;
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
    let judgement = judge([&outcomes[0], &outcomes[1]]);
    let measures = measures::of_jobs(sides);
    let pairs = match_operators(jobs.map(|job| job.operators.as_slice()));
    let findings = findings::changes(sides, &pairs);
    Comparison {
        verdict: judgement.verdict,
        summary: summary::headline(&judgement, &outcomes, &measures),
        explanation: summary::explanation(&judgement, sides, &findings),
        operators: operators::changes(jobs, &pairs),
        changes: changes::settings(jobs, &pairs),
        warnings: changes::warnings(jobs, &pairs, &measures),
        notes: summary::notes(sides).into_iter().chain(changes::withheld_note(jobs)).collect(),
        measures,
        findings,
    }
}
