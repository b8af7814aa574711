use doorstep_corefile::{Diagnostic, Directive, Word};
use doorstep_server::{Setup, Zones};
use doorstep_wire::{Options, Rcode, Rtype, Section};

use super::fields::{self, Constants, FIELDS};
use super::gotemplate::Program;
use super::rule::{Form, Line, Rule};
use crate::common::expression::cursor::is_word_character;
use crate::common::expression::{self, Expression};
use crate::common::{fallthrough, joined, pattern, records};

const OPTIONS: [&str; 9] =
    ["match", "var", "expr", "answer", "authority", "additional", "rcode", "ederror", "fallthrough"];

pub fn rule(setup: &mut Setup<'_>, directive: &Directive) -> Result<Rule, Diagnostic> {
    let directive = &*joined::split(directive);
    let args =
        directive.at_least(2).map_err(|fault| fault.help("name a class and a type, as in `template IN AAAA`"))?;
    let mut rule = Rule {
        span: directive.name.span.clone(),
        class: args[0].choice(&records::CLASSES)?,
        rtype: rtype(&args[1])?,
        zones: setup.zones(&args[2..])?,
        patterns: Vec::new(),
        declared: Vec::new(),
        variables: Vec::new(),
        conditions: Vec::new(),
        lines: Vec::new(),
        rcode: Rcode::NOERROR,
        error: None,
        fallthrough: Zones::default(),
    };
    setup.each(&directive.options, |setup, option| read_option(&mut rule, directive, option, setup));
    rule.lines.sort_by_key(|line| line.section);
    warn_of_rcode(&rule, directive, setup);
    Ok(rule)
}

fn rtype(word: &Word) -> Result<Rtype, Diagnostic> {
    let named = Rtype::from_mnemonic(word.text.as_bytes()).filter(|rtype| rtype.to_mnemonic_str() == Some(&word.text));
    named.ok_or_else(|| {
        let fault = word.invalid("a record type").help("write it in capitals, like `A`, `AAAA` or `ANY`");
        fault.suggest(&word.text, (1..=260).filter_map(|code| Rtype::from_int(code).to_mnemonic_str()))
    })
}

fn read_option(
    rule: &mut Rule,
    parent: &Directive,
    option: &Directive,
    setup: &mut Setup<'_>,
) -> Result<(), Diagnostic> {
    option.no_options()?;
    match option.name.text.as_str() {
        "match" => {
            let compile = |_: &mut Setup<'_>, word: &Word| Ok((pattern::compile(word, &word.text)?, word.text.clone()));
            rule.patterns.extend(setup.each(option.at_least(1)?, compile));
        }
        "answer" => read_lines(rule, Section::Answer, option, setup)?,
        "authority" => read_lines(rule, Section::Authority, option, setup)?,
        "additional" => read_lines(rule, Section::Additional, option, setup)?,
        "var" => {
            let args = option.at_least(2)?;
            let (name, variable) =
                (variable_name(&args[0])?, Expression::compile(&args[1..], Some(&rule.declared), setup)?);
            rule.declared.push((name, variable.kind));
            rule.variables.push(variable);
        }
        "expr" => rule.conditions.push(Expression::condition(option.at_least(1)?, Some(&rule.declared), setup)?),
        "rcode" | "ederror" if option.args.first().is_some_and(|word| setup.is_placeholder(word)) => {}
        "rcode" => {
            let [word] = option.exactly()?;
            let choices: Vec<_> = Rcode::names().filter_map(|name| Some((name, name.parse().ok()?))).collect();
            rule.rcode = word.choice(&choices).map_err(|fault| match fault.help {
                Some(_) => fault,
                None => fault.help("write an rcode such as `NOERROR`, `NXDOMAIN` or `REFUSED`"),
            })?;
        }
        "ederror" => rule.error = Some(extended_error(option.between(1, 2)?)?),
        "fallthrough" => rule.fallthrough = fallthrough::parse(option, setup)?,
        "upstream" => setup.report(option.name.warning("`upstream` does nothing").help("remove it")),
        _ => return Err(parent.unknown_option(option, &OPTIONS)),
    }
    let of_client = |word: &&Word| word.text.contains(".Remote") || word.text.contains("client_ip(");
    if let Some(word) = option.args.iter().find(of_client).filter(|_| setup.has("cache")) {
        let warning = word.warning("this depends on the client, but `cache` gives the first client's answer to all");
        setup.report(warning.help("move the template to a block without `cache`, or use `view`"));
    }
    Ok(())
}

fn variable_name(word: &Word) -> Result<String, Diagnostic> {
    if !word.text.starts_with(|c: char| !c.is_ascii_digit()) || !word.text.chars().all(is_word_character) {
        return Err(word.invalid("a variable's name").help("use letters, digits and `_`, and no digit first"));
    }
    if expression::is_reserved(&word.text) {
        return Err(word
            .error(format!("`{}` has a meaning in expressions already", word.text))
            .help("choose another name"));
    }
    Ok(word.text.clone())
}

fn extended_error(args: &[Word]) -> Result<Vec<u8>, Diagnostic> {
    let reason = args.get(1).map_or("", |word| &word.text);
    if reason.len() > Options::MAX_LEN / 2 {
        return Err(args[1]
            .error(format!("the reason is longer than {} bytes", Options::MAX_LEN / 2))
            .help("shorten it"));
    }
    Ok([&args[0].integer(0..=u16::MAX)?.to_be_bytes(), reason.as_bytes()].concat())
}

fn read_lines(rule: &mut Rule, section: Section, option: &Directive, setup: &mut Setup<'_>) -> Result<(), Diagnostic> {
    for word in option.at_least(1)? {
        let help = "write the record in double quotes, like \"{{ .Name }} 60 IN A 192.0.2.1\"";
        let program = Program::parse(&word.text).map_err(|flaw| flaw.within("template").at(word).help(help))?;
        let warn = |what: String| word.warning(format!("every query that this takes gets SERVFAIL: {what}"));
        for (field, member) in &program.fields {
            if !FIELDS.contains(&field.as_str()) {
                setup.report(warn(format!("there is no field `.{field}`")).suggest(field, FIELDS));
            } else if let Some(member) = member.as_ref().filter(|member| fields::lacks(field, member)) {
                let fault = word.error(format!("`.{field}.{member}` is not supported"));
                return Err(fault.help("use the question, the id or the flags, as in `.Message.Id`").only_here());
            }
        }
        let form = constant_form(&program, rule).unwrap_or_else(|fault| {
            if !setup.is_placeholder(word) {
                setup.report(Diagnostic { is_only_here: fault.is_only_here, ..warn(fault.message).help(help) });
            }
            None
        });
        rule.lines.push(Line { section, word: word.clone(), form: form.unwrap_or(Form::Rendered(program)) });
    }
    Ok(())
}

/// The record, if nothing but its owner depends on the query.
fn constant_form(program: &Program, rule: &Rule) -> Result<Option<Form>, records::Fault> {
    let (named, mut text) = (program.opens_with("Name"), String::new());
    if program.render(named.into(), &Constants(rule), &mut text).is_err() {
        Ok(None)
    } else if !named {
        Ok(records::parse_one(&text)?.map(Form::Fixed))
    } else if text.starts_with([' ', '\t']) {
        Ok(records::parse_one(&format!(".{text}"))?.map(Form::Named))
    } else {
        Ok(None)
    }
}

fn warn_of_rcode(rule: &Rule, directive: &Directive, setup: &mut Setup<'_>) {
    let last = directive.options.iter().rfind(|option| option.name.text == "rcode");
    let Some(word) = last.and_then(|option| option.args.first()) else { return };
    if rule.rcode == Rcode::NXDOMAIN && rule.rtype == Rtype::AAAA {
        let warning =
            word.warning("NXDOMAIN for AAAA denies the whole name, so musl and Windows drop its A records too");
        setup.report(warning.help("write `rcode NOERROR`, which denies only this type"));
    }
    if let Some(line) = rule.lines.first().filter(|_| rule.rcode == Rcode::SERVFAIL) {
        setup.report(
            line.word.warning("no record is sent with `rcode SERVFAIL`").help("remove it, or change the rcode"),
        );
    }
}
