use std::collections::HashMap;

/// The lengths, in characters, to which names are shortened. A view picks the longest that fits.
const LENGTHS: [usize; 9] = [200, 140, 100, 72, 52, 38, 26, 22, 16];
const LABEL_CHARS: usize = 52;

/// An operator's name, with shortened forms that stay distinct within its job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OperatorName {
    full: String,
    shortened: Vec<String>,
}

impl OperatorName {
    /// Names are shortened together, because what must be kept of one depends on the others.
    pub fn for_job(names: &[&str]) -> Vec<Self> {
        let lines: Vec<Vec<char>> = names.iter().map(|name| one_line(name)).collect();
        let mut result: Vec<Self> =
            names.iter().map(|name| Self { full: (*name).to_owned(), shortened: Vec::new() }).collect();
        for length in LENGTHS {
            for (name, short) in result.iter_mut().zip(shorten_all(&lines, length)) {
                if name.shortened.last() != Some(&short) {
                    name.shortened.push(short);
                }
            }
        }
        result
    }

    /// Exactly as Flink gave it.
    pub fn full(&self) -> &str {
        &self.full
    }

    /// One-line forms, longest first.
    pub fn forms(&self) -> &[String] {
        &self.shortened
    }

    /// The form for a sentence.
    pub fn label(&self) -> &str {
        self.within(LABEL_CHARS)
    }

    /// The longest form of at most `length` characters, or the shortest there is.
    pub fn within(&self, length: usize) -> &str {
        let fitting = self.shortened.iter().find(|form| form.chars().count() <= length);
        fitting.or(self.shortened.last()).map_or("", String::as_str)
    }
}

fn one_line(name: &str) -> Vec<char> {
    name.replace(" -> ", " → ").chars().map(|c| if c.is_control() { ' ' } else { c }).collect()
}

fn shorten_all(lines: &[Vec<char>], length: usize) -> Vec<String> {
    let mut short: Vec<String> = lines.iter().map(|line| keep_ends(line, length)).collect();
    for alike in collisions(&short) {
        let shared = shared_prefix_length(alike.iter().map(|&n| lines[n].as_slice()));
        for n in alike {
            if lines[n].len() > length && shared < lines[n].len() {
                short[n] = keep_difference(&lines[n], shared, length);
            }
        }
    }
    // Equal names, or names that differ in several places, are told apart by their place in the job.
    for n in collisions(&short).into_iter().flatten() {
        let mark = format!(" #{}", n + 1);
        short[n] = keep_ends(&lines[n], length - mark.len()) + &mark;
    }
    short
}

fn keep_ends(line: &[char], length: usize) -> String {
    if line.len() <= length {
        return line.iter().collect();
    }
    let tail = (length - 1) / 2;
    line[..length - 1 - tail].iter().chain(&['…']).chain(&line[line.len() - tail..]).collect()
}

/// The start of the name, and the stretch around `difference`, where it departs from its look-alikes.
fn keep_difference(line: &[char], difference: usize, length: usize) -> String {
    let head = length / 3;
    let window = length - head - 2;
    let start = difference.saturating_sub(window / 2).clamp(head, line.len() - window);
    let more: &[char] = if start + window < line.len() { &['…'] } else { &[] };
    line[..head].iter().chain(&['…']).chain(&line[start..start + window]).chain(more).collect()
}

fn shared_prefix_length<'a>(mut lines: impl Iterator<Item = &'a [char]>) -> usize {
    let first = lines.next().unwrap_or_default();
    lines.map(|line| first.iter().zip(line).take_while(|(a, b)| a == b).count()).min().unwrap_or(0)
}

/// The positions of each set of equal strings.
fn collisions(texts: &[String]) -> Vec<Vec<usize>> {
    let mut positions: HashMap<&str, Vec<usize>> = HashMap::new();
    for (n, text) in texts.iter().enumerate() {
        positions.entry(text).or_default().push(n);
    }
    positions.into_values().filter(|alike| alike.len() > 1).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn look_alikes_show_where_they_differ() {
        let padding = "select=[a, b, c], ".repeat(60);
        let [eur, usd] = ["EUR", "USD"].map(|currency| format!("Calc({padding}{currency}, {padding})"));
        let names = OperatorName::for_job(&[&eur, &usd]);
        assert!(names[0].forms().iter().all(|form| form.contains("EUR") && form.starts_with("Calc(")));
        assert!(names[1].forms().iter().all(|form| form.contains("USD")));
        assert_eq!(names[0].full(), eur);
    }

    #[test]
    fn equal_names_are_numbered_and_others_left_alone() {
        let names = OperatorName::for_job(&["Map", "a -> b\nc", "Map"]);
        assert_eq!([0, 1, 2].map(|n| names[n].within(50)), ["Map #1", "a → b c", "Map #3"]);
    }
}
