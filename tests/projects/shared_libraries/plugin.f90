integer :: a(4) = 0
interface
  subroutine start(a) bind(c)
    integer :: a(4)
  end subroutine
  subroutine call_in(library, name, a) bind(c)
    character :: library(*), name(*)
    integer :: a(4)
  end subroutine
end interface
call start(a)
call call_in('./libsecond.so' // char(0), 'finish' // char(0), a)
end
