use std::collections::HashMap;

use super::lines::Cell;
use crate::gui::state::Shown;

/// Every word must match. A number matches the index; other words match the status, or part of a name or an id.
pub struct Filter {
    indexes: Vec<u32>,
    words: Vec<String>,
    /// A bit for each word that the text contains. Keyed by address, because a name can be thousands of characters.
    matches: HashMap<(*const u8, usize), u64>,
}

impl Filter {
    pub fn new(text: &str) -> Self {
        // The bars' own words for a missing subtask.
        let text = text.to_lowercase().replace("no ack", "missing").replace("waiting", "missing");
        let terms = text.split_whitespace().filter(|term| *term != "subtask");
        let words = terms.clone().filter(|term| term.parse::<u32>().is_err()).take(u64::BITS as usize);
        Self {
            indexes: terms.filter_map(|term| term.parse().ok()).collect(),
            words: words.map(|word| word.replace('→', "->")).collect(),
            matches: HashMap::new(),
        }
    }

    pub fn passes(&mut self, cell: Cell, lane: &Shown) -> bool {
        let subtask = cell.subtask(lane);
        if !self.indexes.is_empty() && !self.indexes.contains(&subtask.index) {
            return false;
        }
        let mut found: u64 = self.words.iter().position(|word| word == subtask.status.name()).map_or(0, |bit| 1 << bit);
        let texts = [cell.rows(lane).operator.name.full(), subtask.taskmanager.as_deref().unwrap_or_default()];
        for text in texts {
            if found.count_ones() as usize == self.words.len() {
                break;
            }
            found |= *self.matches.entry((text.as_ptr(), text.len())).or_insert_with(|| {
                let text = text.to_lowercase();
                self.words.iter().enumerate().map(|(bit, word)| u64::from(text.contains(word)) << bit).sum()
            });
        }
        found.count_ones() as usize == self.words.len()
    }
}
