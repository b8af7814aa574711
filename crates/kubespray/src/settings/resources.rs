//! What a container requests of CPU or memory, and its limit.

use doorstep_corefile::Diagnostic;
use serde_json::{Value, json};

use super::field::{Field, Written};
use super::kubernetes::pasted;
use super::reader::Reader;

/// Each is a thousand times the one before, or 1,024 times.
const DECIMAL_UNITS: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY_UNITS: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/// The variables of a request, and of its limit if Kubespray has one.
type Variables = (&'static str, Option<&'static str>);

/// A container's `resources`.
pub fn read(reader: &mut Reader, cpu: Variables, memory: Variables) -> Value {
    let ([cpu_request, cpu_limit], [memory_request, memory_limit]) = (pair(reader, cpu), pair(reader, memory));
    let both = |cpu: Value, memory: Value| {
        (!cpu.is_null() || !memory.is_null()).then(|| json!({"cpu": cpu, "memory": memory}))
    };
    json!({"requests": both(cpu_request, memory_request), "limits": both(cpu_limit, memory_limit)})
}

/// Null for what is unset or blank.
fn pair(reader: &mut Reader, (request, limit): Variables) -> [Value; 2] {
    let mut read = |variable| reader.optional(variable, |field| field.unless_blank(quantity)).flatten();
    let (request, limit) = (read(request), limit.and_then(read));
    if let Some((request, limit)) = request.as_ref().zip(limit.as_ref()) {
        reader.diagnostics.extend(excess(request, limit));
    }
    [request, limit].map(|amount| amount.unwrap_or_default().value)
}

fn quantity(field: &Field) -> Result<Written<Value>, Diagnostic> {
    pasted(field, "a quantity, such as 100m or 70Mi", |text| amount(text).is_some()).map(|value| field.written(value))
}

fn amount(text: &str) -> Option<f64> {
    let decimal = DECIMAL_UNITS.into_iter().zip(-3..).map(|(unit, power)| (unit, 1000_f64.powi(power)));
    let binary = BINARY_UNITS.into_iter().zip(1..).map(|(unit, power)| (unit, 1024_f64.powi(power)));
    let scaled = |(unit, factor): (&str, f64)| Some(text.strip_suffix(unit)?.parse::<f64>().ok()? * factor);
    decimal.chain(binary).find_map(scaled).filter(|_| text.starts_with(|c: char| c.is_ascii_digit() || c == '.'))
}

fn excess(request: &Written<Value>, limit: &Written<Value>) -> Option<Diagnostic> {
    /// Lets `700m` equal `0.7`, though floating point rounds them apart.
    const ROUNDING: f64 = 1.0 + 1e-12;
    let [asked, allowed] = [request, limit].map(|amount| amount.value.to_string().replace('"', ""));
    (amount(&asked)? > amount(&allowed)? * ROUNDING).then(|| {
        let fault = limit.origin.or(&request.origin).error(format!(
            "the request of {asked} is above the limit of {allowed}, so the API server would refuse the pods"
        ));
        fault.help(format!("lower {}, or raise {}", request.origin.variable, limit.origin.variable))
    })
}
