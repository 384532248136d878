# A signal that ends a job keeps its records, wherever it finds the program.
cat > job.f90 <<'END'
module stalling
  interface
    subroutine raise(signal) bind(c)
      integer, value :: signal
    end subroutine
    subroutine signal(number, handler) bind(c)
      integer, value :: number
      interface
        subroutine handler() bind(c)
        end subroutine
      end interface
    end subroutine
  end interface
contains
  subroutine shrug() bind(c)
  end subroutine
  integer function raising(number, stalls)
    logical :: stalls
    call raise(number)
    do while (stalls)
      call sleep(1)
    end do
    raising = 0
  end function
end module
use stalling
character(12) :: moment, text
call get_command_argument(1, moment)
call get_command_argument(2, text)
read (text, *) number
open (10, file='log')
do i = 1, 50
  write (10, *) i
  print *, i
end do
if (moment == 'handled') call signal(number, shrug)
if (moment == 'between' .or. moment == 'handled') then
  call raise(number)
else
  write (10, *) raising(number, moment == 'stalled')
end if
print *, 'survived'
end
END
"$FC" job.f90 -o job
ulimit -c 0
expect() {
    status=0
    env --default-signal ./job "$1" "$2" > out 2> errors || status=$?
    test "$status $(wc -l < log) $(wc -l < out)" = "$3"
}
for number in 1 2 3 10 12 13 15 24; do
    expect between $number "$((128 + number)) 50 50"
done
expect within 15 '143 51 50'
expect stalled 15 '143 50 50'
expect within 11 '139 50 50'
expect handled 15 '0 50 51'
env --ignore-signal=HUP ./job between 1 | grep -q survived
