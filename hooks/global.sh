#!/bin/sh
# xp-hooks shim. `xp-hooks install --global` wrote it. It hands over to the hook that git would run without it.
name=@NAME@
binary=@BINARY@
may_be_redirected=@REDIRECTED@

# lefthook installs itself wherever git looks for hooks. Here it would take the place of every repository's.
setup=${0%/hooks/*}
# shellcheck disable=SC3013
[ ! "$setup/hooks" -nt "$setup/config" ] || [ ! -w "$setup" ] || [ ! -x "$binary" ] || "$binary" install --global >&2 </dev/null

git_dir=${GIT_DIR:-.git}
[ -d "$git_dir/objects" ] || git_dir=$(git rev-parse --git-common-dir 2>/dev/null)
earlier=$git_dir/hooks

# Where someone has run `xp-hooks install`, the clone's own shims do the work.
if [ ! -d "$git_dir/xp-hooks-setup" ]; then
	! $may_be_redirected || while IFS= read -r folder; do
		case $folder in '' | */xp-hooks-setup-global/hooks) ;; *) earlier=$folder ;; esac
	done <<-END
		$(git config --type=path --get-all core.hooksPath)
	END
	case $name in
	pre-commit | pre-merge-commit | commit-msg | pre-push)
		if [ -x "$binary" ] || binary=$(command -v xp-hooks); then
			exec "$binary" hook --global --shim="$0" --earlier="$earlier" "$name" -- "$@"
		elif [ -e .xp-hooks.toml ]; then
			echo "xp-hooks: blocked, because the xp-hooks program is missing. Put it on PATH, then run 'xp-hooks install'." >&2
			exit 2
		fi
		;;
	post-checkout)
		# A new clone reads the global settings once more, last, or husky's core.hooksPath would displace them.
		case $1 in *[!0]*) ;; *)
			[ ! -d .git ] || [ ! -e .xp-hooks.toml ] || {
				echo "$PWD/.git" >>"$setup/clones" && git config --add 'includeIf.gitdir:**.path' "$setup/config"
			}
			;;
		esac
		;;
	esac
fi

[ ! -x "$earlier/$name" ] || exec "$earlier/$name" "$@"

# Git leaves the checkout to this hook if there is one, so it does what git would have done.
if [ "$name" = push-to-checkout ]; then
	unset GIT_DIR
	cd "${GIT_WORK_TREE:-..}" || exit
	git rev-parse -q --verify HEAD >/dev/null && head=HEAD || head=$(git hash-object -t tree /dev/null)
	if ! { git update-index -q --ignore-submodules --refresh && git diff-files --quiet --ignore-submodules &&
		git diff-index --quiet --cached --ignore-submodules "$head" --; }; then
		echo "Working directory has uncommitted changes" >&2
		exit 1
	fi
	exec git read-tree -u -m "$1"
fi
