//! The file: its tables, frames and checksums. Nothing here knows what an answer says.

pub mod database;
pub mod frame;
pub mod journal;
pub mod own_file;
pub mod properties;
pub mod seal;
pub mod storage;
