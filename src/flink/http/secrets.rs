//! What must never reach a file, a log or an error, and its place in the system's keyring.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::flink::Error;

const KEYRING_SERVICE: &str = "barrierscope";

/// An empty text means "none".
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Secrets {
    pub password_or_token: String,
    /// Each `Name: value`.
    pub headers: Vec<String>,
    /// The cluster's URL, if it was given with credentials or a query.
    pub link: String,
    /// The proxy's URL, if it was given with credentials.
    pub proxy: String,
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secrets")
    }
}

/// Each call to the keyring may wait for the user to unlock it.
impl Secrets {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn new_keyring_entry() -> String {
        format!("connection-{:016x}", fastrand::u64(..))
    }

    pub fn load(entry: &str) -> Result<Self, Error> {
        match keyring::Entry::new(KEYRING_SERVICE, entry).and_then(|entry| entry.get_password()) {
            Ok(json) => serde_json::from_str(&json).map_err(|_| Error::Keyring("its entry is damaged".to_owned())),
            Err(keyring::Error::NoEntry) => Ok(Self::default()),
            Err(error) => Err(explain(error)),
        }
    }

    /// Storing none removes the entry.
    pub fn store(&self, entry: &str) -> Result<(), Error> {
        let entry = keyring::Entry::new(KEYRING_SERVICE, entry).map_err(explain)?;
        let json = serde_json::to_string(self).map_err(|error| Error::Keyring(error.to_string()))?;
        match if self.is_empty() { entry.delete_credential() } else { entry.set_password(&json) } {
            Ok(()) | Err(keyring::Error::NoEntry) => Ok(()),
            Err(error) => Err(explain(error)),
        }
    }

    /// These, and where they have none, `others`. Headers add up.
    pub(super) fn or(self, others: Self) -> Self {
        let either = |own: String, other: String| if own.is_empty() { other } else { own };
        Self {
            password_or_token: either(self.password_or_token, others.password_or_token),
            headers: [others.headers, self.headers].concat(),
            link: either(self.link, others.link),
            proxy: either(self.proxy, others.proxy),
        }
    }
}

fn explain(error: keyring::Error) -> Error {
    Error::Keyring(match error {
        keyring::Error::NoDefaultStore => "this machine has none running".to_owned(),
        other => other.to_string(),
    })
}
