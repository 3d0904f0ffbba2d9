//! Whether a job is one that we know, come back. In doubt it is not, because two jobs must never mix.

use std::collections::HashSet;
use std::sync::Arc;

use super::compare::without_counters;
use crate::model::{Job, JobListing, Operator};

/// At least half of the operators have kept their names. `None` while either job has listed none.
pub fn is_same_program(one: &[Arc<Operator>], other: &[Arc<Operator>]) -> Option<bool> {
    let [one, other] =
        [one, other].map(|all| all.iter().map(|o| without_counters(o.name.full())).collect::<HashSet<_>>());
    (!one.is_empty() && !other.is_empty()).then(|| one.intersection(&other).count() * 2 >= one.len().max(other.len()))
}

/// Another job of its name runs beside it, so a third could be the return of either.
pub fn has_twin(job: &JobListing, jobs: &[JobListing]) -> bool {
    jobs.iter().any(|other| other.name == job.name && other.id != job.id && !other.state.has_ended())
}

/// The only job of its name that runs now, if `previous` has stopped and none ran beside it.
pub fn successor<'a>(previous: &Job, jobs: &'a [JobListing]) -> Option<&'a JobListing> {
    let own = jobs.iter().find(|job| job.id == previous.id);
    let last_alive = own.map_or(previous.ended_at.or(Some(previous.as_of)), |own| own.ended_at)?;
    let namesakes = || jobs.iter().filter(|job| job.name == previous.name && job.id != previous.id);
    let ran_beside = |job: &JobListing| {
        job.started_at < Some(last_alive) && (!job.state.has_ended() || job.ended_at > previous.started_at)
    };
    let mut running = namesakes().filter(|job| !job.state.has_ended());
    running.next().filter(|_| running.next().is_none() && !namesakes().any(ran_beside))
}
