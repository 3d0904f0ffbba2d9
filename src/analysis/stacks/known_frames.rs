//! The frames that say what a thread does, and on what occasion. A pattern is a part of a frame's name.

/// What a thread does at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Activity {
    Idle,
    /// What comes after it does not take its records.
    AwaitingBuffers,
    AsyncQueueFull,
    /// Flink 2's asynchronous state has too many requests open.
    AwaitingState,
    AwaitingCompaction,
    AwaitingLock,
    AwaitingSocket,
    /// Another thread does not take what it hands over.
    QueueFull,
    AwaitingPool,
    /// A future, a latch or a queue.
    AwaitingReply,
    Sleeping,
    UsingDisk,
    ReadingState,
    WritingState,
    FlushingState,
    Kryo,
    Serializing,
    Logging,
    MatchingText,
    Computing,
}

impl Activity {
    /// Completes "It was …".
    pub fn words(self) -> &'static str {
        match self {
            Self::Idle => "idle",
            Self::AwaitingBuffers => "waiting for network buffers",
            Self::AsyncQueueFull => "waiting on its full async queue",
            Self::AwaitingState => "waiting for its asynchronous state requests",
            Self::AwaitingCompaction => "waiting for its table's compaction",
            Self::AwaitingLock => "waiting for a lock",
            Self::AwaitingSocket => "waiting on a socket",
            Self::QueueFull => "waiting for room in a full queue",
            Self::AwaitingPool => "waiting for a pooled connection",
            Self::AwaitingReply => "waiting for a reply",
            Self::Sleeping => "sleeping",
            Self::UsingDisk => "waiting for a disk",
            Self::ReadingState => "reading RocksDB state",
            Self::WritingState => "writing RocksDB state",
            Self::FlushingState => "flushing RocksDB to disk",
            Self::Kryo => "serializing with Kryo",
            Self::Serializing => "serializing or parsing",
            Self::Logging => "logging",
            Self::MatchingText => "running a regular expression",
            Self::Computing => "computing",
        }
    }

    /// It waits for something outside the job.
    pub fn is_blocking_call(self) -> bool {
        matches!(self, Self::AwaitingSocket | Self::AwaitingReply | Self::Sleeping)
    }
}

/// Why Flink called the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Occasion {
    Records,
    Commit,
    Timers,
    MiniBatch,
    Flush,
    Snapshot,
    Restore,
    Upload,
    Trigger,
    Coordinator,
    Acknowledgement,
    Finalization,
}

impl Occasion {
    pub fn is_the_jobmanagers(self) -> bool {
        matches!(self, Self::Trigger | Self::Coordinator | Self::Acknowledgement | Self::Finalization)
    }

    /// Completes "as part of …".
    pub fn words(self) -> Option<&'static str> {
        Some(match self {
            Self::Records => return None,
            Self::Commit => "committing the previous checkpoint, in notifyCheckpointComplete",
            Self::Timers => "firing timers",
            Self::MiniBatch => "finishing a mini-batch",
            Self::Flush => "the flush before the barrier",
            Self::Snapshot => "its snapshot call",
            Self::Restore => "restoring its state or opening its operators",
            Self::Upload => "writing the snapshot",
            Self::Coordinator => "a coordinator's work, which its snapshotState has to wait for",
            Self::Trigger => "giving a checkpoint its id and its folder",
            Self::Acknowledgement => "taking an acknowledgement",
            Self::Finalization => "completing a checkpoint or deleting an old one",
        })
    }
}

/// Where in a stack a pattern counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Among Java's and the mailbox's frames at the top, or in the frame that called them.
    Top,
    /// The same, of a thread that waits.
    Wait,
    /// Above the job's own code.
    Callee,
    /// It never calls another operator, so all above it is its doing.
    Anywhere,
}

/// A thread that has one of these on top does not run.
pub const PARKED: &[&str] = &["Unsafe.park", "java.lang.Thread.sleep", "java.lang.Object.wait"];
pub const MAILBOX: &str = "org.apache.flink.streaming.runtime.tasks.mailbox.";

/// The first row that matches decides.
#[rustfmt::skip]
pub const ACTIVITIES: &[(Activity, Reach, &[&str])] = {
    use Activity::*;
    &[
        (Logging, Reach::Callee, &["org.apache.logging.", "org.apache.log4j.", "ch.qos.logback.", "java.util.logging.", "java.io.PrintStream.", "Throwable.printStackTrace"]),
        (AwaitingBuffers, Reach::Wait, &["network.buffer.LocalBufferPool.", "BufferWritingResultPartition."]),
        (AsyncQueueFull, Reach::Wait, &["AsyncWaitOperator.addToWorkQueue"]),
        (AwaitingState, Reach::Wait, &["AsyncExecutionController."]),
        (AwaitingCompaction, Reach::Wait, &["paimon.compact.CompactFutureManager."]),
        (Idle, Reach::Wait, &[
            "MailboxProcessor.processMailsWhenDefaultActionUnavailable", "ThreadPoolExecutor.getTask", "ForkJoinPool.awaitWork",
            // These wait for another thread, whose own stack says more.
            "OperatorSnapshotFinalizer.", "FutureUtils.runIfNotDoneAndGet", "RocksDBStateUploader.uploadFilesToCheckpointFs",
        ]),
        (AwaitingLock, Reach::Wait, &["ReentrantLock.lock", "ReentrantLock.tryLock", "ReadLock.lock", "WriteLock.lock", "StampedLock."]),
        (AwaitingSocket, Reach::Top, &[
            "sun.nio.ch.SocketDispatcher.", "sun.nio.ch.Net.", "NioSocketImpl.", "SocketChannelImpl.", "sun.nio.ch.EPoll",
            "sun.nio.ch.KQueue", "SocketInputStream.socketRead", "SocketOutputStream.socketWrite", "SocketImpl.socketConnect",
            "AddressImpl.lookupAllHostAddr", "HttpClientImpl.send",
        ]),
        (AwaitingPool, Reach::Wait, &["commons.pool2.", "com.zaxxer.hikari.", "org.apache.http.pool.", "core5.pool.", "druid.pool."]),
        (QueueFull, Reach::Wait, &["BlockingQueue.put", "BlockingQueue.offer", "BlockingDeque.put", "BlockingDeque.offer"]),
        (AwaitingReply, Reach::Wait, &["Future", "Latch.", "Queue.", "Semaphore.", "ConditionObject.", "Object.wait", "Promise", "Phaser."]),
        (Sleeping, Reach::Wait, &["java.lang.Thread.sleep", "LockSupport.parkNanos"]),
        (AwaitingReply, Reach::Wait, &["Unsafe.park"]),
        (UsingDisk, Reach::Top, &[
            "FileDispatcherImpl.", "java.io.FileOutputStream.", "java.io.FileInputStream.", "java.io.RandomAccessFile.",
            "java.io.FileDescriptor.sync", "UnixNativeDispatcher.",
        ]),
        (FlushingState, Reach::Top, &["db.Checkpoint.createCheckpoint", "db.RocksDB.flush"]),
        (WritingState, Reach::Top, &["db.RocksDB.put", "db.RocksDB.write", "db.RocksDB.merge", "db.RocksDB.delete", "db.WriteBatch."]),
        (ReadingState, Reach::Top, &["org.rocksdb.", "org.forstdb."]),
        (Kryo, Reach::Anywhere, &["kryo.KryoSerializer.", "com.esotericsoftware.kryo.Kryo."]),
        (ReadingState, Reach::Callee, &["RocksDBMapState$", "RocksDBValueState.value", "RocksDBMapState.get", "RocksDBListState.get", "ListDelimitedSerializer.deserializeList"]),
        (Serializing, Reach::Callee, &[
            "Serializer.serialize", "Serializer.deserialize", "Serializer.copy", "com.fasterxml.jackson.", "com.google.gson.",
            "com.alibaba.fastjson", "org.json.", "org.apache.avro.", "com.google.protobuf.", "java.io.ObjectOutputStream.",
            "java.io.ObjectInputStream.",
        ]),
        (MatchingText, Reach::Callee, &["java.util.regex."]),
    ]
};

/// The innermost frame that matches decides.
#[rustfmt::skip]
pub const OCCASIONS: &[(Occasion, &[&str])] = {
    use Occasion::*;
    &[
        (Commit, &["StreamOperatorWrapper.notifyCheckpointComplete", "CommitterOperator.notifyCheckpointComplete", "StreamTask.notifyCheckpointComplete"]),
        (Timers, &["InternalTimerServiceImpl.advanceWatermark", "InternalTimerServiceImpl.tryAdvanceWatermark", "InternalTimerServiceImpl.onProcessingTime"]),
        (MiniBatch, &["BundleOperator.finishBundle", "MiniBatchStreamingJoinOperator.finishBundle"]),
        (Flush, &[".prepareSnapshotPreBarrier"]),
        (Snapshot, &["StreamOperatorStateHandler.snapshotState", "OperatorChain.snapshotState", "takeSnapshotSync"]),
        (Restore, &["StreamTask.restoreInternal", "initializeStateAndOpenOperators"]),
        (Upload, &["AsyncCheckpointRunnable.", "RocksDBStateUploader.", "AsyncSnapshotCallable."]),
        (Coordinator, &["source.coordinator.SourceCoordinator.", ".checkpointCoordinator", "OperatorCoordinatorHolder.", "WriteOperatorCoordinator.", "MasterHooks."]),
        (Finalization, &[
            "PendingCheckpoint.finalizeCheckpoint", "CheckpointCoordinator.completePendingCheckpoint", "CheckpointsCleaner.",
            "CompletedCheckpointStore.",
        ]),
        (Trigger, &["CheckpointIDCounter.", "initializeLocationForCheckpoint", "initializeBaseLocationsForCheckpoint"]),
        (Acknowledgement, &["CheckpointCoordinator.receiveAcknowledgeMessage"]),
    ]
};

/// Where one operator of a chain hands a record to the next. What lies below is not the caller of what lies above.
pub const OPERATOR_ENTRIES: &[&str] =
    &[".processElement", "Operator.processWatermark", "Operator.onEventTime", "Operator.onProcessingTime"];

/// A class with one of these in its name, inside an operator, writes to another system.
pub const WRITERS: &[&str] = &["Sink", "Writer.", "WriteOperator", "WriteFunction", "OutputFormat"];

/// Without a frame of the job's own, one of these says the most.
pub const CONNECTORS: &[&str] = &[
    "org.apache.flink.connector.",
    "org.apache.flink.streaming.connectors.",
    "org.apache.flink.cdc.",
    "org.apache.iceberg.",
    "org.apache.paimon.",
    "org.apache.hudi.",
    "org.apache.doris.",
    "io.delta.",
    "com.starrocks.",
    "com.ververica.cdc.",
];
