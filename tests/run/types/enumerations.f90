! Fortran 2023's enum types and enumeration types, and SIMPLE procedures.
module seasons
  implicit none
  private
  public :: mode, reading, writing, appending, after, wider, year
  enumeration type, public :: season
    enumerator :: spring, summer
    enumerator autumn, winter
  end enumeration type season
  enum, bind(c) :: mode
    enumerator :: reading = 4, writing, appending = 9
  end enum
  type year
    type(season) :: start = next(spring)
    type(mode) :: access(2) = [reading, appending]
  end type
contains
  simple elemental type(season) function after(now)
    type(season), intent(in) :: now
    after = spring
    if (now < huge(now)) after = next(now)
  end function

  simple type(mode) function wider(it) bind(c)
    type(mode), value :: it
    wider = mode(int(it) + 1)
  end function
end module

program enumerations
  use seasons
  implicit none
  interface
    type(mode) function abs_of_c(it) bind(c, name='abs')
      import
      type(mode), value :: it
    end function
  end interface
  type(season), parameter :: cold(2) = [autumn, winter]
  type(season) :: now, all(4), table(2, 2)
  type(mode) :: how
  type(mode), allocatable :: modes(:)
  type(year) :: y
  integer :: i, status
  character(40) :: text
  namelist /settings/ how

  all = [(season(i), i = 1, 4)]
  print '(*(i2))', int(after(all)), cold, int(previous(cold)), y%start, y%access
  print '(*(l2))', all >= autumn, all(1) == spring, summer /= previous(autumn)
  now = next(winter, status)
  print '(i2, l2)', now, status > 0
  now = previous(stat=status, a=now)
  print '(2i2)', now, status
  table = reshape(all, [2, 2])
  table = previous(table, stat=status)
  print '(4i2, l2)', table, status > 0
  do i = 1, 4
    select case (all(i))
    case (spring)
      print '(a)', 'sowing'
    case (autumn:)
      print '(a)', 'cold'
    case default
      print '(a)', 'warm'
    end select
  end do

  how = reading
  modes = [writing, appending] - 1
  print '(*(i3))', wider(how), abs_of_c(mode(-7)), modes, int(real(how) * 1.5)
  print '(*(l2))', how == reading, writing > how, modes == how
  select case (wider(how))
  case (writing)
    print '(a)', 'writing'
  case (mode(9))
    print '(a)', 'appending'
  end select
  text = '&settings how=9 /'
  read(text, nml=settings)
  write(text, *) how
  print '(a)', trim(adjustl(text))
end program
