//! Turns a candidate into a finding, with the advice that fits this job: a cure, a relief, and what will not help.

mod options;
mod setup;
mod table;
mod unaligned;

use self::setup::Setup;
use self::table::{REMEDIES, Role};
use super::Finding;
use super::candidate::Candidate;
use super::evidence::Evidence;

/// A tired reader acts on the first few.
const MOST_OF_EACH_ROLE: [(Role, usize); 3] = [(Role::Cure, 2), (Role::Relief, 2), (Role::Futile, 1)];

pub fn advise(evidence: &Evidence<'_>, candidate: Candidate) -> Finding {
    let Candidate {
        fault,
        severity,
        place,
        summary,
        evidence: mut facts,
        rival,
        error,
        shown_by,
        thrown,
        reading,
        lacks_stacks,
        stakes,
        ..
    } = candidate;
    let operator = place.operator.as_ref().and_then(|id| evidence.job.operator(id)).map(|operator| &**operator);
    let mut setup =
        Setup { evidence, operator, knows_the_error: error.is_some(), reading: reading.as_ref(), outlook: None };
    setup.outlook = unaligned::outlook(&setup, fault);
    let fitting = MOST_OF_EACH_ROLE.into_iter().flat_map(|(role, most)| {
        let offered = REMEDIES.iter().filter(move |remedy| remedy.role == role && remedy.faults.contains(&fault));
        offered
            .filter(|remedy| !(remedy.is_guess && setup.reading.is_some()) && (remedy.applies)(&setup))
            .map(|remedy| remedy.text)
            .take(most)
    });
    let known = error.map(|error| fitted(error.remedy, &setup));
    facts.extend(rival.into_iter().chain(stakes));
    let advice = unaligned::with_outlook(known.as_deref().into_iter().chain(fitting), &setup);
    Finding {
        kind: fault.kind(),
        severity,
        summary: format!("{}: {summary}", fault.kind().title()),
        evidence: facts.join(" "),
        advice: options::spell_out(&advice.join(" "), setup.minor_version()),
        place,
        shown_by,
        trace: reading.as_ref().map(|reading| reading.trace.clone()).or(thrown),
        lacks_stacks,
        forecast: unaligned::forecast(&setup),
    }
}

/// A known error's remedy is written for any job, and this one may have the option that it says to set.
fn fitted(remedy: &str, setup: &Setup<'_>) -> String {
    let words: Vec<&str> = remedy.split(' ').collect();
    let to_set = words.windows(2).filter(|pair| pair[0].eq_ignore_ascii_case("set"));
    match to_set.map(|pair| pair[1].trim_end_matches([',', '.', ';'])).find(|name| setup.option(name).is_some()) {
        Some(name) => format!("{remedy} Here {name} is set already, so check its value."),
        None => remedy.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::diagnosis::builder::*;
    use crate::analysis::diagnosis::known_errors::KNOWN_ERRORS;

    fn advice(change: impl Fn(JobBuilder) -> JobBuilder) -> String {
        let job = change(JobBuilder::new()).checkpoints(10, |_, row| row.at(JOIN).queue(4 * MINUTE));
        job.load(SOURCE, 0.1, 0.9).load(JOIN, 1.0, 0.0).first().advice
    }

    #[test]
    fn unaligned_checkpoints_are_offered_only_as_flink_would_take_them() {
        assert!(
            advice(|job| job).contains("execution.checkpointing.unaligned.enabled")
                && advice(|job| job).contains("watermarks")
        );
        assert!(advice(|job| job.version("1.16.3")).contains("execution.checkpointing.unaligned to"));
        assert!(advice(|job| job.configure(|config| config.max_concurrent = Some(2))).contains("max-concurrent"));
        assert!(!advice(|job| job.edge(SINK, "CUSTOM")).contains("unaligned"));
        assert!(!advice(|job| job.version("1.13.6")).contains("debloat"));
    }

    #[test]
    fn incremental_checkpoints_are_not_offered_to_a_job_that_has_them() {
        let job = JobBuilder::new().checkpoints(10, |_, row| row.at(JOIN).upload(8 * MINUTE, GIB));
        assert!(job.first().kind == Kind::SlowStorage && !job.first().advice.contains(".incremental"));
    }

    #[test]
    fn a_known_errors_remedy_says_when_its_option_is_set() {
        let job = JobBuilder::new().calm(5).failures(2, FailureKind::Storage, |_| ()).logs("GSS initiate failed");
        assert!(!job.first().advice.contains("set already"));
        let advice = job.option("security.kerberos.login.keytab", "/etc/flink.keytab").first().advice;
        assert!(advice.contains("security.kerberos.login.keytab is set already"), "{advice}");
    }

    #[test]
    fn every_option_in_a_remedy_has_a_name() {
        for text in REMEDIES.iter().map(|remedy| remedy.text).chain(KNOWN_ERRORS.iter().map(|error| error.remedy)) {
            assert!(!options::spell_out(text, 20).contains('{') && text.ends_with('.'), "{text}");
        }
    }
}
