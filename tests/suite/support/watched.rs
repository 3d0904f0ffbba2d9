//! A poller on a controllable server, polled step by step.

use barrierscope::flink::{Address, Client};
use barrierscope::model::Job;
use barrierscope::store::Recording;
use barrierscope::watch::Poller;
use serde_json::Value;
use tokio::sync::Mutex;

use super::fake_flink::FakeFlink;
use super::{Answers, exported_rows};

pub struct Watched {
    pub flink: FakeFlink,
    pub poller: Poller,
    pub recording: Mutex<Recording>,
}

impl Watched {
    pub fn new(answers: Answers) -> Self {
        let job_id = answers.job.replace("/jobs/", "");
        let flink = FakeFlink::serve(answers);
        let poller = Poller::new(Client::new(flink.url().parse::<Address>().unwrap().into()), job_id);
        Self { flink, poller, recording: Mutex::new(Recording::new().unwrap()) }
    }

    pub fn try_poll(&mut self) -> Result<Job, String> {
        self.flink.runtime.block_on(self.poller.poll(&self.recording, |_| ())).map_err(|error| error.to_string())?;
        Ok(self.recording.get_mut().job())
    }

    pub fn poll(&mut self) -> Job {
        self.try_poll().unwrap()
    }

    pub fn sample(&mut self) {
        self.flink.runtime.block_on(self.poller.sample(&self.recording, usize::MAX, false)).unwrap();
    }

    pub fn rows(&mut self) -> Vec<Value> {
        exported_rows(self.recording.get_mut())
    }
}
