# A profiler that attaches through NVTX sees the data regions and kernels, by their lines.
$FC -fopenacc squares.f90 -o squares
cc -shared -fPIC tool.c -o tool.so
NVTX_INJECTION64_PATH=$PWD/tool.so FERROTRAN_DEVICE=sim ./squares 2>ranges
test "$(head -n 1 ranges)" = 'start data region squares.f90:5'
test "$(tail -n 1 ranges)" = 'end 42'
grep -qx 'push kernel squares.f90:6' ranges
grep -qx 'push exit data squares.f90:5' ranges
test "$(grep -c '^push' ranges)" = "$(grep -c '^pop' ranges)"
test "$(grep -c '^start' ranges)" = "$(grep -c '^end' ranges)"

# It also sees those of the module nvtx, which do nothing without it.
cat >ranges.f90 <<'END'
use nvtx
call nvtxStartRange('outer  ')
call nvtxStartRange('inner', 9)
call nvtxEndRange
call nvtxRangeEnd(nvtxRangeStart('apart'))
call nvtxMark('not followed')
call nvtxEndRange
end
END
$FC -cudalib=nvtx ranges.f90 -o ranged
./ranged
NVTX_INJECTION64_PATH=$PWD/tool.so ./ranged 2>ranges
test "$(paste -sd, ranges)" = 'push outer,push inner in ff228833,pop,start apart,end 42,pop'
