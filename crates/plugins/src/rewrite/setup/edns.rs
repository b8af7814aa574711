//! The words of an `edns0` rule.

use doorstep_corefile::{Diagnostic, Directive, Word};
use doorstep_server::Setup;
use doorstep_wire::{OptionCode, Options};

use crate::common::expression::cursor::parse_prefixed;
use crate::rewrite::edns::{Data, OptionEdit, VARIABLES, Verb};
use crate::rewrite::rule::Action;

/// With the code that each stands for.
const OPTIONS: [(&str, Option<OptionCode>); 3] =
    [("local", None), ("nsid", Some(OptionCode::NSID)), ("subnet", Some(OptionCode::CLIENT_SUBNET))];
const VERBS: [(&str, Verb); 4] =
    [("set", Verb::Set), ("append", Verb::Append), ("replace", Verb::Replace), ("unset", Verb::Unset)];

/// Leaves room for an option's code and length.
const MAX_DATA: usize = Options::MAX_LEN - 4;

pub fn read(line: &Directive, setup: &mut Setup<'_>) -> Result<Action, Diagnostic> {
    let words = line.at_least(2)?;
    let (code, verb) = (words[0].keyword(&OPTIONS)?, words[1].keyword(&VERBS)?);
    let mut rest = Directive { name: words[1].clone(), args: words[2..].to_vec(), options: Vec::new() };
    let reverts = rest.args.pop_if(|last| verb != Verb::Unset && last.text == "revert").is_some();
    let (code, data) = match (code, verb) {
        (None, Verb::Unset) => (read_code(&rest.exactly::<1>()?[0])?, Data::Fixed(Vec::new())),
        (None, _) => {
            let [code, data] = rest.exactly()?;
            (read_code(code)?, read_data(data, setup)?)
        }
        (Some(code @ OptionCode::CLIENT_SUBNET), Verb::Set | Verb::Append | Verb::Replace) => {
            let [v4, v6] = rest.exactly()?;
            (code, Data::Subnet { v4: read_length(v4, 32)?, v6: read_length(v6, 128)? })
        }
        (Some(code), _) => rest.exactly::<0>().map(|_| (code, Data::Fixed(Vec::new())))?,
    };
    Ok(Action::Edns(OptionEdit { verb, code, data, reverts }))
}

/// An integer as Go writes it.
fn read_code(word: &Word) -> Result<OptionCode, Diagnostic> {
    let code = parse_prefixed(&word.text, 8).ok().and_then(|code| code.try_into().ok()).map(OptionCode);
    code.ok_or_else(|| word.invalid("an option code").help("write a number up to 65535, such as `0xffee`"))
}

fn read_length(word: &Word, most: u8) -> Result<u8, Diagnostic> {
    let length = parse_prefixed(&word.text, 8).ok().and_then(|length| length.try_into().ok());
    length.filter(|length| *length <= most).ok_or_else(|| word.invalid(format_args!("a whole number from 0 to {most}")))
}

fn read_data(word: &Word, setup: &mut Setup<'_>) -> Result<Data, Diagnostic> {
    if let Some(label) = word.text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
        return read_variable(word, label, setup);
    }
    let data = match word.text.strip_prefix("0x") {
        Some(digits) => domain::utils::base16::decode_vec(digits)
            .map_err(|_| word.invalid("pairs of hexadecimal digits after `0x`").help("write it like `0x6e6f6465`"))?,
        None => word.text.clone().into_bytes(),
    };
    if data.len() > MAX_DATA {
        return Err(word.error(format!("the data has {} bytes", data.len())).help(format!("keep it to {MAX_DATA}")));
    }
    Ok(Data::Fixed(data))
}

fn read_variable(word: &Word, label: &str, setup: &mut Setup<'_>) -> Result<Data, Diagnostic> {
    if let Some((_, data)) = VARIABLES.iter().find(|(name, _)| *name == word.text) {
        return Ok(data.clone());
    }
    if label.split_once('/').is_none_or(|(plugin, name)| plugin.is_empty() || name.is_empty()) {
        let fault = word.invalid("a variable, or a metadata label such as `{kubernetes/client-namespace}`");
        return Err(fault.suggest(&word.text, VARIABLES.iter().map(|(name, _)| *name)));
    }
    if !setup.has("metadata") {
        setup.report(word.warning("this label never has a value").help("add `metadata` to the block"));
    }
    Ok(Data::Metadata(label.to_owned()))
}
