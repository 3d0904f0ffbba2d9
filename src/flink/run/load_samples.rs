use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use crate::model::{NO_WATERMARK, OperatorId, OperatorLoad, Rates, Schedule, SubtaskLoad, Timestamp, Utilisation};

/// Several kinds of answer describe an operator's load. This keeps the latest of each, and what they add up to.
#[derive(Debug, Default)]
pub struct LoadSamples(BTreeMap<OperatorId, Samples>);

#[derive(Debug, Default)]
pub struct Samples {
    pub totals: Vec<SubtaskLoad>,
    pub recent: BTreeMap<u32, Utilisation>,
    pub rates: Rates,
    pub watermarks: BTreeMap<u32, Timestamp>,
    pub schedules: BTreeMap<u32, Schedule>,
    merged: OnceLock<Arc<OperatorLoad>>,
}

impl LoadSamples {
    pub fn change(&mut self, operator: OperatorId) -> &mut Samples {
        let samples = self.0.entry(operator).or_default();
        samples.merged.take();
        samples
    }

    pub fn merged(&self) -> BTreeMap<OperatorId, Arc<OperatorLoad>> {
        self.0
            .iter()
            .map(|(id, samples)| (id.clone(), samples.merged.get_or_init(|| samples.merge()).clone()))
            .collect()
    }
}

impl Samples {
    /// Recent figures win; the totals since the attempt began are all that an archive has.
    fn merge(&self) -> Arc<OperatorLoad> {
        let merge = |total: &SubtaskLoad| SubtaskLoad {
            utilisation: self.recent.get(&total.index).copied().or(total.utilisation),
            watermark: self.watermarks.get(&total.index).copied().filter(|&at| at != NO_WATERMARK),
            schedule: self.schedules.get(&total.index).copied(),
            ..total.clone()
        };
        Arc::new(OperatorLoad {
            subtasks: self.totals.iter().map(merge).collect(),
            rates: self.rates.input,
            records_out_per_second: self.rates.output,
            lacks_watermarks: self.watermarks.values().any(|&at| at == NO_WATERMARK),
            is_recent: !self.recent.is_empty(),
        })
    }
}
