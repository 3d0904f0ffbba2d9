//! Streams `{"archive": [{"path": …, "json": …}]}`, plain or gzipped, within stated limits.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use serde::Deserialize;
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::error::Category;

use crate::flink::{Answer, MAX_ANSWER_BYTES};
use crate::model::{Timestamp, thousands};
use crate::store::{Effort, Error, PackedAnswer};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const MAX_UNPACKED_BYTES: u64 = 2 << 30;
/// Of the answers as they wait in memory, compressed.
const MAX_HELD_BYTES: usize = 512 << 20;
const MAX_ENTRIES: usize = 2_000_000;

/// `on_read` hears how many bytes of the file have been read.
pub fn read_entries(
    path: &Path,
    mut file: impl BufRead,
    on_read: impl Fn(u64) -> Result<(), Error>,
) -> Result<Vec<PackedAnswer>, Error> {
    let damaged = |cause: &dyn fmt::Display| Error::Damaged { path: path.to_owned(), cause: cause.to_string() };
    let foreign = |found: &'static str| Error::Foreign { path: path.to_owned(), found };
    let tally = Tally { path, refusal: RefCell::default(), entry_began_at: Cell::new(0), unpacked_bytes: Cell::new(0) };

    let is_gzip = file.fill_buf().map_err(|error| damaged(&error))?.starts_with(&GZIP_MAGIC);
    let file = Watched { inner: file, bytes: 0, tally: &tally, check: on_read };
    let plain: Box<dyn Read> = if is_gzip { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(plain);
    let mut text = BufReader::with_capacity(
        64 << 10,
        Watched { inner: text, bytes: 0, tally: &tally, check: |bytes| tally.check(bytes) },
    );

    let first = text.by_ref().bytes().find(|byte| !byte.as_ref().is_ok_and(u8::is_ascii_whitespace));
    let entries = match first {
        None => Err(foreign("it is empty")),
        Some(Err(error)) => Err(damaged(&error)),
        Some(Ok(b'{')) => {
            let mut json = serde_json::Deserializer::from_reader(BufReader::with_capacity(64 << 10, b"{".chain(text)));
            let entries =
                de::Deserializer::deserialize_map(&mut json, Entries(&tally)).and_then(|all| json.end().map(|()| all));
            entries.map_err(|error| match error.classify() {
                Category::Data => foreign("its JSON has no \"archive\" list of paths and answers"),
                _ => damaged(&error),
            })
        }
        Some(Ok(_)) => Err(foreign("it is not a JSON object")),
    };
    tally.refusal.take().map_or(entries, Err)
}

struct Tally<'a> {
    path: &'a Path,
    /// Our own reason to stop, which the parser's error cannot carry.
    refusal: RefCell<Option<Error>>,
    entry_began_at: Cell<u64>,
    unpacked_bytes: Cell<u64>,
}

impl Tally<'_> {
    fn check(&self, unpacked_bytes: u64) -> Result<(), Error> {
        self.unpacked_bytes.set(unpacked_bytes);
        match unpacked_bytes - self.entry_began_at.get() {
            _ if unpacked_bytes > MAX_UNPACKED_BYTES => {
                Err(self.too_large(format!("{} GiB", MAX_UNPACKED_BYTES >> 30)))
            }
            entry if entry > MAX_ANSWER_BYTES as u64 => {
                Err(self.too_large(format!("{} MiB in one answer", MAX_ANSWER_BYTES >> 20)))
            }
            _ => Ok(()),
        }
    }

    fn too_large(&self, limit: String) -> Error {
        Error::TooLarge { path: self.path.to_owned(), limit }
    }

    fn refuse(&self, error: Error) -> &'static str {
        self.refusal.borrow_mut().get_or_insert(error);
        "refused"
    }
}

/// Lets `check` see how many bytes have passed, and stop the reading.
struct Watched<'a, R, F> {
    inner: R,
    bytes: u64,
    tally: &'a Tally<'a>,
    check: F,
}

impl<R: Read, F: Fn(u64) -> Result<(), Error>> Read for Watched<'_, R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.bytes += count as u64;
        (self.check)(self.bytes).map(|()| count).map_err(|error| io::Error::other(self.tally.refuse(error)))
    }
}

/// Visits the file's object, and then the list in it.
#[derive(Clone, Copy)]
struct Entries<'a>(&'a Tally<'a>);

impl<'de> DeserializeSeed<'de> for Entries<'_> {
    type Value = Vec<PackedAnswer>;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for Entries<'_> {
    type Value = Vec<PackedAnswer>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an archive")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut entries: Option<Self::Value> = None;
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "archive" => entries = Some(map.next_value_seed(self)?),
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        entries.ok_or_else(|| de::Error::missing_field("archive"))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        #[derive(Deserialize)]
        struct Wire {
            path: String,
            json: String,
        }
        let (Self(tally), fetched_at) = (self, Timestamp::now());
        let (mut entries, mut held_bytes) = (Vec::new(), 0);
        while let Some(Wire { path, json }) = list.next_element()? {
            tally.entry_began_at.set(tally.unpacked_bytes.get());
            let packed = PackedAnswer::pack(&Answer { path, fetched_at, http_status: 200, body: json }, Effort::Quick);
            let within_limits = packed.and_then(|packed| {
                held_bytes += packed.path.len() + packed.zstd_frame.len();
                match entries.len() {
                    MAX_ENTRIES.. => Err(tally.too_large(format!("{} answers", thousands(MAX_ENTRIES as u64)))),
                    _ if held_bytes > MAX_HELD_BYTES => {
                        Err(tally.too_large(format!("{} MiB compressed", MAX_HELD_BYTES >> 20)))
                    }
                    _ => Ok(packed),
                }
            });
            entries.push(within_limits.map_err(|error| de::Error::custom(tally.refuse(error)))?);
        }
        Ok(entries)
    }
}
