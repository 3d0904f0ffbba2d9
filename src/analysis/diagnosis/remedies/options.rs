//! The names of Flink options that were renamed. The old names still work, so they serve an unknown version.

/// The placeholder in a remedy, the old name, and the 1.x release that brought the new name.
const RENAMED: [(&str, &str, u32, &str); 14] = [
    ("{unaligned}", "execution.checkpointing.unaligned", 17, "execution.checkpointing.unaligned.enabled"),
    (
        "{aligned-timeout}",
        "execution.checkpointing.alignment-timeout",
        14,
        "execution.checkpointing.aligned-checkpoint-timeout",
    ),
    ("{incremental}", "state.backend.incremental", 20, "execution.checkpointing.incremental"),
    ("{backend}", "state.backend", 17, "state.backend.type"),
    ("{dir}", "state.checkpoints.dir", 20, "execution.checkpointing.dir"),
    ("{storage}", "state.checkpoint-storage", 20, "execution.checkpointing.storage"),
    ("{inline-threshold}", "state.storage.fs.memory-threshold", 20, "execution.checkpointing.data-inline-threshold"),
    ("{local-recovery}", "state.backend.local-recovery", 20, "execution.state-recovery.from-local"),
    ("{changelog}", "state.backend.changelog.enabled", 20, "state.changelog.enabled"),
    ("{changelog-storage}", "state.backend.changelog.storage", 20, "state.changelog.storage"),
    ("{changelog-path}", "dstl.dfs.base-path", 20, "state.changelog.dstl.dfs.base-path"),
    (
        "{after-tasks-finish}",
        "execution.checkpointing.checkpoints-after-tasks-finish.enabled",
        20,
        "execution.checkpointing.checkpoints-after-tasks-finish",
    ),
    ("{framesize}", "akka.framesize", 18, "pekko.framesize"),
    ("{ask-timeout}", "akka.ask.timeout", 18, "pekko.ask.timeout"),
];

/// Fills in the names for a Flink of at least version 1.`minor`.
pub fn spell_out(text: &str, minor: u32) -> String {
    RENAMED.iter().fold(text.to_owned(), |text, &(placeholder, old, since, new)| {
        text.replace(placeholder, if minor >= since { new } else { old })
    })
}

/// Every name under which the option of this placeholder may be set.
pub fn names(placeholder: &str) -> impl Iterator<Item = &str> {
    let renamed = RENAMED.iter().filter(move |(known, ..)| *known == placeholder);
    renamed.flat_map(|&(_, old, _, new)| [old, new]).chain([placeholder])
}
