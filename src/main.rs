/// Strokes take and give back thousands of tiles, and fresh memory from the system costs more than a dab's arithmetic.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    orogen::cli::main()
}
