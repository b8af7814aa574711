//! `doorstep completions`: a shell's completions or the manual page, made from the command line's own definition.

use clap::{Command, ValueEnum};
use clap_complete::Shell;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  source <(doorstep completions bash)
  doorstep completions zsh > ~/.zfunc/_doorstep
  doorstep completions fish > ~/.config/fish/completions/doorstep.fish
  doorstep completions man | man -l -")]
pub struct Flags {
    #[arg(value_name = "FOR")]
    reader: Reader,
}

#[derive(Clone, Copy, ValueEnum)]
enum Reader {
    Bash,
    Zsh,
    Fish,
    Man,
}

pub fn text(flags: &Flags, mut command: Command) -> String {
    let mut text = Vec::new();
    let mut complete = |shell| clap_complete::generate(shell, &mut command, "doorstep", &mut text);
    match flags.reader {
        Reader::Bash => complete(Shell::Bash),
        Reader::Zsh => complete(Shell::Zsh),
        Reader::Fish => complete(Shell::Fish),
        Reader::Man => return manual(command).expect("memory to write to"),
    }
    String::from_utf8_lossy(&text).into_owned()
}

/// One page, with a section for each command.
fn manual(command: Command) -> std::io::Result<String> {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    let source = concat!("Doorstep ", env!("CARGO_PKG_VERSION"));
    let (page, mut text) = (clap_mangen::Man::new(command.clone()).source(source), Vec::new());
    page.render_title(&mut text)?;
    page.render_name_section(&mut text)?;
    let mut text = String::from_utf8_lossy(&text).into_owned();
    describe(&command, &mut text)?;
    Ok(text)
}

fn describe(command: &Command, text: &mut String) -> std::io::Result<()> {
    let (page, mut sections) = (clap_mangen::Man::new(command.clone()), Vec::new());
    page.render_synopsis_section(&mut sections)?;
    page.render_description_section(&mut sections)?;
    page.render_options_section(&mut sections)?;
    *text += &format!(".SH \"{}\"\n", command.get_bin_name().unwrap_or(command.get_name()).to_uppercase());
    *text += &String::from_utf8_lossy(&sections).replace("\n.SH ", "\n.SS ");
    if let Some(examples) = command.get_after_help() {
        *text += &format!(".PP\n.nf\n{}\n.fi\n", examples.to_string().replace('\\', r"\e").replace('-', r"\-"));
    }
    command.get_subcommands().filter(|it| !it.is_hide_set()).try_for_each(|command| describe(command, text))
}
