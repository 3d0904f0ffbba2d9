//! Reads the metrics that only trouble calls for: mailboxes, timers, backlogs, and the watermarks of sources.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::Value;
use tokio::time::Instant;

use super::Error;
use super::fetcher::Fetcher;
use crate::analysis::diagnosis::{self, Diagnosis, Severity};
use crate::flink::{Answer, Endpoint, GaugeNames, Lane, decode};
use crate::model::{Job, Operator, OperatorId};
use crate::store::Entry;

const PERIOD_IN_TROUBLE: Duration = Duration::from_secs(30);
/// State that grows is often only a note, and lasts for months.
const PERIOD_IN_GROWTH: Duration = Duration::from_secs(300);
const MOST_SUSPECTS: usize = 2;
const MOST_SOURCES: usize = 12;

#[derive(Default)]
pub struct GaugeReader {
    asked_at: HashMap<OperatorId, Instant>,
}

impl GaugeReader {
    /// Those that are due. What fails is left out, as no verdict of health rests on it.
    pub async fn read(&mut self, fetcher: &Fetcher, lane: Lane, job: &Job, diagnosis: &Diagnosis) -> Vec<Entry> {
        let warnings = diagnosis.findings.iter().filter(|finding| finding.severity > Severity::Info);
        let (is_in_trouble, wants_watermarks) =
            (warnings.clone().next().is_some(), diagnosis::wanted_watermarks(job, diagnosis).is_some());
        if !(job.state.is_running() && (is_in_trouble || wants_watermarks)) {
            return Vec::new();
        }
        let period = if is_in_trouble { PERIOD_IN_TROUBLE } else { PERIOD_IN_GROWTH };
        let suspects =
            warnings.filter_map(|finding| job.operator(finding.place.operator.as_ref()?)).take(MOST_SUSPECTS);
        let sources = job.operators.iter().filter(|operator| operator.is_source()).take(MOST_SOURCES);
        let mut entries = Vec::new();
        for operator in suspects.chain(sources) {
            if self.asked_at.get(&operator.id).is_some_and(|at| at.elapsed() < period) {
                continue;
            }
            self.asked_at.insert(operator.id.clone(), Instant::now());
            match read_one(fetcher, lane, operator, wants_watermarks && operator.is_source()).await {
                Ok(entry) => entries.extend(entry),
                Err(error) if error.is_outage() => break,
                Err(_) => {}
            }
        }
        entries
    }
}

async fn read_one(
    fetcher: &Fetcher,
    lane: Lane,
    operator: &Operator,
    with_watermarks: bool,
) -> Result<Option<Entry>, Error> {
    let Fetcher { client, job_id, effort } = fetcher;
    let listing = client.get_in(lane, &GaugeNames::path(job_id, &operator.id)).await?;
    let requests =
        decode::gauge_names(&listing)?.requests(job_id, &operator.id, with_watermarks.then_some(operator.parallelism));
    let mut metrics: Vec<Value> = Vec::new();
    for path in requests {
        metrics.extend(serde_json::from_str::<Vec<Value>>(&client.get_in(lane, &path).await?.body).unwrap_or_default());
    }
    let (path, is_empty) = (Endpoint::Gauges(operator.id.clone()).path(job_id), metrics.is_empty());
    let answer = Answer { path, body: Value::from(metrics).to_string(), ..listing };
    Ok((!is_empty).then(|| Entry::with_effort(&answer, *effort)).transpose()?)
}
