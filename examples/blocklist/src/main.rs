fn main() -> std::process::ExitCode {
    doorstep::main(doorstep_blocklist::registry())
}
