//! Real recordings from the lab, built into the program. `packaging/demo/record.py` makes them.

pub struct Demo {
    pub name: &'static str,
    pub snapshot: &'static [u8],
}

pub const HOT_KEY: usize = 0;
/// One job with a blocking call, before and after turning on unaligned checkpoints.
pub const BEFORE_AND_AFTER: [usize; 2] = [1, 2];

pub const DEMOS: [Demo; 3] = [
    Demo { name: "hot-key", snapshot: include_bytes!("../../../assets/demo/hot-key.barrierscope") },
    Demo { name: "orders-aligned", snapshot: include_bytes!("../../../assets/demo/orders-aligned.barrierscope") },
    Demo { name: "orders-unaligned", snapshot: include_bytes!("../../../assets/demo/orders-unaligned.barrierscope") },
];
