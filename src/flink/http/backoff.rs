use std::time::Duration;

const FIRST_DELAY: Duration = Duration::from_secs(2);

/// Doubling delays, each up to a quarter shorter at random, so that recorders which failed together do not return together.
#[derive(Debug, Default)]
pub struct Backoff {
    failures: u32,
}

impl Backoff {
    pub fn next_delay(&mut self, longest: Duration) -> Duration {
        let delay = FIRST_DELAY.saturating_mul(2_u32.saturating_pow(self.failures)).min(longest);
        self.failures = self.failures.saturating_add(1);
        delay.mul_f64(1.0 - fastrand::f64() / 4.0)
    }

    pub fn reset(&mut self) {
        self.failures = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn delays_double_up_to_the_longest_and_differ() {
        fastrand::seed(5);
        let mut backoff = Backoff::default();
        let seconds: Vec<f64> = (0..100).map(|_| backoff.next_delay(Duration::from_secs(30)).as_secs_f64()).collect();
        for (delay, full) in seconds.iter().zip([2.0, 4.0, 8.0, 16.0].into_iter().chain(std::iter::repeat(30.0))) {
            assert!((full * 0.75..=full).contains(delay), "{delay} of {full}");
        }
        assert_ne!(seconds[98], seconds[99]);
    }
}
