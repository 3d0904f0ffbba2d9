//! Keeps the imports running one way, as `docs/development.md` lays them out.

use std::path::{Path, PathBuf};

use regex::Regex;

const MODULES: [&str; 8] = ["model", "analysis", "flink", "store", "watch", "report", "gui", "cli"];
/// What only these modules may name.
const CONFINED: [(&str, &[&str]); 5] = [
    (r"\b(eframe|egui\w*)::", &["gui"]),
    (r"\breqwest::", &["flink"]),
    (r"\brusqlite::", &["store"]),
    (r"\b(tokio::|std::(fs|io|net|process)\b)", &["flink", "store", "watch", "report", "gui", "cli"]),
    (r"super::super", &[]),
];

fn sources(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

#[test]
fn a_module_imports_only_from_those_above_it() {
    let (root, import) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), Regex::new(r"\bcrate::(\w+|\{[^}]*\})").unwrap());
    assert_eq!(root.read_dir().unwrap().filter(|entry| entry.as_ref().unwrap().path().is_dir()).count(), MODULES.len());
    let confined = CONFINED.map(|(pattern, modules)| (Regex::new(pattern).unwrap(), modules));
    for (rank, module) in MODULES.into_iter().enumerate() {
        for path in sources(&root.join(module)) {
            let source = std::fs::read_to_string(&path).unwrap();
            for found in import.captures_iter(&source) {
                let mut names = found[1].trim_matches(['{', '}']).split(',').map(str::trim);
                assert!(names.all(|name| MODULES[..=rank].contains(&name)), "{} imports {}", path.display(), &found[0]);
            }
            for (pattern, _) in confined.iter().filter(|(_, modules)| !modules.contains(&module)) {
                assert!(!pattern.is_match(&source), "{} names {pattern}", path.display());
            }
        }
    }
}
