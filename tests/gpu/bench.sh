#!/bin/bash
# Times a grid of 8 reproducers on every toolkit, from a cold cache, against a shell loop of the same builds and runs.
# shellcheck source=tests/gpu/common.sh
. "$(dirname "$0")/common.sh"

build_milliseconds=5000
source=$PWD/tests/gpu/reproducers/slow-build.cu
now() { date +%s%3N; }
seconds() { printf '%d.%d s' $(($1 / 1000)) $(($1 % 1000 / 100)); }

# The loop runs the worker's own commands. This trial also brings each toolkit into the page cache, for both sides.
{ worker replay --json "$source" || true; } >"$scratch/trial"
mapfile -t builds < <(jq -r '.[].result.build_command' "$scratch/trial")
mapfile -t runs < <(jq -r '.[].result.run_command' "$scratch/trial")
jq -r '.[].result | "nvcc \(.compiler), sanitizer \(.sanitizer), \(.gpu), driver \(.driver)"' "$scratch/trial"
echo "$(nproc) processors"
rm -r "$scratch/cache"

# write_case NUMBER KERNELS
write_case() {
    mkdir -p "$scratch/case$1"
    { echo "#define KERNELS $2 // case $1" && cat "$source"; } >"$scratch/case$1/slow-build.cu"
}

mean_build_time() {
    write_case 0 "$1"
    local start build
    start=$(now)
    for build in "${builds[@]}"; do (cd "$scratch/case0" && sh -c "$build"); done
    echo $((($(now) - start) / ${#builds[@]}))
}

# Finds the number of kernels that takes five seconds to build here, to within 4%.
base=$(mean_build_time 1) kernels=21
for _ in 1 2 3 4; do
    taken=$(mean_build_time "$kernels")
    ((taken > build_milliseconds * 96 / 100 && taken < build_milliseconds * 104 / 100)) && break
    kernels=$((1 + ((kernels - 1) * (build_milliseconds - base) + (taken - base) / 2) / (taken - base)))
done
for case in {1..8}; do write_case "$case" "$kernels"; done

start=$(now)
for case in {1..8}; do submit "case$case" off-by-one/13.0-lineinfo "$scratch/case$case/slow-build.cu"; done
worker run --drain 2>&1 | while read -r line; do echo "$(($(now) - start)) $line"; done >"$scratch/worker.log" ||
    { cat "$scratch/worker.log" && exit 1; }
grid=$(($(now) - start))
ready=$(grep -m1 ' offering ' "$scratch/worker.log" | cut -d' ' -f1)
first_verdict=$(grep -m1 ' built by ' "$scratch/worker.log" | cut -d' ' -f1)
grid_hits=$(for case in {1..8}; do reproducer "case$case"; done | jq -s '[.[].grid.cells[].hits] | add')

loop_hits=0 building=0
start=$(now)
for case in {1..8}; do
    cd "$scratch/case$case"
    for i in "${!builds[@]}"; do
        before=$(now)
        sh -c "${builds[i]}"
        building=$((building + $(now) - before))
        sh -c "${runs[i]}" >run.log || true
        if grep -q 'Invalid __global__ write' run.log; then loop_hits=$((loop_hits + 1)); fi
    done
done
loop=$(($(now) - start))

cells=$((8 * ${#builds[@]}))
echo "$cells cells; a build takes $(seconds $((building / cells))) ($kernels kernels)"
echo "shell loop: $(seconds $loop), $loop_hits reproduced; a run takes $(((loop - building) / cells)) ms"
echo "Warpwatch:  $(seconds $grid), $grid_hits reproduced, from the first upload to the last verdict"
echo "  ready after $(seconds "$ready"), the first verdict after $(seconds "$first_verdict")," \
    "then one every $(((grid - first_verdict) / (cells - 1))) ms"
printf '%d.%02d times as fast\n' $((loop / grid)) $((loop * 100 / grid % 100))
((grid_hits == cells && loop_hits == cells))
