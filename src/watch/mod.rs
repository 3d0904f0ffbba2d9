//! Finds a job, polls it on tokio and records it, whether or not a window is drawing.

mod cluster;
mod error;
mod feed;
mod fetcher;
mod inspector;
mod job_feed;
mod lineage;
mod poller;
mod recorder;
mod sampler;
mod series;
mod source;
mod survey;

pub use cluster::{Cluster, ClusterState, read_cluster, watch_cluster};
pub use error::Error;
pub use feed::{Feed, Waker};
pub use inspector::{Inspected, Inspector, MAX_ATTACHED_LOG_BYTES, OptionOwner};
pub use job_feed::{JobOrigin, JobProgress, SharedRecording, watch_job};
pub use lineage::{job_to_record, watched_job};
pub use poller::Poller;
pub use recorder::{Interest, Keeping, LiveJob};
pub use series::{Series, load_series, process_series};
pub use source::{Depth, Source, choose_job, open_archive, open_recording, read_live};
pub use survey::{CheckpointAge, Survey, Vitals, survey_cluster};
