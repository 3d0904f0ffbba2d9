//! Answers as they are stored: each a plain zstd frame.

use std::cell::RefCell;

use zstd::bulk::{Compressor, Decompressor};

use crate::flink::{Answer, Endpoint, MAX_ANSWER_BYTES, check_value_count};
use crate::model::Timestamp;
use crate::store::Error;
use crate::store::error::storage;

/// How hard to compress. The values are zstd's levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// For what is compact already, and is read at every opening.
    Least = -1,
    /// Someone is waiting.
    Quick = 1,
    /// For what is kept. It takes a fifth less room, and higher levels gain little more.
    Thorough = 9,
}

thread_local! {
    // Making a context costs more than a small frame does.
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::default();
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

#[derive(Clone)]
pub struct PackedAnswer {
    pub path: String,
    pub fetched_at: Timestamp,
    pub(in crate::store) http_status: u16,
    pub(in crate::store) zstd_frame: Vec<u8>,
}

impl PackedAnswer {
    pub fn pack(answer: &Answer, effort: Effort) -> Result<Self, Error> {
        let Answer { path, fetched_at, http_status, body } = answer;
        if body.len() > MAX_ANSWER_BYTES {
            return Err(too_large());
        }
        let zstd_frame = compress(body.as_bytes(), effort)?;
        Ok(Self { path: path.clone(), fetched_at: *fetched_at, http_status: *http_status, zstd_frame })
    }

    pub fn unpack(self) -> Result<Answer, Error> {
        let body = String::from_utf8(decompress(&self.zstd_frame)?).map_err(storage)?;
        // A log is not parsed, even when its lines are JSON.
        if body.trim_start().starts_with(['{', '[']) && !is_log(&self.path) {
            check_value_count(&self.path, body.as_bytes())?;
        }
        Ok(Answer { path: self.path, fetched_at: self.fetched_at, http_status: self.http_status, body })
    }
}

/// With a checksum, so that damage is an error and never a wrong number.
pub fn compress(bytes: &[u8], effort: Effort) -> Result<Vec<u8>, Error> {
    let compressed = COMPRESSOR.with_borrow_mut(|compressor| {
        compressor.set_compression_level(effort as i32)?;
        compressor.include_checksum(true)?;
        compressor.compress(bytes)
    });
    let mut frame = compressed.map_err(storage)?;
    frame.shrink_to_fit();
    Ok(frame)
}

pub fn decompress(zstd_frame: &[u8]) -> Result<Vec<u8>, Error> {
    let stated_bytes = zstd::zstd_safe::get_frame_content_size(zstd_frame).map_err(storage)?;
    let capacity = usize::try_from(stated_bytes.unwrap_or(MAX_ANSWER_BYTES as u64)).unwrap_or(usize::MAX);
    if capacity > MAX_ANSWER_BYTES {
        return Err(too_large());
    }
    DECOMPRESSOR.with_borrow_mut(|decompressor| decompressor.decompress(zstd_frame, capacity)).map_err(storage)
}

pub fn too_large() -> Error {
    storage(format!("an answer is larger than the limit of {} MiB", MAX_ANSWER_BYTES >> 20))
}

fn is_log(path: &str) -> bool {
    let path = path.split('?').next().unwrap_or_default();
    !path.starts_with("/jobs/")
        && (path.ends_with("/log") || path.ends_with("/stdout") || path.contains("/logs/"))
        && Endpoint::parse(path).is_none()
}
