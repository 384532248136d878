! An associate name can be changed only if its selector can.
subroutine associate_names(n, anything, p)
  integer, intent(in) :: n
  class(*), intent(in) :: anything
  integer, pointer, intent(in) :: p
  associate (alias => n, pointee => p)
    alias = 1
    pointee = 1
  end associate
  select type (anything)
  type is (real)
    anything = 1
  end select
end subroutine
