//! `doorstep explain`: says offline what becomes of a query.

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{ArgGroup, Args};
use doorstep_check::{Checker, Inquiry};
use doorstep_server::{Registry, Transport};
use doorstep_wire::{Class, Name, Rtype};

use crate::check::{ImageFlags, NO_INPUT, examine, show_findings};
use crate::output::{complain, say};
use crate::render::InventoryFlags;

#[derive(Args)]
#[command(group = ArgGroup::new("input").args(["conf", "inventory"]).required(true))]
pub struct Flags {
    /// The name to look up, or an address for its reverse name. With a final dot, no search path applies
    #[arg(value_parser = parse_name)]
    name: (Name, Form),
    /// The record type [default: A, or PTR for an address]
    #[arg(value_name = "TYPE", value_parser = |text: &str| text.parse::<Rtype>().map_err(|_| "write it like `AAAA` or `SRV`"))]
    rtype: Option<Rtype>,
    /// A Corefile, or manifests that hold one; `-` reads standard input
    #[arg(long, value_name = "FILE")]
    conf: Option<PathBuf>,
    #[command(flatten)]
    inventory: InventoryFlags,
    #[command(flatten)]
    image: ImageFlags,
    /// With an inventory, the namespace of the pod that asks
    #[arg(short, long, value_name = "NAME", default_value = "default", value_parser = parse_namespace)]
    namespace: String,
    /// The client's address, for `view` and `acl`
    #[arg(long, value_name = "ADDRESS", default_value = "10.233.64.10")]
    from: IpAddr,
    /// The address that the client asks, perhaps with a port [default: a pod's name server, or else each listener]
    #[arg(long, value_name = "ADDRESS", value_parser = parse_server)]
    server: Option<SocketAddr>,
    /// The class of the query
    #[arg(long, default_value = "IN", value_parser = |text: &str| text.parse::<Class>().map_err(|_| "write `IN` or `CH`"))]
    class: Class,
    /// Ask over TCP
    #[arg(long)]
    tcp: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Relative,
    Absolute,
    Address,
}

fn parse_name(text: &str) -> Result<(Name, Form), String> {
    if let Ok(address) = text.parse() {
        return Ok((Name::reverse(address), Form::Address));
    }
    let name = text.parse::<Name>().map_err(|why| why.to_string())?;
    Ok((name, if text.ends_with('.') { Form::Absolute } else { Form::Relative }))
}

fn parse_namespace(text: &str) -> Result<String, &'static str> {
    let is_label = text.parse::<Name>().is_ok_and(|name| name.labels().count() == 1) && !text.contains('.');
    is_label.then(|| text.to_owned()).ok_or("write a namespace's name, such as `kube-system`")
}

fn parse_server(text: &str) -> Result<SocketAddr, &'static str> {
    let server = text.parse().or_else(|_| text.parse().map(|address| SocketAddr::new(address, 53)));
    server.map_err(|_| "write it like `10.0.0.1` or `[fd00::1]:5353`")
}

pub fn run(flags: &Flags, registry: Arc<Registry>) -> ExitCode {
    let checker = Checker { runs_here: true, ..flags.image.checker(registry) };
    let Some(report) = examine(&checker, flags.conf.as_deref(), &flags.inventory) else { return NO_INPUT.into() };
    show_findings(&report);
    if report.errors() > 0 {
        return ExitCode::FAILURE;
    }
    let (name, form) = flags.name.clone();
    let inquiry = Inquiry {
        name,
        is_absolute: form != Form::Relative,
        rtype: flags.rtype.unwrap_or(if form == Form::Address { Rtype::PTR } else { Rtype::A }),
        class: flags.class,
        client: flags.from,
        transport: if flags.tcp { Transport::Tcp } else { Transport::Udp },
        server: flags.server,
        namespace: flags.namespace.clone(),
    };
    match report.explain(&inquiry) {
        Ok(text) => say(&text),
        Err(why) => {
            complain(&format!("error: {why}"));
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
