//! Spares each start the loading of a shared library.

use std::env;
use std::path::Path;

/// Links GCC's unwinder into the program, where the C compiler has it as an archive.
/// The linker then has no use for `libgcc_s`, and leaves it out.
pub fn embed_unwinder() {
    let is = |key: &str, value: &str| env::var(key).is_ok_and(|actual| actual == value);
    // Another linker, such as Zig's, may bring its own unwinder and not look where this compiler does.
    let is_usual_linker = env::var_os("RUSTC_LINKER").is_none() && env::var("HOST") == env::var("TARGET");
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") && is_usual_linker {
        let asked = std::process::Command::new("cc").arg("-print-file-name=libgcc_eh.a").output();
        // A file that it lacks is named without a folder.
        if asked.is_ok_and(|said| Path::new(String::from_utf8_lossy(&said.stdout).trim()).is_absolute()) {
            println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
        }
    }
}
