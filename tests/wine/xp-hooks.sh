#!/bin/sh
# Takes the Linux program's place, so that git and the tests run the Windows one. tests/wine/run fills in the folder.
cross=@CROSS@
WINEPREFIX=$cross/wine WINEDEBUG=-all WINEHOME=Z:$HOME exec wine "$cross/x86_64-pc-windows-gnu/debug/xp-hooks.exe" "$@"
