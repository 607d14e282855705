name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-24.04
    # The system that Paraph is tested on. The toolkit compiles the kernels, and no GPU runs them.
    container: debian:12
    timeout-minutes: 240
    env:
      CCACHE_DIR: /var/cache/ccache
      DEBIAN_FRONTEND: noninteractive
    steps:
      - name: Install git and the CUDA Toolkit
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends bzip2 ca-certificates curl git zstd
          curl --fail --silent --show-error --location --output /tmp/cuda-keyring.deb \
            https://developer.download.nvidia.com/compute/cuda/repos/debian12/x86_64/cuda-keyring_1.1-1_all.deb
          dpkg --install /tmp/cuda-keyring.deb
          apt-get update
          apt-get install --yes --no-install-recommends \
            cuda-nvcc-13-0 cuda-cudart-dev-13-0 cuda-nvtx-13-0 cuda-profiler-api-13-0 \
            libcublas-dev-13-0 libcudnn9-dev-cuda-13
          echo /usr/local/cuda/bin >>"$GITHUB_PATH"
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: ${{ env.CCACHE_DIR }}
          key: ccache-${{ github.sha }}
          restore-keys: ccache-
      # With it, the scripts install PyTorch without its gigabytes of CUDA libraries.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run
