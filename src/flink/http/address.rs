use std::fmt;
use std::net::Ipv6Addr;
use std::str::FromStr;

use url::Url;

/// The query with which YARN's proxy lets one past its warning page.
pub(super) const YARN_APPROVAL: &str = "proxyapproved=true";

/// Where a cluster's REST API is. Shown and saved without credentials.
#[derive(Clone, PartialEq, Eq)]
pub struct Address {
    /// With no credentials, query, fragment or REST path.
    base: Url,
    /// The URL as it was given, if it has `user:password@` or a query, which may be a signature.
    link: Option<Url>,
    /// The job that a pasted URL pointed at.
    pub job_id: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AddressError {
    #[error("Enter the address of Flink's Web UI, such as http://localhost:8081.")]
    Empty,
    // The text is not repeated, because it may hold a password.
    #[error("That is not a valid URL ({0}). It should look like http://localhost:8081.")]
    Malformed(#[from] url::ParseError),
    #[error("Flink's REST API uses http or https, not {0}.")]
    Scheme(String),
    #[error(
        "That URL has an @ after its host. Check its http://, and if a password has / ? or # in it, write them as %2F %3F and %23."
    )]
    UnescapedPassword,
}

impl Address {
    /// Takes out the part that must not be saved or shown.
    pub(super) fn take_link(&mut self) -> Option<Url> {
        self.link.take()
    }

    pub(super) fn owns(&self, url: &Url) -> bool {
        self.base.origin() == url.origin()
    }

    pub fn is_yarn_proxy(&self) -> bool {
        is_on_yarn_proxy(&self.base)
    }

    /// "localhost:8081"
    pub fn host(&self) -> &str {
        &self.base[url::Position::BeforeHost..url::Position::AfterPort]
    }

    /// Each segment of `path` is escaped, so no id can reach outside the API.
    pub(super) fn request_url(&self, path: &str) -> Url {
        let mut url = self.base.clone();
        let (path, query) = path.split_once('?').map_or((path, None), |(path, query)| (path, Some(query)));
        url.set_query(query);
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path.split('/').skip(1));
        }
        url
    }
}

impl FromStr for Address {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        let text = text.trim_matches(|c: char| c.is_whitespace() || "\"'<>\u{feff}\u{200b}".contains(c));
        if text.is_empty() {
            return Err(AddressError::Empty);
        }
        let mut base = Url::parse(&with_scheme(text))?;
        if !matches!(base.scheme(), "http" | "https") {
            return Err(AddressError::Scheme(base.scheme().to_owned()));
        }
        let before_stray_at = base[url::Position::BeforePath..].split_once('@').map(|(before, _)| before);
        if base.username().is_empty()
            && before_stray_at.is_some_and(|before| base.port().is_some() || before.contains(':'))
        {
            return Err(AddressError::UnescapedPassword);
        }

        let route: Vec<&str> = base.fragment().unwrap_or_default().split(['/', '?']).collect();
        let path: Vec<&str> = base.path().split('/').collect();
        let rest_job = path.windows(2).position(|pair| pair[0] == "jobs" && is_job_id(pair[1]));
        let (prefix, job_id) = match (&route[..], rest_job) {
            (["", "job", rest @ ..], _) => (&path[..], rest.iter().find(|segment| is_job_id(segment))),
            (_, Some(at)) => (&path[..at], path.get(at + 1)),
            _ => (&path[..], None),
        };
        let pages: [&[&str]; 5] = [&[""], &["index.html"], &["jobs", "overview"], &["overview"], &["config"]];
        let prefix = pages.iter().find_map(|page| prefix.strip_suffix(*page)).unwrap_or(prefix).join("/");
        // YARN's own page of an application stands for its proxy.
        let prefix = ["/cluster/app/application_", "/proxy/redirect/application_"]
            .iter()
            .fold(prefix, |prefix, page| prefix.replace(page, "/proxy/application_"));
        let job_id = job_id.map(|id| id.to_ascii_lowercase());

        // The query of a REST path is that request's own, and some of those paths act even on a GET.
        if rest_job.is_some() || matches!(base.query(), Some("" | YARN_APPROVAL)) {
            base.set_query(None);
        }
        base.set_fragment(None);
        let (link, mut base) = (base.clone(), without_credentials(base));
        let link = (link != base || link.query().is_some()).then_some(link);
        base.set_path(prefix.trim_end_matches('/'));
        base.set_query(None);
        Ok(Self { base, link, job_id })
    }
}

/// Also drops the spaces that typing or a wrapped line leaves around the host and the port.
fn with_scheme(text: &str) -> String {
    let (scheme, rest) =
        text.split_once("://").filter(|(scheme, _)| !scheme.contains(['/', '?'])).unwrap_or(("http", text));
    let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let (user, host) = authority.split_at(authority.rfind('@').map_or(0, |at| at + 1));
    let host = host.split([':', '：']).map(str::trim).collect::<Vec<&str>>().join(":");
    let host = if host.parse::<Ipv6Addr>().is_ok() { format!("[{host}]") } else { host };
    let path = path.split('/').map(str::trim).collect::<Vec<&str>>().join("/");
    format!("{}://{}{host}{path}", scheme.trim(), user.trim_start())
}

pub(super) fn without_credentials(mut url: Url) -> Url {
    // Only a URL with no host refuses, and that has no credentials.
    let _ = (url.set_username(""), url.set_password(None));
    url
}

pub(super) fn is_on_yarn_proxy(url: &Url) -> bool {
    url.path().contains("/proxy/application_")
}

/// Where YARN's proxy sends whoever asks for an application that is not running.
pub(super) fn is_yarn_application_page(url: &Url) -> bool {
    ["/cluster/app/application_", "/applicationhistory/app/application_"].iter().any(|page| url.path().contains(page))
}

fn is_job_id(text: &str) -> bool {
    text.len() == 32 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}{}", self.base.scheme(), self.host(), self.base.path().trim_end_matches('/'))
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const JOB: &str = "88ce66ca0123456789abcdef01234567";

    #[test]
    fn urls_as_people_paste_them() {
        for (typed, base, job) in [
            (" localhost:8081/ \n".to_owned(), "http://localhost:8081", None),
            ("\"HTTP://Flink.example:8081/index.html#/overview\"".to_owned(), "http://flink.example:8081", None),
            ("[::1]:8081/jobs/overview".to_owned(), "http://[::1]:8081", None),
            ("::1".to_owned(), "http://[::1]", None),
            ("https:// flink.example : 8443/ a /".to_owned(), "https://flink.example:8443/a", None),
            ("flink：8081".to_owned(), "http://flink:8081", None),
            ("rm:8088/cluster/app/application_17_0001".to_owned(), "http://rm:8088/proxy/application_17_0001", None),
            ("gw/in?next=https://gw/x".to_owned(), "http://gw/in", None),
            (
                "localhost:8001/api/v1/namespaces/a/services/flink-rest:8081/proxy/#/overview".to_owned(),
                "http://localhost:8001/api/v1/namespaces/a/services/flink-rest:8081/proxy",
                None,
            ),
            ("https://me:hunter2@gw/proxy/app_1/?token=x".to_owned(), "https://gw/proxy/app_1", None),
            (format!("http://a/flink/#/job/running/{JOB}/checkpoints"), "http://a/flink", Some(JOB)),
            (format!("http://a/#/job/{JOB}/overview/{}/detail", "f".repeat(32)), "http://a", Some(JOB)),
            (format!("http://a/p/jobs/{JOB}/checkpoints"), "http://a/p", Some(JOB)),
        ] {
            let address: Address = typed.parse().unwrap();
            assert_eq!((address.to_string().as_str(), address.job_id.as_deref()), (base, job), "{typed}");
        }
    }

    #[test]
    fn bad_urls_are_refused_without_repeating_a_password() {
        for typed in ["", "ftp://host", "http://me:hunter2@host:99999", "http://me:12/hunter2@host"] {
            assert!(!typed.parse::<Address>().unwrap_err().to_string().contains("hunter2"));
        }
    }
}
