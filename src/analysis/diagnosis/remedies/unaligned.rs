//! Puts the forecast for unaligned checkpoints into the advice.

use super::options;
use super::setup::Setup;
use super::table::REMEDIES;
use crate::analysis::diagnosis::Forecast;
use crate::analysis::diagnosis::fault::Fault;
use crate::analysis::diagnosis::forecast::{self, Buffers, Outlook};
use crate::model::Millis;

fn offers_them(remedy: &str) -> bool {
    remedy.contains("set {unaligned} to true")
}

/// With an aligned timeout, they would begin only after it.
fn has_aligned_timeout(setup: &Setup<'_>) -> bool {
    setup.config(|config| config.aligned_timeout > Some(Millis::ZERO))
}

pub fn outlook<'a>(setup: &Setup<'a>, fault: Fault) -> Option<Outlook<'a>> {
    let is_a_remedy = REMEDIES.iter().any(|remedy| remedy.faults.contains(&fault) && offers_them(remedy.text));
    let bottleneck = setup.operator.filter(|_| is_a_remedy && setup.accepts_unaligned())?;
    let buffers = Buffers::new(|name| setup.option(name), setup.minor_version());
    Some(forecast::unaligned(setup.evidence, bottleneck, &buffers))
}

/// The outlook follows the remedy that offers them or, if they will not help, comes last.
pub fn with_outlook<'a>(remedies: impl Iterator<Item = &'a str>, setup: &Setup<'_>) -> Vec<String> {
    let mut advice: Vec<String> = remedies.map(str::to_owned).collect();
    let Some(outlook) = &setup.outlook else { return advice };
    let sentence = outlook.sentence(setup.evidence.job);
    match advice.iter().position(|remedy| offers_them(remedy)) {
        Some(offer) if has_aligned_timeout(setup) => {
            advice.insert(offer + 1, format!("Set {{aligned-timeout}} to 0 with it. {sentence}"));
        }
        Some(offer) => advice.insert(offer + 1, sentence),
        None if outlook.may_help() => (),
        None => advice.push(sentence),
    }
    advice
}

pub fn forecast(setup: &Setup<'_>) -> Option<Forecast> {
    let Some(Outlook::Gain { duration, persisted }) = &setup.outlook else { return None };
    let setting =
        if has_aligned_timeout(setup) { "{unaligned}: true, {aligned-timeout}: 0" } else { "{unaligned}: true" };
    let setting = options::spell_out(setting, setup.minor_version());
    Some(Forecast { setting, duration: duration.clone(), persisted: persisted.clone() })
}
