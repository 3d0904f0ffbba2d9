//! Tells the desktop when a watched job turns unhealthy.

use std::time::{Duration, Instant};

use crate::analysis::diagnosis::{Diagnosis, Verdict};

/// A job that wavers between healthy and not is reported this often at most.
const QUIET_TIME: Duration = Duration::from_secs(600);

#[derive(Default)]
pub struct Alarm {
    /// `None` before the first verdict, which the user who opened the job sees anyway.
    was_unhealthy: Option<bool>,
    raised_at: Option<Instant>,
}

impl Alarm {
    pub fn is_raised_by(&mut self, diagnosis: &Diagnosis) -> bool {
        let is_unhealthy = diagnosis.verdict == Verdict::Unhealthy;
        let has_turned = self.was_unhealthy.replace(is_unhealthy) == Some(false) && is_unhealthy;
        let is_raised = has_turned && self.raised_at.is_none_or(|at| at.elapsed() > QUIET_TIME);
        self.raised_at = is_raised.then(Instant::now).or(self.raised_at);
        is_raised
    }
}

/// Waits for the desktop's answer.
pub fn show(job_name: &str, summary: &str) -> Result<(), String> {
    // Only on Linux and the BSDs is the body markup.
    let is_markup = cfg!(all(unix, not(target_os = "macos")));
    let body = if is_markup { html_escape::encode_text(summary) } else { summary.into() };
    let mut notification = notify_rust::Notification::new();
    notification.appname("Barrierscope").summary(&format!("{job_name} is unhealthy")).body(&body);
    notification.show().map(drop).map_err(|error| format!("The desktop did not take the notification: {error}."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_turn_for_the_worse_is_reported_and_not_again_at_once() {
        let mut alarm = Alarm::default();
        let (good, bad) = (Verdict::Healthy, Verdict::Unhealthy);
        let raised = [bad, good, bad, bad, good, bad]
            .map(|verdict| alarm.is_raised_by(&Diagnosis { verdict, summary: String::new(), findings: Vec::new() }));
        assert_eq!(raised, [false, false, true, false, false, false]);
    }
}
