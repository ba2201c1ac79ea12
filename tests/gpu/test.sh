#!/bin/bash
# Real toolkits on a real GPU, through the real server. GPU_TEST_PYTHON is an interpreter with PyTorch and Triton.
# shellcheck disable=SC2016 # the $ in single quotes are jq's
# shellcheck source=tests/gpu/common.sh
. "$(dirname "$0")/common.sh"

cases=tests/gpu/reproducers
passed=0 failed=0

# check NAME JQ_CONDITION, with a grid on standard input.
check() {
    local grid
    grid=$(cat)
    local cells='[.cells[] | "\(.environment // .toolkit) \(.verdict) \(.hits)/\(.runs)"] | join(", ")'
    if [[ $grid ]] &&
        jq -e "def verdicts: [.cells[].verdict]; def only(v): verdicts | length > 1 and unique == [v]; $2" \
            <<<"$grid" >/dev/null; then
        printf 'ok   %-26s %s\n' "$1" "$(jq -r "$cells" <<<"$grid")"
        passed=$((passed + 1))
    else
        printf 'FAIL %s: not %s\n%s\n' "$1" "$2" "$grid"
        failed=$((failed + 1))
    fi
}

expect() {
    check "$1" "$2" < <(reproducer "$1" | jq .grid)
}

python=$(type -P "${GPU_TEST_PYTHON:-python3}") || python=python3
"$python" -c 'import importlib.util as u; assert u.find_spec("torch") and u.find_spec("triton")' 2>/dev/null || {
    echo "$python lacks PyTorch or Triton: set GPU_TEST_PYTHON to an interpreter that has both." >&2
    exit 1
}
printf '[python triton]\ninterpreter=%s\n' "$python" >>"$scratch/worker.conf"
worker doctor | tee "$scratch/doctor"
mapfile -t versions < <(grep -oP '^ok +toolkit .*: nvcc \K\d+\.\d+' "$scratch/doctor" | uniq)
((${#versions[@]} >= 2)) || {
    echo "This needs two CUDA releases: deploy/install-toolkits.sh installs them." >&2
    exit 1
}

newest=${versions[-1]}
sed "s/13000/$((${newest%.*} * 1000 + ${newest#*.} * 10))/" $cases/fill-since-13.cu >"$scratch/fill-since-newest.cu"
sed 's/part\[threadIdx.x\] = threadIdx.x;/& __syncthreads();/' $cases/reduce.cu >"$scratch/reduce-mended.cu"
sed 's/<<<1, 128>>>/<<<1, 2048>>>/' $cases/reduce.cu >"$scratch/reduce-never-launched.cu"
tar -C $cases -czf "$scratch/stencil.tar.gz" stencil
submit memcheck off-by-one/13.0-lineinfo $cases/fill.cu
submit racecheck race/13.0-lineinfo $cases/reduce.cu
submit mended-race race/13.0-lineinfo "$scratch/reduce-mended.cu"
submit failed-launch race/13.0-lineinfo "$scratch/reduce-never-launched.cu"
submit initcheck uninitialized/13.0-lineinfo $cases/accumulate.cu
submit synccheck barrier/13.0-lineinfo $cases/vote.cu
submit leak leak/13.0-lineinfo $cases/leak.cu
submit archive stencil-right/13.0-lineinfo "$scratch/stencil.tar.gz"
submit cusparse csr-short-vector/13.0-library $cases/spmv.cu
submit triton triton-unmasked/13.0-python $cases/add_one.py
submit version-dependent off-by-one/13.0-lineinfo "$scratch/fill-since-newest.cu"
submit build-failure off-by-one/13.0-lineinfo $cases/broken.cu
submit different-finding off-by-one/13.0-lineinfo $cases/misaligned.cu
submit impostor off-by-one/13.0-lineinfo $cases/impostor.cu

# with_options NAME OPTION... packs a case with those options for the sanitizer, as $scratch/NAME.tar.
with_options() {
    printf '%s\n' "${@:2}" | jq -Rn '{sanitizer_options: [inputs]}' >"$scratch/reproducer.json"
    tar -cf "$scratch/$1.tar" -C "$PWD/$cases" "$1.cu" -C "$scratch" reproducer.json
}
with_options three-faults --destroy-on-device-error kernel --leak-check full
with_options adjacent --padding 64
for bug in 1 2 3 4 5 6; do
    { echo "#define BUG $bug" && cat $cases/neighbours.cu; } >"$scratch/bug$bug.cu"
done
captures=()
for name in three-faults adjacent; do
    capture $name "$scratch/$name.tar" &
    captures+=($!)
done
capture lambda "$scratch/bug2.cu" &
captures+=($!)
capture side "$scratch/bug3.cu" &
captures+=($!)
capture leaker "$scratch/bug5.cu" --leaks
wait "${captures[@]}"
submit three-faults "$scratch/three-faults.log" $cases/three-faults.cu
submit padding "$scratch/adjacent.log" $cases/adjacent.cu 'command=compute-sanitizer+--padding+64+./adjacent'
sed 's/difference/slope/; s/make_table/build_table/' "$scratch/bug3.cu" >"$scratch/renamed.cu"
sed '/BUG == 1/,+1d' "$scratch/bug2.cu" >"$scratch/one-lambda.cu"
submit another-lambda "$scratch/lambda.log" "$scratch/bug1.cu"
submit another-side "$scratch/side.log" "$scratch/bug4.cu"
submit another-leaker "$scratch/leaker.log" "$scratch/bug6.cu"
submit same-lambda "$scratch/lambda.log" "$scratch/one-lambda.cu"
submit same-side "$scratch/side.log" "$scratch/renamed.cu"
submit same-leaker "$scratch/leaker.log" "$scratch/bug5.cu"
worker run --drain 2>"$scratch/worker.log" || cat "$scratch/worker.log"

for name in memcheck racecheck initcheck synccheck leak archive padding same-lambda same-side same-leaker; do
    expect $name 'only("reproduced")'
done
expect cusparse 'verdicts - ["unsupported"] | unique == ["reproduced"]'
expect triton 'verdicts | unique == ["reproduced"]'
expect version-dependent 'verdicts[0] == "not-reproduced" and verdicts[-1] == "reproduced" and .changes[0].follows == "build"'
expect build-failure 'only("build-failed")'
expect different-finding 'only("different-finding")'
for name in another-lambda another-side another-leaker; do
    expect $name 'only("different-finding")'
done
check "three faults in one run" '.count == 3 and only("reproduced")' < <(
    jq '.reproducers[]' "$scratch/three-faults.report" | while read -r id; do
        api "projects/three-faults/reproducers/$id"
    done | jq -s '{count: length, cells: [.[].grid.cells[]]}'
)
expect impostor 'only("not-reproduced")'
expect mended-race 'only("not-reproduced")'
expect failed-launch 'only("different-finding")'

printf '[sandbox]\nrun_seconds=5\n' >>"$scratch/worker.conf"
check hang 'only("timeout")' < <(worker replay --json $cases/hang.cu | jq '{cells: .}')
check "the GPU after a hang" 'only("reproduced")' < <(worker replay --json $cases/fill.cu | jq '{cells: .}')

echo "$passed passed, $failed failed"
((failed == 0))
