#!/usr/bin/env python3
"""Makes the npm packages from wheels: one with the program for each wheel's platform, and `xp-hooks`, which picks one."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path, PurePosixPath

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parent.parent
CRATE = tomllib.loads((PROJECT / "Cargo.toml").read_text(encoding="utf-8"))["package"]

# A word of a wheel's platform tag, and what Node calls it.
SYSTEMS = {"linux": "linux", "macosx": "darwin", "win_": "win32"}
PROCESSORS = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64", "arm64": "arm64"}


def node_name(wheel: Path, names: dict[str, str]) -> str:
    tag = wheel.stem.rpartition("-")[2]
    for word, name in names.items():
        if word in tag:
            return name
    sys.exit(f"{wheel.name} is for no platform that has an npm package")


def pack(name: str, fields: dict[str, object], programs: dict[str, bytes], out: Path) -> None:
    common = {key: CRATE[key] for key in ("version", "description", "license", "repository") if key in CRATE}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "package.json").write_text(json.dumps({"name": name, **common, **fields}, indent=2) + "\n")
        (folder / "bin").mkdir()
        for file, content in programs.items():
            (folder / "bin" / file).write_bytes(content)
            (folder / "bin" / file).chmod(0o755)
        for page in ("README.md", "LICENSE"):
            shutil.copy(PROJECT / page, folder)
        subprocess.run(["npm", "pack", "--loglevel=warn", "--pack-destination", out], cwd=folder, check=True)


def pack_platform(wheel: Path, out: Path) -> str:
    """Returns the package's name."""
    if not wheel.name.startswith(f"xp_hooks-{CRATE['version']}-"):
        sys.exit(f"{wheel.name} is not a wheel of xp-hooks {CRATE['version']}")
    system, processor = node_name(wheel, SYSTEMS), node_name(wheel, PROCESSORS)
    with zipfile.ZipFile(wheel) as archive:
        programs = {PurePosixPath(path).name: archive.read(path) for path in archive.namelist() if "/scripts/" in path}
    name = f"xp-hooks-{system}-{processor}"
    pack(name, {"os": [system], "cpu": [processor], "preferUnplugged": True}, programs, out)
    return name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="the folder to write to")
    parser.add_argument("wheels", type=Path, nargs="+", metavar="WHEEL")
    arguments = parser.parse_args()
    out = arguments.out.resolve()
    out.mkdir(parents=True, exist_ok=True)

    # Only the platforms packed here are named, so that npm looks for no package that nobody made.
    platforms = {pack_platform(wheel, out): CRATE["version"] for wheel in arguments.wheels}
    fields = {"keywords": CRATE["keywords"], "bin": {"xp-hooks": "bin/xp-hooks.js"}, "optionalDependencies": platforms}
    pack("xp-hooks", fields, {"xp-hooks.js": (HERE / "xp-hooks.js").read_bytes()}, out)


if __name__ == "__main__":
    main()
