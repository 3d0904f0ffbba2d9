//! The five phases, for any numbers at all.

use barrierscope::model::{AlignmentMode, Breakdown, Millis, OperatorName, Phase, Timings};
use proptest::prelude::*;

use crate::support::seeded;

fn millis() -> impl Strategy<Value = Millis> {
    prop_oneof![0..20_u64, 0..10_000_u64, any::<u64>()].prop_map(Millis)
}

fn any_timings() -> impl Strategy<Value = Timings> {
    (millis(), prop::array::uniform4(prop::option::weighted(0.9, millis()))).prop_map(
        |(end_to_end, [start_delay, alignment, sync, asynchronous])| Timings {
            end_to_end,
            start_delay,
            alignment,
            sync,
            asynchronous,
        },
    )
}

fn any_mode() -> impl Strategy<Value = AlignmentMode> {
    use AlignmentMode::*;
    prop_oneof![Just(Aligned), Just(Unaligned), Just(UnreportedTimeout), millis().prop_map(TimesOutAfter)]
}

fn timings([end_to_end, start_delay, alignment, sync, asynchronous]: [u64; 5]) -> Timings {
    let [start_delay, alignment, sync, asynchronous] =
        [start_delay, alignment, sync, asynchronous].map(|ms| Some(Millis(ms)));
    Timings { end_to_end: Millis(end_to_end), start_delay, alignment, sync, asynchronous }
}

fn phases(flink: [u64; 5], mode: AlignmentMode) -> [u64; 5] {
    Phase::ALL.map(|phase| Breakdown::of_acknowledged(timings(flink), mode).phases.get(phase).unwrap().0)
}

proptest! {
    #![proptest_config(seeded(5_000))]

    // The phases are unsigned, so a negative one would show as an overflow or as a sum that is too large.
    #[test]
    fn acknowledged_phases_add_up_to_the_end_to_end_time(timings in any_timings(), mode in any_mode()) {
        let phases = Breakdown::of_acknowledged(timings, mode).phases;
        let sum: u128 = Phase::ALL.iter().filter_map(|&phase| phases.get(phase)).map(|ms| u128::from(ms.0)).sum();
        prop_assert_eq!(sum, u128::from(timings.end_to_end.0));
    }

    #[test]
    fn no_phase_exceeds_what_flink_measured_and_unknown_stays_unknown(timings in any_timings(), mode in any_mode()) {
        let phases = Breakdown::of_aborted(timings, mode).phases;
        let measured = [timings.start_delay, timings.alignment, timings.sync, timings.asynchronous, None];
        for (phase, measured) in Phase::ALL.into_iter().zip(measured) {
            prop_assert!(phases.get(phase) <= measured);
            prop_assert_eq!(phases.get(phase).is_some(), measured.is_some());
        }
    }

    #[test]
    fn numbers_that_fit_are_shown_unchanged(parts in prop::array::uniform5(0..100_000_u64)) {
        let flink = [parts.iter().sum(), parts[0], parts[1], parts[2], parts[3]];
        prop_assert_eq!(phases(flink, AlignmentMode::Aligned), parts);
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn shortened_names_are_short_and_distinct(pieces in prop::collection::vec(("[ab单]{0,2}", 0..150_usize, "[ab]{0,2}"), 1..12)) {
        let names: Vec<String> = pieces.iter().map(|(middle, pad, end)| format!("{0}{middle}{0}{end}", "x".repeat(*pad))).collect();
        let shortened = OperatorName::for_job(&names.iter().map(String::as_str).collect::<Vec<_>>());
        for length in [16, 38, 100, 200] {
            let forms: std::collections::HashSet<&str> = shortened.iter().map(|name| name.within(length)).collect();
            prop_assert_eq!(forms.len(), names.len());
            prop_assert!(forms.iter().all(|form| form.chars().count() <= length));
        }
    }
}

#[test]
fn an_excess_is_cut_from_trigger_then_align_then_async_then_sync() {
    let cut_to = |end_to_end| phases([end_to_end, 40, 30, 10, 20], AlignmentMode::Aligned);
    assert_eq!(
        [70, 50, 15, 4].map(cut_to),
        [[10, 30, 10, 20, 0], [0, 20, 10, 20, 0], [0, 0, 10, 5, 0], [0, 0, 4, 0, 0]]
    );
}

#[test]
fn only_alignment_before_the_snapshot_is_a_phase() {
    let flink = [1_115, 717, 332, 8, 67];
    assert_eq!(phases(flink, AlignmentMode::Unaligned), [717, 0, 8, 67, 323]);
    assert_eq!(phases(flink, AlignmentMode::TimesOutAfter(Millis(1_000))), [717, 283, 8, 67, 40]);
    assert_eq!(phases([30_200, 50, 30_100, 10, 120], AlignmentMode::UnreportedTimeout), [50, 29_970, 10, 120, 50]);
    let timed_out = Breakdown::of_acknowledged(timings(flink), AlignmentMode::TimesOutAfter(Millis(1_000)));
    assert_eq!((timed_out.overlapped_alignment, timed_out.align_is_estimate), (Millis(49), true));
}
