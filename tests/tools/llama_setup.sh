#!/bin/sh
# Prepares a folder for the opt-in tests that ask a real model:
#
#   tests/tools/llama_setup.sh FOLDER
#   GROUNDSWELL_LLAMA=FOLDER cargo test --test cli llama_ -- --ignored
#
# Needs micromamba and Python 3. It fetches llama.cpp from conda-forge and SmolLM2-135M-Instruct
# (Apache-2.0, 270 MB) from Hugging Face. A step that is already done is skipped.
set -eu
tools=$(cd "$(dirname "$0")" && pwd)
mkdir -p "${1:?name the folder to prepare}"
cd "$1"

if [ ! -x server/bin/llama-server ]; then
    micromamba create --yes --quiet --prefix "$PWD/server" --channel conda-forge 'llama.cpp=*=cpu*'
fi
if [ ! -f model.gguf ]; then
    python3 -m venv venv
    venv/bin/pip install --quiet gguf huggingface_hub
    venv/bin/python "$tools/llama_gguf.py" HuggingFaceTB/SmolLM2-135M-Instruct model.gguf.part
    mv model.gguf.part model.gguf
fi
echo "GROUNDSWELL_LLAMA=$PWD"
