//! Go's flag syntax, in which a long name may have a single dash.

use std::ffi::OsString;

use clap::Command;

/// Gives each flag two dashes and joins it to its value. A command's arguments are left alone, but for
/// the server's own flags in `check` and `explain`.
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
    let takes_ours = rewritten.last().is_some_and(|command| command == "check" || command == "explain");
    rewritten.extend(arguments.map(|argument| match argument.to_str() {
        Some(text) if takes_ours && matches!(text.split('=').next(), Some("-conf" | "-dns.port")) => {
            format!("-{text}").into()
        }
        _ => argument,
    }));
    rewritten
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
            .arg(Arg::new("quiet").long("quiet").go_boolean(false));
        to_long_options(&flags, line.split(' ').map(OsString::from)).join(" ".as_ref()).into_string().unwrap()
    }

    #[test]
    fn one_dash_or_two_and_a_space_or_an_equals_sign_mean_the_same() {
        assert_eq!(rewrite("doorstep -conf a --conf b -conf=c -c -d"), "doorstep --conf=a --conf=b --conf=c --c=-d");
        assert_eq!(rewrite("doorstep -quiet -conf a -quiet=false"), "doorstep --quiet --conf=a --quiet=false");
    }

    #[test]
    fn a_command_keeps_its_own_syntax() {
        assert_eq!(rewrite("doorstep render -i hosts -conf"), "doorstep render -i hosts -conf");
        assert_eq!(rewrite("doorstep explain a -n b -conf c"), "doorstep explain a -n b --conf c");
    }
}
