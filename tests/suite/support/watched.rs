//! A job on a controllable server, polled step by step.

use barrierscope::flink::{Address, Client};
use barrierscope::model::Job;
use barrierscope::store::Recording;
use barrierscope::watch::Reader;
use serde_json::Value;

use super::fake_flink::FakeFlink;
use super::{Answers, exported_rows};

pub struct Watched {
    pub flink: FakeFlink,
    reader: Reader,
}

impl Watched {
    pub fn new(answers: Answers) -> Self {
        let job_id = answers.job.replace("/jobs/", "");
        let flink = FakeFlink::serve(answers);
        let client = Client::new(flink.url().parse::<Address>().unwrap().into());
        Self { flink, reader: Reader::new(client, job_id, Recording::new().unwrap()) }
    }

    pub fn recording(&mut self) -> &mut Recording {
        &mut self.reader.recording
    }

    pub fn try_poll(&mut self) -> Result<Job, String> {
        self.flink.runtime.block_on(self.reader.poll()).map_err(|error| error.to_string())?;
        Ok(self.recording().job())
    }

    pub fn poll(&mut self) -> Job {
        self.try_poll().unwrap()
    }

    pub fn sample(&mut self) {
        self.flink.runtime.block_on(self.reader.sample()).unwrap();
    }

    pub fn rows(&mut self) -> Vec<Value> {
        exported_rows(self.recording())
    }
}
