#!/bin/sh
# Takes the Linux program's place, so that git and the tests run the Windows one. tests/wine/run fills in the folder.
cross=@CROSS@
export WINEPREFIX=$cross/wine WINEDEBUG=-all WINEHOME="Z:$HOME" XDG_CACHE_HOME="Z:${XDG_CACHE_HOME:-$HOME/.cache}"
wine "$cross/x86_64-pc-windows-gnu/debug/xp-hooks.exe" "$@"
code=$?

# Git for Windows runs any hook that starts with "#!". Linux's needs a mode, which a Windows program cannot set.
sandbox=${GIT_CEILING_DIRECTORIES:?}
case " $* " in *" install "*) grep -rlZ '^# xp-hooks shim' "$sandbox" | xargs -0r chmod +x ;; esac
exit "$code"
