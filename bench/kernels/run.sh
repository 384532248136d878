#!/bin/sh
# Runs the tests and benchmarks of this folder on the GPU. It needs only NVIDIA's driver; with
# nvcc it also times the CUDA twins. A command in $UNDER, such as compute-sanitizer, wraps each test.
here=$(cd "$(dirname "$0")" && pwd)
export FERROTRAN_DEVICE="${FERROTRAN_DEVICE:-cuda}"
cd "$(mktemp -d)" || exit 1

passed=0 failed=0
while read -r name status variables; do
    env $variables $UNDER "$here/tests/$name" >output 2>errors </dev/null
    if [ $? = "$status" ] && { [ ! -f "$here/tests/$name.out" ] || cmp -s output "$here/tests/$name.out"; }; then
        passed=$((passed + 1))
    else
        failed=$((failed + 1))
        echo "FAILED: $name"
        head -n 5 errors
    fi
done <"$here/tests/list"
echo "tests: $passed passed, $failed failed"

"$here/kernels" timed >ours || exit 1
: >twins
if command -v nvcc >/dev/null && nvcc -O3 -arch=native "$here/twins.cu" -o program; then
    ./program >twins
fi
awk 'BEGIN { printf "%-18s%14s%14s%8s\n", "kernel", "ferrotran, us", "CUDA, us", "speed" }
     FILENAME == "twins" { twin[$1] = $2; next }
     $1 in twin { printf "%-18s%14.1f%14.1f%7.0f%%\n", $1, $2, twin[$1], 100 * twin[$1] / $2; next }
     { printf "%-18s%14.1f\n", $1, $2 }' twins ours
[ $failed = 0 ]
