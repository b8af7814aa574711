//! `doorstep check`: finds the faults of a Corefile, of manifests or of an inventory, and opens no socket.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use clap::{ArgGroup, Args};
use doorstep_check::{Checker, Report, Target};
use doorstep_corefile::Source;
use doorstep_server::Registry;
use doorstep_server::logging::Printable;

use crate::output::{complain, say, wants_colour};
use crate::render::InventoryFlags;

/// Far more than the DNS objects of any cluster take.
const MAX_INPUT: u64 = 32 << 20;
/// The exit code when nothing could be judged, as for a wrong command line.
pub const NO_INPUT: u8 = 2;

#[derive(Args)]
#[command(group = ArgGroup::new("input").args(["file", "inventory"]).required(true))]
pub struct Flags {
    /// A Corefile, or manifests that hold one; `-` reads standard input
    file: Option<PathBuf>,
    #[command(flatten)]
    inventory: InventoryFlags,
    #[command(flatten)]
    image: ImageFlags,
    /// Print the findings as JSON, on standard output
    #[arg(long)]
    json: bool,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
}

/// What will run a Corefile.
#[derive(Args)]
pub struct ImageFlags {
    /// node-cache, coredns or doorstep, perhaps with :VERSION, or an image's full name [default: what the input implies, or else doorstep]
    #[arg(long, value_name = "IMAGE")]
    target: Option<Target>,
    #[command(flatten)]
    plugins: PluginFlags,
    /// The port of server blocks that name none
    #[arg(long = "dns.port", value_name = "PORT", default_value_t = 53)]
    port: u16,
}

#[derive(Args)]
pub struct PluginFlags {
    /// A plugin of a custom image, to let through; may be repeated
    #[arg(long = "plugin", value_name = "NAME", value_delimiter = ',', env = "DOORSTEP_PLUGINS")]
    declared: Vec<String>,
}

impl PluginFlags {
    pub fn checker(&self, registry: Arc<Registry>) -> Checker {
        Checker { declared: self.declared.clone(), ..Checker::new(registry) }
    }
}

impl ImageFlags {
    pub fn checker(&self, registry: Arc<Registry>) -> Checker {
        Checker { target: self.target, default_port: self.port, ..self.plugins.checker(registry) }
    }
}

pub fn run(flags: &Flags, registry: Arc<Registry>) -> ExitCode {
    let Some(report) = examine(&flags.image.checker(registry), flags.file.as_deref(), &flags.inventory) else {
        return NO_INPUT.into();
    };
    if flags.json {
        say(&format!("{:#}", report.to_json()));
    } else {
        show_findings(&report);
        report.checked().for_each(|(name, target)| say(&format!("checked {} for {target}", Printable(name))));
        let count = |count, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        say(&format!("{}, {}", count(report.errors(), "error"), count(report.warnings(), "warning")));
    }
    if report.errors() > 0 || flags.strict && report.warnings() > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

/// Checks `file`, or else the inventory. If the file cannot be read, says so and gives nothing.
pub fn examine(checker: &Checker, file: Option<&Path>, inventory: &InventoryFlags) -> Option<Report> {
    let Some(file) = file else { return Some(checker.inventory(&inventory.request())) };
    let complain = |error| complain(&format!("error: cannot read {}: {error}", Printable(file.display())));
    read(file).map(|source| checker.text(&source)).map_err(complain).ok()
}

pub fn show_findings(report: &Report) {
    let colour = wants_colour(&io::stderr());
    report.diagnostics.iter().for_each(|found| complain(&(found.render(colour) + "\n")));
}

/// Reads a file, or standard input for `-`.
pub fn read(path: &Path) -> io::Result<Arc<Source>> {
    let (name, input): (_, Box<dyn Read>) = match path.to_string_lossy() {
        name if name == "-" => ("<stdin>".into(), Box::new(io::stdin())),
        name => (name, Box::new(std::fs::File::open(path)?)),
    };
    if path.is_dir() {
        return Err(io::Error::other("it is a folder; give an inventory with -i"));
    }
    let mut bytes = Vec::new();
    if input.take(MAX_INPUT + 1).read_to_end(&mut bytes)? as u64 > MAX_INPUT {
        return Err(io::Error::other(format!("it is larger than {} MiB", MAX_INPUT >> 20)));
    }
    Ok(Source::new(name, String::from_utf8_lossy(&bytes)))
}
