//! The command line.

mod access;
mod arguments;
mod generate;
mod logging;
mod meter;
mod narrator;
mod record;
mod signals;

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{Parser, Subcommand};

use self::access::Access;
use self::arguments::{Arguments, Command, WindowArguments};
use self::meter::with_meter;
use self::signals::cancel_on_signal;
use crate::analysis::compare::{self, Side, compare};
use crate::analysis::diagnosis::Verdict;
use crate::analysis::events::gaps;
use crate::flink::Client;
use crate::gui::{self, Launch, Opening};
use crate::model::{Millis, Timestamp, counted};
use crate::report::{ComparisonReport, ExportError, ReportFormat, check, check_live, export, printable};
use crate::store::{self, Overwrite, Progress, Recording, Selection, SettingsFile};
use crate::watch::{Depth, OnWait, Source, open_recording, read_live_with, sampled_traffic};

const BAD_NEWS: u8 = 1;
const FAILURE: u8 = 2;
const LOG_FILE: &str = "barrierscope.log";

pub fn run() -> ExitCode {
    let arguments = Arguments::parse();
    logging::start(SettingsFile::of_user().recordings_folder.with_file_name(LOG_FILE), arguments.access().verbose);
    let outcome = match arguments.command {
        Some(command) => run_command(command),
        None => open_window(arguments.window).map(|()| ExitCode::SUCCESS),
    };
    outcome.unwrap_or_else(|error| {
        tell(&format!("barrierscope: {error}{}", access::helpful_flags(&error)));
        ExitCode::from(FAILURE)
    })
}

fn run_command(command: Command) -> Result<ExitCode> {
    match command {
        Command::Snapshot { source, output, force, from, until, note, access } => {
            let recording = read(&source, &access, Depth::Everything)?;
            let range = from.or(until).map(|_| from.unwrap_or_default()..=until.unwrap_or(Timestamp(i64::MAX)));
            let (selection, overwrite) =
                (Selection { range, note }, if force { Overwrite::Replace } else { Overwrite::Refuse });
            with_meter("Saving", |progress| {
                cancel_on_signal(progress)?;
                anyhow::Ok(store::save(|| &recording, &output, overwrite, &selection, progress)?)
            })?;
            let mut job = recording.job();
            job.checkpoints.retain(|checkpoint| selection.includes(checkpoint.key));
            tell(&format!(
                "Saved {} of {} to {}",
                counted(job.checkpoints.len(), "checkpoint"),
                job.name,
                output.display()
            ));
            job.unread.iter().for_each(|unread| tell(&unread.describe()));
        }
        Command::Record { source, output, duration, access } => {
            let Source::Cluster { target, .. } = access.source(&source)? else {
                bail!("Only a cluster can be recorded, and {source} names a file. To copy a file, use snapshot.");
            };
            on_runtime(record::record(Client::new(*target), access.job.as_deref(), &output, duration))?;
        }
        Command::Check { source, format, access } => {
            let check = match access.source(&source)? {
                Source::Cluster { .. } if !access.stacks => check_live,
                _ => check,
            };
            let (diagnosis, report) = check(&read(&source, &access, Depth::Diagnosis)?, format)?;
            print(&report)?;
            return Ok(ExitCode::from(match diagnosis.verdict {
                Verdict::Healthy => 0,
                Verdict::Unhealthy => BAD_NEWS,
                Verdict::Unknown => FAILURE,
            }));
        }
        Command::Compare { before, after, format, access } => {
            let side = |source: &str| {
                // Throughput and backpressure matter also on a side that is well.
                let recording = read(source, &access, Depth::Everything)?;
                let side = Side::new(&recording.job(), None);
                let traffic = sampled_traffic(&recording, &side)?;
                anyhow::Ok((side.with_traffic(traffic), recording))
            };
            // Two clusters are read in turn, because each has a runtime, and both may need the one tunnel.
            let (before, after) = match (access.source(&before)?, access.source(&after)?) {
                (Source::File(_), Source::File(_)) => rayon::join(|| side(&before), || side(&after)),
                _ => (side(&before), side(&after)),
            };
            let (before, after) = (before?, after?);
            let (sides, recordings) = ([before.0, after.0], [before.1, after.1]);
            let comparison = compare(sides.each_ref());
            let [before, after] = [0, 1].map(|n| {
                let typical = sides[n].typical().filter(|_| format == ReportFormat::Html);
                typical.map(|checkpoint| recordings[n].detail(checkpoint.key)).transpose()
            });
            let timelines = [before?, after?];
            print(
                &ComparisonReport {
                    comparison: &comparison,
                    sides: sides.each_ref(),
                    timelines: timelines.each_ref().map(Option::as_ref),
                }
                .render(format),
            )?;
            if comparison.verdict == compare::Verdict::Worse {
                return Ok(ExitCode::from(BAD_NEWS));
            }
        }
        Command::Export { source, format, access } => {
            let recording = read(&source, &access, Depth::Checkpoints)?;
            let job = recording.job();
            gaps(&job).iter().for_each(|gap| tell(&format!("{}.", gap.describe())));
            let of_rows = job.unread.iter().filter(|unread| unread.is_of_subtasks());
            of_rows.for_each(|unread| tell(&unread.describe()));
            let write = |progress: &Progress| export(&recording, format, &mut io::stdout().lock(), progress);
            // On one terminal, the rows and the meter would garble each other.
            match if io::stdout().is_terminal() { write(&Progress::default()) } else { with_meter("Exporting", write) }
            {
                // The reader has all that it wants, as with `| head`.
                Err(ExportError::Write(error)) if error.kind() == io::ErrorKind::BrokenPipe => {}
                Err(error) => return Err(error.into()),
                Ok(incomplete) if incomplete.is_empty() => {}
                Ok(incomplete) => {
                    let ids: Vec<String> = incomplete.iter().map(i64::to_string).collect();
                    tell(&format!("Rows that Flink did not give are left out, in checkpoint {}.", ids.join(", ")));
                }
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn read(source: &str, access: &Access, depth: Depth) -> Result<Recording> {
    match access.source(source)? {
        Source::File(path) => {
            Ok(with_meter("Reading", |progress| open_recording(&path, access.job.as_deref(), progress))?)
        }
        Source::Cluster { target, .. } => {
            let on_wait: OnWait = |wait: Option<Millis>| {
                let when = wait.map(|wait| format!(", in about {wait}")).unwrap_or_default();
                tell(&format!("Waiting for a checkpoint's slow phase, to take the stacks then{when}."));
            };
            on_runtime(async {
                Ok(read_live_with(Client::new(*target), access.job.as_deref(), depth, access.stacks.then_some(on_wait))
                    .await?)
            })
        }
    }
}

fn on_runtime<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(work);
    // A name lookup that timed out may still be running.
    runtime.shutdown_background();
    outcome
}

fn open_window(arguments: WindowArguments) -> Result<()> {
    if let Some(generated) = arguments.generate {
        return Ok(print(&generated.text()?)?);
    }
    if let (Some(name), Some(_)) = (&arguments.source, &arguments.after)
        && Command::has_subcommand(name)
    {
        bail!("Put the command first, and its options after it: barrierscope {name} SOURCE …");
    }
    let parse_source = |text: &str| arguments.access.source(text);
    let opening = match (&arguments.source, &arguments.after) {
        (Some(before), Some(after)) => Opening::Comparison([parse_source(before)?, parse_source(after)?]),
        (Some(source), None) => Opening::Source(parse_source(source)?),
        (None, _) if arguments.demo => Opening::Demo,
        (None, _) => Opening::Nothing,
    };
    let launch = Launch {
        opening,
        wanted_job: arguments.access.job,
        tab: arguments.view,
        settings_file: SettingsFile::of_user(),
        screenshot: arguments.screenshot,
    };
    gui::run(launch, arguments.size)
}

/// A reader that has left, as with `| head`, has all that it wants.
fn print(report: &str) -> Result<(), ExportError> {
    io::stdout()
        .write_all(report.as_bytes())
        .or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error.into()) })
}

fn tell(message: &str) {
    // With standard error closed there is nobody to tell.
    let _ = writeln!(io::stderr(), "{}", printable(message));
}
