use std::collections::HashMap;

/// The lengths, in characters, to which names are shortened. A view picks the longest that fits.
const LENGTHS: [usize; 12] = [200, 140, 100, 72, 52, 44, 38, 32, 26, 21, 16, 12];
const ARROW: &str = " → ";
const LABEL_CHARS: usize = 52;
const SHOWN_OF_A_DIFFERENCE: usize = 12;

/// An operator's name, with shortened forms that stay distinct within its job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OperatorName {
    full: String,
    shortened: Vec<String>,
    label: String,
}

impl OperatorName {
    /// Names are shortened together, because what must be kept of one depends on the others.
    pub fn for_job(names: &[&str]) -> Vec<Self> {
        let lines: Vec<String> = names.iter().map(|name| one_line(name)).collect();
        let named = |(name, label): (&&str, String)| Self { full: (*name).to_owned(), shortened: Vec::new(), label };
        let mut result: Vec<Self> =
            names.iter().zip(shorten_all(&lines, LABEL_CHARS, Ending::Operator)).map(named).collect();
        for length in LENGTHS {
            for (name, short) in result.iter_mut().zip(shorten_all(&lines, length, Ending::Any)) {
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
        &self.label
    }

    /// The longest form of at most `length` characters, or the shortest there is.
    pub fn within(&self, length: usize) -> &str {
        let fitting = self.shortened.iter().find(|form| form.chars().count() <= length);
        fitting.or(self.shortened.last()).map_or("", String::as_str)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Any,
    /// Never "→ …", after which a sentence cannot go on.
    Operator,
}

fn one_line(name: &str) -> String {
    name.replace(" -> ", ARROW).replace(char::is_control, " ")
}

fn width(text: &str) -> usize {
    text.chars().count()
}

fn shorten_all(lines: &[String], length: usize, ending: Ending) -> Vec<String> {
    let mut short: Vec<String> = lines.iter().map(|line| shorten(line, length, ending)).collect();
    for alike in collisions(&short) {
        let shared =
            |other: &usize| lines[alike[0]].bytes().zip(lines[*other].bytes()).take_while(|(a, b)| a == b).count();
        let shared_bytes = alike.iter().map(shared).min().unwrap_or(0);
        for &n in alike.iter().filter(|&&n| width(&lines[n]) > length && shared_bytes < lines[n].len()) {
            short[n] = from_difference(&lines[n], lines[n].floor_char_boundary(shared_bytes), length, ending);
        }
    }
    // Equal names, or names that differ in several places, are told apart by their place in the job.
    for n in collisions(&short).into_iter().flatten() {
        let mark = format!(" #{}", n + 1);
        short[n] = shorten(&lines[n], length - mark.len(), ending) + &mark;
    }
    short
}

/// Whole operators of a chain go first. Only the first, which reads the input, is ever cut.
fn shorten(line: &str, length: usize, ending: Ending) -> String {
    let chained: Vec<&str> = line.split(ARROW).collect();
    let (first, last) = (chained[0], chained[chained.len() - 1]);
    let heads = (1..chained.len()).rev().map(|kept| chained[..kept].join(ARROW));
    // The last of several branches is not where the chain ends.
    let is_whole = |text: &str| text.matches('(').count() == text.matches(')').count();
    let with_last = heads.clone().skip(1).filter(|_| is_whole(last)).map(|head| format!("{head}{ARROW}…{ARROW}{last}"));
    let forms = [line.to_owned()]
        .into_iter()
        .chain(with_last)
        .chain(heads.filter(|_| ending == Ending::Any).map(|head| format!("{head}{ARROW}…")));
    forms.chain([first.to_owned()]).find(|form| width(form) <= length).unwrap_or_else(|| cut(first, length))
}

/// Keeps the number by which SQL's operators differ, as in `[11]`.
fn cut(operator: &str, length: usize) -> String {
    let number =
        operator.rfind('[').map(|at| &operator[at..]).filter(|end| end.ends_with(']') && end.len() <= length / 2);
    let number = number.unwrap_or_default();
    let head: String = operator.chars().take(length.saturating_sub(width(number) + 1)).collect();
    format!("{}…{number}", head.trim_end())
}

/// Leaves out what it shares with its look-alikes, up to the operator or else the word in which it differs.
fn from_difference(line: &str, difference: usize, length: usize, ending: Ending) -> String {
    let operator = line[..difference].rfind(ARROW).map_or(0, |at| at + ARROW.len());
    let is_in_word = |c: char| c.is_alphanumeric();
    let word = line[..difference].trim_end_matches(is_in_word).len();
    let mut starts = [operator, word].into_iter();
    let start = starts.find(|&start| width(&line[start..difference]) + 4 <= length).unwrap_or(difference);
    let kind: String = line[operator..start].chars().take_while(|&c| is_in_word(c)).take(length / 3).collect();
    let mut lead = format!("{kind}…");
    // A later operator's kind alone would pass for that of the whole chain.
    if operator > 0 && !kind.is_empty() {
        let first: String = line.chars().take_while(|&c| is_in_word(c)).collect();
        let between = if line[..operator].matches(ARROW).count() > 1 { format!("…{ARROW}") } else { String::new() };
        let longer = format!("{first}{ARROW}{between}{lead}");
        if width(&longer) + width(&line[start..difference]) + SHOWN_OF_A_DIFFERENCE <= length {
            lead = longer;
        }
    }
    format!("{lead}{}", shorten(&line[start..], length - width(&lead), ending))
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
        assert!(names[0].forms().iter().all(|form| form.contains("EUR") && form.starts_with("Calc")));
        assert!(names[1].forms().iter().all(|form| form.contains("USD")));
        assert_eq!(names[0].full(), eur);
    }

    #[test]
    fn a_chain_loses_whole_operators_and_is_cut_once() {
        let names = OperatorName::for_job(&[
            "GlobalWindowAggregate[8] -> Calc[10] -> LocalWindowAggregate[11]",
            "GlobalWindowAggregate[13]",
            "WindowJoin[15] -> Calc[16] -> bids[17]: Writer",
            "Source: events[1] -> (Calc[2] -> Rank[3], Calc[4] -> Rank[5])",
        ]);
        assert_eq!(names[0].label(), "GlobalWindowAggregate[8]");
        let within = |length: usize| [0, 1, 2, 3].map(|n| names[n].within(length));
        assert_eq!(
            within(38),
            [
                "GlobalWindowAggregate[8] → …",
                "GlobalWindowAggregate[13]",
                "WindowJoin[15] → … → bids[17]: Writer",
                "Source: events[1] → (Calc[2] → …"
            ]
        );
        assert_eq!(within(16), ["GlobalWindow…[8]", "GlobalWindo…[13]", "WindowJoin[15]", "Source: even…[1]"]);
    }

    #[test]
    fn chains_that_begin_alike_show_the_operator_in_which_they_differ() {
        let names = OperatorName::for_job(&[
            "Source: kafka -> Parse -> Orders -> Sink",
            "Source: kafka -> Parse -> Refunds -> Sink",
        ]);
        assert_eq!([0, 1].map(|n| names[n].within(21)), ["…Orders → Sink", "…Refunds → Sink"]);
    }

    #[test]
    fn chains_that_differ_deep_in_a_later_operator_keep_their_first() {
        let padding = "a, b, c, ".repeat(30);
        let [eur, usd] =
            ["EUR", "USD"].map(|currency| format!("GroupAggregate({padding}) -> Calc({padding}{currency})"));
        assert_eq!(OperatorName::for_job(&[&eur, &usd])[0].label(), "GroupAggregate → Calc…EUR)");
    }

    #[test]
    fn equal_names_are_numbered_and_others_left_alone() {
        let names = OperatorName::for_job(&["Map", "a -> b\nc", "Map"]);
        assert_eq!([0, 1, 2].map(|n| names[n].within(50)), ["Map #1", "a → b c", "Map #3"]);
    }
}
