! With the argument `write`, as release 0.1.0 ran it, writes a file of each form. With none, reads
! them and checks every value.
program files
  implicit none
  type sample
    integer(2) :: small = 0
    integer(8) :: large = 0
    real :: single(3) = 0
    complex(8) :: double = 0
    logical :: flag = .false.
    character(7) :: word = ''
  end type
  type(sample), parameter :: expected = &
    sample(-300, 2_8**40 + 1, [0.1, -2.5e30, 1e-30], (0.1d0, -1d300), .true., 'it''s so')
  character(*), parameter :: layout = '(i6, i15, 3es16.8, 2es26.17e3, l2, a)'
  type(sample) :: item
  logical :: writes
  integer :: unit
  namelist /group/ item

  writes = command_argument_count() > 0
  if (writes) item = expected

  open (newunit=unit, file='sequential.dat', form='unformatted')
  if (writes) write (unit) 1, 2, 3
  if (writes) write (unit) item
  if (.not. writes) read (unit)
  if (.not. writes) read (unit) item
  call finish('sequential')

  open (newunit=unit, file='big_endian.dat', form='unformatted', convert='big_endian')
  if (writes) write (unit) item
  if (.not. writes) read (unit) item
  call finish('big-endian')

  open (newunit=unit, file='direct.dat', access='direct', recl=64)
  if (writes) write (unit, rec=3) item
  if (.not. writes) read (unit, rec=3) item
  call finish('direct')

  open (newunit=unit, file='stream.dat', access='stream')
  if (writes) write (unit) 'head', item
  if (.not. writes) read (unit, pos=5) item
  call finish('stream')

  open (newunit=unit, file='formatted.dat')
  if (writes) write (unit, layout) item
  if (.not. writes) read (unit, layout) item
  call finish('formatted')

  open (newunit=unit, file='list.dat', delim='apostrophe')
  if (writes) write (unit, *) item
  if (.not. writes) read (unit, *) item
  call finish('list-directed')

  open (newunit=unit, file='namelist.dat')
  if (writes) write (unit, nml=group)
  if (.not. writes) read (unit, nml=group)
  call finish('namelist')
contains
  subroutine finish(form)
    character(*), intent(in) :: form
    close (unit)
    if (writes) return
    if (item%small /= expected%small .or. item%large /= expected%large) error stop form
    if (any(item%single /= expected%single) .or. item%double /= expected%double) error stop form
    if (.not. item%flag .or. item%word /= expected%word) error stop form
    item = sample()
  end subroutine
end program
