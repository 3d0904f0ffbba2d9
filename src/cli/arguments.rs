use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand};

use super::access::Access;
use super::generate::Generated;
use crate::gui::{MIN_WINDOW_POINTS, Tab};
use crate::model::Timestamp;
use crate::report::{ExportFormat, ReportFormat};

const SOURCE_HELP: &str = "A Flink URL, a saved connection's name, a snapshot or a Flink job archive";

/// Shows where Apache Flink checkpoints spend their time.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub window: WindowArguments,
}

impl Arguments {
    pub fn access(&self) -> &Access {
        match &self.command {
            Some(
                Command::Snapshot { access, .. }
                | Command::Record { access, .. }
                | Command::Check { access, .. }
                | Command::Compare { access, .. }
                | Command::Export { access, .. },
            ) => access,
            None => &self.window.access,
        }
    }
}

#[derive(Args)]
pub struct WindowArguments {
    #[arg(help = SOURCE_HELP)]
    pub source: Option<String>,
    /// A second source, to compare the first with
    pub after: Option<String>,
    /// Open built-in real recordings: a hot key, and a job before and after going unaligned
    #[arg(long, conflicts_with_all = ["source", "job"])]
    pub demo: bool,
    /// The view to open
    #[arg(long, value_name = "NAME", value_enum, conflicts_with = "after")]
    pub view: Option<Tab>,
    /// Save the window as a PNG once all that it shows has loaded, and exit
    #[arg(long, value_name = "FILE.png", value_parser = parse_picture)]
    pub screenshot: Option<PathBuf>,
    /// The window's size in points, instead of the one it was left in
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    pub size: Option<[f32; 2]>,
    /// Print the man page or a shell's completions, and exit
    #[arg(long, value_name = "WHAT", value_enum, exclusive = true)]
    pub generate: Option<Generated>,
    #[command(flatten)]
    pub access: Access,
}

#[derive(Subcommand)]
pub enum Command {
    /// Save what the source holds now
    Snapshot {
        #[arg(help = SOURCE_HELP)]
        source: String,
        /// The snapshot to write, by custom named *.barrierscope
        #[arg(short, long, value_name = "FILE", value_parser = parse_output)]
        output: PathBuf,
        /// Replace FILE if it exists
        #[arg(long)]
        force: bool,
        /// Only checkpoints triggered from this time on, such as 2027-01-02T12:00Z
        #[arg(long, value_name = "TIME", value_parser = parse_time)]
        from: Option<Timestamp>,
        /// Only checkpoints triggered up to this time
        #[arg(long, value_name = "TIME", value_parser = parse_time)]
        until: Option<Timestamp>,
        /// A note to keep with it
        #[arg(long, value_name = "TEXT")]
        note: Option<String>,
        #[command(flatten)]
        access: Access,
    },
    /// Keep recording a job, with no window, until Ctrl-C
    Record {
        /// A Flink URL, or a saved connection's name
        source: String,
        /// The recording to write. If it exists and is of this job, it is continued
        #[arg(short, long, value_name = "FILE", value_parser = parse_output)]
        output: PathBuf,
        /// End after this long, such as 90s, 30m, 2h or 7d
        #[arg(long, value_parser = parse_duration)]
        duration: Option<Duration>,
        #[command(flatten)]
        access: Access,
    },
    /// Name the cause of slow or failing checkpoints. Exits 0 if healthy, 1 if unhealthy, and 2 if it cannot tell
    Check {
        #[arg(help = SOURCE_HELP)]
        source: String,
        #[arg(long, value_enum, default_value = "text")]
        format: ReportFormat,
        #[command(flatten)]
        access: Access,
    },
    /// Say whether a change helped. Exits 1 if it made checkpoints worse
    Compare {
        #[arg(help = SOURCE_HELP)]
        before: String,
        /// The same, after the change
        after: String,
        #[arg(long, value_enum, default_value = "text")]
        format: ReportFormat,
        #[command(flatten)]
        access: Access,
    },
    /// Write one row per subtask per checkpoint to standard output
    Export {
        #[arg(help = SOURCE_HELP)]
        source: String,
        #[arg(long, value_enum, default_value = "csv")]
        format: ExportFormat,
        #[command(flatten)]
        access: Access,
    },
}

/// A screenshot replaces its file, which must not be a snapshot named by a slip.
fn parse_picture(text: &str) -> Result<PathBuf, &'static str> {
    text.to_lowercase().ends_with(".png").then(|| text.into()).ok_or("its name must end in .png")
}

fn parse_output(text: &str) -> Result<PathBuf, &'static str> {
    (text != "-").then(|| text.into()).ok_or("a snapshot is a database, and cannot go to standard output")
}

fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    let span = text.trim().to_lowercase().parse::<jiff::Span>().ok();
    let duration = span.and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok());
    let positive = duration.filter(|duration| duration.is_positive()).map(|duration| duration.unsigned_abs());
    positive.ok_or("write it with a unit, as 90s, 30m, 2h or 7d")
}

/// A time with no zone could be local or the cluster's.
fn parse_time(text: &str) -> Result<Timestamp, &'static str> {
    let time = text.trim().parse::<jiff::Timestamp>();
    time.map(|time| Timestamp(time.as_millisecond()))
        .map_err(|_| "write it with its zone, as 2027-01-02T12:00Z or 2027-01-02T20:00+08:00")
}

fn parse_size(text: &str) -> Result<[f32; 2], &'static str> {
    let side = |text: &str, n: usize| {
        text.parse::<f32>().ok().filter(|points| (MIN_WINDOW_POINTS[n]..=8_000.0).contains(points))
    };
    let sides = text.split_once(['x', 'X', '×']).and_then(|(width, height)| Some([side(width, 0)?, side(height, 1)?]));
    sides.ok_or("write it as 1280x720, from 900x620 to 8000x8000")
}
