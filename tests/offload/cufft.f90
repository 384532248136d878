! flags: -fopenacc
! Each kind of transform agrees with the sum that defines it, in place and in other layouts.
program main
  use cufft
  use openacc
  implicit none
  integer, parameter :: nx = 6, ny = 5, nz = 3, half = nx / 2 + 1
  real(8) :: reals(nx, ny, nz)
  complex(8) :: values(nx, ny, nz)
  integer :: i, plan

  reals = reshape([(sin(real(i, 8)**2), i = 1, size(reals))], shape(reals))
  values = cmplx(reals, cshift(reals, 1), 8)
  call complex_cube
  call real_cube
  call odd_rows_in_place
  call interleaved_on_queue
  call refusals
contains
  subroutine must(status)
    integer, intent(in) :: status
    if (status /= CUFFT_SUCCESS) error stop 1
  end subroutine

  function by_definition(a) result(b)
    complex(8), intent(in) :: a(:, :, :)
    complex(8) :: b(size(a, 1), size(a, 2), size(a, 3))
    integer :: p, q, r, i, j, k
    b = 0
    do concurrent (p = 1:size(a, 1), q = 1:size(a, 2), r = 1:size(a, 3))
      do concurrent (i = 1:size(a, 1), j = 1:size(a, 2), k = 1:size(a, 3))
        associate (turns => sum(([p, q, r] - 1) * ([i, j, k] - 1) / real(shape(a), 8)))
          b(p, q, r) = b(p, q, r) + a(i, j, k) * exp(cmplx(0, -2 * acos(-1d0) * turns, 8))
        end associate
      end do
    end do
  end function

  subroutine complex_cube
    complex(8) :: a(nx, ny, nz), b(nx, ny, nz)
    a = values
    call must(cufftPlan3d(plan, nz, ny, nx, CUFFT_Z2Z))
    !$acc data copy(a) copyout(b)
    !$acc host_data use_device(a, b)
    call must(cufftExecZ2Z(plan, a, b, CUFFT_FORWARD))
    call must(cufftExecZ2Z(plan, b, a, CUFFT_INVERSE))
    !$acc end host_data
    !$acc end data
    call must(cufftDestroy(plan))
    if (.not. all(abs(b - by_definition(values)) < 1d-11)) error stop 2
    if (.not. all(abs(a / size(a) - values) < 1d-13)) error stop 3
  end subroutine

  subroutine real_cube
    real(4) :: a(nx, ny, nz)
    complex(4) :: b(half, ny, nz)
    complex(8) :: expected(nx, ny, nz)
    integer :: back
    a = real(reals, 4)
    expected = by_definition(cmplx(reals, kind=8))
    call must(cufftPlan3d(plan, nz, ny, nx, CUFFT_R2C))
    call must(cufftPlan3d(back, nz, ny, nx, CUFFT_C2R))
    !$acc data copy(a) create(b)
    !$acc host_data use_device(a, b)
    call must(cufftExecR2C(plan, a, b))
    !$acc end host_data
    !$acc update host(b)
    !$acc host_data use_device(a, b)
    call must(cufftExecC2R(back, b, a))
    !$acc end host_data
    !$acc end data
    if (.not. all(abs(b - expected(:half, :, :)) < 1d-4)) error stop 4
    if (.not. all(abs(a / size(a) - reals) < 1d-5)) error stop 5
  end subroutine

  ! Without a layout, rows are padded and the distances that are given do not count.
  subroutine odd_rows_in_place
    real(8) :: a(ny + 1, nx)
    complex(8) :: expected(ny, 1, 1)
    integer(8) :: bytes
    integer(1), allocatable :: work(:)
    a(:ny, :) = transpose(reals(:, :, 1))
    a(ny + 1, :) = 0
    call must(cufftCreate(plan))
    call must(cufftSetAutoAllocation(plan, 0))
    call must(cufftMakePlanMany(plan, 1, ny, null(), 1, 99, null(), 1, 99, CUFFT_D2Z, nx, bytes))
    allocate (work(bytes + 1))
    !$acc data copy(a) create(work)
    !$acc host_data use_device(a, work)
    call must(cufftSetWorkArea(plan, work))
    call must(cufftExecD2Z(plan, a, a))
    !$acc end host_data
    !$acc end data
    do i = 1, nx
      expected = by_definition(reshape(cmplx(reals(i, :, 1), kind=8), [ny, 1, 1]))
      if (.not. all(abs(cmplx(a(1::2, i), a(2::2, i), 8) - expected(:3, 1, 1)) < 1d-12)) error stop 6
    end do
  end subroutine

  ! Planes along the last two dimensions go into the corners of larger ones, between two kernels.
  subroutine interleaved_on_queue
    complex(4) :: a(nx, ny, nz), b(ny + 2, nz + 1, nx)
    complex(8) :: expected(1, ny, nz)
    a = cmplx(values, kind=4)
    b = 7
    call must(cufftPlanMany(plan, 2, [nz, ny], [nz, ny], nx, 1, [nz + 1, ny + 2], 1, &
      size(b(:, :, 1)), CUFFT_C2C, nx))
    call must(cufftSetStream(plan, acc_get_cuda_stream(3)))
    !$acc data copyin(a) copy(b)
    !$acc kernels async(3)
    a = 2 * a
    !$acc end kernels
    !$acc host_data use_device(a, b)
    call must(cufftExecC2C(plan, a, b, CUFFT_FORWARD))
    !$acc end host_data
    !$acc kernels async(3)
    b = b + 1
    !$acc end kernels
    !$acc wait(3)
    !$acc end data
    do i = 1, nx
      expected = 2 * by_definition(values(i:i, :, :)) + 1
      if (.not. all(abs(b(:ny, :nz, i) - expected(1, :, :)) < 1d-4)) error stop 7
    end do
    if (any(b(ny + 1:, :, :) /= 8) .or. any(b(:, nz + 1, :) /= 8)) error stop 8
  end subroutine

  subroutine refusals
    if (cufftPlan1d(plan, 0, CUFFT_C2C, 1) /= CUFFT_INVALID_SIZE) error stop 9
    if (cufftPlan1d(plan, 8, 0, 1) == CUFFT_SUCCESS) error stop 10
    call must(cufftPlan1d(plan, 8, CUFFT_C2C, 1))
    call must(cufftDestroy(plan))
    if (cufftSetStream(plan, 0) /= CUFFT_INVALID_PLAN) error stop 11
  end subroutine
end program
