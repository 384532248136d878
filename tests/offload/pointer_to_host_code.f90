! flags: -fopenacc
! devices: sim cuda
! status: 2
! stderr: At line 20 of file
! stderr: The procedure that this call leads to has no device code
program pointer_to_host_code
  implicit none
  interface
    integer function on_host(k)
      integer, intent(in) :: k
    end function
  end interface
  call tabulate(on_host)
contains
  subroutine tabulate(f)
    procedure(on_host) :: f
    integer :: a(4), i
    !$acc parallel loop copyout(a)
    do i = 1, 4
      a(i) = f(i)
    end do
  end subroutine
end program

integer function on_host(k)
  integer, intent(in) :: k
  on_host = k
end function
