use std::process::ExitCode;

fn main() -> ExitCode {
    barrierscope::cli::run()
}
