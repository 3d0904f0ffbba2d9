use super::client::Client;
use crate::flink::endpoint::process_path;
use crate::flink::{Answer, Endpoint, Error, LogExcerpt, LogSieve};
use crate::model::{Process, Timestamp};

/// A larger log is not read unasked. Flink's default layout rolls its files over at 100 MB.
const MAX_SIFTED_LOG_BYTES: usize = 128 << 20;

impl LogExcerpt {
    /// Reads the JobManager's log. What lastingly keeps it from being read is noted in the answer, and is no error.
    pub async fn fetch(
        client: &Client,
        job_id: &str,
        at: Timestamp,
        checkpoint_id: Option<i64>,
    ) -> Result<Answer, Error> {
        let (path, redactor) = (format!("{}/log", process_path(&Process::JobManager)), client.redactor());
        let (lines, problem) =
            match client.sift(&path, MAX_SIFTED_LOG_BYTES, &LogSieve::new(job_id, checkpoint_id)).await {
                Ok(lines) => (redactor.redact_text(&lines), None),
                Err(error) if error.is_outage() => return Err(error),
                Err(Error::TooLarge { limit, .. }) => (String::new(), Some(format!("it is larger than {limit}"))),
                Err(Error::NotFound { .. }) => (String::new(), Some("Flink serves no log file".to_owned())),
                Err(error) => (String::new(), Some(redactor.redact_text(&error.to_string()))),
            };
        let body = serde_json::json!(Self { at, checkpoint_id, lines, problem }).to_string();
        Ok(Answer { path: Endpoint::LogExcerpt.path(job_id), fetched_at: Timestamp::now(), http_status: 200, body })
    }
}
