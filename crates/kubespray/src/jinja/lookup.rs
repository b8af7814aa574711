//! Ansible's `lookup`.

use std::path::Path;

use minijinja::value::Kwargs;
use minijinja::{Error, State, Value};

use super::context::Context;
use super::convert::{sound, to_value};
use super::invalid;
use super::text_filters::string;
use super::translate::Backslash;
use crate::data::Node;

pub fn lookup(state: &State, plugin: &str, term: Value, options: Kwargs) -> Result<Value, Error> {
    let default: Option<Value> = options.get("default")?;
    let plugin = plugin.trim_start_matches("ansible.builtin.");
    let found = match plugin {
        "env" => std::env::var(string(term)?).ok().map(Value::from).or(default).unwrap_or_else(|| "".into()),
        "vars" => state.lookup(&string(term)?).or(default).unwrap_or_default(),
        "file" | "template" => to_value(&file(state, &string(term)?, plugin == "template")?),
        other => return Err(invalid(format!("the lookup `{other}` is not supported; give the value with -e"))),
    };
    options.assert_all_used()?;
    sound(found)
}

fn file(state: &State, path: &str, is_template: bool) -> Result<Node, Error> {
    if !path.starts_with('/') {
        return Err(invalid("the path must be absolute; start it with `inventory_dir`"));
    }
    let Context { evaluator, scope, .. } = &*Context::of(state)?;
    let file = evaluator.read(Path::new(path)).map_err(|fault| invalid(format!("{path}: {}", fault.message)))?;
    let text = file.as_scalar().unwrap_or_default();
    if !is_template {
        return Ok(Node::text(text.trim_end(), &file.span));
    }
    let evaluate = || evaluator.template(*scope, &text, &file.span, Backslash::Escape);
    Ok(evaluator.guarded(&(*scope, path.into()), &file, evaluate).unwrap_or_else(Node::broken))
}
