PYTHON ?= python3.11
CORES ?= 2
BIN := .venv/bin
PIP := $(BIN)/python -m pip

.PHONY: demo install install-gpu test test-slow lint pins

demo: install
	$(BIN)/snakemake --cores $(CORES) --rerun-incomplete
	@echo "Open results/demo/report.html"

install: .venv/installed

.venv/installed: pyproject.toml envs/pins.txt envs/fairseq.txt
	@sh envs/prerequisites.sh "$(PYTHON)" "$(CXX)"
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(PIP) install --quiet --constraint envs/pins.txt --editable '.[all,dev]'
	$(BIN)/nmt-neighbors setup
	touch $@

# TORCH_INDEX chooses the CUDA build: the package index that PyTorch's install page gives for it.
install-gpu: install
	$(PIP) uninstall --yes torch faiss-cpu faiss-gpu
	$(if $(TORCH_INDEX),PIP_INDEX_URL='$(TORCH_INDEX)') $(PIP) install --constraint envs/pins.txt torch
	$(PIP) install --constraint envs/pins.txt --requirement envs/faiss-gpu.txt
	$(BIN)/python -c "import faiss, torch; print('GPUs: torch', torch.cuda.device_count(), 'faiss', faiss.get_num_gpus())"

# Three files at a time, since the workflow tests often wait or use one core.
test: install
	OMP_WAIT_POLICY=passive $(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder $(ARGS)

test-slow: install
	$(BIN)/pytest -m slow $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

pins:
	$(BIN)/python envs/update.py
