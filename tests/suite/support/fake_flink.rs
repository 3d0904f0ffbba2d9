//! Serves a capture on loopback, and lets a test change it between polls.

use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::json;
use tokio::runtime::Runtime;
use wiremock::matchers::any;
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

use super::Answers;

type Gate = dyn FnMut(&Request) -> Option<ResponseTemplate> + Send;

pub struct State {
    pub answers: Answers,
    /// Answers every request whose path contains the text.
    pub fault: Option<(&'static str, ResponseTemplate)>,
    /// Stands before Flink, and answers in its place when it gives something.
    pub gate: Box<Gate>,
    requests: Vec<Request>,
}

pub struct FakeFlink {
    state: Arc<Mutex<State>>,
    server: MockServer,
    pub runtime: Runtime,
}

impl FakeFlink {
    pub fn serve(answers: Answers) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let state =
            Arc::new(Mutex::new(State { answers, fault: None, gate: Box::new(|_| None), requests: Vec::new() }));
        let shared = state.clone();
        let respond = move |request: &Request| {
            let (mut state, path) = (shared.lock().unwrap(), request.url.path());
            state.requests.push(request.clone());
            if let Some(response) = (state.gate)(request) {
                return response;
            }
            // A capture asked for more metrics than we do.
            let with_query = state.answers.by_path.iter().find(|(known, _)| {
                request.url.query().is_some_and(|query| query.starts_with("get="))
                    && known.starts_with(&format!("{path}?"))
            });
            match (&state.fault, with_query.map(|(_, answer)| answer).or(state.answers.by_path.get(path))) {
                (Some((part, response)), _) if path.contains(part) => response.clone(),
                (_, Some(answer)) => ResponseTemplate::new(200).set_body_json(answer),
                (_, None) => {
                    ResponseTemplate::new(404).set_body_json(json!({"errors": [format!("Not found: {path}")]}))
                }
            }
        };
        let server = runtime.block_on(async {
            let server = MockServer::builder().disable_request_recording().start().await;
            Mock::given(any()).respond_with(respond).mount(&server).await;
            server
        });
        Self { state, server, runtime }
    }

    pub fn of(capture: &str) -> Self {
        Self::serve(Answers::of(capture))
    }

    pub fn url(&self) -> String {
        self.server.uri()
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Those since the last call.
    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.state().requests)
    }

    /// The paths asked for since the last call, without the job's own.
    pub fn take_paths(&self) -> Vec<String> {
        let job = self.state().answers.job.clone();
        self.take_requests().iter().map(|request| request.url.path().replace(&job, "")).collect()
    }
}

/// Nothing listens there: the port was ours a moment ago.
pub fn closed_port_url() -> String {
    format!("http://{}", std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap())
}
