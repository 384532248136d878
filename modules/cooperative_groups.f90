! The groups of threads that `syncthreads` takes: a block, and a warp.
module cooperative_groups
  implicit none
  private
  public :: thread_group, coalesced_group, this_thread_block, this_warp

  ! Ranks count from 1.
  type :: thread_group
    integer :: size, rank
  end type

  type :: coalesced_group
    integer :: mask, size, rank
  end type

contains

  attributes(device) function this_thread_block() result(block)
    type(thread_group) :: block
    block%size = blockDim%x * blockDim%y * blockDim%z
    block%rank = threadIdx%x + blockDim%x * (threadIdx%y - 1 + blockDim%y * (threadIdx%z - 1))
  end function

  attributes(device) function this_warp() result(warp)
    type(coalesced_group) :: warp
    type(thread_group) :: block
    block = this_thread_block()
    warp%rank = mod(block%rank - 1, warpSize) + 1
    warp%size = min(warpSize, block%size - (block%rank - warp%rank))
    warp%mask = maskr(warp%size)
  end function
end module
