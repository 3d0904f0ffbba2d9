use std::collections::BTreeMap;
use std::sync::Arc;

use super::prelude::*;
use crate::model::{CheckpointKey, Millis};

/// Clocks kept by NTP differ by less.
const MIN_SKEW: Millis = Millis(250);
const JUDGED_CHECKPOINTS: usize = 5;

type Sightings = Vec<(Millis, CheckpointKey)>;

/// The TaskManager whose clock is furthest off, in at least two of the latest checkpoints.
pub fn find(evidence: &Evidence<'_>) -> Option<Candidate> {
    let mut seen: BTreeMap<(&Arc<str>, bool), Sightings> = BTreeMap::new();
    for checkpoint in evidence.recent.iter().rev().take(JUDGED_CHECKPOINTS) {
        for skew in
            checkpoint.digest.iter().flat_map(|digest| &digest.skewed_clocks).filter(|skew| skew.at_least >= MIN_SKEW)
        {
            seen.entry((&skew.taskmanager, skew.is_ahead)).or_default().push((skew.at_least, checkpoint.key));
        }
    }
    seen.retain(|_, sightings| sightings.len() > 1);
    let (&(taskmanager, is_ahead), sightings) = seen.iter().max_by_key(|(_, sightings)| sightings.iter().max())?;
    let &(at_least, shown_by) = sightings.iter().max()?;
    let (direction, proof) = match is_ahead {
        true => ("ahead of", "Its subtasks report start delays that are longer than their whole checkpoint."),
        false => ("behind", "Its subtasks report barriers before they were sent, so their waiting shows as ack."),
    };
    let others = (seen.len() > 1)
        .then(|| format!("{} TaskManagers are off, so the JobManager's may be the wrong clock.", seen.len()));
    let candidate =
        Candidate::new(Fault::ClockSkew, format!("{taskmanager} is at least {at_least} {direction} the JobManager"))
            .at(Place::taskmanager(taskmanager))
            .because(proof)
            .also(others);
    Some(Candidate { shown_by: Some(shown_by), ..candidate })
}
