//! What the user can ask for. The result of background work is no command: it goes to whoever asked for the work.

use std::path::PathBuf;

use super::{
    ConnectionCommand, ConnectionId, Destination, JobCommand, JobKey, MenuCommand, NavigationCommand, Notice,
    PreferenceCommand,
};
use crate::store::{Overwrite, Progress, RecordingFile, SNAPSHOT_EXTENSION, Selection};

pub enum Command {
    Menu(MenuCommand),
    Connection(ConnectionCommand),
    Job(JobCommand),
    Navigation(NavigationCommand),
    Preference(PreferenceCommand),
    Dialog(DialogCommand),
    DeleteRecording(RecordingFile),
    SaveSnapshot(JobKey, PathBuf, Overwrite, Selection, Progress),
    /// Of the page that is shown.
    SaveReport(PathBuf, Overwrite),
    Notify(Notice),
    DismissNotice,
}

macro_rules! wrap_in_command {
    ($($variant:ident($inner:ty)),*) => {$(
        impl From<$inner> for Command {
            fn from(command: $inner) -> Self {
                Self::$variant(command)
            }
        }
    )*};
}

wrap_in_command!(Menu(MenuCommand), Connection(ConnectionCommand), Job(JobCommand), Navigation(NavigationCommand));
wrap_in_command!(Preference(PreferenceCommand), Dialog(DialogCommand), Notify(Notice));

/// Gathered while a frame is drawn, and applied after it.
#[derive(Default)]
pub struct Commands(pub Vec<Command>);

impl Commands {
    pub fn push(&mut self, command: impl Into<Command>) {
        self.0.push(command.into());
    }

    pub fn close_dialog_and<C: Into<Command>>(&mut self, command: C) {
        self.0.extend([DialogCommand::Close.into(), command.into()]);
    }

    pub fn extend(&mut self, commands: impl IntoIterator<Item: Into<Command>>) {
        self.0.extend(commands.into_iter().map(Into::into));
    }
}

pub enum DialogCommand {
    EditConnection(ConnectionId),
    OfferToAllowActions(ConnectionId),
    AskToRemoveConnection(ConnectionId),
    /// With the savepoint's path.
    SubmitFrom(String),
    AskForFile(FilePurpose),
    AskToDeleteRecording(RecordingFile),
    /// With a question and its explanation for each JVM that would be stopped for long.
    AskToDumpThreads(Vec<(String, String)>),
    Close,
}

pub enum FilePurpose {
    Open(Destination),
    Save(JobKey),
    /// Of the page that is shown.
    Report,
}

impl FilePurpose {
    /// The extension that the file to write usually has.
    pub fn writes(&self) -> Option<&'static str> {
        match self {
            Self::Open(_) => None,
            Self::Save(_) => Some(SNAPSHOT_EXTENSION),
            Self::Report => Some("html"),
        }
    }
}
