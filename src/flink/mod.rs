//! Everything that knows Flink's REST API. Version differences end here.

mod answer;
pub mod decode;
mod endpoint;
mod error;
mod gauge_names;
mod http;
mod logs;
mod redact;
mod run;
mod stack_paths;

pub use answer::{Answer, MAX_ANSWER_BYTES, MAX_RECEIVED_BYTES, check_value_count};
pub use endpoint::Endpoint;
pub use error::{Error, NO_ACTIONS_THROUGH_YARN};
pub use gauge_names::GaugeNames;
pub use http::action::{ActionOutcome, ClusterAction, Submission};
pub use http::address::{Address, AddressError};
pub use http::backoff::Backoff;
pub use http::client::Client;
pub use http::secrets::Secrets;
pub use http::slots::{Lane, MAX_REQUESTS_IN_FLIGHT};
pub use http::target::{Authentication, ConnectionOptions, SecretSource, Target};
pub use logs::excerpt::{LogExcerpt, LogSieve};
pub use logs::failure::LoggedFailure;
pub use logs::file::LogFile;
pub use logs::lines::{Log, Zone};
pub use redact::Redactor;
pub use run::RunFacts;
pub use stack_paths::{FlameSubject, thread_dump_path};
