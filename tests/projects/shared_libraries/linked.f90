integer :: a(4) = 0
interface
  subroutine start(a) bind(c)
    integer :: a(4)
  end subroutine
end interface
procedure(start) :: finish
call start(a)
call finish(a)
end
