//! Everything that knows Flink's REST API. Version differences end here.

mod address;
mod answer;
mod client;
pub mod decode;
mod endpoint;
mod error;
mod load_samples;
mod redact;
mod run;

pub use address::{Address, AddressError};
pub use answer::{Answer, MAX_ANSWER_BYTES};
pub use client::{Client, Header, MAX_REQUESTS_IN_FLIGHT};
pub use endpoint::Endpoint;
pub use error::Error;
pub use redact::Redactor;
pub use run::Run;
