module points
  implicit none
  type :: point
    integer, allocatable :: at(:)
  contains
    procedure :: show, scan
    generic :: write(formatted) => show
    generic :: read(formatted) => scan
  end type
  type, extends(point) :: marker
  contains
    procedure :: show => show_marker
  end type
  type :: segment
    integer :: id
    type(point) :: ends(2)
  end type
  interface write(unformatted)
    module procedure put
  end interface
  interface read(unformatted)
    module procedure get
  end interface
contains
  subroutine show(it, unit, iotype, v_list, iostat, iomsg)
    class(point), intent(in) :: it
    integer, intent(in) :: unit, v_list(:)
    character(*), intent(in) :: iotype
    integer, intent(out) :: iostat
    character(*), intent(inout) :: iomsg
    write (unit, '(a, *(i2))', iostat=iostat) iotype, v_list, it%at
    if (iotype /= 'DTfail') return
    iostat = 42
    iomsg = 'refused'
  end subroutine
  subroutine show_marker(it, unit, iotype, v_list, iostat, iomsg)
    class(marker), intent(in) :: it
    integer, intent(in) :: unit, v_list(:)
    character(*), intent(in) :: iotype
    integer, intent(out) :: iostat
    character(*), intent(inout) :: iomsg
    write (unit, '(t1, "<", dt"in", ">")', iostat=iostat) it%point
  end subroutine
  subroutine scan(it, unit, iotype, v_list, iostat, iomsg)
    class(point), intent(inout) :: it
    integer, intent(in) :: unit, v_list(:)
    character(*), intent(in) :: iotype
    integer, intent(out) :: iostat
    character(*), intent(inout) :: iomsg
    it%at = [0, 0]
    read (unit, *, iostat=iostat) it%at(1)
    read (unit, *, iostat=iostat) it%at(2)
  end subroutine
  subroutine put(it, unit, iostat, iomsg)
    class(point), intent(in) :: it
    integer, intent(in) :: unit
    integer, intent(out) :: iostat
    character(*), intent(inout) :: iomsg
    write (unit, iostat=iostat) size(it%at), it%at
  end subroutine
  subroutine get(it, unit, iostat, iomsg)
    class(point), intent(inout) :: it
    integer, intent(in) :: unit
    integer, intent(out) :: iostat
    character(*), intent(inout) :: iomsg
    integer :: n
    read (unit) n
    it%at = spread(0, 1, n)
    read (unit, iostat=iostat) it%at
  end subroutine
end module

program defined_io
  use points
  implicit none
  class(point), allocatable :: p
  type(segment) :: s, t
  character(60) :: line, message
  integer :: unit, status

  p = marker([1, 2])
  write (line, '("[", dt, "]")') p
  if (line /= '[<DTin 1 2>]') error stop 1
  line = '7 1,2, 3 4'
  read (line, *) s
  write (line, '(i1, 2dt"x"(5, -6))') s
  if (line /= '7DTx 5-6 1 2DTx 5-6 3 4') error stop 2
  write (line, *) s%ends(1)
  if (line /= ' LISTDIRECTED 1 2') error stop 3
  write (line, '(dt"fail")', iostat=status, iomsg=message) s%ends(1)
  if (status /= 42 .or. message /= 'refused') error stop 4

  open (newunit=unit, status='scratch', form='unformatted')
  write (unit) s, 99
  rewind (unit)
  read (unit) t, status
  if (status /= 99 .or. any(t%ends(2)%at /= [3, 4])) error stop 5
end program
