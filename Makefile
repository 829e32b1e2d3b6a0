# Each target installs what it needs: Python packages into .venv, and system packages with apt.

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
OLDEST := $(VENV)/oldest
PREBUILT := toolkit/meshclash/prebuilt
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements.lock

# Open3D's libraries and a software Vulkan driver; then a virtual screen, a mouse and a browser.
VIEWER_PACKAGES := libgl1 libegl1 libgomp1 libusb-1.0-0 libvulkan1 mesa-vulkan-drivers
TEST_PACKAGES := xvfb xauth xdotool chromium fonts-dejavu-core fonts-wqy-microhei git

# Some tests from each folder that has kernels. Each kernel that they reach is compiled again.
BOUNDS_TESTS := $(addprefix tests/, kernel/test_compiler.py geometry/test_exact.py \
	bvh/ray bvh/collide bvh/point convex/test_gjk.py broadphase \
	mesh/test_topology.py mesh/test_welding.py mesh/pair/test_queries.py \
	scene/test_picking.py scene/clash/test_classify.py test_fuzz.py)

.PHONY: run view test test-bounds test-oldest lint bench wheel lock viewer-packages

# The samples have planted faults, so both commands are meant to end with status 1.
run: $(VENV)/core
	@$(BIN)/meshclash check meshes; test $$? = 1
	@echo
	@$(BIN)/meshclash collide meshes/gearbox.glb; test $$? = 1

view: $(VENV)/test viewer-packages
	$(BIN)/meshclash view meshes/gearbox.glb

test: $(VENV)/test viewer-packages
	@.ci/apt $(TEST_PACKAGES)
	$(BIN)/pytest --quiet --numprocesses auto --dist loadfile $(ARGS)

# Kernels check no index, so here Numba checks them all. The slow tests on real models are left out.
test-bounds: $(VENV)/test
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest --quiet --numprocesses auto --dist loadfile \
		-k "not corpus and not _real_" $(BOUNDS_TESTS) $(ARGS)

# The lowest versions that pyproject.toml admits, in an environment of their own. They have wheels
# for Python 3.11 and 3.12. The test tools are installed second, so that they raise none of them.
test-oldest: viewer-packages | $(VENV)/pyvenv.cfg
	@.ci/apt $(TEST_PACKAGES)
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv venv --quiet --clear --seed --python $(BIN)/python $(OLDEST)
	$(BIN)/uv pip compile --quiet --python $(OLDEST) --resolution lowest-direct --all-extras \
		pyproject.toml -o $(OLDEST)/versions.txt
	$(BIN)/uv pip install --quiet --python $(OLDEST) --constraint $(OLDEST)/versions.txt \
		--editable ".[all]" --group test
	$(OLDEST)/bin/pytest --quiet --numprocesses auto --dist loadfile $(ARGS)

lint: $(VENV)/test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/bench viewer-packages
	$(BIN)/python benchmarks/run.py $(ARGS)

# The wheel brings its kernels, compiled for this Python and Numba and for common CPUs.
wheel: $(VENV)/core
	rm -rf $(PREBUILT)
	MESHCLASH_CACHE_DIR=$(PREBUILT) $(BIN)/meshclash compile --portable
	$(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir dist .
	rm -rf $(PREBUILT)

lock: $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip compile --quiet --universal --no-header --no-annotate --python-version 3.11 \
		--all-extras --group test --group lint --group bench pyproject.toml -o requirements.lock

viewer-packages:
	@.ci/apt $(VIEWER_PACKAGES)

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c "import ensurepip" 2>/dev/null || .ci/apt python3 python3-venv
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet "pip>=25.1"

$(VENV)/core: pyproject.toml requirements.lock | $(VENV)/pyvenv.cfg
	$(INSTALL) --editable .
	@touch $@

$(VENV)/test: pyproject.toml requirements.lock | $(VENV)/pyvenv.cfg
	$(INSTALL) --editable ".[all]" --group test --group lint
	@touch $@ $(VENV)/core

$(VENV)/bench: $(VENV)/test
	$(INSTALL) --group bench
	@touch $@
