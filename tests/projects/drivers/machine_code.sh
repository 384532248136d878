# needs: ptxas
# `-gpu=` adds machine code. A driver that refuses it, as the simulator does, gets the PTX.
$FC -fopenacc squares.f90 -o plain
$FC -fopenacc -gpu=cc80,cc90 squares.f90 -o assembled
test "$(grep -ac -- '-arch sm_90' plain)" = 0
grep -aq -- '-arch sm_80' assembled
grep -aq -- '-arch sm_90' assembled
test "$(FERROTRAN_DEVICE=sim ./assembled)" = '338350 T'

if $FC -fopenacc -gpu=cc999 -c squares.f90 2>errors; then exit 1; fi
grep -q 'cannot make code for `-gpu=cc999`' errors
if $FC -fopenacc -gpu=cc35 -c squares.f90 2>errors; then exit 1; fi
grep -q 'from cc70 on' errors

PATH=/nowhere $FC -fopenacc -gpu=cc90 -c squares.f90 2>errors
grep -q 'needs `ptxas` on the PATH' errors

$FC -fopenacc -gpu=ptxinfo -c squares.f90 2>report
grep -q 'Used [0-9]* registers' report
$FC -v -fopenacc -gpu=cc80,maxregcount:64 -c squares.f90 2>commands
grep -q -- --maxrregcount=64 commands
