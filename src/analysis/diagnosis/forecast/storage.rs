//! How long the checkpoint storage would take over a file, by the uploads that the job makes now.

use super::span::Span;
use super::stages::Stage;
use crate::analysis::diagnosis::evidence::Evidence;
use crate::model::CheckpointConfig;

const OBJECT_STORES: [&str; 9] = ["s3", "gs", "abfs", "wasb", "oss", "cos", "obs", "swift", "tos"];
/// What the slowest of many subtasks may spend on a file, however small it is.
const OBJECT_STORE_LATENCY_MS: f64 = 1_000.0;
const FILE_SYSTEM_LATENCY_MS: f64 = 100.0;
/// RocksDB uploads its data files on this many streams at once, and then its other files.
const ROCKSDB_STREAMS: f64 = 4.0;
const ROCKSDB_ROUNDS: f64 = 2.0;
/// It starts a new data file at this size, so a smaller upload gains nothing from its streams.
const ROCKSDB_FILE_BYTES: f64 = 64.0 * 1_048_576.0;
/// Smaller state travels in the acknowledgement by default, and then says nothing of the storage.
const INLINE_BYTES: f64 = 20.0 * 1_024.0;
/// Which subtasks share a file depends on the order in which they were deployed.
const FILE_SIZE: Span = Span::new(0.5, 1.3);

/// In ms. The high end is infinite if the job uploads nothing to go by.
pub fn time_to_write(evidence: &Evidence<'_>, stages: &[Stage<'_>], file_bytes: f64) -> Span {
    if file_bytes <= 0.0 {
        return Span::default();
    }
    let largest = stages.iter().max_by(|a, b| a.upload_bytes.total_cmp(&b.upload_bytes));
    let Some(sample) = largest.filter(|stage| stage.upload_bytes > INLINE_BYTES) else {
        return Span::new(0.0, f64::INFINITY);
    };
    let is_on_heap = evidence.job.checkpointing.config().is_some_and(CheckpointConfig::keeps_state_on_heap);
    let (rounds, streams) = match is_on_heap {
        true => (1.0, 1.0),
        false => (ROCKSDB_ROUNDS, (sample.upload_bytes / ROCKSDB_FILE_BYTES).clamp(1.0, ROCKSDB_STREAMS)),
    };
    // One upload cannot tell latency from speed, so both extremes are tried.
    let most_latency_ms = (latency_ms(evidence) * rounds).min(sample.upload_ms);
    let with = |latency_ms: f64, bytes: f64| {
        latency_ms / rounds + (sample.upload_ms - latency_ms) * bytes / sample.upload_bytes
    };
    let bytes = FILE_SIZE.times(file_bytes);
    Span::new(
        with(0.0, bytes.low).min(with(most_latency_ms, bytes.low)),
        with(0.0, bytes.high * streams).max(with(most_latency_ms, bytes.high * streams)),
    )
}

/// Storage that is not named is taken for an object store.
fn latency_ms(evidence: &Evidence<'_>) -> f64 {
    let mut paths = evidence.recent.iter().rev().filter_map(|checkpoint| checkpoint.external_path.as_deref());
    match paths.find_map(|path| path.split_once(':')) {
        Some((scheme, _)) if !OBJECT_STORES.iter().any(|store| scheme.starts_with(store)) => FILE_SYSTEM_LATENCY_MS,
        _ => OBJECT_STORE_LATENCY_MS,
    }
}
