! flags: -fno-sign-zero
program unsigned_zero
  real, volatile :: zero = -0.0
  print '(f5.1, f4.2, es10.2, e10.2, f6.1, es10.2)', zero, -0.001, zero, zero, -0.06, -1e-10
  print '(3f5.1)', sign(2.0, zero), sign(2.0, -0.0), sign(2.0, -tiny(zero))
end program
