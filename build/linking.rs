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
    if env::var("CARGO_CFG_TARGET_ENV")? == "gnu" && can_link_with(&format!("-l{unwinder}"))? {
        println!("cargo::rustc-link-lib={unwinder}");
    }
    let script = format!("-T{}", write_layout()?.display());
    if can_link_with(&format!("-Clink-arg={script}"))? {
        println!("cargo::rustc-link-arg-bins={script}");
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

/// Whether an empty program links with this option, by the same compiler, linker and flags as the real one.
fn can_link_with(option: &str) -> Result<bool> {
    let source = in_out_dir("probe.rs")?;
    fs::write(&source, "fn main() {}")?;
    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc.arg(source).arg("-o").arg(in_out_dir("probe")?).args(["--target", &env::var("TARGET")?, option]);
    rustc.args(env::var("CARGO_ENCODED_RUSTFLAGS")?.split_terminator('\x1f'));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    Ok(rustc.output()?.status.success())
}

fn in_out_dir(name: &str) -> Result<PathBuf> {
    Ok(PathBuf::from(env::var("OUT_DIR")?).join(name))
}
