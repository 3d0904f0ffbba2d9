use std::collections::BTreeMap;
use std::sync::Arc;

use crate::model::{InputRates, OperatorId, OperatorLoad, SubtaskLoad, Utilisation};

/// Three kinds of answer describe an operator's load. This keeps the latest of each, and what they add up to.
#[derive(Debug, Default)]
pub struct LoadSamples(BTreeMap<OperatorId, Samples>);

#[derive(Debug, Default)]
struct Samples {
    totals: Vec<SubtaskLoad>,
    recent: BTreeMap<u32, Utilisation>,
    rates: Option<InputRates>,
    merged: Option<Arc<OperatorLoad>>,
}

impl LoadSamples {
    pub fn set_totals(&mut self, operator: OperatorId, totals: Vec<SubtaskLoad>) {
        self.update(operator, |samples| samples.totals = totals);
    }

    pub fn set_recent(&mut self, operator: OperatorId, recent: BTreeMap<u32, Utilisation>) {
        self.update(operator, |samples| samples.recent = recent);
    }

    pub fn set_rates(&mut self, operator: OperatorId, rates: Option<InputRates>) {
        self.update(operator, |samples| samples.rates = rates);
    }

    pub fn merged(&self) -> BTreeMap<OperatorId, Arc<OperatorLoad>> {
        self.0.iter().filter_map(|(id, samples)| Some((id.clone(), samples.merged.clone()?))).collect()
    }

    /// Recent figures win; the totals since the attempt began are all that an archive has.
    fn update(&mut self, operator: OperatorId, change: impl FnOnce(&mut Samples)) {
        let samples = self.0.entry(operator).or_default();
        change(samples);
        let merge = |total: &SubtaskLoad| SubtaskLoad {
            utilisation: samples.recent.get(&total.index).copied().or(total.utilisation),
            ..total.clone()
        };
        samples.merged =
            Some(Arc::new(OperatorLoad { subtasks: samples.totals.iter().map(merge).collect(), rates: samples.rates }));
    }
}
