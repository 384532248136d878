# Each sanitizer is quiet about a right program, and names the line of a mistake.
cat > faulty.f90 <<'END'
program faulty
  character(8) :: mistake
  integer, allocatable :: a(:), b(:)
  integer :: n, total
  call get_command_argument(1, mistake)
  n = 100 + command_argument_count()
  allocate (a(n), source=0)
  b = a
  total = 0
  if (mistake == 'overrun') a(n + 1) = 1
  if (mistake == 'overflow') total = n * huge(n)
  if (mistake == 'race') then
    !$omp parallel num_threads(2)
    total = total + 1
    !$omp end parallel
  end if
  print *, total, sum(a + b)
end
END
check() {
    "$FC" -g -fopenmp "-fsanitize=$1" faulty.f90
    # Some kernels place memory where the sanitizers' libraries do not expect it.
    setarch -R ./a.out 2> report
    test ! -s report
    if setarch -R ./a.out "$2" 2> report; then exit 1; fi
    grep -q "$3" report
    grep -Eq "$4" report
}
check address,undefined overrun heap-buffer-overflow faulty.f90:10
check undefined overflow 'Integer overflow' 'line 11'
check thread race 'data race' faulty.f90:14
