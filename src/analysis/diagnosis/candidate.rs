//! What a rule proposes: a fault, its place, the time that it explains, and what supports it.

use super::evidence::{Charges, Evidence};
use super::fault::Fault;
use super::known_errors::{KnownError, recognise};
use super::{Place, Severity};
use crate::analysis::frames::without_package;
use crate::analysis::stacks::Reading;
use crate::analysis::trace::{Origin, Trace};
use crate::model::{Checkpoint, CheckpointKey, JobException, LoggedError};

/// A step of a checkpoint's critical path or, without `step`, all of the checkpoint.
#[derive(Clone, Copy, Debug)]
pub struct Portion {
    pub checkpoint: CheckpointKey,
    pub step: Option<usize>,
    pub cost_ms: f64,
}

#[derive(Clone, Debug)]
pub enum Explains {
    /// Why the job saves nothing, or does not run.
    Outage,
    Time(Vec<Portion>),
    /// It is a risk, a symptom, or a cause that costs checkpoints no time.
    Nothing,
}

#[derive(Clone, Debug)]
pub struct Candidate {
    pub fault: Fault,
    pub severity: Severity,
    pub place: Place,
    pub summary: String,
    pub evidence: Vec<String>,
    /// What only the stacks can settle: a guess, or another cause that fits as well.
    pub rival: Option<String>,
    pub error: Option<&'static KnownError>,
    pub thrown: Option<Trace>,
    pub reading: Option<Reading>,
    pub lacks_stacks: bool,
    /// The backlog, and what a restart would replay.
    pub stakes: Option<String>,
    pub shown_by: Option<CheckpointKey>,
    pub explains: Explains,
    /// The same time may have a second cause too.
    pub shares_its_time: bool,
}

impl Candidate {
    pub fn new(fault: Fault, summary: impl Into<String>) -> Self {
        Self {
            fault,
            severity: Severity::Warning,
            place: Place::default(),
            summary: summary.into(),
            evidence: Vec::new(),
            rival: None,
            error: None,
            thrown: None,
            reading: None,
            lacks_stacks: false,
            stakes: None,
            shown_by: None,
            explains: Explains::Nothing,
            shares_its_time: false,
        }
    }

    pub fn at(self, place: impl Into<Place>) -> Self {
        Self { place: place.into(), ..self }
    }

    pub fn with(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    /// Adds a sentence to the evidence.
    pub fn because(self, sentence: impl Into<String>) -> Self {
        self.also(Some(sentence.into()))
    }

    pub fn also(mut self, sentence: Option<String>) -> Self {
        self.evidence.extend(sentence);
        self
    }

    pub fn or_else(self, rival: impl Into<String>) -> Self {
        Self { rival: Some(rival.into()), ..self }
    }

    /// Quotes an exception's root cause after `lead`, and says what it means if it is a known one.
    pub fn quoting(self, lead: &str, JobException { at, root_cause, trace, .. }: &JobException) -> Self {
        let thrown = Trace::thrown(Origin::Exception, *at, root_cause, trace);
        let place =
            thrown.as_ref().and_then(Trace::blamed).map(|frame| format!("It comes from {}.", without_package(frame)));
        Self { thrown, ..self.quote(lead, root_cause, trace).also(place) }
    }

    /// The same, if the log's lines have one.
    pub fn quoting_the_log(self, lead: &str, LoggedError { at, root_cause, lines, .. }: &LoggedError) -> Self {
        let Some(root_cause) = root_cause else { return self };
        Self { thrown: Trace::thrown(Origin::Log, *at, root_cause, lines), ..self.quote(lead, root_cause, lines) }
    }

    fn quote(self, lead: &str, root_cause: &str, trace: &str) -> Self {
        let error = recognise(trace);
        let quoted = self.because(format!("{lead} {root_cause}")).also(error.map(|error| error.meaning.to_owned()));
        Self { error, ..quoted }
    }

    pub fn shown_by(self, checkpoint: Option<&Checkpoint>) -> Self {
        Self { shown_by: checkpoint.map(|checkpoint| checkpoint.key), ..self }
    }

    pub fn explaining_the_outage(self) -> Self {
        Self { explains: Explains::Outage, severity: Severity::Critical, ..self }
    }

    pub fn explaining(self, charges: &Charges<'_>) -> Self {
        let portions = charges.0.iter().map(|weighed| Portion {
            checkpoint: weighed.checkpoint.key,
            step: Some(weighed.step),
            cost_ms: weighed.cost_ms,
        });
        Self { explains: Explains::Time(portions.collect()), shown_by: charges.latest_checkpoint(), ..self }
    }

    /// Each of these checkpoints, at the cost given in ms.
    pub fn explaining_whole<'a>(self, checkpoints: impl Iterator<Item = (&'a Checkpoint, u64)>) -> Self {
        let portion = |(checkpoint, ms): (&Checkpoint, u64)| Portion {
            checkpoint: checkpoint.key,
            step: None,
            cost_ms: ms as f64,
        };
        let portions: Vec<Portion> = checkpoints.map(portion).collect();
        Self { shown_by: portions.last().map(|last| last.checkpoint), explains: Explains::Time(portions), ..self }
    }

    /// The checkpoints that never finished. It is shown by the last whose barriers stopped at its place.
    pub fn explaining_the_stalls(self, evidence: &Evidence<'_>) -> Self {
        let stops_there = |checkpoint: &&&Checkpoint| {
            checkpoint.stalls().iter().any(|stall| Some(&stall.operator) == self.place.operator.as_ref())
        };
        let shown_by = evidence.stalled.iter().rfind(stops_there).or(evidence.stalled.last()).copied();
        let stalled = evidence.stalled.iter().map(|&checkpoint| (checkpoint, evidence.elapsed(checkpoint).0));
        self.explaining_whole(stalled).shown_by(shown_by)
    }
}
