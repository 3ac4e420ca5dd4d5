# Short names for the CMake build. `make` and `make install` use what is on the machine; the other
# targets first install what they lack.

BUILD ?= build
PREFIX ?= /usr/local
CMAKE_FLAGS ?=
JOBS ?= $(shell nproc)
FUZZ_SECONDS ?= 60
# Fewer devices for the command's tests than for the library's.
COMMAND_DEVICES ?=
export PYTHON ?= python3
# Name an interpreter that has tests/cli/requirements.txt to test without a virtual environment.
TEST_PYTHON ?= $(BUILD)/test-venv/bin/python
# With 1, the package's tests also install PyTorch and JAX, and do not skip them.
FRAMEWORKS ?=

MAKEFLAGS += --no-print-directory
configure = cmake -S . -B $(BUILD) --log-level=WARNING $(CMAKE_FLAGS)
compile = cmake --build $(BUILD) --parallel $(JOBS)

.PHONY: all demo test test-native test-python test-gimp test-aarch64 wheel fuzz bench bench-gpu
.PHONY: lint clean install install-gimp
.NOTPARALLEL:

all:
	$(configure)
	$(compile) --target pixfuse_command gimp_plug_in

demo:
	scripts/install-packages.sh build
	$(configure)
	$(compile) --target pixfuse_command zone_plate
	mkdir -p $(BUILD)/demo
	$(BUILD)/zone_plate $(BUILD)/demo/rings.png
	$(BUILD)/pixfuse resize $(BUILD)/demo/rings.png --width 600 -o $(BUILD)/demo/small.png --verbose
	@echo "The result is $(abspath $(BUILD))/demo/small.png, made from rings.png beside it."

test: test-native test-python test-gimp

test-native: $(filter $(BUILD)/%,$(TEST_PYTHON))
	scripts/install-packages.sh build test
	$(configure) -DPIXFUSE_TESTS=ON
	$(compile)
	cd $(BUILD) && ctest --output-on-failure --no-tests=error --parallel $(JOBS)
	$(COMMAND_DEVICES:%=PIXFUSE_TEST_DEVICES=%) PIXFUSE=$(abspath $(BUILD))/pixfuse \
		$(TEST_PYTHON) -m pytest -n $(JOBS) tests/cli

test-gimp: $(filter $(BUILD)/%,$(TEST_PYTHON))
	scripts/install-packages.sh build test gimp
	$(configure)
	$(compile) --target gimp_tests
	PIXFUSE_BUILD=$(abspath $(BUILD)) $(TEST_PYTHON) -m pytest tests/gimp

test-aarch64: export PIXFUSE_TEST_CASES ?= 5
test-aarch64:
	scripts/install-packages.sh build aarch64
	cmake -S . -B $(BUILD)/aarch64 --log-level=WARNING -DCMAKE_BUILD_TYPE=None \
		-DCMAKE_TOOLCHAIN_FILE=tests/aarch64/toolchain.cmake -DPIXFUSE_TOOLS=OFF \
		-DPIXFUSE_TESTS=ON $(CMAKE_FLAGS)
	cmake --build $(BUILD)/aarch64 --parallel $(JOBS)
	cd $(BUILD)/aarch64 && ctest --output-on-failure --no-tests=error --parallel $(JOBS)

wheel: $(BUILD)/package-venv/bin/python
	scripts/install-packages.sh build extension
	$(configure)
	$(compile) --target pixfuse_command
	rm -rf $(BUILD)/wheel
	PIXFUSE_OBJECTS=$(abspath $(BUILD)) $< -m pip wheel --quiet --disable-pip-version-check \
		--no-deps --wheel-dir $(BUILD)/wheel . \
		--config-settings cmake.define.CMAKE_C_COMPILER_LAUNCHER=$(abspath scripts/reuse-object.sh)

# The sources are in python/, where no import finds them, so this tests what the wheel installed.
test-python: export PIXFUSE_CACHE_DIR = $(abspath $(BUILD))/tests/cache/pixfuse
test-python: export POCL_CACHE_DIR = $(abspath $(BUILD))/tests/cache/pocl
test-python: wheel
	scripts/install-packages.sh test
	scripts/test-wheel.sh $(BUILD) $(JOBS) $(FRAMEWORKS)

# Unoptimised, because compiling would otherwise take far longer than a brief run.
fuzz:
	scripts/install-packages.sh build fuzz
	cmake -S . -B $(BUILD)/fuzz --log-level=WARNING -DCMAKE_C_COMPILER=clang \
		-DCMAKE_BUILD_TYPE=Debug -DPIXFUSE_FUZZ=ON -DPIXFUSE_SANITIZE=address,undefined \
		-DPIXFUSE_FUZZ_SECONDS=$(FUZZ_SECONDS) $(CMAKE_FLAGS)
	cmake --build $(BUILD)/fuzz --parallel $(JOBS) --target fuzz

bench bench-gpu: export PIXFUSE_LIBRARY = $(abspath $(BUILD))/libpixfuse.so
bench: $(BUILD)/bench-venv/bin/python $(filter $(BUILD)/%,$(TEST_PYTHON)) wheel
	scripts/install-packages.sh build bench gimp
	$(configure)
	$(compile) --target pixfuse_command gimp_tests
	$< bench/cpu.py --pillow-python $(TEST_PYTHON)
	$< bench/sweep.py cpu
	$< bench/cpu_expressions.py
	$< bench/cpu_warp.py
	$(TEST_PYTHON) bench/batches.py cpu
	$< bench/terrain.py cpu
	$< bench/files.py $(BUILD)/pixfuse
	$< bench/folders.py $(BUILD)/pixfuse
	$< bench/gimp.py $(BUILD)
	$< bench/auto.py $(BUILD)/pixfuse
	$< -m pip install --quiet --force-reinstall --no-deps $(BUILD)/wheel/*.whl
	$< bench/python_calls.py
	if nvidia-smi -L >/dev/null 2>&1; then $(MAKE) bench-gpu; fi

# In an environment of its own, because the checks need Pillow's bytes and not Pillow-SIMD's.
bench-gpu: $(BUILD)/gpu-venv/bin/python all wheel
	$< bench/gpu.py
	$< bench/sweep.py cuda
	$< bench/ladder.py
	$< bench/batches.py cuda
	$< bench/terrain.py cuda opencl
	$< bench/warp.py
	$< bench/gpu_expressions.py
	$< bench/opencl.py
	$< bench/transfers.py
	$< -m pip install --quiet --force-reinstall --no-deps $(BUILD)/wheel/*.whl
	$< bench/gpu_files.py $(BUILD)/pixfuse

install:
	$(configure) -DCMAKE_INSTALL_PREFIX=$(abspath $(PREFIX))
	$(compile) --target pixfuse_command
	DESTDIR=$(DESTDIR) cmake --install $(BUILD)

install-gimp:
	$(configure)
	$(compile) --target gimp_plug_in install_gimp

# Built first, because some sources include generated headers.
lint: $(BUILD)/lint-venv/bin/python
	scripts/install-packages.sh build test extension gimp lint
	$(configure) -DPIXFUSE_TESTS=ON -DPIXFUSE_PYTHON=ON
	$(compile) --target pixfuse
	scripts/lint.sh $(BUILD) $(BUILD)/lint-venv $(FILES)

clean:
	rm -rf $(BUILD)

# The interpreter is a link to an old file, so a stamp records what was installed.
$(BUILD)/%-venv/bin/python: $(BUILD)/%-venv/installed ;

pip_install = $(pip_environment) $(@D)/bin/pip install --quiet --disable-pip-version-check
$(BUILD)/test-venv/installed: tests/cli/requirements.txt
$(BUILD)/package-venv/installed: scripts/package-requirements.txt
$(BUILD)/lint-venv/installed: scripts/lint-requirements.txt
$(BUILD)/bench-venv/installed: bench/requirements.txt
$(BUILD)/gpu-venv/installed: bench/gpu-requirements.txt
# Pillow-SIMD is compiled as it is installed, and uses only the instructions that it is allowed.
$(BUILD)/bench-venv/installed: pip_environment = CFLAGS="-O3 -march=native"
$(BUILD)/bench-venv/installed: pip_groups = build extension bench
$(BUILD)/bench-venv/installed: pip_last = $(shell grep ^pillow-simd bench/requirements.txt)
$(foreach name,test package lint bench gpu,$(BUILD)/$(name)-venv/installed):
	scripts/install-packages.sh python $(pip_groups)
	$(PYTHON) -m venv --clear $(@D)
	$(pip_install) -r $<
	$(if $(pip_last),$(pip_install) --force-reinstall --no-deps $(pip_last))
	touch $@
