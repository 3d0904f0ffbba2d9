//! Every remedy, with the faults that it is for and when it applies. Within a role, the best come first.

use super::setup::Setup;
use crate::analysis::diagnosis::fault::Fault::{self, *};
use crate::analysis::stacks::Activity::*;
use crate::analysis::stacks::Occasion;
use crate::model::Millis;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Cure,
    /// It keeps checkpoints going while the cause lasts.
    Relief,
    /// It is what one would try, and does not help.
    Futile,
}

type Condition = fn(&Setup<'_>) -> bool;

pub struct Remedy {
    pub role: Role,
    pub faults: &'static [Fault],
    pub applies: Condition,
    /// It is for when no stack says what the code does.
    pub is_guess: bool,
    /// An option in braces has another name in some versions.
    pub text: &'static str,
}

const fn cure(faults: &'static [Fault], applies: Condition, text: &'static str) -> Remedy {
    Remedy { role: Role::Cure, faults, applies, is_guess: false, text }
}

const fn guess(faults: &'static [Fault], applies: Condition, text: &'static str) -> Remedy {
    Remedy { is_guess: true, ..cure(faults, applies, text) }
}

const fn relief(faults: &'static [Fault], applies: Condition, text: &'static str) -> Remedy {
    Remedy { role: Role::Relief, faults, applies, is_guess: false, text }
}

const fn futile(faults: &'static [Fault], applies: Condition, text: &'static str) -> Remedy {
    Remedy { role: Role::Futile, faults, applies, is_guess: false, text }
}

const ALWAYS: Condition = |_| true;
const UNKNOWN_ERROR: Condition = |s| !s.knows_the_error;
const QUEUES: &[Fault] = &[SlowOperator, SlowSubtask, HotKey, UnevenInput];
/// Each record costs too much.
const PER_RECORD: &[Fault] = &[SlowOperator, SlowSubtask];
/// The task's own thread takes too long.
const IN_TASK: &[Fault] =
    &[SlowOperator, SlowSubtask, HotKey, UnevenInput, LongCall, TimerBurst, Stuck, SlowSync, SlowFlush];
const IN_TASK_OR_UPLOAD: &[Fault] = &[
    SlowOperator,
    SlowSubtask,
    HotKey,
    UnevenInput,
    LongCall,
    TimerBurst,
    Stuck,
    SlowSync,
    SlowFlush,
    SlowSerialization,
    Growth,
    WindowGrowth,
];
const UPLOADS: &[Fault] = &[SlowUploads, SlowSerialization, LargeState, Growth, WindowGrowth];

#[rustfmt::skip]
pub const REMEDIES: &[Remedy] = &[
    // Backpressure and skew.
    guess(&[SlowOperator], |s| s.can_scale(), "Speed it up or raise its parallelism."),
    guess(&[SlowOperator], |s| !s.can_scale(), "Make each record cheaper there, as it is at its maximum parallelism."),
    guess(&[SlowOperator], |s| s.mentions(&["async wait", "async=[true"]), "If its queue of requests is full, raise the capacity of its asynchronous calls."),
    guess(&[SlowOperator], |s| s.mentions(&["lookupjoin"]) && s.minor_version() >= 16, "Cache its lookups with lookup.cache, or make them asynchronous."),
    guess(&[SlowOperator], |s| s.mentions(&["lookupjoin"]) && s.minor_version() < 16, "Cache its lookups, as with JDBC's lookup.cache.max-rows and lookup.cache.ttl."),
    cure(&[SlowOperator, HotKey], |s| s.is_sql() && s.mentions(&["groupaggregate"]) && !s.has_mini_batches() && (s.reading.is_none() || s.works_on_state()),
        "Set table.exec.mini-batch.enabled, with its allow-latency and size, so that rows are aggregated locally first; the plan changes, so its state may not restore."),
    guess(&[SlowOperator], |s| s.is_sink(), "If it writes to another system and waits for it, speed that up or write in larger batches."),
    guess(&[SlowOperator], |s| !s.is_sql(), "If it calls another service, make the calls asynchronous, or raise their capacity if they are."),
    guess(&[SlowSubtask], ALWAYS, "Take a thread dump to see why its records cost more than its peers' do, and check its TaskManager's CPU and garbage collection."),
    cure(&[HotKey], |s| s.is_sql() && s.mentions(&["distinct"]), "Spread the hot key with table.optimizer.distinct-agg.split.enabled; the plan changes, so its state may not restore."),
    cure(&[HotKey], |s| s.is_sql(), "Spread the hot key in the query: filter out a null or default value, or add a salt column to the key. The state may not restore into the changed query."),
    cure(&[HotKey], |s| !s.is_sql(), "Spread the hot key, by salting it or by aggregating locally first."),
    cure(&[UnevenInput], |s| s.is_sql(), "Even out the source's partitions, or set scan.parallelism, if the connector has it, so that its rows are redistributed."),
    cure(&[UnevenInput], |s| !s.is_sql(), "Even out the source's partitions, or call rebalance() before this operator."),
    relief(QUEUES, |s| s.could_go_unaligned() && !s.allows_concurrent(),
        "Meanwhile, set {unaligned} to true so that barriers overtake; watermarks can then differ after a recovery."),
    relief(QUEUES, |s| s.could_go_unaligned() && s.allows_concurrent(),
        "Meanwhile, set {unaligned} to true and execution.checkpointing.max-concurrent-checkpoints to 1, which Flink requires with it; watermarks can then differ after a recovery."),
    relief(QUEUES, |s| s.barriers_wait() && s.operator(|o| !o.always_aligns()) && s.config(|c| c.unaligned && c.aligned_timeout != Some(Millis::ZERO)),
        "Meanwhile, set {aligned-timeout} to 0, so that barriers overtake from the start."),
    relief(&[SlowOperator, SlowSubtask, HotKey, UnevenInput, SlowInFlightUploads], |s| s.can_debloat() && !(s.reading.is_some() && s.outlook.as_ref().is_some_and(|outlook| outlook.may_help())),
        "Setting taskmanager.network.memory.buffer-debloat.enabled shortens the queues."),
    futile(&[HotKey], ALWAYS, "More parallelism will not help."),

    // Snapshots and storage.
    cure(&[LargeState], |s| s.is_sql(), "Find the keys with very many rows, and filter them out or let them expire with table.exec.state.ttl."),
    cure(&[LargeState], |s| !s.is_sql(), "Look for keys with very large state, and split them or let them expire."),
    cure(&[BusyState], ALWAYS, "Look for a hot key whose state is rewritten all the time. Split it, or keep a large value in map or list state."),
    cure(&[Compaction], ALWAYS, "Give uploads more bandwidth, or leave room with a longer execution.checkpointing.interval."),
    cure(&[Compaction], |s| s.is_rocksdb(), "If the storage has room, raise state.backend.rocksdb.checkpoint.transfer.thread.num."),
    relief(&[Compaction], |s| s.can_use_changelog(), "Setting {changelog}, with {changelog-storage} at filesystem and a {changelog-path}, moves these uploads out of the checkpoints."),
    futile(&[Compaction], ALWAYS, "Spreading or expiring keys will not help."),
    cure(&[SlowSync], |s| !s.is_sql() && !s.does(FlushingState), "Move blocking work out of snapshotState, and keep operator state small, as it is copied there."),
    guess(&[SlowSync], |s| s.is_sink(), "A sink may flush there: write smaller batches between checkpoints, or speed up the system that it writes to."),
    guess(&[SlowSync], |s| s.is_rocksdb(), "RocksDB flushes its write buffers then, so check the local disk under state.backend.rocksdb.localdir."),
    guess(&[SlowSync], |s| s.is_sql() && !s.is_rocksdb(), "Take a thread dump during a checkpoint to see what it does; very many timers are copied there."),
    cure(&[SlowFlush], |s| s.is_in(Occasion::MiniBatch) || (s.is_sql() && s.has_mini_batches() && !s.is_sink()), "Lower table.exec.mini-batch.size, as each mini-batch is flushed before the barrier."),
    cure(&[SlowFlush], |s| !s.is_in(Occasion::MiniBatch), "Flush smaller batches between checkpoints, or speed up the system that it writes to."),
    futile(&[SlowSync, SlowFlush], |s| s.config(|c| !c.unaligned), "Unaligned checkpoints will not help with that."),
    cure(&[SlowUploads, SlowInFlightUploads], ALWAYS, "Check the checkpoint storage and the network to it for throttling or overload."),
    cure(&[SlowInFlightUploads], ALWAYS, "Cure the backpressure, or set {unaligned} to false so that no in-flight data is stored."),
    relief(UPLOADS, |s| !s.evidence.slow.is_empty() && s.is_rocksdb() && s.uploads_everything(), "Set {incremental} to true, so that only changes are uploaded."),
    relief(UPLOADS, |s| !s.evidence.slow.is_empty() && s.is_on_heap(), "To upload only changes, set {backend} to rocksdb with incremental checkpoints, and restore from a canonical savepoint."),
    relief(&[SlowUploads], |s| s.is_rocksdb() && !s.uploads_everything(), "Raise state.backend.rocksdb.checkpoint.transfer.thread.num if the storage has room, or lengthen execution.checkpointing.interval."),
    relief(&[SlowUploads], |s| s.is_rocksdb() && s.can_merge_files(), "If it is many small files, set execution.checkpointing.file-merging.enabled."),
    cure(&[TimeoutTooShort], ALWAYS, "Raise execution.checkpointing.timeout, so that the work is not thrown away."),
    cure(&[Growth], |s| s.is_sql(), "Set table.exec.state.ttl, or shorten it, so that old rows expire; or bound the query with a window or an interval join."),
    cure(&[Growth], |s| !s.is_sql(), "If that is not a window filling up, clear its state with timers, or give it a time to live; Flink 1 cannot restore existing state into one."),
    cure(&[WindowGrowth], ALWAYS, "A window that is filling needs nothing. If it does not shrink when the window ends, check that its watermark advances."),
    cure(&[StalledWatermark], |s| s.is_sql(), "Set table.exec.source.idle-timeout, so that an idle partition does not hold the watermark back."),
    cure(&[StalledWatermark], |s| !s.is_sql(), "Add withIdleness to the source's watermark strategy, so that an idle partition does not hold it back."),
    cure(&[NoWatermark], |s| s.is_sql(), "Check that the source table declares a WATERMARK. If it does, a partition is idle: set table.exec.source.idle-timeout."),
    cure(&[NoWatermark], |s| !s.is_sql(), "Check that the source has a watermark strategy. If it has, a partition is idle: add withIdleness to that strategy."),
    futile(&[StalledWatermark, NoWatermark], ALWAYS, "A time to live will not help."),

    // Tasks and machines.
    cure(&[SlowMachine], ALWAYS, "Check that host's disk, network, CPU and garbage collection, or replace the TaskManager."),
    cure(&[GarbageCollection], ALWAYS, "Give it more heap with taskmanager.memory.process.size, or find what fills the heap with a heap dump."),
    relief(&[GarbageCollection], |s| s.is_on_heap() && s.could_state_fill_a_heap(), "Setting {backend} to rocksdb moves keyed state off the heap; restore from a canonical savepoint then."),
    guess(&[Stuck, LongCall], ALWAYS, "Take a thread dump of its TaskManager to see what it waits for, and give that call a timeout."),
    guess(&[Stuck, LongCall], |s| s.is_sink(), "Check that the system that it writes to is up and answers."),
    guess(&[LongCall], |s| s.is_sql() && s.has_mini_batches(), "If it is a mini-batch, lower table.exec.mini-batch.size."),
    guess(&[HungUpload], ALWAYS, "Look at the AsyncOperations threads in a thread dump of its TaskManager, and check the storage that they wait for."),
    cure(&[OversizedAcknowledgement], ALWAYS, "Raise {framesize}, or lower {inline-threshold} so that less state travels in the acknowledgement."),
    futile(&[Stuck, OversizedAcknowledgement], ALWAYS, "A longer timeout will not help."),
    cure(&[SlowCommit], ALWAYS, "Make the commit quicker: look at the catalog or broker that it commits to, and for a table, at how many files and snapshots it has."),
    relief(&[SlowCommit], ALWAYS, "Meanwhile, set execution.checkpointing.min-pause to more than a commit takes."),
    cure(&[TimerBurst], |s| s.writes_out(), "Its results are written from inside the timers: write in larger batches, or speed up the system that it writes to."),
    cure(&[TimerBurst], |s| s.calls_out() && !s.writes_out(), "Take that call out of the timer or window function, and make it after this operator with async I/O."),
    cure(&[TimerBurst], ALWAYS, "Stagger the windows or timers, or do less in each firing by aggregating as records arrive."),
    relief(&[TimerBurst], |s| (s.is_sql() || s.mentions(&["cepoperator"])) && s.minor_version() >= 20 && s.config(|c| c.unaligned)
        && !s.is_on("execution.checkpointing.unaligned.interruptible-timers.enabled"),
        "Setting execution.checkpointing.unaligned.interruptible-timers.enabled lets barriers in between timers."),
    futile(&[SlowCommit, LongCall, SlowCoordinator], |s| !s.does(WritingState) && !s.does(ReadingState), "More parallelism and unaligned checkpoints will not help."),
    futile(&[TimerBurst], |s| s.config(|c| !c.unaligned), "Unaligned checkpoints alone will not help."),
    cure(&[SourceLock], |s| s.mentions(&["cdc", "debezium", "mysql", "postgres", "oracle", "sqlserver", "mongo"]),
        "A CDC source holds it for its whole first scan; set scan.incremental.snapshot.enabled, which checkpoints between chunks, and start it without its state."),
    cure(&[SourceLock], ALWAYS, "Have the source release the lock between records, or move to a connector with the new Source interface."),
    relief(&[SourceLock], ALWAYS, "Until then, raise execution.checkpointing.timeout and execution.checkpointing.tolerable-failed-checkpoints, so that it is not restarted."),
    cure(&[ClockSkew], ALWAYS, "Synchronise the clocks. Until then, start delays and the aligned timeout are wrong there."),

    // What the stacks show. A cure for the fault itself, above, goes first.
    cure(&[LongCall], |s| s.is_in(Occasion::MiniBatch), "Lower table.exec.mini-batch.size, as no barrier gets in while a mini-batch is finished."),
    cure(PER_RECORD, |s| s.is_in(Occasion::Timers) && !s.calls_out() && !s.writes_out(), "Do less in each timer or window, by aggregating as records arrive, or have fewer of them."),
    cure(IN_TASK, |s| s.does(AwaitingLock) && !s.is_own_doing() && s.writes_out(), "A connector holds such a lock while it flushes, so speed up the system that it writes to."),
    cure(IN_TASK, |s| s.does(AwaitingLock) && !s.is_own_doing() && !s.writes_out(), "The lock is a library's: call that less often, or give each subtask its own instance of it."),
    cure(IN_TASK, |s| s.does(Logging), "Stop logging or printing for each record: raise that logger's level, or count such events in a metric."),
    cure(IN_TASK, |s| s.does(MatchingText), "Compile the pattern once, and rewrite it so that it does not backtrack, as nested or leading .* does."),
    cure(IN_TASK, |s| s.does(AwaitingPool), "Enlarge that pool, or find what keeps its connections for so long."),
    cure(IN_TASK, |s| s.does(QueueFull), "Speed up the thread that empties that queue, or run more of them. A larger queue only puts the wait off."),
    cure(&[SlowSubtask], |s| s.calls_out(), "Its peers do not wait like that, so look at the server, shard or partition that this one talks to."),
    cure(PER_RECORD, |s| s.works_on_state() && s.mentions(&["slidingeventtimewindows", "slidingprocessingtimewindows"]),
        "Each record updates every sliding window that it falls in: slide in larger steps, or aggregate into tumbling windows of one step first."),
    cure(IN_TASK, |s| s.does(AwaitingCompaction), "Let Paimon's writer run further ahead with a higher num-sorted-run.stop-trigger, or set write-only and compact in a job of its own."),
    cure(IN_TASK, |s| s.does(AwaitingState), "Its state is slow to fetch: give ForSt more local cache with state.backend.forst.cache.size-based-limit, or read less state for each record."),
    cure(IN_TASK, |s| s.does(AwaitingLock) && s.is_own_doing(), "Do the slow work outside that lock, or give each subtask its own instance: a static lock is shared by all subtasks of a TaskManager."),
    cure(IN_TASK, |s| s.does(AsyncQueueFull) && !s.is_sql(), "Raise the capacity given to AsyncDataStream, if the service can take more calls at once, or make the calls quicker."),
    cure(IN_TASK, |s| s.does(AsyncQueueFull) && s.is_sql(), "Raise table.exec.async-lookup.buffer-capacity, if the service can take more calls at once, or cache the lookups."),
    cure(IN_TASK, |s| s.calls_out() && s.is_in_async_function(), "asyncInvoke runs in the task's thread and must not wait: start the call there, and complete the ResultFuture from a callback."),
    cure(&[Stuck, LongCall, HungUpload], |s| s.calls_out(), "Check that what it waits for is up and answers, and give that call a timeout."),
    cure(PER_RECORD, |s| s.calls_out() && s.does(Sleeping) && s.is_own_doing(), "If that sleep is a pause between retries, find out why the calls fail or are throttled. If it is a rate limit, raise or remove it."),
    cure(PER_RECORD, |s| s.calls_out() && s.does(Sleeping) && !s.is_own_doing(), "A library sleeps there, as it does between retries: look for errors or throttling in what it calls."),
    cure(PER_RECORD, |s| s.calls_out() && s.writes_out(), "Write in larger batches, or speed up the system that it writes to."),
    cure(PER_RECORD, |s| s.calls_out() && s.mentions(&["lookupjoin"]), "Cache its lookups with the connector's lookup.cache options, or make them asynchronous."),
    cure(PER_RECORD, |s| s.calls_out() && !s.writes_out() && !s.is_sql() && !s.is_in_async_function(), "Make the call with async I/O (AsyncDataStream), so that many run at once, or speed up the service that it waits for."),
    cure(PER_RECORD, |s| s.calls_out() && !s.writes_out() && s.is_sql() && !s.mentions(&["lookupjoin"]), "Speed up the service that it waits for, or cache its answers in that function."),
    cure(IN_TASK_OR_UPLOAD, |s| s.does(Kryo), "Give that type a serializer of Flink's own: make it a POJO, and keep collections in ListState or MapState. Setting pipeline.generic-types to false names the type; state that Kryo wrote does not restore into the new one."),
    cure(IN_TASK, |s| s.does(ReadingState) && s.is_sql(), "Each row reads the state of its key: join or group on a more selective key, and bound the state with table.exec.state.ttl."),
    cure(IN_TASK, |s| s.does(ReadingState) && !s.is_sql() && s.reading.is_some_and(|r| r.iterates), "Do not read a whole MapState, list or large value for each record: get entries by key, or keep the running result in a ValueState."),
    cure(IN_TASK, |s| s.does(ReadingState) && !s.is_rocksdb(), "Read less state for each record, or give the state backend more cache."),
    cure(IN_TASK, |s| s.does(ReadingState) && s.is_rocksdb(), "Give RocksDB more cache with taskmanager.memory.managed.fraction, and a local SSD under state.backend.rocksdb.localdir."),
    cure(IN_TASK, |s| s.only_does(WritingState) && s.is_rocksdb(), "RocksDB stalls writes when its flushes and compactions fall behind, which state.backend.rocksdb.metrics.stall-micros would confirm. Raise its memory (taskmanager.memory.managed.fraction) and state.backend.rocksdb.thread.num, and use a local SSD."),
    cure(IN_TASK, |s| s.does(WritingState), "Write smaller values for each record, or fewer."),
    cure(IN_TASK, |s| s.does(FlushingState) && s.is_rocksdb(), "Put state.backend.rocksdb.localdir on a quicker local disk, as RocksDB writes out its buffers for each checkpoint."),
    cure(IN_TASK, |s| s.does(UsingDisk), "Buffer what it reads or writes, or give it a quicker disk."),
    cure(PER_RECORD, |s| s.does(Serializing), "Serialize less for each record: keep values in state small, parse each record once, and drop unused fields early."),
    cure(&[SlowSerialization], |s| !s.does(Kryo), "Keep less in state, by aggregating as records arrive, or give the TaskManagers more CPU."),
    cure(&[SlowOperator, SlowSubtask, LongCall], |s| s.does(Computing), "Make that code cheaper, or cache what it works out."),
    cure(&[SlowOperator], |s| s.can_scale() && (s.calls_out() || s.does(AsyncQueueFull)), "More parallelism also helps, if that system can take more."),
    cure(&[SlowOperator], |s| s.can_scale() && (s.works_on_state() || s.does(Computing) || s.does(MatchingText)), "More parallelism also helps, with more CPU."),
    cure(&[Stuck], |s| s.does(Computing), "Look in that code for a loop that does not end, or for an input that it cannot cope with."),
    cure(&[LongCall], |s| s.does(Serializing), "Look for a very large record or value in state, and split it."),
    cure(&[HungUpload, Restoring], |s| s.reading.is_some() && !s.calls_out(), "Keep less in state, or give that TaskManager more CPU and a quicker disk."),
    cure(&[Restoring], |s| s.calls_out(), "Check that what it waits for is up and quick, and give that call a timeout."),
    cure(&[SlowCoordinator], |s| s.is_in(Occasion::Trigger), "Check how quickly the JobManager reaches the checkpoint storage, and ZooKeeper or Kubernetes."),
    cure(&[SlowCoordinator], |s| s.reading.is_some() && !s.is_in(Occasion::Trigger), "Move that call out of the coordinator's thread and its snapshotState; an enumerator can use callAsync."),
    futile(PER_RECORD, |s| s.does(AwaitingLock) && !s.writes_out(), "More slots on the same TaskManagers will not help."),
    futile(&[SlowSerialization], ALWAYS, "Faster storage will not help."),

    // The JobManager.
    cure(&[JobManagerCollects], ALWAYS, "Give it more heap with jobmanager.memory.process.size, or find what fills the heap with a heap dump."),
    guess(&[SlowCoordinator], ALWAYS, "Take a thread dump of the JobManager during a checkpoint, and move the slow call out of the coordinator's thread or its snapshotState."),
    cure(&[BusyJobManager], ALWAYS, "Check the JobManager's CPU and garbage collection, and raise jobmanager.memory.process.size if its heap is full."),
    cure(&[CoordinatorThrows], UNKNOWN_ERROR, "Fix or handle the exception in the coordinator's snapshotState; the JobManager's log has its stack trace."),
    cure(&[SlowFinalization], ALWAYS, "Check how quickly the JobManager can write to and delete from the checkpoint storage, and reach ZooKeeper or Kubernetes."),
    relief(&[SlowFinalization], ALWAYS, "If _metadata is large, lower {inline-threshold} and shrink any union state."),
    cure(&[NotTriggered], |s| !s.knows_the_error && s.minor_version() >= 19,
        "If execution.checkpointing.interval-during-backlog is set, checkpoints resume when the backlog ends; to have them sooner, set it to the normal interval."),
    cure(&[NotTriggered], UNKNOWN_ERROR, "Look for \"Failed to trigger\" in the JobManager's log, and check that it reaches ZooKeeper or Kubernetes and the storage."),

    // Errors and the job's state.
    cure(&[WriteErrors], UNKNOWN_ERROR, "Check that the checkpoint storage is up, and its permissions, space and throttling."),
    cure(&[MemoryStorage], UNKNOWN_ERROR, "Set {dir} to a shared file system, and {storage} to filesystem."),
    cure(&[SnapshotThrows], UNKNOWN_ERROR, "Fix or handle the exception in its snapshot call; the JobManager's log has the stack trace."),
    cure(&[RestartLoop, Restarted], UNKNOWN_ERROR, "Fix or handle that exception. Each restart replays from the last completed checkpoint."),
    cure(&[JobFailed], UNKNOWN_ERROR, "Fix the cause."),
    relief(&[JobFailed], |s| s.keeps_a_checkpoint() == Some(true), "Then resubmit it from the last completed checkpoint."),
    relief(&[JobFailed], |s| s.keeps_a_checkpoint() == Some(false),
        "Flink has deleted its checkpoints, so only a savepoint has its state. Set execution.checkpointing.externalized-checkpoint-retention before you resubmit it."),
    relief(&[JobFailed], |s| s.keeps_a_checkpoint().is_none(), "It is not known to have completed a checkpoint, so submit it again as you did before."),
    cure(&[FinishedTasks], |s| s.minor_version() >= 14, "Set {after-tasks-finish} to true, or keep those subtasks running."),
    cure(&[FinishedTasks], |s| s.minor_version() < 14, "Keep those subtasks running, or upgrade Flink to 1.15 or later."),
    cure(&[UnionState], ALWAYS, "Checkpoints resume once all its subtasks have finished. Keep them running until then, or replace the union state with ordinary list state."),
    cure(&[NoSlots], ALWAYS, "Start more TaskManagers, or lower the job's parallelism. If new ones do not come up, look at the cluster's quota and their logs."),
    guess(&[Restoring], ALWAYS, "Take a thread dump of its TaskManager to see whether it downloads state, replays in-flight data or waits in open()."),
    relief(&[Restoring], |s| !s.is_on("{local-recovery}"), "For later restarts, {local-recovery} saves downloading keyed state."),
    cure(&[Down], ALWAYS, "Check that the cluster has enough TaskManagers, and look in the JobManager's log for what it waits for."),
    cure(&[Disabled], ALWAYS, "Set execution.checkpointing.interval and resubmit it."),

    // What to do next without a cause, and about symptoms.
    guess(&[UnknownHold], ALWAYS, "Take thread dumps of its TaskManagers while a checkpoint is in progress."),
    cure(&[UnknownSlowness], ALWAYS, "Keep watching, and look at the heatmap and at the JobManager's load."),
    cure(&[UnknownFailures], ALWAYS, "Look these checkpoints up in the JobManager's log."),
    relief(&[CheckpointRestarts], ALWAYS, "Raise execution.checkpointing.tolerable-failed-checkpoints while you fix the cause."),
    relief(&[NoRecentSuccess], ALWAYS, "Alert on the age of the last completed checkpoint, not on the job's state."),
    relief(&[Overdue], ALWAYS, "Take thread dumps now, while it is still waiting."),
    relief(&[FailuresNearLimit], ALWAYS, "Fix the cause, or expect a restart."),
    relief(&[NearTimeout], ALWAYS, "Fix the cause; raise execution.checkpointing.timeout meanwhile."),
    relief(&[NearInterval], |s| !s.has_pause(), "Fix the cause; set execution.checkpointing.min-pause meanwhile."),
    relief(&[NearInterval], |s| s.has_pause(), "Fix the cause; lengthen execution.checkpointing.interval meanwhile."),
    relief(&[Spikes], ALWAYS, "Look for what recurs at those times, such as a window firing, compaction or garbage collection."),
    relief(&[Worsening], ALWAYS, "Look at what changed then: load, state size, or a deployment."),
    cure(&[DeletedOnCancel], ALWAYS, "Set execution.checkpointing.externalized-checkpoint-retention to RETAIN_ON_CANCELLATION."),
];
