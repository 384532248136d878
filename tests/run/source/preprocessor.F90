! flags: -DLEVEL=2 -fbackslash
#include "with/checks.h"
#define PASTE(a, b) a/**/b
program preprocessor
  implicit none
  integer :: PASTE(item,_count) = LEVEL
#if defined(LEVEL) && LEVEL * 2 > 3 && !defined MISSING
  CHECK(item_count == 2)
#elif 1 / 0
  stop 1
#else
#error not reached
#endif
  CHECK('a' // 'LEVEL' == 'aLEV' // 'EL')
  CHECK(__LINE__ == 15 .and. len(__DATE__) == 11 .and. scan(__TIME__, ':') == 3)
  if ('\x41\u0042\n\\\x27' /= 'AB' // achar(10) // achar(92) // "'") stop 2
  if ('con&
      ! A comment can stand between the parts of a string.
      &tinued' /= 'continued') stop 3; print *, 'done'
end program
