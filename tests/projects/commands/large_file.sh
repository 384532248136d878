# A large file is compiled in parts, on several threads. Its procedures share what is private to it.
# needs: make
{
    cat <<'END'
module steps
  implicit none
  private
  public :: all_steps, counter
  type :: counter
    integer, allocatable :: seen(:)
  contains
    procedure :: note
  end type
  integer :: table(20000) = 3
  integer, parameter :: primes(4) = [2, 3, 5, 7]
  integer :: own
  !$omp threadprivate(own)
contains
  subroutine note(this, value)
    class(counter), intent(inout) :: this
    integer, intent(in) :: value
    integer, save :: calls = 0
    calls = calls + 1
    this%seen = [this%seen, value + calls]
  end subroutine
  pure integer function scrambled(i)
    integer, intent(in) :: i
    scrambled = mod(i * primes(1 + mod(i, 4)), 1009)
  end function
END
    for n in $(seq 280); do
        echo "subroutine step$n(log, k)"
        echo "class(counter) :: log; type(counter) :: copy; integer :: k, shared; common /c/ shared"
        for line in $(seq 12); do
            echo "k = ieor(k, scrambled(k + $n) + table(1 + mod(k + $line, 20000)))"
        done
        echo "own = own + 1; shared = k; table($n) = k; call log%note(k); copy = log; end subroutine"
    done
    echo "subroutine all_steps(); type(counter) :: log; integer :: k; k = 1; own = 0; allocate(log%seen(0))"
    seq 280 | sed 's/.*/call step&(log, k)/'
    echo "print '(4(i0, 1x))', k, own, sum(log%seen), sum(table); end subroutine; end module"
} > steps.f90
echo 'use steps; call all_steps; end' > main.f90

# `-save-temps` compiles the file whole.
"$FC" -fopenmp -save-temps steps.f90 main.f90 -o whole
./whole > expected
for options in '-O0 -g' '-O2 -g -fPIC'; do
    "$FC" -fopenmp $options -v -c steps.f90 2> log
    grep -q 'part.o.*part.o' log
    "$FC" -fopenmp main.f90 steps.o
    ./a.out | diff - expected
done

# The object is the same on one thread and under make, which gets all its tokens back.
taskset -c "$(taskset -cp $$ | sed 's/.*[ ,-]//')" "$FC" -fopenmp -c steps.f90 -o alone.o
printf 'all:\n\t+"$(FC)" -fopenmp -c steps.f90 -o made.o\n' > Makefile
make -j3 2> complaints
test ! -s complaints
cmp alone.o made.o
