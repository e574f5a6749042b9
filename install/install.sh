#!/bin/sh
# Usage: install.sh [--force] [REPO]
# Builds xp-hooks if need be, installs its hooks in REPO (default: here), and verifies them.
# Exit codes: 0 installed, 1 git will not run the gates, 2 could not install.
set -u
here=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd) || exit 2
# shellcheck source=install/find.sh
. "$here/find.sh"

force='' repo=''
for argument; do
	case $argument in
	--force) force=--force ;;
	-h | --help) echo "usage: install.sh [--force] [REPO]" && exit 0 ;;
	-*) fail "unknown option $argument; usage: install.sh [--force] [REPO]" ;;
	*) [ -z "$repo" ] || fail "usage: install.sh [--force] [REPO]"; repo=$argument ;;
	esac
done
repo=${repo:-.}
git -C "$repo" rev-parse --git-dir >/dev/null || fail "$repo is not a git repository"

project=$(cd "$here/.." && pwd) || exit 2

# Whether a program has this source's version and is newer than all that it is built from.
is_current() {
	[ -f "$project/Cargo.toml" ] || return 0
	grep -q "^version = \"$("$1" --version | cut -d ' ' -f 2)\"" "$project/Cargo.toml" || return
	[ -z "$(find "$project"/Cargo.* "$project"/build* "$project/src" "$project/rules" "$project/hooks" \
		"$project/presets" "$here/ci" "$here/prebuilt.sh" -type f -newer "$1" 2>/dev/null)" ]
}

build() {
	[ -f "$project/Cargo.toml" ] && (cd "$project" && cargo --version >/dev/null 2>&1 && cargo build --release --locked >&2)
}

built=$(built_binary)
installed=$(installed_binary)
if [ -n "$built" ] && is_current "$built"; then
	chosen=$built
elif [ -n "$installed" ] && is_current "$installed"; then
	chosen=$installed
elif build; then
	chosen=$(built_binary) || fail "cannot find what cargo built; run: cargo install --locked --path $project"
else
	chosen=${installed:-$built}
	[ -n "$chosen" ] || fail "cannot build xp-hooks, which takes Rust's cargo and a C compiler"
	echo "xp-hooks: cannot build this source, so $chosen is used, which may be older. Building takes cargo and a C compiler." >&2
fi

# Hooks must not depend on a build folder, so a program that is not installed yet is copied to cargo's.
binary=$installed
if [ "$chosen" != "$binary" ] && ! cmp -s "$chosen" "$binary"; then
	binary=$bin_folder/xp-hooks
	if ! cmp -s "$chosen" "$binary" || [ ! -x "$binary" ]; then
		{ mkdir -p "$bin_folder" && cp "$chosen" "$binary.$$" && mv -f "$binary.$$" "$binary"; } ||
			{ rm -f "$binary.$$"; fail "cannot write $binary"; }
		echo "Installed $binary."
	fi
	if ! on_path=$(command -v xp-hooks); then
		echo "Add $bin_folder to PATH to run xp-hooks yourself."
	elif ! cmp -s "$on_path" "$binary"; then
		echo "The hooks use $binary, but PATH leads you and agents to another build. Remove or replace $on_path."
	fi
fi

"$binary" -C "$repo" install ${force:+"$force"} || exit
exec "$binary" -C "$repo" verify
