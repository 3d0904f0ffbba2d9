//! Which of an operator's metrics are read during trouble, and how to ask for them. Their names depend on the job.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

pub(super) const MAILBOX_LATENCY: &str = "mailboxLatencyMs_max";
pub(super) const TIMERS: &str = "numFiredTimersPerSecond";
pub(super) const PENDING: &str = ".pendingRecords";
pub(super) const EMITTED: &str = ".numRecordsOutPerSecond";
pub(super) const OUTPUT_WATERMARK: &str = ".currentOutputWatermark";
pub(super) const SPLIT_WATERMARK: &str = ".watermark.currentWatermark";

/// Flink's server refuses a request line of over 4,096 bytes, and a proxy's prefix counts too.
const MAX_QUERY_BYTES: usize = 3_000;
/// Beyond this, the rest of a very wide source's watermarks stay unread.
const MAX_REQUESTS_OF_A_KIND: usize = 24;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'_').remove(b'-');

/// The names that an operator's subtasks have among them.
#[derive(Clone, Debug, Default)]
pub struct GaugeNames(pub Vec<String>);

impl GaugeNames {
    pub fn path(job: &str, operator: &str) -> String {
        format!("/jobs/{job}/vertices/{operator}/subtasks/metrics")
    }

    /// Flink answers nothing at all if one name that it is to aggregate is missing, so only listed ones are asked for.
    /// `watermarks_of` is the parallelism of a source whose watermarks are wanted too.
    pub fn requests(&self, job: &str, operator: &str, watermarks_of: Option<u32>) -> Vec<String> {
        let names = || self.0.iter().map(String::as_str);
        let is_of_source = |name: &str, ending: &str| {
            name.strip_suffix(ending).is_some_and(|owner| owner.starts_with("Source_") && !owner.contains('.'))
        };
        let basic = names().filter(|name| {
            [MAILBOX_LATENCY, TIMERS].contains(name) || is_of_source(name, PENDING) || is_of_source(name, EMITTED)
        });
        let splits = names().filter(|name| watermarks_of.is_some() && name.ends_with(SPLIT_WATERMARK));
        let by_subtask = (0..watermarks_of.unwrap_or(0)).flat_map(|index| {
            names().filter(|name| name.ends_with(OUTPUT_WATERMARK)).map(move |name| format!("{index}.{name}"))
        });
        let mut requests = queries(&Self::path(job, operator), basic.chain(splits).map(str::to_owned));
        requests.extend(queries(&format!("/jobs/{job}/vertices/{operator}/metrics"), by_subtask));
        requests
    }
}

fn queries(path: &str, names: impl Iterator<Item = String>) -> Vec<String> {
    let mut queries: Vec<String> = Vec::new();
    for name in names {
        let (name, is_full) =
            (utf8_percent_encode(&name, ESCAPED).to_string(), queries.len() == MAX_REQUESTS_OF_A_KIND);
        match queries.last_mut().filter(|query| query.len() + name.len() < MAX_QUERY_BYTES) {
            Some(query) => query.extend([",", &name]),
            None if is_full => break,
            None => queries.push(format!("{path}?get={name}")),
        }
    }
    queries
}
