//! Links the program so that it starts quickly on Linux, where the linker can. Start-up is most of a hook's time.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use super::Result;

const HOT_FUNCTIONS: &str = "build/hot-functions.txt";

pub fn arrange() -> Result<()> {
    println!("cargo::rerun-if-changed={HOT_FUNCTIONS}");
    if env::var("CARGO_CFG_TARGET_OS")? != "linux" || env::var("OPT_LEVEL")? == "0" {
        return Ok(());
    }
    // With GCC's unwinder inside the program, there is no `libgcc_s` to load.
    let unwinder = "static:-bundle=gcc_eh";
    if env::var("CARGO_CFG_TARGET_ENV")? == "gnu" && probe(&format!("-l{unwinder}"))?.is_some() {
        println!("cargo::rustc-link-lib={unwinder}");
    }
    let script = format!("-T{}", write_layout()?.display());
    if probe(&format!("-Clink-arg={script}"))?.is_some() {
        println!("cargo::rustc-link-arg-bins={script}");
    }
    // Packed relocations take glibc 2.36 to load, so they are only for a program that is to run where it is built.
    let packing = "-Wl,-z,pack-relative-relocs";
    let runs = |program: PathBuf| Command::new(program).output().is_ok_and(|ran| ran.status.success());
    let is_for_here = env::var("HOST")? == env::var("TARGET")? && env::var_os("RUSTC_LINKER").is_none();
    if is_for_here && probe(&format!("-Clink-arg={packing}"))?.is_some_and(runs) {
        println!("cargo::rustc-link-arg-bins={packing}");
    }
    Ok(())
}

/// A linker script that puts the functions which a hook runs side by side, so that far fewer pages are mapped.
/// A name that is listed and gone, or run and not listed, only costs a little of that.
fn write_layout() -> Result<PathBuf> {
    let listed = fs::read_to_string(HOT_FUNCTIONS)?;
    let sections: String =
        listed.lines().map(|name| format!(".text.{name} .text.unlikely.{name}\n")).collect();
    let script = in_out_dir("layout.ld")?;
    fs::write(&script, format!("SECTIONS {{ .text.hot : {{ *(\n{sections}) }} }} INSERT BEFORE .text;\n"))?;
    Ok(script)
}

/// An empty program, if it links with this option by the same compiler, linker and flags as the real one.
fn probe(option: &str) -> Result<Option<PathBuf>> {
    let (source, program) = (in_out_dir("probe.rs")?, in_out_dir("probe")?);
    fs::write(&source, "fn main() {}")?;
    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc.arg(source).arg("-o").arg(&program).args(["--target", &env::var("TARGET")?, option]);
    rustc.args(env::var("CARGO_ENCODED_RUSTFLAGS")?.split_terminator('\x1f'));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    Ok(rustc.output()?.status.success().then_some(program))
}

fn in_out_dir(name: &str) -> Result<PathBuf> {
    Ok(PathBuf::from(env::var("OUT_DIR")?).join(name))
}
