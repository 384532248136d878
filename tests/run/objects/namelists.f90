module temperatures
  implicit none
  type celsius
    integer :: degrees = 0
  contains
    procedure :: put, get
    generic :: write(formatted) => put
    generic :: read(formatted) => get
  end type
  type place
    integer :: height = 0
  end type
  type, extends(place) :: station
    type(celsius) :: readings(2)
  end type
contains
  subroutine put(self, unit, iotype, values, status, message)
    class(celsius), intent(in) :: self
    integer, intent(in) :: unit, values(:)
    character(*), intent(in) :: iotype
    integer, intent(out) :: status
    character(*), intent(inout) :: message
    write (unit, '(i2, a)', iostat=status) self%degrees, iotype(1:1)
  end subroutine
  subroutine get(self, unit, iotype, values, status, message)
    class(celsius), intent(inout) :: self
    integer, intent(in) :: unit, values(:)
    character(*), intent(in) :: iotype
    integer, intent(out) :: status
    character(*), intent(inout) :: message
    character :: mark
    read (unit, '(i2, a)', iostat=status) self%degrees, mark
    if (mark /= 'N') status = 1
  end subroutine
end module

program namelists
  use temperatures
  implicit none
  type(station) :: peak
  character(100) :: line
  namelist /weather/ peak
  line = '&weather peak%height=7 peak%readings=12N, 34N /'
  read (line, weather)
  if (peak%height /= 7 .or. any(peak%readings%degrees /= [12, 34])) stop 1
  write (line, weather)
  if (index(line, ' PEAK%HEIGHT=7') == 0 .or. index(line, 'PEAK%READINGS(2)=34N') == 0) stop 2
  peak = station(place(1))
  read (line, weather)
  if (peak%height /= 7 .or. any(peak%readings%degrees /= [12, 34])) stop 3
  line = '&weather peak%place%height=8 /'
  read (line, weather)
  if (peak%height /= 8) stop 4
end program
