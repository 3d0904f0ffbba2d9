/// How much all the ids of a job's TaskManagers have in common at their start and at their end, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SharedIdParts {
    prefix_bytes: usize,
    suffix_bytes: usize,
}

const BOUNDARIES: [char; 4] = ['-', '_', '.', ':'];
/// "1-2" in "orders-taskmanager-1-2".
const LEAST_KEPT_PARTS: usize = 2;

impl SharedIdParts {
    pub fn of(ids: &[impl AsRef<str>]) -> Self {
        let [first, others @ ..] = ids else { return Self::default() };
        let (first, others) = (first.as_ref().bytes(), others.iter().map(|id| id.as_ref().bytes()));
        let same = |(a, b): &(u8, u8)| a == b;
        let prefix = others.clone().map(|other| first.clone().zip(other).take_while(same).count()).min();
        let suffix = others.map(|other| first.clone().rev().zip(other.rev()).take_while(same).count()).min();
        Self { prefix_bytes: prefix.unwrap_or(first.len()), suffix_bytes: suffix.unwrap_or(0) }
    }

    /// Longest first. Only whole parts go, and only those that tell no TaskManager from another.
    pub fn forms_of(self, id: &str) -> Vec<String> {
        // Flink's own ids are an address and a random ending.
        let address = id.rsplit_once('-').filter(|(address, _)| address.contains(':')).map(|(address, _)| address);
        let shared_end = id.match_indices(BOUNDARIES).map(|(at, _)| at).find(|at| id.len() - at <= self.suffix_bytes);
        let kept = address.unwrap_or(&id[..shared_end.unwrap_or(id.len())]);
        let starts: Vec<usize> = kept.match_indices(BOUNDARIES).map(|(at, _)| at + 1).collect();
        let starts = starts[..starts.len().saturating_sub(LEAST_KEPT_PARTS - 1)].iter();
        let shortened =
            starts.take_while(|&&start| start <= self.prefix_bytes).map(|&start| format!("…{}", &kept[start..]));
        let mut forms: Vec<String> = [id, kept].map(str::to_owned).into_iter().chain(shortened).collect();
        forms.dedup();
        forms
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_lose_only_whole_parts_that_they_share() {
        for (ids, shorter) in [
            (["orders-taskmanager-1-2", "orders-taskmanager-1-12"], &["…taskmanager-1-2", "…1-2"][..]),
            (["container_17_01_000002", "container_17_02_000002"], &["container_17_01", "…17_01"]),
            (["10.0.3.7:6122-a1b2c3", "10.0.4.7:6122-ffe0d1"], &["10.0.3.7:6122", "…0.3.7:6122", "…3.7:6122"]),
            (["north-flink-tm", "south-flink-tm"], &["north"]),
            (["tm-1", "tm-2"], &[]),
        ] {
            assert_eq!(SharedIdParts::of(&ids).forms_of(ids[0])[1..], *shorter);
        }
    }
}
