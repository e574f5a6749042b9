#!/bin/sh
# xp-hooks relay. Git comes here when the repository is not where `xp-hooks install` saw it.
shim=$(git rev-parse @GIT_FOLDER@)/@SHIMS@/${0##*/}
exec "$shim" "$@"
