//! Reads the samples of one stretch of time, without going through the others.

use super::Recording;
use crate::flink::Answer;
use crate::model::{TimeRange, Timestamp};
use crate::store::Error;
use crate::store::sqlite::database::AnswerId;

impl Recording {
    /// Up to `most` answers to the paths that `wanted` accepts, spread evenly over `stretch`.
    /// They are oldest first, and dated on the JobManager's clock.
    pub fn answers_during(
        &self,
        wanted: impl Fn(&str) -> bool,
        stretch: &TimeRange,
        most: usize,
    ) -> Result<Vec<Answer>, Error> {
        let _moment = self.storage.database.one_moment()?;
        let mut ids: Vec<AnswerId> = self.storage.context(wanted)?.into_values().flatten().collect();
        ids.sort_unstable();
        let first = self.count_while(&ids, |at| at < *stretch.start())?;
        let ids = &ids[first..];
        let ids = &ids[..self.count_while(ids, |at| at <= *stretch.end())?];
        let spread = ids.iter().step_by(ids.len().div_ceil(most.max(1)).max(1));
        let stored = spread.filter_map(|&id| self.dated(id).transpose());
        stored.map(|packed| packed?.unpack()).collect()
    }

    /// How many answers, from the first, are of a time that `is_early`.
    fn count_while(&self, ids: &[AnswerId], is_early: impl Fn(Timestamp) -> bool) -> Result<usize, Error> {
        let mut problem = None;
        let count = ids.partition_point(|&id| match self.dated(id) {
            // One that another program has trimmed meanwhile was among the oldest.
            Ok(packed) => packed.is_none_or(|packed| is_early(packed.fetched_at)),
            Err(error) => problem.replace(error).is_some(),
        });
        problem.map_or(Ok(count), Err)
    }
}
