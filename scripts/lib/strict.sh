# shellcheck shell=bash
# A command that fails ends the script, which then says what it was: many commands fail without a word of their own.
set -Eeuo pipefail

say() { echo "== $*" >&2; }
die() { echo "${0##*/}: $*" >&2; exit 1; }

name_failure() {
  # A subshell's failure may be expected. If it is not, the main shell comes here too.
  ((BASH_SUBSHELL > 0)) || echo "${0##*/}: status $1 at ${BASH_SOURCE[1]##*/}:$2, from: $3" >&2
}
trap 'name_failure "$?" "$LINENO" "$BASH_COMMAND"' ERR

need() {
  local program
  for program; do command -v "$program" > /dev/null || die "$program is not on the PATH; see docs/building.md"; done
}
