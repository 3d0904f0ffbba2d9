//! Checksums for all that lies outside the answers' own frames. `docs/snapshots.md` describes them for users.

use super::database::{AnswerId, RunId, StoredAnswer};
use crate::model::CheckpointKey;

/// Sums over a file's rows, so that each write can adjust them, and a row that is lost or altered shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Seal {
    pub context: i64,
    pub digests: i64,
    pub properties: i64,
}

pub fn checksum(parts: &[&[u8]]) -> u32 {
    let mut crc = flate2::Crc::new();
    parts.iter().for_each(|part| crc.update(part));
    crc.sum()
}

/// What the `count` answers to one path, whose ids add up to `id_sum`, add to [`Seal::context`].
pub fn of_context(run: RunId, path: &str, count: i64, id_sum: AnswerId) -> i64 {
    i64::from(checksum(&[&run.to_le_bytes(), path.as_bytes()])).wrapping_mul(id_sum.wrapping_add(count))
}

pub fn of_digest(key: CheckpointKey) -> i64 {
    checksum(&[&key.triggered_at.0.to_le_bytes(), &key.id.to_le_bytes()]).into()
}

/// Of every column but the body.
pub fn of_answer(id: AnswerId, StoredAnswer { run, key, packed, .. }: &StoredAnswer) -> i64 {
    let numbers = [id, *run, packed.fetched_at.0, packed.http_status.into(), key.map_or(-1, of_digest)];
    checksum(&[numbers.map(i64::to_le_bytes).as_flattened(), packed.path.as_bytes()]).into()
}
