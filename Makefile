PYTHON ?= $(shell sh envs/find-python.sh)
CORES ?= 2
BIN := .venv/bin
PIP := $(BIN)/python -m pip
LOWEST_SNAKEMAKE = $(shell sed -n 's/.*"snakemake>=\([0-9.]*\),.*/\1/p' pyproject.toml)
# Both FAISS packages hold the same files, and every install of ours brings faiss-cpu back.
FAISS_GPU := $(PIP) uninstall --yes faiss-cpu faiss-gpu && $(PIP) install --constraint envs/pins.txt --requirement envs/faiss-gpu.txt

.PHONY: demo install install-gpu test test-quick test-lowest test-slow lint pins

demo: install
	@$(BIN)/nmt-neighbors run --cores $(CORES) --rerun-incomplete
	@echo "Open results/demo/report.html"

install: .venv/installed

.venv/installed: pyproject.toml envs/pins.txt envs/fairseq.txt
	@sh envs/prerequisites.sh "$(PYTHON)" "$(CXX)"
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(PIP) install --quiet --constraint envs/pins.txt --editable '.[all,dev]'
	$(BIN)/nmt-neighbors setup
	if test -e .venv/gpu; then $(FAISS_GPU); fi
	touch $@

# TORCH_INDEX chooses the CUDA build: the package index that PyTorch's install page gives for it.
install-gpu: install
	$(PIP) uninstall --yes torch
	$(if $(TORCH_INDEX),PIP_INDEX_URL='$(TORCH_INDEX)') $(PIP) install --constraint envs/pins.txt torch
	$(FAISS_GPU)
	touch .venv/gpu
	@echo "Now run this on a machine with a GPU: $(BIN)/nmt-neighbors selftest --device gpu"

# Three files at a time, since the workflow tests often wait or use one core. BLAS's threads would only be in the way.
test: install
	OMP_WAIT_POLICY=passive MKL_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder $(ARGS)

test-quick: install
	$(BIN)/pytest --quick -n 2 --dist loadfile $(ARGS)

# The other release lies beside ours, and the tests put it first on the path of each Snakemake that they start.
test-lowest: install
	$(PIP) install --quiet --upgrade --target .venv/lowest snakemake==$(LOWEST_SNAKEMAKE)
	OTHER_SNAKEMAKE=$(CURDIR)/.venv/lowest $(BIN)/pytest tests/workflow/test_reruns.py $(ARGS)

test-slow: install
	$(BIN)/pytest -m slow $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint
	$(BIN)/mypy

pins:
	$(BIN)/python envs/update.py
