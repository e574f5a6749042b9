# shellcheck shell=bash
# Cargo for other systems, on Linux. Sourced from the project's top folder.

# shellcheck source=.ci/tools.sh
. .ci/tools.sh

WINDOWS=x86_64-pc-windows-gnu
MACOS=aarch64-apple-darwin
windows_flags=()

if command -v micromamba >/dev/null; then
  need_conda rust rust=1.96.0 rust-src=1.96.0 "rust-std-$MACOS=1.96.0"
  PATH=$tools/rust/bin:$PATH
  # conda-forge has no standard library for this Windows target, so cargo builds one from its source.
  export RUSTC_BOOTSTRAP=1
  windows_flags=(-Zbuild-std)
else
  rustup target add "$WINDOWS" "$MACOS"
fi

# With clippy in the compiler's place, one build both lints and compiles.
RUSTC_WORKSPACE_WRAPPER=$(command -v clippy-driver)
export RUSTC_WORKSPACE_WRAPPER RUSTFLAGS=-Dwarnings CARGO_TARGET_DIR=$PWD/target/cross

# The two objects that start and end every MinGW program, which -Zbuild-std leaves out.
build_start_objects() {
  local rustlib=$tools/rust/lib/rustlib name
  mkdir -p "$rustlib/$WINDOWS/lib"
  for name in rsbegin rsend; do
    [[ -f $rustlib/$WINDOWS/lib/$name.o ]] ||
      rustc --target "$WINDOWS" --emit obj --cap-lints allow -o "$rustlib/$WINDOWS/lib/$name.o" \
        "$rustlib/src/rust/library/rtstartup/$name.rs"
  done
}

# cargo_for_windows COMMAND ARGUMENT...
cargo_for_windows() {
  need_system x86_64-w64-mingw32-gcc:gcc-mingw-w64-x86-64-win32
  ((${#windows_flags[@]} == 0)) || build_start_objects
  cargo "$1" --locked --target "$WINDOWS" "${windows_flags[@]}" "${@:2}"
}

# cargo_for_macos ARGUMENT...
# Zig supplies the C compiler and the system's headers.
cargo_for_macos() {
  need_python ziglang==0.17.0 cargo-zigbuild==0.24.0
  cargo-zigbuild zigbuild --locked --target "$MACOS" "$@"
}
