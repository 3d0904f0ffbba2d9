//! The commands of the menu, the keys and the palette.

use eframe::egui::{Context, Key, KeyboardShortcut, Modifiers, PointerButton};

use super::{ActionKind, Tab};

/// A command that needs no argument. Each has its label, help and key here and nowhere else.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MenuCommand {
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
    ToggleSidebar,
    Back,
    Forward,
    GoTo,
    OnCluster(ActionKind),
    OpenDemo,
    RecordingOptions,
    ListKeys,
}

impl MenuCommand {
    /// Each under its heading in the menu.
    pub fn menus() -> [(&'static str, Vec<Self>); 5] {
        [
            (
                "File",
                vec![Self::AddConnection, Self::OpenFile, Self::OpenDemo, Self::SaveSnapshot, Self::RecordingOptions],
            ),
            ("Report", vec![Self::Compare, Self::PinBaseline, Self::CopyReport, Self::ExportReport]),
            ("Go", [Self::GoTo, Self::Back, Self::Forward].into_iter().chain(Tab::ALL.map(Self::ShowTab)).collect()),
            (
                "View",
                vec![
                    Self::Older,
                    Self::Newer,
                    Self::FollowLatest,
                    Self::Fit,
                    Self::Filter,
                    Self::ToggleSidebar,
                    Self::ListKeys,
                ],
            ),
            ("Actions", ActionKind::ALL.map(Self::OnCluster).into()),
        ]
    }

    pub fn all() -> impl Iterator<Item = Self> {
        Self::menus().into_iter().flat_map(|(_, actions)| actions)
    }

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
            Self::ShowTab(Tab::Configuration) => {
                ("Configuration", "Show the job's and the cluster's settings", plain, &[Key::Num8])
            }
            Self::ShowTab(Tab::Graph) => {
                ("Graph", "Show the job graph and each operator's subtasks", plain, &[Key::Num4])
            }
            Self::ShowTab(Tab::Exceptions) => ("Exceptions", "Show the exceptions by root cause", plain, &[Key::Num5]),
            Self::ShowTab(Tab::TaskManagers) => {
                ("TaskManagers", "Show the TaskManagers' metrics, logs and threads", plain, &[Key::Num6])
            }
            Self::ShowTab(Tab::JobManager) => {
                ("JobManager", "Show the JobManager's metrics, logs and threads", plain, &[Key::Num7])
            }
            Self::Back => ("Back", "Go back", Modifiers::ALT, &[Key::ArrowLeft]),
            Self::Forward => ("Forward", "Go forward", Modifiers::ALT, &[Key::ArrowRight]),
            Self::GoTo => ("Go to…", "Jump to an operator, a machine or a command by name", control, &[Key::K]),
            Self::OpenDemo => (
                "Try the demo",
                "Open real recordings of a hot key, and of a switch to unaligned checkpoints",
                plain,
                &[],
            ),
            Self::OnCluster(ActionKind::Checkpoint) => {
                ("Trigger a checkpoint…", "Ask Flink for a checkpoint now", plain, &[])
            }
            Self::OnCluster(ActionKind::Savepoint) => {
                ("Take a savepoint…", "Save the job's state, and let it go on", plain, &[])
            }
            Self::OnCluster(ActionKind::Stop) => {
                ("Stop with a savepoint…", "Save the job's state, and end it", plain, &[])
            }
            Self::OnCluster(ActionKind::Cancel) => {
                ("Cancel the job…", "End the job without saving its state", plain, &[])
            }
            Self::OnCluster(ActionKind::Submit) => ("Submit a JAR…", "Start a job on this cluster", plain, &[]),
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
            Self::FollowLatest => ("Follow latest", "Show each new checkpoint as it comes", plain, &[Key::L]),
            Self::Fit => ("Fit", "Fit the timeline or the graph to the window", plain, &[Key::F]),
            Self::Filter => ("Filter", "Filter or search what is shown", plain, &[Key::Slash]),
            Self::RecordingOptions => {
                ("Recording options…", "Set the size cap of recordings, and notifications", control, &[Key::R])
            }
            Self::ToggleSidebar => ("Sidebar", "Show or hide the sidebar", plain, &[Key::S]),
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
        if self.shortcuts().next().is_none() {
            self.help().to_owned()
        } else {
            format!("{} ({})", self.help(), self.keys(ctx))
        }
    }

    /// Keys without Ctrl belong to the widget that has the focus, if one has.
    pub fn pressed(ctx: &Context) -> Vec<Self> {
        let is_typing = ctx.egui_wants_keyboard_input();
        let was_pressed = |shortcut: KeyboardShortcut| {
            (shortcut.modifiers.command || !is_typing) && ctx.input_mut(|input| input.consume_shortcut(&shortcut))
        };
        let buttons = [(Self::Back, PointerButton::Extra1), (Self::Forward, PointerButton::Extra2)];
        let by_mouse = |action: Self| {
            buttons
                .iter()
                .any(|&(own, button)| own == action && ctx.input(|input| input.pointer.button_pressed(button)))
        };
        Self::all().filter(|&action| by_mouse(action) || action.shortcuts().any(was_pressed)).collect()
    }
}
