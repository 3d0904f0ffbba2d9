//! Real recordings from the lab, built into the program.

pub struct Demo {
    pub name: &'static str,
    pub archive: &'static [u8],
}

pub const HOT_KEY: usize = 0;
/// One job with a slow sink, before and after turning on unaligned checkpoints.
pub const BEFORE_AND_AFTER: [usize; 2] = [1, 2];

pub const DEMOS: [Demo; 3] = [
    Demo { name: "hot-key", archive: include_bytes!("../../../assets/demo/hot-key-2.3.0.json.gz") },
    Demo { name: "orders-aligned", archive: include_bytes!("../../../assets/demo/slow-sink-aligned-2.3.0.json.gz") },
    Demo {
        name: "orders-unaligned",
        archive: include_bytes!("../../../assets/demo/slow-sink-unaligned-2.3.0.json.gz"),
    },
];
