//! The `groundswell` command.

// Replaying a large journal makes millions of small allocations, which slow the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    groundswell::command_line()
}
