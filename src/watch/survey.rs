//! What a cluster's page shows beyond its list of jobs. It runs only while that page is open.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Handle;

use super::feed::{FeedState, Publisher};
use super::{Feed, Waker};
use crate::flink::decode::{self, Fact};
use crate::flink::{Client, Endpoint, Error, Lane};
use crate::model::{Millis, TaskManager, Timestamp};

const PERIOD: Duration = Duration::from_secs(15);
/// With many jobs the period grows, so that the survey costs two requests a second at most.
const PER_JOB: Duration = Duration::from_secs(1);
/// The first round only wakes the JobManager's gathering of metrics.
const FIRST_PERIOD: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Survey {
    /// `None` until known, and for a HistoryServer.
    pub taskmanagers: Option<Arc<[TaskManager]>>,
    /// Of the jobs that have not ended, by id.
    pub vitals: Arc<HashMap<String, Vitals>>,
    pub has_gone_round: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Vitals {
    pub restarts: Option<u64>,
    pub checkpoint_age: Option<CheckpointAge>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CheckpointAge {
    /// Since the last one completed.
    Known(Millis),
    NoneCompleted,
}

impl FeedState for Survey {
    /// Its figures then show as unknown.
    fn note_failure(&mut self, _problem: String) {
        *self = Self { has_gone_round: true, ..Self::default() };
    }
}

pub fn survey_cluster(runtime: &Handle, waker: Waker, client: Client) -> Feed<Survey> {
    Feed::spawn(runtime, waker, move |publisher| keep_surveying(client.clone(), publisher))
}

async fn keep_surveying(client: Client, publisher: Publisher<Survey>) {
    for round in 0_u64.. {
        let listed = client
            .get_in(Lane::Side, &Endpoint::TaskManagers.path(""))
            .await
            .and_then(|answer| decode::taskmanagers(&answer));
        publisher.update(|survey| {
            std::mem::replace(&mut survey.taskmanagers, listed.ok().map(Arc::from)) != survey.taskmanagers
        });

        let (ids, clock_offset_ms) = unfinished_jobs(&client).await.unwrap_or_default();
        for id in &ids {
            let vitals = vitals(&client, id, clock_offset_ms).await;
            publisher.update(|survey| Arc::make_mut(&mut survey.vitals).insert(id.clone(), vitals) != Some(vitals));
        }
        publisher.update(|survey| {
            let known = survey.vitals.len();
            Arc::make_mut(&mut survey.vitals).retain(|id, _| ids.contains(id));
            !std::mem::replace(&mut survey.has_gone_round, true) || survey.vitals.len() < known
        });
        client.pause((PER_JOB * ids.len() as u32).max(if round == 0 { FIRST_PERIOD } else { PERIOD })).await;
    }
}

/// With how far the JobManager's clock is ahead of ours.
async fn unfinished_jobs(client: &Client) -> Result<(Vec<String>, i64), Error> {
    let answer = client.get_in(Lane::Side, &Endpoint::Jobs.path("")).await?;
    let ids =
        decode::job_listings(&answer)?.into_iter().filter(|job| !job.state.has_ended()).map(|job| job.id).collect();
    Ok((ids, decode::clock_of_listing(&answer)?.map_or(0, |now| now.0.saturating_sub(answer.fetched_at.0))))
}

async fn vitals(client: &Client, job_id: &str, clock_offset_ms: i64) -> Vitals {
    let metrics = client
        .get_in(Lane::Side, &Endpoint::restarts_path(job_id))
        .await
        .and_then(|answer| decode::metric_values(&answer));
    let checkpoint_age = match client
        .get_in(Lane::Side, &Endpoint::Checkpoints.path(job_id))
        .await
        .and_then(|answer| decode::decode(&answer))
    {
        Ok(Fact::Checkpoints(list)) => {
            let now = Timestamp(Timestamp::now().0.saturating_add(clock_offset_ms));
            let completed = list.checkpoints.iter().find(|checkpoint| checkpoint.is_completed_checkpoint());
            Some(completed.map_or(CheckpointAge::NoneCompleted, |checkpoint| {
                CheckpointAge::Known(now.since(checkpoint.ended_at()))
            }))
        }
        _ => None,
    };
    Vitals { restarts: metrics.ok().and_then(|values| Some(values.into_values().next()? as u64)), checkpoint_age }
}
