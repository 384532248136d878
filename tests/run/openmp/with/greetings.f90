module greetings
  implicit none
  type word
    character(:), allocatable :: text
  end type
  !$omp declare reduction(longer: word: keep_longer(omp_out, omp_in)) initializer(omp_priv = word(''))
contains
  integer function greeting()
    !$omp declare variant(in_team) match(construct={parallel})
    !$omp declare variant(dispatched) match(construct={dispatch})
    greeting = 1
  end function

  integer function in_team()
    in_team = 2
  end function

  integer function dispatched()
    dispatched = 3
  end function

  subroutine keep_longer(kept, other)
    type(word) :: kept, other
    if (len(other%text) > len(kept%text)) kept = other
  end subroutine
end module
