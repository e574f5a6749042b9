# shellcheck shell=sh
# Succeeds once xp-hooks XP_HOOKS_VERSION is on PATH, or its wheel is unpacked in the folder $1.
# Anyone can publish under a name, so pip asks an index only when XP_HOOKS_SHA256 pins the wheel.
take_prebuilt() (
  mkdir -p "$1" && cd "$1" || exit
  version=${XP_HOOKS_VERSION:?} index=--no-index hashes=''
  [ "$(PATH=$PWD/bin:$PATH xp-hooks --version 2>/dev/null)" != "xp-hooks $version" ] || exit 0
  links=${XP_HOOKS_WHEELS:-${PIP_FIND_LINKS:-}}
  case ${XP_HOOKS_WHEELS:-}:${XP_HOOKS_SOURCE:-} in :http*)
    for platform in manylinux_2_28_x86_64 manylinux_2_28_aarch64 macosx_10_12_x86_64 macosx_11_0_arm64 win_amd64; do
      links="$links ${XP_HOOKS_SOURCE%.git}/releases/download/v$version/xp_hooks-$version-py3-none-$platform.whl"
    done
  esac
  for sum in ${XP_HOOKS_SHA256:-}; do
    index='' hashes="$hashes --hash=sha256:$sum"
  done
  [ -n "$links$hashes" ] && python=$(command -v python3 || command -v python) || exit
  echo "xp-hooks==$version$hashes" >requirements.txt
  PIP_FIND_LINKS=$links PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore "$python" -m pip install \
    --quiet --upgrade --no-deps --only-binary :all: --target . --requirement requirements.txt $index
)
