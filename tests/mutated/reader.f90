! Takes each input as a count and that many bytes, and gives it to the runtime.
program reader
  implicit none
  type item
    integer :: key
    character(3) :: label
  end type
  type(item) :: items(2)
  integer :: length, codes(100000), status, n, grid(3, -1:1)
  real(8) :: x(2)
  complex :: z
  logical :: flag
  character(8) :: mode, text
  character(80) :: records(4)
  character(:), allocatable :: input
  namelist /group/ n, x, z, flag, text, grid, items
  call get_command_argument(1, mode)
  do
    read (*, *, end=1) length, codes(:length)
    input = transfer(char(codes(:length)), repeat(' ', length))
    n = -12; x = [1.25d0, -1d300]; z = (0, 1e-3); flag = .true.; text = 'words'
    select case (mode)
    case ('format')
      records = '12 3.5 4e1 T'
      write (records, input, iostat=status) n, x, z, flag, text
      write (records(3:), input, iostat=status) x, z
      read (records, input, iostat=status) n, x, z, flag, text
    case ('list')
      read (input, *, iostat=status) n, x, z, flag, text
      read (input, *, iostat=status, decimal='comma') text, x, z
    case default
      read (input, group, iostat=status)
    end select
    print '(a)', 'done'
    flush (6)
  end do
1 end program
