#!/usr/bin/env sh
# Usage: run.sh ARGUMENT...
# Runs the xp-hooks of this source's version, for the GitHub action and the pre-commit manifest.
# The first run takes a prebuilt program if there is one, and otherwise builds this source.
set -u
project=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd) || exit 2
# shellcheck source=install/prebuilt.sh
. "$project/install/prebuilt.sh"

folder=${XP_HOOKS_FOLDER:-$project/target/program}
XP_HOOKS_VERSION=$(sed -n 's/^version = "\(.*\)".*/\1/p' "$project/Cargo.toml")
: "${XP_HOOKS_SOURCE=$(git config --file "$project/.git/config" remote.origin.url)}"

# Built in the source's own folder, so that nothing in the judged change can affect the build.
take_prebuilt "$folder" >&2 || (cd "$project" && cargo install --locked --root "$folder" --path . >&2) || {
	echo "xp-hooks: found no prebuilt xp-hooks $XP_HOOKS_VERSION, and cannot build it." \
		"Put it on PATH, set XP_HOOKS_WHEELS to the place of its wheel, or install Rust and a C compiler." >&2
	exit 2
}
# On Windows the folder's name has a colon, which PATH cannot hold, until the shell has spelled it.
PATH=$(cd "$folder" && pwd)/bin:$PATH exec xp-hooks "$@"
