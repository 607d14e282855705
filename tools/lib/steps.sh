# shellcheck shell=bash

# run_steps PREFIX NAME...
# Calls the function PREFIX_NAME for each name, going on after a failure. Returns
# 1 if a check failed, or 3 if something could not be set up or built.
run_steps() {
  local prefix=$1 name status worst=0 start outcome summary=
  for name in "${@:2}"; do
    echo "== $name"
    start=$SECONDS
    # Under `if` or `||`, bash would ignore `set -e` inside the step.
    set +e
    (
      set -e
      "${prefix}_${name//-/_}"
    )
    status=$?
    set -e
    case $status in
      0) outcome=passed ;;
      3) outcome="FAILED to set up or build" worst=3 ;;
      *) outcome=FAILED worst=$((worst > 1 ? worst : 1)) ;;
    esac
    printf -v summary '%s%-14s%5d s  %s\n' "$summary" "$name" $((SECONDS - start)) "$outcome"
  done
  printf '\n%s' "$summary"
  return "$worst"
}
