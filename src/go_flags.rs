//! Go's flag syntax, in which a long name may have a single dash.

use std::ffi::OsString;

use clap::Command;

/// Gives each of the server's flags two dashes and joins it to its value. A command's long flags get two dashes too.
pub fn to_long_options(flags: &Command, arguments: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
    let mut arguments = arguments.into_iter();
    let mut rewritten: Vec<_> = arguments.next().into_iter().collect();
    while let Some(argument) = arguments.next() {
        let text = argument.to_string_lossy();
        let Some(flag) = text.strip_prefix('-').filter(|flag| !matches!(*flag, "" | "-" | "h")) else {
            rewritten.push(argument);
            break;
        };
        let name = flag.strip_prefix('-').unwrap_or(flag);
        let known = flags
            .get_arguments()
            .find(|arg| arg.get_long() == Some(name) || arg.get_all_aliases().is_some_and(|all| all.contains(&name)));
        let mut option = OsString::from(if flag.starts_with('-') { "" } else { "-" });
        option.push(&argument);
        // As in Go, the next word is the value even if it looks like a flag, and a boolean takes one only after `=`.
        if known.is_some_and(|arg| !arg.is_require_equals_set())
            && let Some(value) = arguments.next()
        {
            option.push("=");
            option.push(value);
        }
        rewritten.push(option);
    }
    let mut command = rewritten.last().and_then(|name| flags.find_subcommand(name));
    for argument in arguments {
        let text = argument.to_str().unwrap_or_default();
        command = command.filter(|_| text != "--").map(|command| command.find_subcommand(text).unwrap_or(command));
        let lacks_a_dash = command.is_some_and(|command| is_long_with_one_dash(command, text));
        rewritten.push(if lacks_a_dash { format!("-{text}").into() } else { argument });
    }
    rewritten
}

/// True of `-json` and of a misspelt `-jsno`, but not of `-i` or of `-ihosts.ini`, which is `-i` with its value.
fn is_long_with_one_dash(command: &Command, word: &str) -> bool {
    let name = word.strip_prefix('-').and_then(|flag| flag.split('=').next()).unwrap_or_default();
    let is_long = command.get_arguments().any(|arg| arg.get_long() == Some(name));
    let begins_as_short =
        command.get_arguments().any(|arg| arg.get_short().is_some_and(|short| name.starts_with(short)));
    is_long || name.len() > 1 && !name.starts_with('-') && !begins_as_short
}

/// Makes a flag a boolean of Go's kind: `-quiet`, or `-quiet=false`.
pub trait GoBoolean {
    fn go_boolean(self, default: bool) -> Self;
}

impl GoBoolean for clap::Arg {
    fn go_boolean(self, default: bool) -> Self {
        let parse = |text: &str| match text {
            "1" | "t" | "T" | "true" | "True" | "TRUE" => Ok(true),
            "0" | "f" | "F" | "false" | "False" | "FALSE" => Ok(false),
            _ => Err("write `true` or `false`"),
        };
        let arg = self
            .action(clap::ArgAction::Set)
            .num_args(0..=1)
            .require_equals(true)
            .value_name("BOOL")
            .value_parser(parse);
        arg.default_missing_value("true")
            .default_value(if default { "true" } else { "false" })
            .hide_default_value(!default)
    }
}

#[cfg(test)]
mod tests {
    use clap::Arg;

    use super::*;

    fn rewrite(line: &str) -> String {
        let flags = Command::new("doorstep")
            .arg(Arg::new("conf").long("conf").alias("c"))
            .arg(Arg::new("quiet").long("quiet").go_boolean(false))
            .subcommand(Command::new("check").arg(Arg::new("inventory").short('i').long("inventory")))
            .subcommand(Command::new("cache").subcommand(Command::new("list").arg(Arg::new("json").long("json"))));
        to_long_options(&flags, line.split(' ').map(OsString::from)).join(" ".as_ref()).into_string().unwrap()
    }

    #[test]
    fn one_dash_or_two_and_a_space_or_an_equals_sign_mean_the_same() {
        assert_eq!(rewrite("doorstep -conf a --conf b -conf=c -c -d"), "doorstep --conf=a --conf=b --conf=c --c=-d");
        assert_eq!(rewrite("doorstep -quiet -conf a -quiet=false"), "doorstep --quiet --conf=a --quiet=false");
    }

    #[test]
    fn a_command_takes_one_dash_too_and_keeps_its_short_flags() {
        assert_eq!(rewrite("doorstep check -inventory=a -i b -ic -h -"), "doorstep check --inventory=a -i b -ic -h -");
        assert_eq!(rewrite("doorstep cache list -json -jsno --json"), "doorstep cache list --json --jsno --json");
        assert_eq!(rewrite("doorstep check -- -inventory"), "doorstep check -- -inventory");
    }
}
