#!/bin/sh
# Stands in for git while checks run for `git commit -a` or `git commit PATH`, whose index is not the usual one.
# It shows git a copy of that index in this repository, and leaves any other, such as a test's own, alone.
git=$(PATH=@PATH@ command -v git)
here=$(dirname "$0")

is_in_this_repository() (
	while :; do
		case ${1-} in
		-C) cd "$2" && shift 2 || exit ;;
		-c) shift 2 || exit ;;
		--git-dir* | --work-tree* | clone | init | submodule | worktree) exit 1 ;;
		-*) shift ;;
		*) break ;;
		esac
	done
	[ "$("$git" rev-parse --absolute-git-dir)" = "$("$git" --git-dir="$here/../.." rev-parse --absolute-git-dir)" ]
)

if [ -z "${GIT_INDEX_FILE-}${GIT_DIR-}" ] && is_in_this_repository "$@" 2>/dev/null; then
	export GIT_INDEX_FILE="$here/index"
fi
exec "$git" "$@"
