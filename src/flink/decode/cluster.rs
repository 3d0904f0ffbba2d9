use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Long, parse};
use crate::flink::{Answer, Error};
use crate::model::{JobListing, JobState, Millis, Timestamp};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Server {
    pub flink_version: String,
    /// Only Flink 1.16 and later say so.
    pub is_history_server: bool,
    /// How long Flink caches its answers.
    pub refresh_interval: Option<Millis>,
    pub utc_offset_ms: Option<i64>,
}

pub fn server(answer: &Answer) -> Result<Server, Error> {
    #[derive(Deserialize)]
    #[serde(rename_all = "kebab-case")]
    struct Wire {
        flink_version: String,
        refresh_interval: Long,
        timezone_offset: Option<i64>,
        features: Option<Features>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "kebab-case")]
    struct Features {
        web_history: Option<bool>,
    }
    let wire: Wire = parse(answer)?;
    Ok(Server {
        flink_version: wire.flink_version,
        is_history_server: wire.features.is_some_and(|features| features.web_history == Some(true)),
        refresh_interval: wire.refresh_interval.millis(),
        utc_offset_ms: wire.timezone_offset,
    })
}

/// Jobs that have not ended come first, and the newest first among each.
pub fn job_listings(answer: &Answer) -> Result<Vec<JobListing>, Error> {
    #[derive(Deserialize)]
    struct Wire {
        jobs: Vec<WireJob>,
    }
    #[derive(Deserialize)]
    struct WireJob {
        jid: String,
        name: String,
        state: String,
        #[serde(rename = "start-time")]
        start_time: Long,
        #[serde(rename = "end-time")]
        end_time: Long,
        #[serde(rename = "last-modification")]
        last_modification: Long,
        #[serde(default)]
        tasks: Tasks,
    }
    #[derive(Default, Deserialize)]
    struct Tasks {
        scheduled: Long,
        running: Long,
        total: Long,
    }
    let listing = |job: WireJob| JobListing {
        id: job.jid,
        name: job.name,
        state: JobState(job.state),
        started_at: job.start_time.timestamp(),
        ended_at: job.end_time.timestamp(),
        changed_at: job.last_modification.timestamp(),
        tasks_waiting: job.tasks.scheduled.count().unwrap_or(0),
        tasks_running: job.tasks.running.count().unwrap_or(0),
        tasks_total: job.tasks.total.count().unwrap_or(0),
    };
    let mut jobs: Vec<JobListing> = parse::<Wire>(answer)?.jobs.into_iter().map(listing).collect();
    jobs.sort_by(|a, b| (a.state.has_ended(), b.started_at, &a.id).cmp(&(b.state.has_ended(), a.started_at, &b.id)));
    Ok(jobs)
}

pub(super) fn options(answer: &Answer) -> Result<BTreeMap<String, String>, Error> {
    #[derive(Deserialize)]
    struct Entry {
        key: String,
        value: Option<String>,
    }
    Ok(parse::<Vec<Entry>>(answer)?.into_iter().map(|entry| (entry.key, entry.value.unwrap_or_default())).collect())
}

/// The JobManager's time, which the list of jobs gives only as the age of those that have not ended.
pub fn clock_of_listing(answer: &Answer) -> Result<Option<Timestamp>, Error> {
    #[derive(Deserialize)]
    struct Wire {
        jobs: Vec<WireJob>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "kebab-case")]
    struct WireJob {
        start_time: Long,
        duration: Long,
    }
    let end =
        |job: &WireJob| Some(Timestamp(job.start_time.timestamp()?.0.saturating_add_unsigned(job.duration.count()?)));
    Ok(parse::<Wire>(answer)?.jobs.iter().filter_map(end).max())
}
