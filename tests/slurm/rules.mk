.PHONY: test-slurm
test-slurm: build/asan/warpwatch build/asan/warpwatch-worker build/empty/warpwatch.db build/packages/test build/packages/slurm
	@tests/run.sh tests/slurm/dispatch.test.mjs
