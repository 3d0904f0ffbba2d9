//! What makes large jobs quick must not change what they say.

use barrierscope::model::{Bytes, Checkpoint, Millis, OperatorDigest, OperatorDigests, OperatorFinder, Sizes};
use proptest::prelude::*;
use serde_json::json;

use crate::support::window::Window;
use crate::support::{Answers, capture, open, seeded};

#[test]
fn one_straggler_among_thousands_of_rows_shows_in_the_overview() {
    let mut answers = Answers::of("wide-2.3.0");
    let newest = answers.at("/checkpoints")["latest"]["completed"]["id"].clone();
    let straggler = &mut answers
        .at(&format!("/checkpoints/details/{newest}/subtasks/{}", answers.clone().vertex_id("score")))["subtasks"][256];
    straggler["ack_timestamp"] = json!(
        straggler["ack_timestamp"].as_i64().unwrap() - straggler["end_to_end_duration"].as_i64().unwrap() + 90_000
    );
    straggler["end_to_end_duration"] = json!(90_000);
    let file = tempfile::NamedTempFile::new().unwrap();
    answers.write(file.path());

    let mut window = Window::on_file(file.path());
    window.choose("Slowest first", "By index");
    assert!(!window.shows("Bar of score 256"));
    // Five headers and 2,052 subtasks, of which it is row 1,288.
    let overview = window.rect("Overview of all rows");
    let at = overview.lerp_inside([0.5, 1_288.0 / 2_057.0]);
    window.harness.hover_at(at);
    window.wait_for("The worst here: score 256, 1 min 30 s");
    window.harness.drag_at(at);
    window.harness.drop_at(at);
    window.wait_for("Bar of score 256");
}

fn any_size() -> impl Strategy<Value = Option<u64>> {
    prop::option::of((0..u64::MAX, 0..64_u32).prop_map(|(value, shift)| value >> shift))
}

#[test]
fn operators_figures_come_back_from_their_packed_table_unchanged() {
    let real = Checkpoint::clone(&open(&capture("healthy-2.3.0")).job().checkpoints[3]);
    let last_ack = real.last_ack().map(|(_, ack)| *ack);
    let row =
        (any::<u32>(), prop::array::uniform9(any_size()), any::<bool>()).prop_map(move |(missing, values, has_ack)| {
            let [state, checkpointed, processed, persisted, most_persisted, ..] = values.map(|value| value.map(Bytes));
            let sizes = Sizes { state, checkpointed, processed, persisted };
            OperatorDigest {
                missing,
                sizes,
                most_persisted,
                longest_blocking: values[5].map(Millis),
                last_snapshot_start: values[6].map(Millis),
                mean_snapshot_start: values[7].map(Millis),
                longest_snapshot: values[8].map(Millis),
                last_ack: last_ack.filter(|_| has_ack),
            }
        });
    proptest!(seeded(200), |(rows in prop::collection::vec(row, 0..20))| {
        let ids: Vec<String> = (0..rows.len()).map(|n| format!("{n:032x}")).collect();
        let mut checkpoint = real.clone();
        checkpoint.digest.as_mut().unwrap().operators = OperatorDigests::new(&ids.iter().map(String::as_str).zip(rows.clone()).collect::<Vec<_>>());
        for (id, row) in ids.iter().zip(&rows) {
            prop_assert_eq!(OperatorFinder::new(id).find(&checkpoint), Some(*row));
        }
        prop_assert_eq!(OperatorFinder::new("another").find(&checkpoint), None);
    });
}
