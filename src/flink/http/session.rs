//! Sends requests as a browser that has signed in would: with cookies, through redirects and past YARN's warning.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use reqwest::cookie::{CookieStore, Jar};
use reqwest::header::{COOKIE, HeaderValue, LOCATION, SET_COOKIE};
use reqwest::{Method, RequestBuilder, Response};
use url::Url;

use super::address::{Address, YARN_APPROVAL, is_on_yarn_proxy, is_yarn_application_page, without_credentials};
use super::credentials::Credentials;
use super::target::Target;
use super::transport::{self, Leg};
use crate::flink::{Error, Redactor};

const MAX_REDIRECTS: usize = 10;
/// Sooner than this, a refusal is more likely a forbidden path than an expiry.
const MIN_AGE_TO_RENEW: Duration = Duration::from_secs(60);

/// By port, because cookies themselves make no difference between the servers on one host.
#[derive(Default)]
pub struct Cookies(Mutex<HashMap<Option<u16>, Arc<Jar>>>);

impl Cookies {
    fn jar(&self, url: &Url) -> Arc<Jar> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(url.port()).or_default().clone()
    }
}

/// Lasts until its credentials expire.
pub struct Session {
    target: Target,
    credentials: Credentials,
    cookies: Arc<Cookies>,
    /// Where the entry link led, or else the target's address.
    base: Address,
    /// The entry link's query, when the server gave no cookie for it.
    standing_query: Option<String>,
    is_yarn_approved: AtomicBool,
    has_worked: AtomicBool,
    began: Instant,
    http: Mutex<HashMap<Leg, reqwest::Client>>,
}

impl Session {
    pub async fn new(target: &Target, cookies: Arc<Cookies>, redactor: &Redactor) -> Result<Self, Error> {
        Ok(Self {
            credentials: Credentials::obtain(target, redactor).await?,
            target: target.clone(),
            cookies,
            base: target.address.clone(),
            standing_query: None,
            is_yarn_approved: AtomicBool::new(false),
            has_worked: AtomicBool::new(false),
            began: Instant::now(),
            http: Mutex::default(),
        })
    }

    pub async fn visit_entry_link(&mut self, silence_timeout: Duration) -> Result<(), Error> {
        let Some(link) = self.credentials.entry_link.clone() else { return Ok(()) };
        let response = self.follow(link.clone(), silence_timeout).await?;
        if self.cookies.jar(response.url()).cookies(response.url()).is_none() {
            self.standing_query = link.query().map(str::to_owned);
        } else if response.status().is_success() {
            self.base = response.url().as_str().parse().unwrap_or(self.base.clone());
        }
        Ok(())
    }

    pub async fn get(&self, path: &str, silence_timeout: Duration) -> Result<Response, Error> {
        self.follow(self.url(path), silence_timeout).await
    }

    async fn follow(&self, mut url: Url, silence_timeout: Duration) -> Result<Response, Error> {
        for _ in 0..=MAX_REDIRECTS {
            let response = self
                .request(Method::GET, url, silence_timeout)?
                .send()
                .await
                .map_err(|error| transport::explain(&self.target, &error, silence_timeout))?;
            let set_cookies = &mut response.headers().get_all(SET_COOKIE).iter();
            self.cookies.jar(response.url()).set_cookies(set_cookies, response.url());
            let location = response.headers().get(LOCATION).filter(|_| response.status().is_redirection());
            match location.and_then(|next| response.url().join(next.to_str().ok()?).ok()) {
                Some(next) if is_on_yarn_proxy(response.url()) && is_yarn_application_page(&next) => {
                    return Err(Error::YarnApplicationGone { url: self.target.address.to_string() });
                }
                Some(next) => url = without_credentials(next),
                None => return Ok(response),
            }
        }
        Err(Error::NotFlink { url: self.target.address.to_string(), found: "it redirects in a loop".to_owned() })
    }

    pub fn url(&self, path: &str) -> Url {
        let mut url = self.base.request_url(path);
        let approval = self.is_yarn_approved.load(Ordering::Relaxed).then_some(YARN_APPROVAL);
        let standing = self.standing_query.as_deref();
        let query = [url.query(), standing, approval].into_iter().flatten().collect::<Vec<&str>>().join("&");
        url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
        url
    }

    /// The one place where requests are made: credentials go only to their own origin, and changes only if allowed.
    pub fn request(&self, method: Method, url: Url, silence_timeout: Duration) -> Result<RequestBuilder, Error> {
        if method != Method::GET && !self.target.options.allows_actions {
            return Err(Error::ActionsOff { url: self.target.address.to_string() });
        }
        if method != Method::GET && self.target.address.is_yarn_proxy() {
            return Err(Error::ActionThroughYarn);
        }
        let leg = Leg::to(&url, &self.target, silence_timeout);
        let mut headers = if leg.is_own_origin { self.credentials.headers.clone() } else { Default::default() };
        if let Some(stored) = self.cookies.jar(&url).cookies(&url) {
            let cookies: Vec<&[u8]> =
                [Some(&stored), headers.get(COOKIE)].into_iter().flatten().map(HeaderValue::as_bytes).collect();
            headers.insert(COOKIE, HeaderValue::from_bytes(&cookies.join(&b"; "[..])).unwrap_or(stored));
        }
        let mut clients = self.http.lock().unwrap_or_else(PoisonError::into_inner);
        let http = match clients.entry(leg) {
            Entry::Occupied(built) => built.into_mut(),
            Entry::Vacant(slot) => slot.insert(transport::build(&self.target, &self.credentials.proxy, leg)?),
        };
        Ok(http.request(method, url).headers(headers))
    }

    /// YARN warns before it shows another user's application, lest its pages run code. We only read JSON.
    pub fn approve_yarn(&self) {
        self.is_yarn_approved.store(true, Ordering::Relaxed);
    }

    pub fn note_success(&self) {
        self.has_worked.store(true, Ordering::Relaxed);
    }

    /// Whether reading the token, the link and the certificates again might mend `error`.
    pub fn may_have_expired(&self, error: &Error) -> bool {
        match error {
            Error::Denied { status: 401, .. } if self.has_worked.load(Ordering::Relaxed) => true,
            _ => error.is_about_access() && self.began.elapsed() > MIN_AGE_TO_RENEW,
        }
    }
}
