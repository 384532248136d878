subroutine check(holds, what)
  logical, intent(in) :: holds
  character(*), intent(in) :: what
  if (holds) return
  print '(a, i0, 2a)', 'image ', this_image(), ' finds this wrong: ', what
  error stop
end subroutine
