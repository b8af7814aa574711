//! The weight file: a name on a line, and under it lines of an address and its weight.

use std::net::IpAddr;
use std::sync::Arc;

use ahash::AHashMap;
use doorstep_corefile::{Diagnostic, Source};
use doorstep_wire::Name;

#[derive(Default)]
pub struct Weights(AHashMap<Name, AHashMap<IpAddr, u8>>);

impl Weights {
    pub fn parse(source: &Arc<Source>) -> Result<Weights, Diagnostic> {
        let (mut weights, mut current) = (Weights::default(), None::<Name>);
        for line in source.text().trim_start_matches('\u{feff}').lines() {
            let fields: Vec<_> = line.split_whitespace().take_while(|field| !field.starts_with('#')).collect();
            let fault = |field: &str, message: &str| {
                let help = "a line holds a name, or an address and its weight from 1 to 255";
                source.span_of(field).error(format!("`{field}` {message}")).help(help)
            };
            match fields[..] {
                [] => {}
                [address] if address.parse::<IpAddr>().is_ok() => return Err(fault(address, "has no weight")),
                [name] => current = Some(name.parse().map_err(|_| fault(name, "is no name"))?),
                [address, weight] => {
                    let name = current.clone().ok_or_else(|| fault(address, "stands before any name"))?;
                    let address = address.parse().map_err(|_| fault(address, "is no address"))?;
                    let weight = weight.parse().ok().filter(|&w| w > 0).ok_or_else(|| fault(weight, "is no weight"))?;
                    weights.0.entry(name).or_default().entry(address).or_insert(weight);
                }
                [_, _, extra, ..] => return Err(fault(extra, "is one word too many")),
            }
        }
        Ok(weights)
    }

    /// The position of one of `addresses`, each as likely as its weight. An unlisted one weighs 1.
    pub fn draw(&self, name: &Name, addresses: &[(IpAddr, u32)]) -> usize {
        let listed = self.0.get(name);
        let mut sums = addresses.iter().scan(0, |sum, (address, _)| {
            *sum += listed.and_then(|listed| listed.get(address)).map_or(1, |&weight| u32::from(weight));
            Some(*sum)
        });
        let lot = rand::random_range(0..sums.clone().last().unwrap_or(1));
        sums.position(|sum| lot < sum).unwrap_or(0)
    }
}
