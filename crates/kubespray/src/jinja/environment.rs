//! The engine, set up as Ansible sets up Jinja.

use minijinja::syntax::SyntaxConfig;
use minijinja::value::ValueKind;
use minijinja::{Environment, UndefinedBehavior};

use super::{convert, filters, growing, ipaddr, lookup, regex_filters, text_filters};
use crate::data::python;

pub fn new() -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).build().unwrap_or_default());
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_debug(true);
    environment.set_unknown_method_callback(text_filters::method);
    environment.set_formatter(|out, _, value| match value.kind() {
        ValueKind::None | ValueKind::Undefined => Ok(()),
        ValueKind::String | ValueKind::Number => Ok(write!(out, "{value}")?),
        _ => Ok(out.write_str(&python::repr(&convert::to_node(value)?))?),
    });
    environment.add_function("lookup", lookup::lookup);
    environment.add_filter(growing::FILTER, growing::make);
    for add in [filters::add, ipaddr::add, regex_filters::add, text_filters::add] {
        add(&mut environment);
    }
    environment
}
