//! The address filters of `ansible.utils`.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;
use minijinja::{Environment, Error, State, Value};

use super::filters::{defined, is_list, items};
use super::invalid;
use super::text_filters::string;

pub fn add(environment: &mut Environment<'static>) {
    for prefix in ["", "ansible.utils.", "ansible.netcommon."] {
        for (name, width) in [("ipaddr", None), ("ipv4", Some(32)), ("ipv6", Some(128))] {
            let filter = move |state: &State, value: Value, query: Option<Value>| ipaddr(state, value, query, width);
            environment.add_filter(format!("{prefix}{name}"), filter);
        }
        environment.add_filter(format!("{prefix}ipwrap"), ipwrap);
        environment.add_filter(format!("{prefix}ipsubnet"), ipsubnet);
        environment.add_filter(format!("{prefix}nthhost"), |range: Value, index: Value| {
            let index = integer(index)?;
            network(range).map(|range| or_false(nth(range, index).map(|address| address.to_string())))
        });
        environment.add_filter(format!("{prefix}next_nth_usable"), next_nth_usable);
        environment.add_filter(format!("{prefix}ipmath"), |address: Value, amount: Value| {
            let sum = plus(network(address)?.addr(), integer(amount)?);
            sum.map(|sum| sum.to_string()).ok_or_else(|| invalid("the sum is no address"))
        });
    }
}

fn parse(text: &str) -> Option<IpNet> {
    let Some((address, mask)) = text.split_once('/') else { return text.parse::<IpAddr>().ok().map(IpNet::from) };
    text.parse().ok().or_else(|| IpNet::with_netmask(address.parse().ok()?, mask.parse().ok()?).ok())
}

fn network(value: Value) -> Result<IpNet, Error> {
    let text = string(value)?;
    parse(&text).ok_or_else(|| invalid(format!("`{text}` is no address or range")))
}

/// A number that came through another variable's Jinja is text.
fn integer(value: Value) -> Result<i64, Error> {
    let text = string(value)?;
    text.parse().map_err(|_| invalid(format!("`{text}` is no whole number")))
}

fn or_false(text: Option<String>) -> Value {
    text.map_or(false.into(), Value::from)
}

fn number(address: IpAddr) -> u128 {
    match address {
        IpAddr::V4(address) => address.to_bits().into(),
        IpAddr::V6(address) => address.to_bits(),
    }
}

/// The address with this number in the family of `model`.
fn like(model: IpAddr, number: u128) -> Option<IpAddr> {
    match model {
        IpAddr::V4(_) => Some(Ipv4Addr::from_bits(number.try_into().ok()?).into()),
        IpAddr::V6(_) => Some(Ipv6Addr::from_bits(number).into()),
    }
}

fn plus(address: IpAddr, amount: i64) -> Option<IpAddr> {
    like(address, number(address).checked_add_signed(amount.into())?)
}

/// A negative index counts from the end.
fn nth(range: IpNet, index: i64) -> Option<IpAddr> {
    let (base, offset) = if index < 0 { (range.broadcast(), index + 1) } else { (range.network(), index) };
    plus(base, offset).filter(|address| range.contains(address))
}

/// The first and the last address that a host may have.
fn usable(range: IpNet) -> Option<[IpAddr; 2]> {
    match range.max_prefix_len() - range.prefix_len() {
        0 => None,
        1 => Some([range.network(), range.broadcast()]),
        _ => Some([nth(range, 1)?, nth(range, -2)?]),
    }
}

fn next_nth_usable(range: Value, offset: Value) -> Result<Option<String>, Error> {
    let range = network(range)?;
    let is_usable = |address: &IpAddr| usable(range).is_some_and(|[first, last]| (first..=last).contains(address));
    Ok(plus(range.addr(), integer(offset)?).filter(is_usable).map(|address| address.to_string()))
}

fn reverse_name(address: IpAddr) -> String {
    match address {
        IpAddr::V4(address) => format!("{}.in-addr.arpa.", Ipv4Addr::from_bits(address.to_bits().swap_bytes())),
        IpAddr::V6(address) => {
            format!("{:032x}", address.to_bits()).chars().rev().flat_map(|digit| [digit, '.']).collect::<String>()
                + "ip6.arpa."
        }
    }
}

/// Gives `false` for what does not fit the query, and drops such items from a list.
fn ipaddr(state: &State, value: Value, query: Option<Value>, width: Option<u8>) -> Result<Value, Error> {
    let query = query.map(string).transpose()?.unwrap_or_default();
    let ask = |item: Value| {
        let range =
            item.as_str().and_then(parse).filter(|range| width.is_none_or(|width| width == range.max_prefix_len()));
        range.map_or(Ok(false.into()), |range| answer(range, item, &query))
    };
    if !is_list(&value) {
        return ask(defined(value)?);
    }
    let answers = items(state, &value)?.into_iter().map(ask).collect::<Result<Vec<Value>, Error>>()?;
    Ok(answers.into_iter().filter(Value::is_true).collect())
}

fn answer(range: IpNet, written: Value, query: &str) -> Result<Value, Error> {
    let spare_bits = range.max_prefix_len() - range.prefix_len();
    let is_host = spare_bits <= 1 || range.addr() != range.network();
    Ok(match query {
        "" if written.as_str().is_some_and(|text| text.contains('/')) => range.to_string().into(),
        "" => range.addr().to_string().into(),
        "address" | "ip" => (is_host || range.addr().is_ipv6()).then(|| range.addr().to_string()).into(),
        "first_usable" => usable(range).map(|[first, _]| first.to_string()).into(),
        "last_usable" => usable(range).map(|[_, last]| last.to_string()).into(),
        "revdns" => reverse_name(range.addr()).into(),
        "subnet" | "network/prefix" => range.trunc().to_string().into(),
        "host" => is_host.then(|| range.to_string()).into(),
        "net" => (spare_bits > 0 && range.addr() == range.network()).then(|| range.to_string()).into(),
        "netmask" => range.netmask().to_string().into(),
        "network" => range.network().to_string().into(),
        "prefix" => range.prefix_len().into(),
        _ => {
            let index = query.parse().map_err(|_| invalid(format!("the query `{query}` is not supported")))?;
            if spare_bits == 0 {
                return Ok(written);
            }
            or_false(nth(range, index).map(|address| format!("{address}/{}", range.prefix_len())))
        }
    })
}

fn ipwrap(state: &State, value: Value) -> Result<Value, Error> {
    let wrap = |item: Value| match item.as_str().filter(|text| parse(text).is_some_and(|range| range.addr().is_ipv6()))
    {
        Some(text) => {
            text.split_once('/').map_or(format!("[{text}]"), |(address, bits)| format!("[{address}]/{bits}")).into()
        }
        None => item,
    };
    if is_list(&value) { Ok(items(state, &value)?.into_iter().map(wrap).collect()) } else { defined(value).map(wrap) }
}

/// The subnet of a range with this prefix length and index; without an index, how many there are.
fn ipsubnet(value: Value, length: Option<Value>, index: Option<Value>) -> Result<Value, Error> {
    let (length, index) = (length.map(integer).transpose()?, index.map(integer).transpose()?);
    let range = network(value)?.trunc();
    let Some(length) = length else { return Ok(range.to_string().into()) };
    let bad = || invalid(format!("`{range}` has no subnets of length {length}"));
    let length = u8::try_from(length).map_err(|_| bad())?;
    let subnet = |address| IpNet::new(address, length).map(|subnet| subnet.trunc()).map_err(|_| bad());
    if range.prefix_len() == range.max_prefix_len() && index.is_none() {
        return Ok(subnet(range.addr())?.to_string().into());
    }
    let count =
        length.checked_sub(range.prefix_len()).and_then(|bits| 1_u128.checked_shl(bits.into())).ok_or_else(bad)?;
    let size = (number(subnet(range.addr())?.hostmask())).checked_add(1).ok_or_else(bad)?;
    let Some(index) = index else { return Ok(count.to_string().into()) };
    let index = if index < 0 { count } else { 0 }.checked_add_signed(index.into()).filter(|index| *index < count);
    let address = index.and_then(|index| like(range.addr(), number(range.addr()) + index * size));
    Ok(or_false(address.map(|address| format!("{address}/{length}"))))
}
