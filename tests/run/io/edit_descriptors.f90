! Every edit descriptor on output. The expected text is also what gfortran 16 prints.
program edit_descriptors
  implicit none
  real :: r(6) = [0., -0., .099999, 12345.678, tiny(1.), huge(1.)], zero = 0
  real(8) :: d(3) = [.1d0, 1d17, -1d-300]
  integer :: i
  character(14) :: computed = '(g0.0,1x,g0.3)'

  print '(*(f0.2,:,"|"))', r(:4), -.001, 0.125, 0.375, 1d22
  print '(*(f3.1,:,"|"))', r(:4), -.1, 1 / zero, -1 / zero, zero / zero
  print '(*(e11.3,:,"|"))', r, d
  print '(3p,d12.4,d12.4,-2p,e12.4,2p,f12.4)', r(1), r(4), r(4), r(3)
  print '(*(es9.1e3,:,"|"))', r, d
  print '(*(en12.3,:,"|"))', r, d
  print '(*(g12.4,:,"|"))', r, d, 999.96, 9999.6, 7, .true., 'ab'
  print '(*(g0,:,"|"))', r, d, 1.5_16, (1, -2), 7_1, .false., 'ab', 1 / zero
  print '(*(es0.3,:,"|"))', r(4), d
  print computed, r(4), r(4)
  print '(ru,2f6.1,rd,2f6.1,rz,2f6.1,rc,2f6.1,rn,2f6.1)', ([.25, -.25], i = 1, 5)
  print '(f40.36,dc,f5.1,sp,f5.1,i3,ss,i3)', 0.1_16, 1.5, 1.5, 1, 1
  print '(i0.0,"|",i3.0,"|",i5.3,i2,1x,z0,b10.5,o4,z4,1x,i0)', 0, 0, -4, 100, -1, 5, 8, -1, huge(1_16)
  print '(t10,a,tl5,a,t1,a,tr2,a,5x)', 'a', 'b', 'c', 'd'
  print '(l3,a2,a5,2/,''it''''s'',:,"never")', .true., 'abc', 'abc'
  print '("start",2(i2,1x),(a,i2))', 1, 2, 'x', 3, 'y', 4
end program
