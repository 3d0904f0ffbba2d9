//! Everything that knows Flink's REST API. Version differences end here.

mod address;
mod answer;
mod backoff;
mod client;
mod credentials;
pub mod decode;
mod endpoint;
mod error;
mod load_samples;
mod redact;
mod refusal;
mod registry;
mod rows;
mod run;
mod secrets;
mod session;
mod shell;
mod target;
mod transport;
mod tunnel;

pub use address::{Address, AddressError};
pub use answer::{Answer, MAX_ANSWER_BYTES, check_value_count};
pub use backoff::Backoff;
pub use client::{Client, MAX_REQUESTS_IN_FLIGHT};
pub use endpoint::Endpoint;
pub use error::Error;
pub use redact::Redactor;
pub use run::Run;
pub use secrets::Secrets;
pub use target::{Authentication, ConnectionOptions, SecretSource, Target};
