//! The table of rules. Each is a pure function of the evidence, and proposes nothing unless that supports it.

mod backpressure;
mod blocked;
mod clock_skew;
mod errors;
mod finalization;
mod garbage;
mod jobmanager;
mod lifecycle;
mod restarts;
mod slow_snapshot;
mod slow_taskmanager;
mod stalled;
mod state_growth;
mod symptoms;
mod timeout;
mod uneven_state;
mod unexplained;

pub use self::state_growth::early_suspect;
use super::candidate::Candidate;
use super::evidence::Evidence;

#[derive(Clone, Copy)]
enum Rule {
    One(fn(&Evidence<'_>) -> Option<Candidate>),
    Several(fn(&Evidence<'_>) -> Vec<Candidate>),
}

/// Where two explain the same time, the earlier one has it. So the more specific come first.
const RULES: &[Rule] = {
    use Rule::{One, Several};
    &[
        One(lifecycle::failed),
        One(lifecycle::no_slots),
        One(restarts::restart_loop),
        One(lifecycle::down),
        One(lifecycle::restoring),
        One(lifecycle::finished_tasks),
        One(lifecycle::union_state),
        One(lifecycle::disabled),
        One(errors::find),
        One(jobmanager::not_triggered),
        One(finalization::unfinished),
        One(finalization::late_triggers),
        One(garbage::find),
        One(slow_taskmanager::slow),
        One(slow_taskmanager::silent),
        One(slow_taskmanager::unresponsive),
        Several(uneven_state::find),
        One(backpressure::hidden),
        One(state_growth::find),
        One(timeout::find),
        Several(slow_snapshot::syncs),
        Several(slow_snapshot::flushes),
        One(jobmanager::late_acknowledgements),
        One(slow_snapshot::uploads),
        One(slow_snapshot::endless_uploads),
        One(blocked::source_lock),
        One(blocked::commit),
        One(jobmanager::late_sources),
        One(jobmanager::silent_sources),
        One(blocked::long_call),
        One(blocked::never_reports),
        One(stalled::after_its_barriers),
        One(stalled::stuck),
        One(backpressure::starving),
        One(backpressure::queueing),
        One(unexplained::standstill),
        One(unexplained::queueing),
        One(unexplained::failures),
        One(clock_skew::find),
        One(unexplained::slowness),
        One(restarts::by_checkpoints),
        One(symptoms::overdue),
        One(symptoms::no_recent_success),
        One(symptoms::failures_near_limit),
        One(symptoms::near_timeout),
        One(symptoms::near_interval),
        One(symptoms::spikes),
        One(symptoms::worsening),
        One(restarts::latest),
        One(symptoms::deleted_on_cancel),
    ]
};

pub fn propose(evidence: &Evidence<'_>) -> Vec<Candidate> {
    let apply = |rule: &Rule| match *rule {
        Rule::One(rule) => rule(evidence).into_iter().collect(),
        Rule::Several(rule) => rule(evidence),
    };
    RULES.iter().flat_map(apply).collect()
}

/// What every rule is written with.
mod prelude {
    pub use crate::analysis::diagnosis::candidate::Candidate;
    pub use crate::analysis::diagnosis::evidence::{BUSY_FROM, Charges, Evidence, plan};
    pub use crate::analysis::diagnosis::fault::Fault;
    pub use crate::analysis::diagnosis::{Place, Severity};
    pub use crate::analysis::stats::median;
}
