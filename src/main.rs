//! The `conform` command.

fn main() -> std::process::ExitCode {
    conform::main()
}
