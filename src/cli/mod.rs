//! The command line.

mod arguments;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, anyhow, bail};
use clap::{Parser, Subcommand};

use self::arguments::{Access, Arguments, Command, WindowArguments};
use crate::analysis::compare::{self, Side, compare};
use crate::analysis::diagnosis::Verdict;
use crate::flink::Header;
use crate::gui::{self, Launch, Opening};
use crate::model::counted;
use crate::report::{ComparisonReport, ExportError, ReportFormat, check, export, printable};
use crate::store::{Overwrite, Recording, Settings, SettingsFile};
use crate::watch::{self, Metrics, Source};

const BAD_NEWS: u8 = 1;
const FAILURE: u8 = 2;

pub fn run() -> ExitCode {
    let arguments = Arguments::parse();
    let outcome = match arguments.command {
        Some(command) => run_command(command),
        None => open_window(arguments.window).map(|()| ExitCode::SUCCESS),
    };
    outcome.unwrap_or_else(|error| {
        tell(&format!("barrierscope: {error}"));
        ExitCode::from(FAILURE)
    })
}

fn run_command(command: Command) -> Result<ExitCode> {
    match command {
        Command::Snapshot { source, output, force, access } => {
            let recording = read(&source, &access, Metrics::Fresh)?;
            recording.save(&output, if force { Overwrite::Replace } else { Overwrite::Refuse })?;
            let job = recording.job();
            tell(&format!(
                "Saved {} of {} to {}",
                counted(job.checkpoints.len(), "checkpoint"),
                job.name,
                output.display()
            ));
        }
        Command::Check { source, format, access } => {
            let (diagnosis, report) = check(&read(&source, &access, Metrics::Fresh)?, format)?;
            print(&report)?;
            return Ok(ExitCode::from(match diagnosis.verdict {
                Verdict::Healthy => 0,
                Verdict::Unhealthy => BAD_NEWS,
                Verdict::Unknown => FAILURE,
            }));
        }
        Command::Compare { before, after, format, access } => {
            let recordings = [read(&before, &access, Metrics::Fresh)?, read(&after, &access, Metrics::Fresh)?];
            let sides = recordings.each_ref().map(|recording| Side::new(&recording.job(), None));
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
            match export(&read(&source, &access, Metrics::AsFound)?, format, &mut io::stdout().lock()) {
                // The reader has all that it wants, as with `| head`.
                Err(ExportError::Write(error)) if error.kind() == io::ErrorKind::BrokenPipe => {}
                Err(error) => return Err(error.into()),
                Ok(incomplete) if incomplete.is_empty() => {}
                Ok(incomplete) => {
                    let ids: Vec<String> = incomplete.iter().map(i64::to_string).collect();
                    tell(&format!("Rows that Flink no longer had are left out, in checkpoint {}.", ids.join(", ")));
                }
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn read(source: &str, access: &Access, metrics: Metrics) -> Result<Recording> {
    let (source, headers) = (parse_source(source)?, parse_headers(access)?);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let recording = runtime.block_on(source.read(access.job.as_deref(), &headers, metrics));
    // A name lookup that timed out may still be running.
    runtime.shutdown_background();
    Ok(recording?)
}

fn open_window(arguments: WindowArguments) -> Result<()> {
    if let (Some(name), Some(_)) = (&arguments.source, &arguments.after)
        && Command::has_subcommand(name)
    {
        bail!("Put the command first, and its options after it: barrierscope {name} SOURCE …");
    }
    let opening = match (&arguments.source, &arguments.after) {
        (Some(before), Some(after)) => Opening::Comparison([parse_source(before)?, parse_source(after)?]),
        (Some(source), None) => Opening::Source(parse_source(source)?),
        (None, _) if arguments.demo => Opening::Demo,
        (None, _) => Opening::Nothing,
    };
    let launch = Launch {
        opening,
        headers: parse_headers(&arguments.access)?,
        wanted_job: arguments.access.job,
        tab: arguments.view.unwrap_or_default(),
        settings_file: SettingsFile::of_user(),
        screenshot: arguments.screenshot,
    };
    gui::run(launch, arguments.size)
}

/// Unreadable settings matter only when the source could be a saved connection.
fn parse_source(text: &str) -> Result<Source> {
    match SettingsFile::of_user().load() {
        Ok(settings) => Ok(Source::parse(text, &settings)?),
        Err(settings_error) => Source::parse(text, &Settings::default()).map_err(|error| match error {
            watch::Error::UnknownSource(_) => settings_error.into(),
            other => other.into(),
        }),
    }
}

fn parse_headers(access: &Access) -> Result<Vec<Header>> {
    access.headers.iter().map(|text| text.parse().map_err(|expected: &str| anyhow!("{expected}"))).collect()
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
