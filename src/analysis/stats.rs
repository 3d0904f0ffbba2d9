use crate::model::Spread;

/// A maximum this many times the average is marked as an outlier.
const OUTLIER_FACTOR: f64 = 3.0;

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
    let average = values.iter().map(|&value| value as f64).sum::<f64>() / values.len() as f64;
    let [p50, p95, p99] = [50, 95, 99].map(|percent| percentile(&mut values, percent));
    Some(Spread { min, average, p50, p95, p99, max })
}

/// How many times the average the maximum is, if that makes it an outlier.
pub fn outlier_factor(spread: &Spread) -> Option<f64> {
    // Flink truncates to whole units, so a maximum of 1 or 2 among zeros is rounding.
    Some(spread.max as f64 / spread.average)
        .filter(|&factor| factor.is_finite() && factor >= OUTLIER_FACTOR && spread.max as f64 >= OUTLIER_FACTOR)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spread_of_known_values() {
        let expected = Spread { min: 0, average: 500.0, p50: Some(500), p95: Some(950), p99: Some(990), max: 1_000 };
        assert_eq!(spread((0..=10).rev().map(|n| n * 100)), Some(expected));
        assert_eq!(median([40, 10, 30, 20]), Some(25));
        assert_eq!(median([u64::MAX, u64::MAX]), Some(u64::MAX));
        assert_eq!(spread([]), None);
    }

    #[test]
    fn an_outlier_is_three_times_the_average() {
        let samples = [[10, 10, 10, 90], [10, 10, 10, 80], [0, 0, 0, 1], [0, 0, 0, 5]];
        assert_eq!(samples.map(|values| outlier_factor(&spread(values).unwrap())), [Some(3.0), None, None, Some(4.0)]);
    }
}
