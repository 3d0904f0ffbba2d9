use crate::model::Spread;

/// A maximum this many times the average is marked as an outlier.
pub const OUTLIER_FACTOR: u64 = 3;

/// Interpolates linearly between the two nearest ranks, and rounds to a whole unit. Reorders `values`.
pub fn percentile(values: &mut [u64], percent: u8) -> Option<u64> {
    let rank_hundredths = values.len().checked_sub(1)? * usize::from(percent.min(100));
    let (_, &mut below, rest) = values.select_nth_unstable(rank_hundredths / 100);
    let step = rest.iter().min().map_or(0, |above| above - below);
    Some(below + ((u128::from(step) * (rank_hundredths % 100) as u128 + 50) / 100) as u64)
}

pub fn median(values: impl IntoIterator<Item = u64>) -> Option<u64> {
    percentile(&mut values.into_iter().collect::<Vec<u64>>(), 50)
}

pub fn spread(values: impl IntoIterator<Item = u64>) -> Option<Spread> {
    let mut values: Vec<u64> = values.into_iter().collect();
    let (min, max) = (*values.iter().min()?, *values.iter().max()?);
    let (sum, count) = (values.iter().map(|&value| u128::from(value)).sum::<u128>(), values.len() as u128);
    let [p50, p95, p99] = [50, 95, 99].map(|percent| percentile(&mut values, percent));
    Some(Spread { min, average: ((sum + count / 2) / count) as u64, p50, p95, p99, max })
}

pub fn has_outlier(spread: &Spread) -> bool {
    // An average that rounds to zero would make any maximum an outlier.
    spread.max >= spread.average.max(1).saturating_mul(OUTLIER_FACTOR)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spread_of_known_values() {
        let expected = Spread { min: 0, average: 500, p50: Some(500), p95: Some(950), p99: Some(990), max: 1_000 };
        assert_eq!(spread((0..=10).rev().map(|n| n * 100)), Some(expected));
        assert_eq!(median([40, 10, 30, 20]), Some(25));
        assert_eq!(median([u64::MAX, u64::MAX]), Some(u64::MAX));
        assert_eq!(spread([]), None);
    }

    #[test]
    fn an_outlier_is_three_times_the_average() {
        assert!(has_outlier(&spread([10, 10, 10, 90]).unwrap()));
        assert!(!has_outlier(&spread([10, 10, 10, 80]).unwrap()));
        assert!(!has_outlier(&spread([0, 0, 0, 1]).unwrap()));
    }
}
