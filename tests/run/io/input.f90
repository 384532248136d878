! Formatted, list-directed and namelist input, from data files as people save them.
program input
  implicit none
  character, parameter :: cr = achar(13), lf = achar(10), tab = achar(9)
  type point
    integer :: id(2) = 0
    character(4) :: tag = '....'
  end type
  type(point) :: points(2)
  integer :: unit, i, n(5), status, inf, taken
  real(8) :: x(4)
  complex :: z
  logical :: t, flags(2)
  character(8) :: word
  namelist /case/ n, x, points, inf, flags, t

  call save(char(239) // char(187) // char(191) // '2*7' // tab // ',,' // cr // lf // '-1 / 9' // cr // lf // &
            '1.5D2 .5-1 3*1q0' // cr // lf // '(1,' // lf // '2) .TRUE. "a""b c"')
  n = 0
  read(unit, *) n
  read(unit, *) x
  read(unit, *) z, t, word
  if (any(n /= [7, 7, 0, -1, 0]) .or. any(x /= [150d0, .05d0, 1d0, 1d0])) stop 1
  if (z /= (1, 2) .or. .not. t .or. word /= 'a"b c') stop 2
  read(unit, *, iostat=status) i
  if (.not. is_iostat_end(status)) stop 3

  call save(' 1 2 1 2 12345 1.5+2ff' // cr // lf // '3,4.5,' // lf // '12' // lf // 'abcde' // lf // achar(26))
  read(unit, '(i4,bz,i4,bn,f6.2,2p,f6.0,z2)') n(:2), x(:2), n(3)
  if (any(n(:3) /= [12, 102, 255]) .or. any(x(:2) /= [123.45d0, 150d0])) stop 4
  read(unit, '(i9,f9.0,i9/bz,i4)') n(1), x(1), n(2:3)
  if (any(n(:3) /= [3, 0, 1200]) .or. x(1) /= 4.5) stop 5
  taken = 2
  read(unit, '(a)', advance='no', size=taken) word(:taken)
  read(unit, '(a)', advance='no', size=taken, iostat=status) word(3:)
  if (word /= 'abcde' .or. taken /= 3 .or. .not. is_iostat_eor(status)) stop 6
  read(unit, '(a)', advance='no', size=taken, iostat=status) word
  if (taken /= 0 .or. .not. is_iostat_end(status)) stop 7

  call save('&other n=0 /' // lf // ' $CASE n(2:4) = 2*5, 6 ! note' // cr // lf // "points(2)%tag(2:3)='it''s'" // lf // &
            'points%id(1)=1 2 x=1 inf' // lf // 'inf' // lf // lf // '=3 flags=f t' // lf // 't' // lf // '=f $end' // lf // &
            '&case n(1)')
  read(unit, case)
  if (any(n(2:4) /= [5, 5, 6]) .or. points(2)%tag /= '.it.' .or. any(points%id(1) /= [1, 2])) stop 8
  if (x(2) <= huge(x) .or. inf /= 3 .or. .not. flags(2) .or. t) stop 9
  read(unit, case, iostat=status)
  if (.not. is_iostat_end(status)) stop 10

  call save('one' // cr // cr // 'three' // cr // lf // 'four' // cr)
  read(unit, '(///a)') word
  do i = 1, 2
    backspace unit
  end do
  read(unit, '(a)') word(5:)
  if (word /= 'fourthre') stop 12

  word = '1.5'
  read(word, *, iostat=status) i
  if (status <= 0) stop 11
contains
  subroutine save(bytes)
    character(*), intent(in) :: bytes
    logical :: opened
    inquire(file='data', opened=opened)
    if (opened) close(unit)
    open(newunit=unit, file='data', access='stream', status='replace')
    write(unit) bytes
    close(unit)
    open(newunit=unit, file='data' // achar(0), action='read')
  end subroutine
end program
