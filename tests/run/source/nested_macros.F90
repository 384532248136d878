#define TWICE(x) (2 * (x))
#define APPLY(f, x) f(x)
#define SUM3(a, b, c) ((a) + \
                       (b) + (c))
#define NOTHING
#define NONE() 0
#define WIDTH 0x10 /* a comment
   of two lines */
#ifndef DEPTH
#  define DEPTH 8
#endif
program nested_macros
  implicit none
  integer :: total NOTHING
#if (WIDTH << 1 >> 3) % 3 == 1 && (DEPTH > 010 ? 0 : ~0) && TWICE(-3) / 2 <= -(1 | 2)
  total = APPLY(TWICE, SUM3(1, max(2, 3), TWICE(DEPTH))) + NONE()
#  ifdef MISSING
#    include "missing.h"
#  elif defined NOTHING || WIDTH ^ 16
  total = total + len("TWICE(1), it's")
#  endif
#else
  total = -1
#endif
#undef TWICE
#ifdef TWICE
  stop 1
#endif
  if (total /= 54) stop 2
#line 700 "other.F90"
  if (__LINE__ /= 700 .or. __FILE__ /= 'other.F90') stop 3
end program
