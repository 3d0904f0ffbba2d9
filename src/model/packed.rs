//! Compact forms for what a long history holds of every checkpoint, and seldom looks at.

use std::sync::{Arc, OnceLock};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The critical path through a thousand operators is a tenth of this.
const MAX_UNPACKED_BYTES: usize = 4 << 20;

/// Shared bytes, which are stored in one piece.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Blob(pub Arc<[u8]>);

impl Serialize for Blob {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl<'de> Deserialize<'de> for Blob {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(<&[u8]>::deserialize(deserializer)?.into()))
    }
}

/// A list that stays compressed until it is first read. A clone starts compressed again.
#[derive(Debug, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct PackedList<T> {
    packed: Blob,
    #[serde(skip)]
    items: OnceLock<Vec<T>>,
}

impl<T: Serialize + DeserializeOwned> PackedList<T> {
    pub fn new(items: &[T]) -> Self {
        let packed = postcard::to_stdvec(items).ok().and_then(|bytes| zstd::bulk::compress(&bytes, 1).ok());
        Self { packed: Blob(packed.unwrap_or_default().into()), items: OnceLock::new() }
    }

    /// Empty if the bytes are not ours, which a file's checksums rule out short of forgery.
    pub fn items(&self) -> &[T] {
        let unpack = || postcard::from_bytes(&zstd::bulk::decompress(&self.packed.0, MAX_UNPACKED_BYTES).ok()?).ok();
        self.items.get_or_init(|| unpack().unwrap_or_default())
    }

    pub fn is_unpacked(&self) -> bool {
        self.items.get().is_some()
    }
}

impl<T> Clone for PackedList<T> {
    fn clone(&self) -> Self {
        Self { packed: self.packed.clone(), items: OnceLock::new() }
    }
}

impl<T> PartialEq for PackedList<T> {
    fn eq(&self, other: &Self) -> bool {
        self.packed == other.packed
    }
}

impl<T> Eq for PackedList<T> {}
