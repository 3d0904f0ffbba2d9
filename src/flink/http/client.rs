//! The REST client of one cluster.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use reqwest::header::CONTENT_TYPE;
use reqwest::{Method, RequestBuilder, Response};
use tokio::sync::{Mutex, watch};

use super::address::{Address, YARN_APPROVAL};
use super::refusal::Head;
use super::registry::Registry;
use super::session::{Cookies, Session};
use super::slots::{Lane, Slots};
use super::target::Target;
use super::transport;
use super::tunnel::Tunnel;
use crate::flink::{Answer, Error, LogSieve, MAX_RECEIVED_BYTES, Redactor, check_value_count};
use crate::model::Timestamp;

const DEFAULT_SILENCE_TIMEOUT: Duration = Duration::from_secs(15);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(300);
/// The JobManager is silent while it copies a TaskManager's log or runs a JAR, and gives up after this long itself.
const LONG_SILENCE_TIMEOUT: Duration = Duration::from_secs(600);
const TUNNEL_KNOCK_INTERVAL: Duration = Duration::from_millis(200);

/// By address, so that two connections to one cluster share its limit.
static SLOTS: Registry<Slots> = Registry::new();

/// Clones share everything, and all follow [`Client::reconfigure`].
#[derive(Clone)]
pub struct Client {
    route: Arc<watch::Sender<Arc<Route>>>,
    redactor: Arc<Redactor>,
    stand_in: Option<Arc<StandIn>>,
}

/// Gives the answer to a path, in the place of the network.
type StandIn = dyn Fn(&str) -> BoxFuture<'static, Result<Answer, Error>> + Send + Sync;

/// The way to the cluster under one set of options.
struct Route {
    target: Target,
    silence_timeout: Duration,
    slots: Arc<Slots>,
    /// Started on first use.
    tunnel: OnceLock<Arc<Tunnel>>,
    /// These outlast a session, because a presigned link may work only once.
    cookies: Arc<Cookies>,
    session: Mutex<Option<Arc<Session>>>,
}

impl Client {
    pub fn new(target: Target) -> Self {
        Self::with_timeout(target, DEFAULT_SILENCE_TIMEOUT)
    }

    /// `silence_timeout` is how long the server may go without sending anything.
    pub fn with_timeout(target: Target, silence_timeout: Duration) -> Self {
        let route = Route::new(target, silence_timeout, Arc::default());
        Self { route: Arc::new(watch::Sender::new(route)), redactor: Arc::default(), stand_in: None }
    }

    /// Its reads keep to the limit on requests, but go to `answer`. A simulated cluster can so run on paused time.
    pub fn answered_by(
        target: Target,
        answer: impl Fn(&str) -> BoxFuture<'static, Result<Answer, Error>> + Send + Sync + 'static,
    ) -> Self {
        Self { stand_in: Some(Arc::new(answer)), ..Self::new(target) }
    }

    /// Other options or secrets for the same cluster.
    pub fn reconfigure(&self, target: Target) {
        let old = self.route();
        self.route.send_replace(Route::new(target, old.silence_timeout, old.cookies.clone()));
    }

    /// Waits before the next request, unless the connection is mended meanwhile.
    pub async fn pause(&self, duration: Duration) {
        drop(tokio::time::timeout(duration, self.route.subscribe().changed()).await);
    }

    /// Something has changed that is worth looking at now.
    pub fn end_pauses(&self) {
        self.route.send_modify(|_| ());
    }

    pub fn target(&self) -> Target {
        self.route().target.clone()
    }

    pub fn address(&self) -> Address {
        self.route().target.address.clone()
    }

    fn route(&self) -> Arc<Route> {
        self.route.borrow().clone()
    }

    /// The redacted answer.
    pub async fn get(&self, path: &str) -> Result<Answer, Error> {
        self.get_in(Lane::Main, path).await
    }

    pub async fn get_in(&self, lane: Lane, path: &str) -> Result<Answer, Error> {
        let (route, began) = (self.route(), Instant::now());
        let route = &*route;
        if let Some(answer) = &self.stand_in {
            let _slot = route.slots.take(lane).await;
            return answer(path).await;
        }
        let read = |session: Arc<Session>| async move {
            let mut reply = route.read(&session, lane, path).await?;
            if is_yarn_warning(&reply.1) {
                session.approve_yarn();
                reply = route.read(&session, lane, path).await?;
            }
            self.answer(path, reply)
        };
        let outcome = route.in_session(&self.redactor, read).await;
        let (asked, ms) = (path.split('?').next(), began.elapsed().as_millis());
        match &outcome {
            Ok(answer) => tracing::debug!(path = asked, ms, bytes = answer.body.len(), "read"),
            Err(error) => {
                tracing::debug!(path = asked, ms, "not read: {}", self.redactor.redact_text(&error.to_string()))
            }
        }
        outcome
    }

    /// A long answer, byte for byte and so not redacted. `on_bytes` hears how many have come, and of how many.
    pub async fn download(
        &self,
        path: &str,
        most_bytes: usize,
        on_bytes: impl Fn(u64, Option<u64>),
    ) -> Result<Vec<u8>, Error> {
        let route = self.route();
        let (route, on_bytes) = (&*route, &on_bytes);
        let read = |session: Arc<Session>| async move {
            let _slot = route.slots.take(Lane::Side).await;
            let response = route.open(&session, path, LONG_SILENCE_TIMEOUT).await?;
            match is_file(&response) {
                true => route.read_bytes(response, path, most_bytes, on_bytes).await,
                false => Ok(self.answer(path, route.read_text(response, path).await?)?.body.into_bytes()),
            }
        };
        route.in_session(&self.redactor, read).await
    }

    /// Passes a long answer through a sieve, without ever holding all of it. What the sieve keeps is not redacted.
    pub async fn sift(&self, path: &str, most_bytes: usize, sieve: &LogSieve) -> Result<String, Error> {
        let route = self.route();
        let route = &*route;
        let whole = |answer: Answer| {
            let mut sieve = sieve.clone();
            sieve.feed(answer.body.as_bytes());
            sieve.finish()
        };
        if self.stand_in.is_some() {
            return self.get_in(Lane::Side, path).await.map(whole);
        }
        let read = |session: Arc<Session>| async move {
            let _slot = route.slots.take(Lane::Side).await;
            let response = route.open(&session, path, route.silence_timeout).await?;
            if !is_file(&response) {
                return self.answer(path, route.read_text(response, path).await?).map(whole);
            }
            let mut sieve = sieve.clone();
            route.read_chunks(response, path, most_bytes, |chunk| sieve.feed(chunk)).await?;
            Ok(sieve.finish())
        };
        route.in_session(&self.redactor, read).await
    }

    /// Once: it follows no redirect, and is not repeated with fresh credentials.
    pub(super) async fn send(
        &self,
        method: Method,
        path: &str,
        with_body: impl FnOnce(RequestBuilder) -> RequestBuilder,
    ) -> Result<Answer, Error> {
        // It does not queue behind downloads, and is judged by the options as they are when its turn comes.
        let slots = self.route().slots.clone();
        let _slot = slots.take(Lane::Main).await;
        let route = self.route();
        let session = route.session(&self.redactor, None).await?;
        let request = with_body(session.request(method, session.url(path), LONG_SILENCE_TIMEOUT)?);
        route.tunnel().map_or(Ok(()), |tunnel| tunnel.check())?;
        let unconfirmed = |error: Error| Error::Unconfirmed(error.to_string());
        let response = request.send().await.map_err(|error| {
            let explained = transport::explain(&route.target, &error, LONG_SILENCE_TIMEOUT);
            if error.is_connect() { explained } else { unconfirmed(explained) }
        })?;
        let (head, body) = route.read_text(response, path).await.map_err(unconfirmed)?;
        self.answer(path, (head.of_action(), body)).map_err(|error| match error {
            Error::Flink { message, .. } if message.contains("Timeout") => Error::Unconfirmed(message),
            Error::Flink { message, .. } | Error::NotFound { message, .. } => Error::ActionFailed(message),
            Error::Gateway { .. } | Error::EnvironmentProxy { .. } => unconfirmed(error),
            other => other,
        })
    }

    /// It knows the secrets that this cluster's answers have held.
    pub fn redactor(&self) -> Arc<Redactor> {
        self.redactor.clone()
    }

    fn answer(&self, path: &str, (head, body): (Head, String)) -> Result<Answer, Error> {
        let body = self.redactor.redact(path, body);
        let answer = Answer { path: path.to_owned(), fetched_at: Timestamp::now(), http_status: head.status, body };
        head.judge(answer, &self.address())
    }
}

impl Route {
    fn new(target: Target, silence_timeout: Duration, cookies: Arc<Cookies>) -> Arc<Self> {
        let slots = SLOTS.share(&target.address.to_string(), Slots::default);
        Arc::new(Self { target, silence_timeout, slots, tunnel: OnceLock::new(), cookies, session: Mutex::default() })
    }

    /// Reads, and reads once more with fresh credentials if the first may have expired.
    async fn in_session<T, F>(&self, redactor: &Redactor, read: impl Fn(Arc<Session>) -> F) -> Result<T, Error>
    where
        F: Future<Output = Result<T, Error>>,
    {
        let mut session = self.session(redactor, None).await?;
        let mut outcome = read(session.clone()).await;
        if outcome.as_ref().is_err_and(|error| session.may_have_expired(error)) {
            session = self.session(redactor, Some(&session)).await?;
            outcome = read(session.clone()).await;
        }
        outcome.inspect(|_| session.note_success())
    }

    async fn session(&self, redactor: &Redactor, expired: Option<&Arc<Session>>) -> Result<Arc<Session>, Error> {
        let mut current = self.session.lock().await;
        current.take_if(|session| expired.is_some_and(|expired| Arc::ptr_eq(session, expired)));
        if let Some(session) = &*current {
            return Ok(session.clone());
        }
        let mut session = Session::new(&self.target, self.cookies.clone(), redactor).await?;
        while let Err(error) = session.visit_entry_link(self.silence_timeout).await {
            self.wait_for_tunnel(error).await?;
        }
        Ok(current.insert(Arc::new(session)).clone())
    }

    fn tunnel(&self) -> Option<&Arc<Tunnel>> {
        let command_line = &self.target.options.tunnel_command;
        (!command_line.is_empty()).then(|| self.tunnel.get_or_init(|| Tunnel::share(command_line)))
    }

    /// Succeeds when the request is worth another try, because the tunnel has not opened its port yet.
    async fn wait_for_tunnel(&self, error: Error) -> Result<(), Error> {
        let is_closed = matches!(error, Error::Unreachable { .. } | Error::Proxy { .. });
        let Some(tunnel) = self.tunnel().filter(|_| is_closed) else { return Err(error) };
        tokio::time::sleep(TUNNEL_KNOCK_INTERVAL).await;
        tunnel.check()?;
        if !tunnel.is_opening() {
            tunnel.restart();
            return Err(error);
        }
        Ok(())
    }

    /// The caller holds a slot.
    async fn open(&self, session: &Session, path: &str, silence_timeout: Duration) -> Result<Response, Error> {
        loop {
            self.tunnel().map_or(Ok(()), |tunnel| tunnel.check())?;
            match session.get(path, silence_timeout).await {
                Ok(response) => return Ok(response),
                Err(error) => self.wait_for_tunnel(error).await?,
            }
        }
    }

    async fn read(&self, session: &Session, lane: Lane, path: &str) -> Result<(Head, String), Error> {
        let _slot = self.slots.take(lane).await;
        let read = async { self.read_text(self.open(session, path, self.silence_timeout).await?, path).await };
        let too_slow = || Error::Timeout { url: self.target.address.to_string(), seconds: REQUEST_TIMEOUT.as_secs() };
        tokio::time::timeout(REQUEST_TIMEOUT, read).await.map_err(|_| too_slow())?
    }

    async fn read_text(&self, response: Response, path: &str) -> Result<(Head, String), Error> {
        let head = Head::of(&response, &self.target);
        let body = self.read_bytes(response, path, MAX_RECEIVED_BYTES, |_, _| ()).await?;
        check_value_count(path, &body)?;
        Ok((
            head,
            String::from_utf8(body).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()),
        ))
    }

    async fn read_bytes(
        &self,
        response: Response,
        path: &str,
        most_bytes: usize,
        on_bytes: impl Fn(u64, Option<u64>),
    ) -> Result<Vec<u8>, Error> {
        let stated_bytes = response.content_length();
        let expected_bytes =
            stated_bytes.and_then(|bytes| usize::try_from(bytes).ok()).filter(|&bytes| bytes <= most_bytes);
        let mut body: Vec<u8> = Vec::with_capacity(expected_bytes.unwrap_or(0));
        let keep = |chunk: &[u8]| {
            body.extend_from_slice(chunk);
            on_bytes(body.len() as u64, stated_bytes);
        };
        self.read_chunks(response, path, most_bytes, keep).await?;
        Ok(body)
    }

    async fn read_chunks(
        &self,
        mut response: Response,
        path: &str,
        most_bytes: usize,
        mut on_chunk: impl FnMut(&[u8]),
    ) -> Result<(), Error> {
        let within_limit = |bytes: u64| {
            let too_large = || Error::TooLarge { path: path.to_owned(), limit: format!("{} MiB", most_bytes >> 20) };
            usize::try_from(bytes).ok().filter(|&bytes| bytes <= most_bytes).ok_or_else(too_large)
        };
        within_limit(response.content_length().unwrap_or(0))?;
        let mut read_bytes = 0;
        while let Some(chunk) =
            response.chunk().await.map_err(|error| transport::explain(&self.target, &error, self.silence_timeout))?
        {
            read_bytes = within_limit((read_bytes + chunk.len()) as u64)?;
            on_chunk(&chunk);
        }
        Ok(())
    }
}

/// As opposed to an error, or a proxy's page.
fn is_file(response: &Response) -> bool {
    let is_page = response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"text/html"));
    response.status().is_success() && !is_page
}

fn is_yarn_warning(body: &str) -> bool {
    body.trim_start().starts_with('<') && body.contains(YARN_APPROVAL)
}
