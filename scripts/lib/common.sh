# shellcheck shell=bash
# What all scripts share. They work in the checkout's root; `caller` is the folder that they were started in.
set -e # ShellCheck does not see this in strict.sh.
# shellcheck source=strict.sh
source "$(dirname "${BASH_SOURCE[0]}")/strict.sh"

caller=$PWD
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cd "$root"
# Outside the checkout, since installed programs load Kokkos from here.
# shellcheck disable=SC2034
cache=${TPCZIP_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/tpczip}

# Prints the comment at the top of the script if it was asked for help.
help_if_asked() {
  [[ ${1:-} == -h || ${1:-} == --help ]] || return 0
  (cd "$caller" && sed -nE '2,/^[^#]/s/^# ?//p' "$0")
  exit 0
}

# Compilers to run at once: $TPCZIP_JOBS, or one a core as long as each has 2 GiB, or the GiB given.
# shellcheck disable=SC2120
job_count() {
  if [[ -n ${TPCZIP_JOBS:-} ]]; then echo "$TPCZIP_JOBS"; return; fi
  local cores kib file limit group
  cores=$(env -u OMP_NUM_THREADS nproc)
  kib=$(awk '/^MemAvailable:/ {print $2}' /proc/meminfo)
  group=$(sed -n 's/^0:://p' /proc/self/cgroup)
  for file in /sys/fs/cgroup{,"$group"}/memory.max /sys/fs/cgroup/memory/memory.limit_in_bytes; do
    limit=$(cat "$file" 2>/dev/null || true)
    if [[ $limit =~ ^[0-9]+$ ]] && ((limit / 1024 < kib)); then kib=$((limit / 1024)); fi
  done
  local fit=$(((kib >> 20) / ${1:-2}))
  echo $((fit < 1 ? 1 : fit < cores ? fit : cores))
}

# The project's files that match the patterns, committed or not, each ended by a NUL.
project_files() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

# The Python that has the project's packages: Debian's own if it has them, whatever comes first on the PATH.
python_with_packages() {
  local python
  for python in ${TPCZIP_PYTHON:-/usr/bin/python3 python3}; do
    if "$python" -c 'import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1:])))' "$@" 2>/dev/null
    then echo "$python"; return; fi
  done
  die "found no Python with $*: install them, or set TPCZIP_PYTHON"
}

inspect_units() {
  scripts/build inspect --configure-only
  python3 scripts/lib/inspect_units.py --jobs "$(job_count)" "$@"
}

# usage: cached_venv PYTHON REQUIREMENTS [OPTION OF VENV]. Prints the folder of a virtual environment with those packages.
cached_venv() {
  local folder
  folder=$cache/python-$({ echo "$1" && "$1" -V && cat "$2"; } | cksum | cut -d' ' -f1)
  if [[ ! -e $folder/complete ]]; then
    "$1" -m venv --clear "${@:3}" "$folder" >&2 || return
    "$folder/bin/pip" install --quiet --disable-pip-version-check -r "$2" >&2 || return
    touch "$folder/complete"
  fi
  echo "$folder"
}

describe_commit() { git describe --always --dirty --abbrev=12 2> /dev/null || echo unknown; }
