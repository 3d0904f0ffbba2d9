//! Everything that a view or a background task can ask the app to do.

use std::path::PathBuf;

use eframe::egui::{Context, Key, KeyboardShortcut, Modifiers};

use super::connections::ConnectionId;
use super::dialogs::{ConnectionEdit, FilePurpose};
use super::session::SessionKey;
use super::views::notice::Notice;
use crate::analysis::diagnosis::Place;
use crate::flink::{self, Secrets, Target};
use crate::model::{CheckpointKey, TimeRange};
use crate::store::{self, Overwrite, Progress, Selection, Shelved, ThemeChoice};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Tab {
    #[default]
    Checkpoints,
    Summary,
    Heatmap,
    Configuration,
}

impl Tab {
    pub const ALL: [Self; 4] = [Self::Checkpoints, Self::Summary, Self::Heatmap, Self::Configuration];
}

/// Where a job is shown once it is open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    OwnPage,
    /// 0 is before, and 1 after.
    CompareSide(usize),
}

pub enum Command {
    Do(Action),
    Open(SessionKey, Destination),
    Close(SessionKey),
    Pin(CheckpointKey),
    /// Pins the checkpoint, and brings the place into view on its timeline.
    Reveal(CheckpointKey, Place),
    OpenDemo,
    ShowComparison([SessionKey; 2]),
    /// Two stretches of the job that is shown.
    CompareStretches([TimeRange; 2]),
    SwapSides,

    ShowConnection(ConnectionId),
    EditConnection(ConnectionId),
    SecretsLoaded(ConnectionId, Result<Secrets, flink::Error>),
    TestConnection(Box<Target>),
    ConnectionTested(Box<Target>, Result<String, flink::Error>),
    SaveConnection(Box<ConnectionEdit>),
    /// With the keyring's entry, which is empty when there was nothing to store.
    SecretsStored(ConnectionId, Result<String, flink::Error>),
    AskToRemoveConnection(ConnectionId),
    RemoveConnection(ConnectionId),

    AskForFile(FilePurpose),
    Browse,
    /// `None` when the system has no file dialog, or the user cancelled it.
    Browsed(Option<PathBuf>),
    OpenFile(PathBuf, Destination),
    Save(SessionKey, PathBuf, Overwrite, Selection, Progress),
    Saved(SessionKey, Result<PathBuf, store::Error>),
    SaveReport(PathBuf, Overwrite),
    ReportSaved(Result<PathBuf, store::Error>),

    AskToDeleteRecording(Shelved),
    DeleteRecording(Shelved),
    RecordingsChanged(Result<(), store::Error>),
    SetRecordingOptions {
        cap_mib: u64,
        notifies: bool,
    },

    Copy(String),
    SetUtc(bool),
    SetTheme(ThemeChoice),
    Notify(Notice),
    DismissNotice,
    CloseDialog,
}

/// A command that needs no argument. Each has its label, help and key here and nowhere else.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    AddConnection,
    OpenFile,
    SaveSnapshot,
    Compare,
    PinBaseline,
    CopyReport,
    ExportReport,
    ShowTab(Tab),
    Older,
    Newer,
    FollowLatest,
    Fit,
    Filter,
    RecordingOptions,
    ListKeys,
}

impl Action {
    pub const ALL: [Self; 18] = [
        Self::AddConnection,
        Self::OpenFile,
        Self::SaveSnapshot,
        Self::Compare,
        Self::PinBaseline,
        Self::CopyReport,
        Self::ExportReport,
        Self::ShowTab(Tab::Checkpoints),
        Self::ShowTab(Tab::Summary),
        Self::ShowTab(Tab::Heatmap),
        Self::ShowTab(Tab::Configuration),
        Self::Older,
        Self::Newer,
        Self::FollowLatest,
        Self::Fit,
        Self::Filter,
        Self::RecordingOptions,
        Self::ListKeys,
    ];

    fn describe(self) -> (&'static str, &'static str, Modifiers, &'static [Key]) {
        let (control, plain) = (Modifiers::COMMAND, Modifiers::NONE);
        match self {
            Self::AddConnection => {
                ("Add connection…", "Connect to a JobManager or a HistoryServer", control, &[Key::N])
            }
            Self::OpenFile => ("Open file…", "Open a snapshot or a Flink job archive", control, &[Key::O]),
            Self::SaveSnapshot => ("Save snapshot…", "Save everything seen of this job to a file", control, &[Key::S]),
            Self::Compare => ("Compare…", "Compare before and after a change", control, &[Key::D]),
            Self::ShowTab(Tab::Checkpoints) => {
                ("Checkpoints", "Show the history and the timeline", plain, &[Key::Num1])
            }
            Self::ShowTab(Tab::Summary) => ("Summary", "Show statistics and trends", plain, &[Key::Num2]),
            Self::ShowTab(Tab::Configuration) => ("Configuration", "Show the checkpoint settings", plain, &[Key::Num4]),
            Self::ShowTab(Tab::Heatmap) => {
                ("Heatmap", "Show subtasks or TaskManagers against checkpoints", plain, &[Key::Num3])
            }
            Self::PinBaseline => {
                ("Pin as baseline", "Compare the checkpoints still to come with these", control, &[Key::B])
            }
            Self::CopyReport => {
                ("Copy as Markdown", "Copy the findings or the comparison, for a ticket or a chat", control, &[Key::M])
            }
            Self::ExportReport => {
                ("Export report…", "Save the findings or the comparison as a page", control, &[Key::E])
            }
            Self::Older => ("Older", "Show the checkpoint before this one", plain, &[Key::ArrowLeft, Key::ArrowDown]),
            Self::Newer => ("Newer", "Show the checkpoint after this one", plain, &[Key::ArrowRight, Key::ArrowUp]),
            Self::FollowLatest => {
                ("Follow latest", "Let go of this checkpoint and follow the latest", plain, &[Key::L])
            }
            Self::Fit => ("Fit", "Fit the timeline to the window", plain, &[Key::F]),
            Self::Filter => ("Filter", "Filter the timeline, or search the jobs", plain, &[Key::Slash]),
            Self::RecordingOptions => {
                ("Recording options…", "Set the size cap of recordings, and notifications", control, &[Key::R])
            }
            Self::ListKeys => ("Keys", "List the keys", plain, &[Key::Questionmark]),
        }
    }

    pub fn label(self) -> &'static str {
        self.describe().0
    }

    pub fn help(self) -> &'static str {
        self.describe().1
    }

    fn shortcuts(self) -> impl Iterator<Item = KeyboardShortcut> {
        let (_, _, modifiers, keys) = self.describe();
        keys.iter().map(move |&key| KeyboardShortcut::new(modifiers, key))
    }

    /// "Ctrl+S"
    pub fn keys(self, ctx: &Context) -> String {
        let name = |shortcut: KeyboardShortcut| match shortcut.logical_key {
            key @ (Key::Slash | Key::Questionmark) => key.symbol_or_name().to_owned(),
            _ => ctx.format_shortcut(&shortcut),
        };
        self.shortcuts().map(name).collect::<Vec<String>>().join(" or ")
    }

    pub fn tooltip(self, ctx: &Context) -> String {
        format!("{} ({})", self.help(), self.keys(ctx))
    }

    /// Keys with no modifier belong to the widget that has the focus, if one has.
    pub fn pressed(ctx: &Context) -> Vec<Self> {
        let is_typing = ctx.egui_wants_keyboard_input();
        let was_pressed = |shortcut: KeyboardShortcut| {
            !(is_typing && shortcut.modifiers.is_none()) && ctx.input_mut(|input| input.consume_shortcut(&shortcut))
        };
        Self::ALL.into_iter().filter(|action| action.shortcuts().any(was_pressed)).collect()
    }
}
