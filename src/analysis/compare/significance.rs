//! Whether two samples differ by more than chance. Each test is two-sided, and the same with the sides swapped.

/// The verdict rests on three tests, so together they stay under 5%.
const P_VALUE: f64 = 0.015;
/// The normal distribution's two-sided bound for `P_VALUE`.
const Z_BOUND: f64 = 2.433;

/// The Mann-Whitney rank test, corrected for ties and continuity. Five values a side can pass it.
pub fn ranks_differ([first, second]: [&[u64]; 2]) -> bool {
    let mut all: Vec<(u64, bool)> =
        first.iter().map(|&value| (value, true)).chain(second.iter().map(|&value| (value, false))).collect();
    all.sort_unstable();
    let (mut rank_sum, mut tie_term, mut ranked) = (0.0, 0.0, 0.0);
    for tied in all.chunk_by(|a, b| a.0 == b.0) {
        let count = tied.len() as f64;
        rank_sum += (ranked + (count + 1.0) / 2.0) * tied.iter().filter(|(_, is_first)| *is_first).count() as f64;
        tie_term += count.powi(3) - count;
        ranked += count;
    }
    let (n1, n2) = (first.len() as f64, second.len() as f64);
    let distance = (rank_sum - n1 * (ranked + 1.0) / 2.0).abs() - 0.5;
    let variance = n1 * n2 / 12.0 * (ranked + 1.0 - tie_term / (ranked * (ranked - 1.0)));
    variance > 0.0 && distance >= Z_BOUND * variance.sqrt()
}

/// Fisher's exact test on (hits, total) for each side.
pub fn shares_differ(sides: [(usize, usize); 2]) -> bool {
    // In a fixed order, so that rounding cannot depend on which side is which.
    let ((hits, total), (other_hits, other_total)) = (sides[0].min(sides[1]), sides[0].max(sides[1]));
    let (all_hits, all) = (hits + other_hits, total + other_total);
    let mut ln_factorials: Vec<f64> = vec![0.0; all + 1];
    for n in 1..=all {
        ln_factorials[n] = ln_factorials[n - 1] + (n as f64).ln();
    }
    let ln_choose = |n: usize, k: usize| ln_factorials[n] - ln_factorials[k] - ln_factorials[n - k];
    let chance =
        |k: usize| (ln_choose(total, k) + ln_choose(other_total, all_hits - k) - ln_choose(all, all_hits)).exp();
    let possible = all_hits.saturating_sub(other_total)..=all_hits.min(total);
    let observed = chance(hits) * (1.0 + 1e-9);
    possible.map(chance).filter(|&chance| chance <= observed).sum::<f64>() <= P_VALUE
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn five_a_side_pass_only_when_they_do_not_overlap() {
        assert!(ranks_differ([&[1, 2, 3, 4, 5], &[6, 7, 8, 9, 10]]));
        assert!(!ranks_differ([&[1, 2, 3, 4, 6], &[5, 7, 8, 9, 10]]));
        assert!(!ranks_differ([&[7; 9], &[7; 9]]));
    }

    #[test]
    fn fishers_test_has_its_textbook_values() {
        // p is 2/252, 2/42 and 0.0108.
        assert_eq!([[(0, 5), (5, 5)], [(0, 5), (4, 5)], [(0, 10), (6, 10)]].map(shares_differ), [true, false, true]);
    }
}
