# shellcheck shell=bash
# The Python environment of the PyTorch comparisons and the linters. Source setup.sh first.

python_env=$(readlink -m "${PARAPH_PYTHON_ENV:-${root:?}/build/python}")
python=$python_env/bin/python

# The linters are pinned, since each release finds new things to say.
pytorch_version=2.13
python_packages=(numpy pillow pytest safetensors scikit-learn mypy==1.20.0 ruff==0.16.9)
# Always from PyPI: conda-forge's ONNX Runtime may bring CUDA's libraries.
onnx_packages=(onnx onnxruntime)

create_python_env() {
  rm -rf "$python_env"
  if command -v micromamba >/dev/null; then
    note "installing PyTorch for the CPU from conda-forge into build/python"
    micromamba create --yes --quiet --prefix "$python_env" --channel conda-forge \
      python=3.12 pip "pytorch-cpu=$pytorch_version" "${python_packages[@]}"
  else
    install_packages python3-venv
    note "installing PyTorch from PyPI into build/python; its CUDA libraries take gigabytes"
    /usr/bin/python3 -m venv "$python_env" &&
      "$python" -m pip install --quiet "torch==$pytorch_version.*" "${python_packages[@]}"
  fi
}

install_python_env() {
  if [[ -n ${PARAPH_PYTHON_ENV-} ]]; then
    [[ -x $python ]] || fail "PARAPH_PYTHON_ENV: $python is not there"
    return
  fi
  mkdir -p "$root/build"
  local wanted="${python_packages[*]} ${onnx_packages[*]}"
  (
    flock 9
    grep -qsxF "$wanted" "$python_env/installed" && exit
    create_python_env >&2 && "$python" -m pip install --quiet "${onnx_packages[@]}" >&2 &&
      echo "$wanted" >"$python_env/installed"
  ) 9>"$python_env.lock" || fail "build/python could not be made"
}
