! A deferred-length string that is not allocated is made to fit; one that is keeps its length.
type holder
  character(:), allocatable :: text
end type
call check
contains
  subroutine fetch(value)
    character(:), allocatable, optional :: value
    call get_command_argument(0, value)
  end subroutine
  subroutine check
    character(:), allocatable :: record, message, command, reason
    character(:, kind=4), allocatable :: wide
    type(holder) :: held(2)
    integer, allocatable :: never
    integer :: status, length
    write (record, '(a, i0)') 'step ', 120
    if (len(record) /= 8 .or. record /= 'step 120') error stop 1
    write (record, '(i0)') 7
    if (len(record) /= 8 .or. record /= '7') error stop 2
    write (held(2)%text, '(2i3)') 1, 2
    write (wide, '(i3)') 5
    if (len(held(2)%text) /= 6 .or. wide /= 4_'  5') error stop 3
    read (record, *, iostat=status, iomsg=message) length
    if (allocated(message)) error stop 4
    open (10, file='absent', status='old', iostat=status, iomsg=message)
    if (index(message, 'absent') == 0 .or. len(message) /= len_trim(message)) error stop 5
    deallocate (never, stat=status, errmsg=reason)
    if (len(reason) == 0 .or. len(reason) /= len_trim(reason)) error stop 6
    call get_command_argument(0, length=length)
    call fetch()
    call fetch(command)
    if (len(command) /= length) error stop 7
  end subroutine
end
