fn main() -> std::process::ExitCode {
    doorstep::main(doorstep::registry())
}
