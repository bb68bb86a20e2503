# System packages, by what they are needed for, and how they get installed. Sourced by ./dev.

packages_run=(
  g++ cmake ninja-build pkg-config
  libsqlite3-dev libpq-dev libcctz-dev libfmt-dev nlohmann-json3-dev tzdata
  libcli11-dev libtomlplusplus-dev
  boost bundler
)
packages_test=(
  git node browser nginx postgres pgbouncer libcpp-httplib-dev promtool
  libgtest-dev libgmock-dev librapidcheck-dev libcsv-dev curl
)
packages_docs=(doxygen)
packages_package=(dpkg-dev git)
packages_lint=(clang-format-19 clang-tidy-19 shellcheck)
packages_sanitize=(clang-19 libclang-rt-19-dev llvm-19)
packages_bench=(
  libquartz2-java default-jdk-headless
  libtbb-dev
)

installed() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }

# Prints the Debian or Ubuntu packages that supply $1, when this machine lacks it.
missing_packages() {
  case $1 in
    bundler) [[ -e web/dist/index.html ]] || missing_packages node ;;
    node) command -v npm >/dev/null || echo nodejs npm ca-certificates ;;
    nginx) [[ -x /usr/sbin/nginx ]] || echo nginx-light ;;
    postgres) compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || echo postgresql ;;
    browser)
      [[ -z ${CHROMIUM:-} ]] && ! command -v chromium >/dev/null || return 0
      [[ $system == ubuntu-* ]] || { echo chromium && return; }
      # Ubuntu's is a snap, so the tests fetch Playwright's build, which needs these.
      for name in lib{asound2,atk-bridge2.0-0,cups2}t64 lib{cairo2,gbm1,nss3,pango-1.0-0} \
        libx{composite1,damage1,fixes3,kbcommon0,randr2} fonts-liberation; do missing_packages "$name"; done
      ;;
    promtool) command -v promtool >/dev/null || if [[ $system == debian-12 ]]; then echo prometheus; else echo promtool; fi ;;
    boost)
      local version=1.81
      [[ $system == debian-12 ]] || version=1.83
      missing_packages "libboost$version-dev"
      missing_packages "libboost-url$version-dev"
      ;;
    *) installed "$1" || echo "$1" ;;
  esac
}

# need GROUP...: installs what the groups need, or lists it on a system that we do not know.
need() {
  local group name wanted=() missing=() system
  for group in "$@"; do
    local -n names=packages_$group
    wanted+=("${names[@]}")
  done
  # shellcheck source=/dev/null
  system=$(source /etc/os-release 2>/dev/null && echo "$ID-${VERSION_ID:-}") || system=unknown
  if [[ $system != debian-1[23] && $system != ubuntu-24.04 ]]; then
    echo "Packages are installed automatically only on Debian 12 and 13 and Ubuntu 24.04." >&2
    echo "Here, install your system's equivalents of: ${wanted[*]}" >&2
    return
  fi
  for name in "${wanted[@]}"; do
    read -ra found <<<"$(missing_packages "$name" | xargs)"
    missing+=("${found[@]}")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing: ${missing[*]}" >&2
  if ((EUID == 0)); then
    bash scripts/apt-install.sh "${missing[@]}"
  elif command -v sudo >/dev/null; then
    sudo bash scripts/apt-install.sh "${missing[@]}"
  else
    echo "There is no sudo. As root, run: bash $PWD/scripts/apt-install.sh ${missing[*]}" >&2
    return 1
  fi
}
