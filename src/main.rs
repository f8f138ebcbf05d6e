//! The `groundswell` command.

fn main() -> std::process::ExitCode {
    groundswell::command_line()
}
