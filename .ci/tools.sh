# shellcheck shell=bash
# Installs what the project's checks need. Sourced from the project's top folder.
# System packages come from apt; everything else goes under target/tools, and on PATH.

tools=$PWD/target/tools
mkdir -p "$tools"

# need_system PROGRAM:PACKAGE...
need_system() {
  local need missing=()
  for need; do
    command -v "${need%:*}" >/dev/null || missing+=("${need#*:}")
  done
  ((${#missing[@]})) || return 0
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# need_python PACKAGE==VERSION...
need_python() {
  python3 -c 'import ensurepip' 2>/dev/null || need_system python3-venv:python3-venv
  [[ -x $tools/python/bin/pip ]] || python3 -m venv "$tools/python"
  "$tools/python/bin/pip" install --quiet --disable-pip-version-check "$@"
  PATH=$tools/python/bin:$PATH
}

# need_node FOLDER PACKAGE@VERSION...
need_node() {
  local folder=$tools/$1
  shift
  need_system npm:npm
  if [[ $(cat "$folder/installed" 2>/dev/null) != "$*" ]]; then
    npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$folder" "$@"
    echo "$*" >"$folder/installed"
  fi
  PATH=$folder/node_modules/.bin:$PATH
}

# need_conda FOLDER PACKAGE=VERSION...
# The folder comes last on PATH, since it also holds the packages' own git, shell and compilers.
need_conda() {
  local folder=$tools/$1
  shift
  if [[ $(cat "$folder/installed" 2>/dev/null) != "$*" ]]; then
    micromamba create --yes --quiet --prefix "$folder" --channel conda-forge "$@"
    echo "$*" >"$folder/installed"
  fi
  PATH=$PATH:$folder/bin
}
