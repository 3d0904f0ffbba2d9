//! Keeps the imports running one way, as `docs/development.md` lays them out.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use regex::Regex;

/// In each folder, a part may import only from the layers before its own. Parts of one layer do not see each other.
const LAYERS: [(&str, &[&str]); 4] = [
    ("", &["model", "analysis", "flink", "store", "watch", "report", "gui", "cli"]),
    ("flink", &["error", "answer endpoint gauge_names", "logs stack_paths", "redact", "decode", "run", "http"]),
    ("store", &["error", "progress", "file", "lock", "sqlite settings", "recording", "import library"]),
    ("gui", &["kit", "state", "pages dialogs screenshot", "app", "launch"]),
];
/// What only these folders and files may name.
const CONFINED: [(&str, &[&str]); 8] = [
    (r"\b(eframe|egui\w*)::", &["gui"]),
    (r"\breqwest::", &["flink/http"]),
    (r"\brusqlite::", &["store/sqlite", "store/error.rs"]),
    (r"\b(tokio::|std::(fs|io|net|process)\b)", &["flink", "store", "watch", "report", "gui", "cli"]),
    (
        r"\bspawn(_blocking|_on)?\(",
        &["flink", "store", "watch", "cli", "gui/kit/background.rs", "gui/state/recordings.rs"],
    ),
    (r"\.start_queued\(", &["gui/app.rs", "gui/state/preferences.rs"]),
    (r"&mut State\b", &["gui/app.rs", "gui/pages/mod.rs"]),
    (r"super::super", &[]),
];

type ModulePath = Vec<String>;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

/// Each module but the roots, with its code apart from its unit tests.
fn modules() -> BTreeMap<ModulePath, (PathBuf, String)> {
    let sources = files(&root()).into_iter().filter(|path| path.extension() == Some("rs".as_ref()));
    let module = |path: PathBuf| {
        let (code, file) = (std::fs::read_to_string(&path).unwrap(), path.strip_prefix(root()).unwrap().to_owned());
        let name = file.with_extension("");
        let parts = name.iter().map(|part| part.to_str().unwrap().to_owned()).filter(|part| part != "mod");
        (parts.collect(), (file.clone(), code.split("#[cfg(test)]\nmod tests").next().unwrap().to_owned()))
    };
    sources.filter(|path| path.parent() != Some(&root())).map(module).collect()
}

/// Every path into this crate that the code names, from the crate's root.
fn named_paths(module: &[String], code: &str) -> Vec<ModulePath> {
    let path = Regex::new(r"(?:\b(crate|super|self)::|pub use )((?:\w+::)*)(\w+|\{[^}]*\})").unwrap();
    let code = code.replace("pub use self::", "self::").replace("pub use crate::", "crate::");
    let mut paths = Vec::new();
    for found in path.captures_iter(&code) {
        let start = match found.get(1).map(|start| start.as_str()) {
            Some("crate") => &[],
            Some("super") => &module[..module.len() - 1],
            _ => module,
        };
        for name in found[3].trim_matches(['{', '}']).split(',').map(str::trim).filter(|name| !name.is_empty()) {
            let rest = format!("{}{name}", &found[2]);
            paths.push(start.iter().cloned().chain(rest.split("::").map(str::to_owned)).collect());
        }
    }
    paths
}

/// For each folder, which of its parts imports from which. A name that a folder passes on counts for its true home.
fn imports() -> BTreeSet<(String, String, String)> {
    let modules = modules();
    let named: BTreeMap<_, _> = modules.iter().map(|(module, (_, code))| (module, named_paths(module, code))).collect();
    let mut imports = BTreeSet::new();
    for (module, paths) in &named {
        for path in paths {
            let shared = module.iter().zip(path).take_while(|(a, b)| a == b).count();
            let passed_on = named.get(&path[..shared].to_vec()).filter(|_| path.len() == shared + 1);
            let is_home = |home: &&ModulePath| home.last() == path.last() && home.len() > path.len();
            let path = passed_on.and_then(|paths| paths.iter().find(is_home)).unwrap_or(path);
            let shared = module.iter().zip(path).take_while(|(a, b)| a == b).count();
            if shared < module.len().min(path.len()) && modules.contains_key(&path[..=shared]) {
                imports.insert((module[..shared].join("/"), module[shared].clone(), path[shared].clone()));
            }
        }
    }
    imports
}

#[test]
fn a_part_imports_only_from_the_layers_before_it() {
    let imports = imports();
    assert!(imports.contains(&("flink".into(), "decode".into(), "logs".into())), "a passed-on name was not traced");
    for (folder, layers) in LAYERS {
        let rank = |part: &str| {
            let rank = layers.iter().position(|layer| layer.split(' ').any(|listed| listed == part));
            rank.unwrap_or_else(|| panic!("src/{folder}/{part} is in no layer"))
        };
        let wrong: Vec<_> = imports.iter().filter(|(own, from, to)| own == folder && rank(to) >= rank(from)).collect();
        assert!(wrong.is_empty(), "{wrong:?}");
    }
}

#[test]
fn no_folders_import_each_other_in_a_circle() {
    let is_folder = |parent: &str, part: &str| root().join(parent).join(part).is_dir();
    let mut left = imports();
    left.retain(|(parent, from, to)| is_folder(parent, from) && is_folder(parent, to));
    assert!(!left.is_empty());
    // Only a circle survives the removal, again and again, of the folders that import from no other.
    for _ in 0..left.len() {
        let importing: BTreeSet<_> = left.iter().map(|(parent, from, _)| (parent.clone(), from.clone())).collect();
        left.retain(|(parent, _, to)| importing.contains(&(parent.clone(), to.clone())));
    }
    assert!(left.is_empty(), "{left:?}");
}

#[test]
fn libraries_and_background_work_stay_where_they_belong() {
    let modules = modules();
    for (pattern, places) in CONFINED {
        let found = Regex::new(pattern).unwrap();
        let strays = modules
            .values()
            .filter(|(file, code)| found.is_match(code) && !places.iter().any(|place| file.starts_with(place)));
        let strays: Vec<&PathBuf> = strays.map(|(file, _)| file).collect();
        assert!(strays.is_empty(), "{strays:?} name {pattern}");
    }
}
