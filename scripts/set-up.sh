# shellcheck shell=bash
# Sourced by the other scripts: installs what is missing, and builds.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build

# Lets checkouts in different folders share the compiler cache.
export CCACHE_BASEDIR=$root

install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "Not a Debian system: make sure that you have the equivalents of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

install_build_packages() {
  install_packages g++ cmake make ninja-build ccache libboost-math-dev libcli11-dev libdnnl-dev \
    libfmt-dev libminizip-dev libsleef-dev zlib1g-dev libtcmalloc-minimal4 libxxhash-dev \
    nlohmann-json3-dev "$@"
}

# Arguments go to CMake.
configure() {
  local generator=(-G Ninja)
  [[ ! -e $build/CMakeCache.txt ]] || generator=()
  cmake -S "$root" -B "$build" "${generator[@]}" "$@" >&2
}

# Warnings are sought in the output, which ccache replays: with -Werror, CI would share no cached
# object with other builds.
compile() {
  cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" 2>&1 |
    tee "$build/compile.log" >&2
  if [[ -n ${OPCONFORM_FORBID_WARNINGS:-} ]] &&
    grep -E '(^|: )warning( #[0-9A-Z-]+)?:' "$build/compile.log" >&2; then
    echo "These warnings count as errors" >&2
    return 1
  fi
}

# Installs what tests need and any further packages, and sets $python_environment.
install_test_packages() {
  install_build_packages libgtest-dev libgmock-dev libmpfr-dev python3-venv chromium valgrind git "$@"
  local requirements=$root/tests/python/requirements.txt
  python_environment=${OPCONFORM_VENV:-${XDG_CACHE_HOME:-$HOME/.cache}/opconform/venv}
  if ! cmp -s "$requirements" "$python_environment/requirements.txt"; then
    python3 -m venv "$python_environment"
    "$python_environment/bin/pip" install --quiet --disable-pip-version-check -r "$requirements"
    cp "$requirements" "$python_environment/requirements.txt"
  fi
}

# Arguments are further packages.
configure_for_development() {
  install_test_packages "$@"
  configure -DOPCONFORM_WITH_CUDA=ON -DOPCONFORM_BUILD_TESTS=ON \
    -DOPCONFORM_TEST_PYTHON="$python_environment/bin/python"
}

# Moves $build to clang's build with ASan, UBSan and libFuzzer. Optimising it would double its cost.
configure_sanitized() {
  install_test_packages clang libclang-rt-dev lld llvm
  build=$root/build-sanitize
  CC=clang CXX=clang++ LDFLAGS=-fuse-ld=lld configure -DCMAKE_BUILD_TYPE=None \
    -DOPCONFORM_SANITIZE=address,undefined -DOPCONFORM_BUILD_FUZZERS=ON -DOPCONFORM_WITH_CUDA=OFF \
    -DOPCONFORM_BUILD_TESTS=ON -DOPCONFORM_TEST_PYTHON="$python_environment/bin/python"
}
