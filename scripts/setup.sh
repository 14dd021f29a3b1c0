# shellcheck shell=bash
# Sourced by the other scripts: moves to the project's root and installs what is missing.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

WASM=wasm32-unknown-unknown
# Outside the checkout, so that a fresh clone finds it again.
TOOLS=${XDG_CACHE_HOME:-$HOME/.cache}/cyberscape

fail() {
  echo "$1" >&2
  exit 1
}

has() { command -v "$1" >/dev/null; }

# Usage: conda_install NAME PACKAGE... Leaves the programs in $TOOLS/NAME/bin.
conda_install() {
  local name=$1 tool
  shift
  for tool in micromamba mamba conda; do
    if has "$tool"; then
      echo "Installing $* into $TOOLS/$name" >&2
      "$tool" create --yes --quiet --prefix "$TOOLS/$name" --channel conda-forge "$@" >&2
      return
    fi
  done
  return 1
}

apt_install() {
  has apt-get || return 1
  local root=(env DEBIAN_FRONTEND=noninteractive)
  [[ $EUID == 0 ]] || root=(sudo "${root[@]}")
  echo "Installing $*" >&2
  "${root[@]}" apt-get update -qq >&2 && "${root[@]}" apt-get install -qq --yes "$@" >&2
}

# Usage: need PROGRAM DEBIAN_PACKAGE...
need() {
  has "$1" || apt_install "${@:2}" || fail "Install $1, then run this again."
}

rust_is_recent() {
  local least
  least=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
  rustc --version >/dev/null 2>&1 && printf '%s\n' "$least" "$(rustc --version | cut -d' ' -f2)" | sort -C -V
}

rust_has_wasm() { [[ -d $(rustc --print target-libdir --target $WASM) ]]; }

need_rust() {
  need cc build-essential
  if rust_is_recent && rust_has_wasm; then return; fi
  if [[ ! -x $TOOLS/rust/bin/cargo ]]; then
    if rust_is_recent && has rustup && rustup target add $WASM 2>/dev/null; then return; fi
    conda_install rust rust=1.96.0 rust-std-$WASM=1.96.0 ||
      fail "Install the current Rust with rustup, run \`rustup target add $WASM\`, then run this again."
  fi
  export PATH=$TOOLS/rust/bin:$PATH
}

need_postgres() {
  # Debian keeps the server's programs off the PATH.
  has initdb || compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || need initdb postgresql
  has initdb || PATH=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1):$PATH
}

need_nginx() {
  PATH=$PATH:/usr/sbin
  need nginx nginx-light
}

need_browser() {
  need npm npm
  [[ -n ${CHROMIUM:-} ]] || has chromium-browser || has google-chrome || need chromium chromium
  if [[ ! end2end/node_modules/.package-lock.json -nt end2end/package-lock.json ]]; then
    npm --prefix end2end ci --no-audit --no-fund
  fi
}

# Puts the packages in scripts/requirements.txt on the PATH, in an environment of their own.
need_python() {
  local home=$TOOLS/python
  if ! cmp -s scripts/requirements.txt "$home/requirements.txt"; then
    need python3 python3
    python3 -m venv "$home" || { apt_install python3-venv && python3 -m venv "$home"; }
    "$home/bin/pip" install --quiet --requirement scripts/requirements.txt
    cp scripts/requirements.txt "$home/"
  fi
  PATH=$home/bin:$PATH
}
