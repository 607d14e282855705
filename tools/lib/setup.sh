# shellcheck shell=bash
# Installs packages and builds presets for the scripts in tools/. Everything here prints on
# standard error, leaves standard input alone, and ends the script with status 3 if it fails.

root=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")

program_packages=(
  g++ cmake ninja-build ccache pkg-config
  libcli11-dev libcsv-dev libexif-dev libfmt-dev libstb-dev libtiff-dev libxxhash-dev nlohmann-json3-dev
  libpng-dev libtomlplusplus-dev libb64-dev libeigen3-dev libutf8proc-dev
)
test_packages=(libgtest-dev libgmock-dev libbenchmark-dev libboost-context-dev)

note() { echo "paraph: $*" >&2; }

fail() {
  note "$@"
  exit 3
}

install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    note "not Debian or Ubuntu, so nothing is installed; the build needs the likes of: $*"
    return
  fi
  local installed package missing=()
  installed=$(dpkg-query --show --showformat '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null) || true
  for package in "$@"; do
    grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  note "these packages are missing: ${missing[*]}"
  local by_hand="install them with: sudo apt-get install ${missing[*]}" answer as_root=()
  if [[ -t 0 && -t 2 ]]; then
    read -r -p "Install them with apt-get? [Y/n] " answer || answer=n
    [[ ${answer:-y} == [Yy]* ]] || fail "$by_hand"
  fi
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "this is not root and there is no sudo; as root, ${by_hand/sudo /}"
    as_root=(sudo)
  fi
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive
    apt-get --quiet=2 --option DPkg::Lock::Timeout=600)
  # One broken source makes the update fail, although the others may serve.
  "${apt[@]}" update </dev/null >&2 || note "apt-get update failed; trying the lists as they are"
  "${apt[@]}" install --no-install-recommends "${missing[@]}" </dev/null >&2 || fail "$by_hand"
}

has_highway() { pkg-config --atleast-version=1.0 libhwy 2>/dev/null; }

# install_build_packages [PACKAGE...]
install_build_packages() {
  local highway=()
  if ! has_highway; then
    if grep -qsx 'UBUNTU_CODENAME=jammy' /etc/os-release; then
      install_packages "${program_packages[@]}" "$@"
      has_highway || fail "Ubuntu 22.04 has no package of Highway 1.0 or later. Install it from" \
        "source (github.com/google/highway) or use Ubuntu 24.04, and run this again."
    else
      highway=(libhwy-dev)
    fi
  fi
  install_packages "${program_packages[@]}" "${highway[@]}" "$@"
}

# The architectures for this machine's cards, or nothing where it cannot tell. A card that is not
# sm_75 or sm_90 runs the sm_80 code or its PTX.
local_architectures() {
  local capability
  while read -r capability; do
    case $capability in
      7.5) echo 75 ;;
      9.0) echo 90a ;;
      [89].[0-9] | [1-9][0-9].[0-9]) echo 80 ;;
    esac
  done < <(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null) |
    sort -u | paste -s -d ';'
}

toolkit_has_appeared() {
  grep -qs '^CUDAToolkit_NVCC_EXECUTABLE:.*NOTFOUND$' "$1/CMakeCache.txt" &&
    PATH=$PATH:/usr/local/cuda/bin command -v nvcc >/dev/null
}

# configure PRESET [NAME=VALUE...]
# A build folder keeps every setting that is not given, so no script undoes another's work.
configure() {
  local preset=$1 folder=$root/build/$1 name setting cache output
  local settings=("${@:2}") changes=()
  local from_environment=(PARAPH_WERROR)
  [[ $preset != release ]] || from_environment+=(PARAPH_CUDA PARAPH_CUDA_ARCHITECTURES)
  for name in "${from_environment[@]}"; do
    [[ -z ${!name-} ]] || settings+=("$name=${!name}")
  done
  if [[ -f $folder/build.ninja ]]; then
    cache=$(sed 's/:[A-Z]*=/=/' "$folder/CMakeCache.txt")
    for setting in "${settings[@]}"; do
      grep -qxF "$setting" <<<"$cache" || changes+=("$setting")
    done
    ((${#changes[@]} > 0)) || toolkit_has_appeared "$folder" || return 0
  else
    setting=$(local_architectures)
    changes=(PARAPH_TESTS=OFF ${setting:+"PARAPH_CUDA_ARCHITECTURES=$setting"} "${settings[@]}")
  fi
  note "configuring build/$preset"
  output=$(cmake -S "$root" --preset "$preset" "${changes[@]/#/-D}" 2>&1) ||
    fail "$output"$'\n'"build/$preset could not be configured"
  sed -n "s/^-- Paraph's/paraph:/p" <<<"$output" >&2
}

# build PRESET TARGETS [NAME=VALUE...]
build() {
  local preset=$1 targets
  read -r -a targets <<<"$2"
  mkdir -p "$root/build" || fail "$root/build: cannot be made"
  (
    if ! flock --nonblock 9; then
      note "waiting for another build of build/$preset"
      flock 9
    fi
    configure "$preset" "${@:3}"
    # With paths relative to the checkout, ccache serves its copies too.
    CCACHE_BASEDIR=$root cmake --build "$root/build/$preset" \
      --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(cores)}" --target "${targets[@]}" |
      sed --unbuffered '/Re-checking globbed directories/d; /^ninja: no work to do/d' >&2 ||
      fail "the $preset build failed"
  ) </dev/null 9>"$root/build/$preset.lock" || exit 3
}

# nproc alone would answer with OMP_NUM_THREADS.
cores() { env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc; }

# build_with_tests PRESET [NAME=VALUE...]
build_with_tests() {
  install_build_packages "${test_packages[@]}"
  build "$1" all PARAPH_TESTS=ON "${@:2}"
}
