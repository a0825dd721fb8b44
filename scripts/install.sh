# shellcheck shell=bash
# What ./dev installs, by purpose.

declare -A DEBIAN_PACKAGES=(
  [build]="ccache ninja-build clang-22 libclang-22-dev libclang-cpp22-dev llvm-22-dev
           libcli11-dev libfmt-dev libgraphblas-dev libgtest-dev libgmock-dev
           libboost-context-dev nlohmann-json3-dev libxxhash-dev zlib1g-dev
           libbz2-dev libcsv-dev liblzma-dev libzstd-dev"
  [lint]="git clang-format-22 clang-tidy-22"
  [full]="git make g++-12 clang-14 g++-aarch64-linux-gnu qemu-user openjdk-17-jre-headless"
  [fuzz]="libclang-rt-22-dev"
  [python]="ca-certificates python3-dev python3-venv"
  [bench]="chromhmm chromhmm-example hmmer make time openjdk-17-jre-headless"
)

# The linters are pinned, as each release adds checks.
declare -A PYTHON_PACKAGES=(
  [lint]="ruff==0.17.9 mypy==2.5.0 numpy"
  [package]="nanobind>=3.1 numpy"
  [test]="pytest scipy pandas biopython"
  [full]="hmmlearn==0.3.3 librosa matplotlib pyspark[connect] scikit-build-core>=1.2"
  [cuda]="nvidia-cuda-nvcc==13.5.79.post1 nvidia-cuda-crt==13.5.79 nvidia-nvvm==13.5.79
          nvidia-cuda-nvrtc==13.5.79 nvidia-cuda-runtime==13.5.76 nvidia-cuda-cccl==13.3.5.0.6"
  [bench]="nvidia-cuda-nvdisasm==13.5.76 deeptime dynamax hmmlearn==0.3.3 matplotlib pandas psutil pyhmmer pyspark[sql]"
)

# install_debian PURPOSE...
install_debian() {
  if ! command -v apt-get >/dev/null; then
    echo "dev: this is not Debian; scripts/install.sh lists the packages to install yourself" >&2
    return
  fi
  local purpose package missing=() as_root=()
  for purpose in "$@"; do
    for package in ${DEBIAN_PACKAGES[$purpose]}; do
      dpkg-query -Wf '${db:Status-Status}\n' "$package" 2>/dev/null | grep -x installed >/dev/null ||
        missing+=("$package")
    done
  done
  ((${#missing[@]} > 0)) || return 0
  print_step "Installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}"
}

# install_python PURPOSE...: into the virtual environment .venv.
install_python() {
  install_debian python
  [[ -x .venv/bin/pip ]] || python3 -m venv .venv
  local purpose
  for purpose in "$@"; do
    # shellcheck disable=SC2086  # the list is split into words on purpose
    .venv/bin/pip install --quiet --disable-pip-version-check ${PYTHON_PACKAGES[$purpose]}
  done
}

# Where there is no CUDA toolkit, makes one of NVIDIA's Python packages for the rest of this run.
install_cuda() {
  if command -v nvcc >/dev/null; then return; fi
  install_python cuda
  local root
  root=$(realpath .venv/lib/python3*/site-packages/nvidia/cu13)
  # The packages leave out the links that nvcc and CMake look for.
  ln -sfn lib "$root/lib64"
  ln -sf libcudart.so.13 "$root/lib/libcudart.so"
  export PATH=$root/bin:$PATH LD_LIBRARY_PATH=$root/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}
