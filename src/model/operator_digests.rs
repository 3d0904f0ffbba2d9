//! Each operator's figures in one checkpoint, as a table of bytes: about 40 for an operator, and any row at once.

use serde::{Deserialize, Serialize};

use super::packed::Blob;
use super::{Bytes, Checkpoint, LastAck, Millis, Phase, Phases, Sizes};

const COLUMNS: usize = 17;
const KEY_BYTES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperatorDigest {
    /// Subtasks that have sent no report yet.
    pub missing: u32,
    /// Summed over the subtasks that acknowledged.
    pub sizes: Sizes,
    /// The most in-flight data that one of them stored.
    pub most_persisted: Option<Bytes>,
    /// The most align + sync of any of them.
    pub longest_blocking: Option<Millis>,
    pub last_ack: Option<LastAck>,
    /// When the last of them began its snapshot, and when they did on average: trigger + align.
    pub last_snapshot_start: Option<Millis>,
    pub mean_snapshot_start: Option<Millis>,
    /// The most that any of them took from there on: sync + async + ack.
    pub longest_snapshot: Option<Millis>,
}

impl OperatorDigest {
    /// Zero is unknown, and any other number is one more than the value.
    fn to_cells(self) -> [u64; COLUMNS] {
        let Sizes { state, checkpointed, processed, persisted } = self.sizes;
        let [a, b, c, d, e] =
            [state, checkpointed, processed, persisted, self.most_persisted].map(|bytes| Some(bytes?.0));
        let [f, g, h, i, j] = Phase::ALL.map(|phase| Some(self.last_ack?.phases.get(phase)?.0));
        let (subtask, end_to_end) = self.last_ack.map(|ack| (u64::from(ack.subtask), ack.end_to_end.0)).unzip();
        let values = [
            a,
            b,
            c,
            d,
            e,
            f,
            g,
            h,
            i,
            j,
            subtask,
            end_to_end,
            self.longest_blocking.map(|time| time.0),
            Some(self.missing.into()),
            self.last_snapshot_start.map(|time| time.0),
            self.mean_snapshot_start.map(|time| time.0),
            self.longest_snapshot.map(|time| time.0),
        ];
        values.map(|value| value.map_or(0, |value| value.saturating_add(1)))
    }

    fn from_cells(cells: [u64; COLUMNS]) -> Self {
        let [a, b, c, d, e, f, g, h, i, j, subtask, end_to_end, blocking, missing, last_start, mean_start, snapshot] =
            cells.map(|cell| cell.checked_sub(1));
        let [state, checkpointed, processed, persisted, most_persisted] = [a, b, c, d, e].map(|bytes| bytes.map(Bytes));
        let phases = Phases([f, g, h, i, j].map(|ms| ms.map(Millis)));
        Self {
            missing: missing.unwrap_or(0) as u32,
            sizes: Sizes { state, checkpointed, processed, persisted },
            most_persisted,
            longest_blocking: blocking.map(Millis),
            last_snapshot_start: last_start.map(Millis),
            mean_snapshot_start: mean_start.map(Millis),
            longest_snapshot: snapshot.map(Millis),
            last_ack: subtask.zip(end_to_end).map(|(subtask, ms)| LastAck {
                subtask: subtask as u32,
                end_to_end: Millis(ms),
                phases,
            }),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OperatorDigests {
    /// Of each column, as few as its largest cell needs.
    cell_bytes: [u8; COLUMNS],
    /// Each is the hash of an operator's id, and then its cells, least significant byte first.
    rows: Blob,
}

impl OperatorDigests {
    pub fn new(operators: &[(&str, OperatorDigest)]) -> Self {
        let cells: Vec<[u64; COLUMNS]> = operators.iter().map(|(_, digest)| digest.to_cells()).collect();
        let widest = |column: usize| {
            cells.iter().map(|row| (u64::BITS - row[column].leading_zeros()).div_ceil(8) as u8).max().unwrap_or(0)
        };
        let (cell_bytes, mut rows) = (std::array::from_fn(widest), Vec::<u8>::new());
        for ((id, _), row) in operators.iter().zip(cells) {
            rows.extend(OperatorFinder::new(id).key);
            row.into_iter()
                .zip(cell_bytes)
                .for_each(|(cell, bytes): (u64, u8)| rows.extend(&cell.to_le_bytes()[..bytes.into()]));
        }

        Self { cell_bytes, rows: Blob(rows.into()) }
    }
}

/// Finds one operator's row in checkpoint after checkpoint, where it is nearly always in the same place.
pub struct OperatorFinder {
    key: [u8; KEY_BYTES],
    position: usize,
}

impl OperatorFinder {
    pub fn new(id: &str) -> Self {
        // FNV-1a, because the standard hasher may change between releases, and these are stored.
        let hash = id
            .bytes()
            .fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
        Self { key: hash.to_le_bytes(), position: 0 }
    }

    /// `None` unless every row of the operator's subtasks was recorded.
    pub fn find(&mut self, checkpoint: &Checkpoint) -> Option<OperatorDigest> {
        let OperatorDigests { cell_bytes, rows: Blob(bytes) } = &checkpoint.digest.as_ref()?.operators;
        let row_bytes = KEY_BYTES + cell_bytes.iter().copied().map(usize::from).sum::<usize>();
        let has_key =
            |position: &usize| bytes.get(position * row_bytes..).and_then(<[u8]>::first_chunk) == Some(&self.key);
        self.position = [self.position].into_iter().chain(0..bytes.len() / row_bytes).find(has_key)?;
        let (mut cells, mut offset) = ([0; COLUMNS], self.position * row_bytes + KEY_BYTES);
        for (cell, &width) in cells.iter_mut().zip(cell_bytes) {
            let beyond = u64::MAX.checked_shl(8 * u32::from(width)).unwrap_or(0);
            let rest = bytes.get(offset..)?;
            // Eight bytes at once are far quicker, and only the last row may not have them.
            let word = rest.first_chunk().map_or_else(
                || rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
                |word| u64::from_le_bytes(*word),
            );
            *cell = word & !beyond;
            offset += usize::from(width);
        }
        Some(OperatorDigest::from_cells(cells))
    }
}
