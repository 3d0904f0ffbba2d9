//! The man page and the shells' completions, from the arguments' own help.

use std::io;

use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;

use super::arguments::Arguments;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Generated {
    Man,
    Bash,
    Zsh,
    Fish,
    Powershell,
}

impl Generated {
    pub fn text(self) -> io::Result<String> {
        let (mut command, mut text) = (Arguments::command().disable_help_subcommand(true), Vec::new());
        let shell = match self {
            Self::Man => return manual(command),
            Self::Bash => Shell::Bash,
            Self::Zsh => Shell::Zsh,
            Self::Fish => Shell::Fish,
            Self::Powershell => Shell::PowerShell,
        };
        clap_complete::generate(shell, &mut command, "barrierscope", &mut text);
        Ok(String::from_utf8_lossy(&text).into_owned())
    }
}

/// One page, with a section for each command.
fn manual(mut command: clap::Command) -> io::Result<String> {
    command.build();
    let (page, mut text) = (Man::new(command.clone()), Vec::new());
    for section in [
        Man::render_title,
        Man::render_name_section,
        Man::render_synopsis_section,
        Man::render_description_section,
        Man::render_options_section,
    ] {
        section(&page, &mut text)?;
    }
    for subcommand in command.get_subcommands() {
        // The options for reaching a cluster are the same for all, and are listed above.
        let own = subcommand.clone().mut_args(|argument| {
            let is_shared = argument.get_help_heading().is_some();
            argument.hide(is_shared)
        });
        let (page, mut part) = (Man::new(own), Vec::new());
        for section in [Man::render_synopsis_section, Man::render_description_section, Man::render_options_section] {
            section(&page, &mut part)?;
        }
        let part = String::from_utf8_lossy(&part).replace(".SH ", ".SS ");
        text.extend(format!(".SH \"COMMAND {}\"\n{part}", subcommand.get_name()).bytes());
    }
    Ok(String::from_utf8_lossy(&text).into_owned())
}
