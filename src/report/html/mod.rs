//! Pages with no script and no outside resource. Their markup is all in the templates, which escape every value.

pub mod history;
pub mod timeline;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde_json::Value;

/// A name that ends in `.html` is what switches escaping on.
const TEMPLATES: [(&str, &str); 6] = [
    ("page.html", include_str!("templates/page.html")),
    ("page.css", include_str!("templates/page.css")),
    ("check.html", include_str!("templates/check.html")),
    ("compare.html", include_str!("templates/compare.html")),
    ("history.html", include_str!("templates/history.html")),
    ("timeline.html", include_str!("templates/timeline.html")),
];

/// Only a bug in a template makes this fail, and the page then says so.
pub fn page(template: &str, context: &Value) -> String {
    render(template, context).unwrap_or_else(|error| {
        tracing::error!("the template {template} failed: {error}");
        "This report could not be written, because of a bug in Barrierscope. Its log has the details.\n".to_owned()
    })
}

fn render(template: &str, context: &Value) -> Result<String, minijinja::Error> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment
        .set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true).build()?);
    for (name, source) in TEMPLATES {
        environment.add_template(name, source)?;
    }
    environment.get_template(template)?.render(Serde(context))
}

/// For a template, which adds the sign.
pub fn percent_of(part: f64, whole: f64) -> String {
    format!("{:.2}", part / whole.max(1.0) * 100.0)
}

pub fn color(rgb: u32) -> String {
    format!("#{rgb:06x}")
}
