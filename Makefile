# `make demo` and `make test` each set up all that they need.
PYTHON ?= python3
VENV := .venv
# Where the runtime is tested again, on the NumPy 1.26 of a stock ROS 2 Jazzy machine.
NUMPY1 := .venv-numpy1
WHEELS := build/wheels
HAS_GPU := $(shell nvidia-smi -L >/dev/null 2>&1 && echo yes)
TORCH := 2.13.0

# $(VENV) runs the checkout, through a .pth file, so only the messages and metadata need a new install.
BUILD_INPUTS := pyproject.toml setup.py CMakeLists.txt $(wildcard msg/* srv/* config/* launch/*.py scripts/*)
WHEEL = $$(ls $(WHEELS)/*.whl)

export ROS_AUTOMATIC_DISCOVERY_RANGE := LOCALHOST

.PHONY: demo test test-numpy1 lint docs clean

demo: $(VENV)/.demo $(if $(HAS_GPU),$(VENV)/.torch)
	$(VENV)/bin/python -m adnet_ros.cli demo $(ARGS)

test: $(VENV)/.test
	$(VENV)/bin/python -m pytest $(ARGS)

test-numpy1: $(NUMPY1)/.test
	$(NUMPY1)/bin/python -m pytest -m "not slow" $(ARGS)

lint: $(VENV)/.test
	$(VENV)/bin/ruff check . scripts/setup_venv
	$(VENV)/bin/ruff format --check . scripts/setup_venv
	$(VENV)/bin/mypy

docs: $(VENV)/.demo
	$(VENV)/bin/python -m docs.generate

clean:
	rm -rf $(VENV) $(NUMPY1) build *.egg-info

$(WHEELS)/.built: $(BUILD_INPUTS)
	PYTHON=$(PYTHON) scripts/system_packages
	$(PYTHON) -m venv $(VENV)
	rm -rf $(WHEELS) build/lib*
	$(VENV)/bin/pip wheel --no-deps --wheel-dir $(WHEELS) .
	touch $@

$(VENV)/.demo: $(WHEELS)/.built
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --no-deps --force-reinstall $(WHEEL)
	$(VENV)/bin/pip install "$(WHEEL)[ros]"
	$(VENV)/bin/python -c "import pathlib, site; pathlib.Path(site.getsitepackages()[0], 'checkout.pth').write_text( \
	  'import sys; sys.path.insert(0, %a)' % str(pathlib.Path.cwd()))"
	touch $@

# PyPI's torch for Linux brings several gigabytes of CUDA, so without a GPU it is the last resort.
$(VENV)/.torch: | $(VENV)/.demo
	$(if $(HAS_GPU),,$(VENV)/bin/pip install torch==$(TORCH)+cpu 2>/dev/null || \
	  $(VENV)/bin/pip install torch==$(TORCH) --index-url https://download.pytorch.org/whl/cpu ||) \
	  $(VENV)/bin/pip install torch==$(TORCH)
	touch $@

$(VENV)/.test: $(VENV)/.demo $(VENV)/.torch
	$(VENV)/bin/pip install "$(WHEEL)[ros,mot,train,test,lint]"
	touch $@

$(NUMPY1)/.test: $(WHEELS)/.built
	$(PYTHON) -m venv --clear $(NUMPY1)
	$(NUMPY1)/bin/pip install "numpy==1.26.*" "$(WHEEL)[ros,test]"
	touch $@
