# A unit test is one cmocka program: tests/unit/NAME_test.c, or worker_NAME_test.c to link the worker's code.
UNIT_TESTS := $(patsubst tests/unit/%.c,build/asan/tests/%,$(wildcard tests/unit/*_test.c))
UNIT_SUPPORT := $(patsubst %.c,build/asan/obj/%.o,$(wildcard tests/support/*.c))
# The longest come first, so that no processor is idle at the end.
NODE_TESTS := $(wildcard tests/ui/*.test.mjs tests/worker/*.test.mjs tests/api/*.test.mjs)

$(UNIT_SUPPORT) $(UNIT_TESTS:build/asan/tests/%=build/asan/obj/tests/unit/%.o): | build/packages/test

build/asan/tests/worker_%: build/asan/obj/tests/unit/worker_%.o build/asan/libworker.a
	@mkdir -p $(@D)
	@$(CC) $(ASAN_FLAGS) -pthread $^ $(WORKER_LIBS) -lcmocka -o $@
build/asan/tests/%: build/asan/obj/tests/unit/%.o $(UNIT_SUPPORT) build/asan/libserver.a
	@mkdir -p $(@D)
	@$(CC) $(ASAN_FLAGS) -pthread $^ $(SERVER_LIBS) -lcmocka -o $@

# Most tests start from a copy of this, because running the migrations takes longer than the rest of a test.
build/empty/warpwatch.db: build/warpwatch
	@$(RM) -r $(@D) && mkdir -m 700 $(@D) && install -m 600 /dev/null $@ && $< regroup --data $(@D) >/dev/null

.PHONY: test test-programs
test-programs: all build/asan/warpwatch build/asan/warpwatch-worker $(UNIT_TESTS) build/empty/warpwatch.db build/packages/test
test: test-programs
	@tests/run.sh $(NODE_TESTS) $(UNIT_TESTS)

tracked = $(wildcard $(shell git ls-files --cached --others --exclude-standard -- $1))
C_FILES = $(call tracked,'*.c' '*.h')

.PHONY: lint lint-format lint-layers lint-shell lint-tidy format
lint: lint-format lint-layers lint-shell lint-tidy
lint-format: build/packages/lint
	@clang-format --dry-run --Werror $(C_FILES)
lint-layers:
	@tests/check-layers.sh
lint-shell: build/packages/lint
	@shellcheck -x --check-sourced $(filter-out deploy/ci/parts/%,$(call tracked,'*.sh' .ci/run))
# Name files to check only those: make lint-tidy TIDY=server/base/log.c
TIDY = $(filter %.c,$(C_FILES))
# The analyzer's steps for each function. Its default of 225000 takes six minutes on two processors.
TIDY_STEPS = 60000
lint-tidy: build/packages/lint build/packages/build build/packages/test
	@printf '%s\n' $(TIDY) | xargs -P $$(nproc) -I{} \
	    clang-tidy --quiet {} -- $(subst -Werror,,$(COMPILE_FLAGS)) -fno-caret-diagnostics -Wno-unused-variable \
	    -Xclang -analyzer-config -Xclang max-nodes=$(TIDY_STEPS)
format: build/packages/lint
	@clang-format -i $(C_FILES)
