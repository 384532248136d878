# Many kernels share the large mathematical functions, which the driver then compiles once.
write_program() {
    echo 'real(8) :: a(32) = 2; integer :: i'
    for kernel in $(seq "$1"); do
        printf '!$acc parallel loop\ndo i = 1, 32\n'
        printf 'a(i) = 1 + sin(a(i))**exp(-a(i)) * log(a(i))\nend do\n'
    done
    echo "print '(f8.6)', a(1); end"
}
write_program 60 >many.f90
$FC -O2 -fopenacc --emit=ptx many.f90 -o many.ptx
test "$(wc -c <many.ptx)" -lt 200000
$FC -O2 -fopenacc many.f90 -o many
test "$(FERROTRAN_DEVICE=sim FERROTRAN_SIM_TRACE=1 ./many 2>trace)" = "$(FERROTRAN_DEVICE=host ./many)"
grep -q '1 modules, 1 links' trace

# A few kernels get copies of their own, which are faster.
write_program 3 >few.f90
$FC -O2 -fopenacc few.f90 -o few
FERROTRAN_DEVICE=sim FERROTRAN_SIM_TRACE=1 ./few 2>&1 | grep -q '1 modules, 0 links'
