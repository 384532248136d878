! A derived-type I/O procedure may inquire about and flush the unit of its parent statement.
module probes
  implicit none
  type probe
    integer :: value
  contains
    procedure :: show, save
    generic :: write(formatted) => show
    generic :: write(unformatted) => save
  end type
contains
  subroutine show(it, unit, iotype, widths, iostat, iomsg)
    class(probe), intent(in) :: it
    integer, intent(in) :: unit, widths(:)
    character(*), intent(in) :: iotype
    integer, intent(out) :: iostat
    character(*), intent(inout) :: iomsg
    character(10) :: delim, decimal
    inquire (unit, delim=delim, decimal=decimal)
    write (unit, '(i0, 2(1x, a))', iostat=iostat) it%value, trim(delim), trim(decimal)
    flush (unit)
  end subroutine

  subroutine save(it, unit, iostat, iomsg)
    class(probe), intent(in) :: it
    integer, intent(in) :: unit
    integer, intent(out) :: iostat
    character(*), intent(inout) :: iomsg
    integer :: number
    inquire (file='probes.bin', number=number)
    write (unit, iostat=iostat) it%value, number
    flush (unit)
  end subroutine
end module

program defined_io_inquire
  use probes
  implicit none
  character(20) :: lines(3)
  integer :: saved(3)

  open (10, status='scratch', delim='apostrophe')
  write (10, *) probe(1)
  write (10, *, delim='quote', decimal='comma') probe(2)
  write (10, '(dc, dt)') probe(3)
  rewind (10)
  read (10, '(a)') lines
  if (lines(1) /= ' 1 APOSTROPHE POINT') error stop 1
  if (lines(2) /= ' 2 QUOTE COMMA') error stop 2
  if (lines(3) /= '3 APOSTROPHE COMMA') error stop 3

  open (11, file='probes.bin', form='unformatted')
  write (11) probe(4), 5
  rewind (11)
  read (11) saved
  if (any(saved /= [4, 11, 5])) error stop 4
end program
