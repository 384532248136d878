! Procedures as arguments, recursion, and the host's variables.
program arguments
  implicit none
  intrinsic :: sqrt
  real, external :: twice, nested
  character(5), external :: stars
  procedure(integer), pointer :: chosen

  if (twice(sqrt, 16.0) /= 2 .or. nested(3) /= 12) stop 1
  if (stars() // '|' /= '*****|') stop 2
  chosen => iabs
  if (chosen(-4) /= 4) stop 3
end program

recursive real function twice(f, x)
  real, external :: f
  twice = f(f(x))
end function

! Each activation's internal procedure sees that activation's variables.
recursive real function nested(n) result(total)
  real :: steps(n)
  steps = 1
  total = 0
  if (n > 1) total = nested(n - 1)
  total = twice(add_steps, total)
contains
  real function add_steps(x)
    add_steps = x + sum(steps)
  end function
end function

character(*) function stars()
  stars = repeat('*', len(stars))
end function
