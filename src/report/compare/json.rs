use serde_json::{Map, Value, json};

use super::ComparisonReport;
use crate::analysis::compare::{
    Comparison, Fate, FindingChange, ForecastCheck, Measure, OperatorChange, SIDE_NAMES, SettingChange, Side, Unit,
};
use crate::report::check::finding_json;

pub fn render(report: &ComparisonReport<'_>) -> String {
    let Comparison { verdict, summary, explanation, warnings, notes, .. } = report.comparison;
    let side =
        |Side { job, .. }: &Side| json!({"job_id": job.id, "job": job.name, "checkpoints": job.checkpoints.len()});
    let change = |SettingChange { setting, values: [before, after], is_inferred }: &SettingChange| json!({"setting": setting, "before": before, "after": after, "inferred": is_inferred});
    let finding = |FindingChange { finding, side, earlier, .. }: &FindingChange| {
        let mut json = finding_json(&report.sides[*side].job, finding);
        json["side"] = SIDE_NAMES[*side].to_lowercase().into();
        json["before"] = earlier.as_ref().map(|earlier| finding_json(&report.sides[0].job, earlier)).into();
        json
    };
    let findings = |wanted: Fate| {
        let with_fate = report.comparison.findings.iter().filter(|change| change.fate == wanted);
        with_fate.map(finding).collect::<Vec<Value>>()
    };
    let operator = |change: &OperatorChange| {
        let [before, after] = change.operators.each_ref().map(|operator| Some(&operator.as_ref()?.id));
        json!({
            "vertex": change.operator().map(|operator| operator.name.full()),
            "vertex_id_before": before,
            "vertex_id_after": after,
            "metrics": metrics(&change.measures),
        })
    };
    let comparison = json!({
        "verdict": verdict.name(),
        "summary": summary,
        "explanation": explanation,
        "before": side(report.sides[0]),
        "after": side(report.sides[1]),
        "metrics": metrics(&report.comparison.measures),
        "costs": report.comparison.costs().map(|measure| measure.name).collect::<Vec<&str>>(),
        "changes": report.comparison.changes.iter().map(change).collect::<Vec<Value>>(),
        "findings": {
            "gone": findings(Fate::Gone),
            "stayed": findings(Fate::Stayed),
            "moved": findings(Fate::Moved),
            "appeared": findings(Fate::Appeared),
            "unconfirmed": findings(Fate::Unconfirmed),
        },
        "forecast": report.comparison.forecast.as_ref().map(forecast),
        "operators": report.comparison.operators.iter().map(operator).collect::<Vec<Value>>(),
        "warnings": warnings,
        "notes": notes,
    });
    format!("{comparison:#}\n")
}

fn forecast(check: &ForecastCheck) -> Value {
    let mut json = json!({"setting": check.setting});
    for figure in &check.figures {
        let expected = [figure.expected.start(), figure.expected.end()];
        json[figure.name] = json!({"forecast": expected, "actual": figure.actual, "position": figure.position()});
    }
    json
}

fn metrics(measures: &[Measure]) -> Map<String, Value> {
    let metric = |measure: &Measure| {
        let number = |value: Option<u64>| match measure.unit {
            Unit::BasisPoints => json!(value.map(|points| points as f64 / 10_000.0)),
            _ => json!(value),
        };
        let ([before, after], [before_p95, after_p95]) = (measure.medians.map(number), measure.p95s.map(number));
        (
            measure.name.to_owned(),
            json!({"before": before, "after": after, "before_p95": before_p95, "after_p95": after_p95}),
        )
    };
    measures.iter().map(metric).collect()
}
