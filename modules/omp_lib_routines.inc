! Routines are libgomp's Fortran entry points, with a second form for
! -fdefault-integer-8, but for those on devices, which are ferrotran's own.
integer(4), parameter :: openmp_version = 201811

! Queries.
interface
  integer(4) function omp_get_thread_num()
  end function
  logical(4) function omp_in_parallel()
  end function
  real(8) function omp_get_wtime()
  end function
end interface
procedure(omp_get_thread_num) :: omp_get_num_threads, omp_get_max_threads
procedure(omp_get_thread_num) :: omp_get_num_procs, omp_get_thread_limit, omp_get_level
procedure(omp_get_thread_num) :: omp_get_active_level, omp_get_max_active_levels
procedure(omp_get_thread_num) :: omp_get_supported_active_levels, omp_get_proc_bind
procedure(omp_get_thread_num) :: omp_get_num_places, omp_get_place_num
procedure(omp_get_thread_num) :: omp_get_partition_num_places, omp_get_num_teams
procedure(omp_get_thread_num) :: omp_get_team_num, omp_get_max_teams
procedure(omp_get_thread_num) :: omp_get_teams_thread_limit, omp_get_max_task_priority
procedure(omp_in_parallel) :: omp_get_dynamic, omp_get_nested, omp_get_cancellation
procedure(omp_in_parallel) :: omp_in_final, omp_in_explicit_task
procedure(omp_get_wtime) :: omp_get_wtick
interface omp_get_ancestor_thread_num
  integer(4) function omp_get_ancestor_thread_num(level)
    integer(4), intent(in) :: level
  end function
  integer(4) function omp_get_ancestor_thread_num_8(level)
    integer(8), intent(in) :: level
  end function
end interface
interface omp_get_team_size
  integer(4) function omp_get_team_size(level)
    integer(4), intent(in) :: level
  end function
  integer(4) function omp_get_team_size_8(level)
    integer(8), intent(in) :: level
  end function
end interface
interface omp_get_place_num_procs
  integer(4) function omp_get_place_num_procs(place_num)
    integer(4), intent(in) :: place_num
  end function
  integer(4) function omp_get_place_num_procs_8(place_num)
    integer(8), intent(in) :: place_num
  end function
end interface
interface omp_get_place_proc_ids
  subroutine omp_get_place_proc_ids(place_num, ids)
    integer(4), intent(in) :: place_num
    integer(4), intent(out) :: ids(*)
  end subroutine
  subroutine omp_get_place_proc_ids_8(place_num, ids)
    integer(8), intent(in) :: place_num
    integer(8), intent(out) :: ids(*)
  end subroutine
end interface
interface omp_get_partition_place_nums
  subroutine omp_get_partition_place_nums(place_nums)
    integer(4), intent(out) :: place_nums(*)
  end subroutine
  subroutine omp_get_partition_place_nums_8(place_nums)
    integer(8), intent(out) :: place_nums(*)
  end subroutine
end interface
interface omp_get_schedule
  subroutine omp_get_schedule(kind, chunk_size)
    integer(4), intent(out) :: kind
    integer(4), intent(out) :: chunk_size
  end subroutine
  subroutine omp_get_schedule_8(kind, chunk_size)
    integer(4), intent(out) :: kind
    integer(8), intent(out) :: chunk_size
  end subroutine
end interface

! Settings.
interface omp_set_num_threads
  subroutine omp_set_num_threads(num_threads)
    integer(4), intent(in) :: num_threads
  end subroutine
  subroutine omp_set_num_threads_8(num_threads)
    integer(8), intent(in) :: num_threads
  end subroutine
end interface
interface omp_set_max_active_levels
  subroutine omp_set_max_active_levels(max_levels)
    integer(4), intent(in) :: max_levels
  end subroutine
  subroutine omp_set_max_active_levels_8(max_levels)
    integer(8), intent(in) :: max_levels
  end subroutine
end interface
interface omp_set_num_teams
  subroutine omp_set_num_teams(num_teams)
    integer(4), intent(in) :: num_teams
  end subroutine
  subroutine omp_set_num_teams_8(num_teams)
    integer(8), intent(in) :: num_teams
  end subroutine
end interface
interface omp_set_teams_thread_limit
  subroutine omp_set_teams_thread_limit(thread_limit)
    integer(4), intent(in) :: thread_limit
  end subroutine
  subroutine omp_set_teams_thread_limit_8(thread_limit)
    integer(8), intent(in) :: thread_limit
  end subroutine
end interface
interface omp_set_dynamic
  subroutine omp_set_dynamic(dynamic_threads)
    logical(4), intent(in) :: dynamic_threads
  end subroutine
  subroutine omp_set_dynamic_8(dynamic_threads)
    logical(8), intent(in) :: dynamic_threads
  end subroutine
end interface
interface omp_set_nested
  subroutine omp_set_nested(nested)
    logical(4), intent(in) :: nested
  end subroutine
  subroutine omp_set_nested_8(nested)
    logical(8), intent(in) :: nested
  end subroutine
end interface
interface omp_display_env
  subroutine omp_display_env(verbose)
    logical(4), intent(in) :: verbose
  end subroutine
  subroutine omp_display_env_8(verbose)
    logical(8), intent(in) :: verbose
  end subroutine
end interface
interface omp_set_schedule
  subroutine omp_set_schedule(kind, chunk_size)
    integer(4), intent(in) :: kind
    integer(4), intent(in) :: chunk_size
  end subroutine
  subroutine omp_set_schedule_8(kind, chunk_size)
    integer(4), intent(in) :: kind
    integer(8), intent(in) :: chunk_size
  end subroutine
end interface
interface
  subroutine omp_set_affinity_format(format)
    character(*), intent(in) :: format
  end subroutine
  integer(4) function omp_get_affinity_format(buffer)
    character(*), intent(out) :: buffer
  end function
  integer(4) function omp_capture_affinity(buffer, format)
    character(*), intent(out) :: buffer
    character(*), intent(in) :: format
  end function
  integer(4) function omp_pause_resource(kind, device_num)
    integer(4), intent(in) :: kind, device_num
  end function
  integer(4) function omp_pause_resource_all(kind)
    integer(4), intent(in) :: kind
  end function
  subroutine omp_fulfill_event(event)
    integer(8), value :: event
  end subroutine
end interface
procedure(omp_set_affinity_format) :: omp_display_affinity

! Locks. A hint changes nothing.
interface
  subroutine omp_set_lock(svar)
    integer(4), intent(inout) :: svar
  end subroutine
  logical(4) function omp_test_lock(svar)
    integer(4), intent(inout) :: svar
  end function
  subroutine omp_init_lock_with_hint(svar, hint) bind(c, name='omp_init_lock_')
    integer(4), intent(inout) :: svar
    integer(4), intent(in) :: hint
  end subroutine
end interface
procedure(omp_set_lock) :: omp_init_lock, omp_destroy_lock, omp_unset_lock
interface
  subroutine omp_set_nest_lock(nvar)
    integer(8), intent(inout) :: nvar
  end subroutine
  integer(4) function omp_test_nest_lock(nvar)
    integer(8), intent(inout) :: nvar
  end function
  subroutine omp_init_nest_lock_with_hint(nvar, hint) bind(c, name='omp_init_nest_lock_')
    integer(8), intent(inout) :: nvar
    integer(4), intent(in) :: hint
  end subroutine
end interface
procedure(omp_set_nest_lock) :: omp_init_nest_lock, omp_destroy_nest_lock
procedure(omp_set_nest_lock) :: omp_unset_nest_lock

! Allocators.
interface omp_init_allocator
  integer(8) function omp_init_allocator(memspace, ntraits, traits)
    import :: omp_alloctrait
    integer(8), intent(in) :: memspace
    integer(4), intent(in) :: ntraits
    type(omp_alloctrait), intent(in) :: traits(*)
  end function
  integer(8) function omp_init_allocator_8(memspace, ntraits, traits)
    import :: omp_alloctrait
    integer(8), intent(in) :: memspace
    integer(8), intent(in) :: ntraits
    type(omp_alloctrait), intent(in) :: traits(*)
  end function
end interface
interface
  subroutine omp_destroy_allocator(allocator)
    integer(8), intent(in) :: allocator
  end subroutine
  integer(8) function omp_get_default_allocator()
  end function
  function omp_alloc(size, allocator) bind(c)
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(c_ptr) :: omp_alloc
    integer(8), value :: size, allocator
  end function
  function omp_aligned_alloc(alignment, size, allocator) bind(c)
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(c_ptr) :: omp_aligned_alloc
    integer(8), value :: alignment, size, allocator
  end function
  function omp_calloc(nmemb, size, allocator) bind(c)
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(c_ptr) :: omp_calloc
    integer(8), value :: nmemb, size, allocator
  end function
  function omp_aligned_calloc(alignment, nmemb, size, allocator) bind(c)
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(c_ptr) :: omp_aligned_calloc
    integer(8), value :: alignment, nmemb, size, allocator
  end function
  function omp_realloc(ptr, size, allocator, free_allocator) bind(c)
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(c_ptr) :: omp_realloc
    type(c_ptr), value :: ptr
    integer(8), value :: size, allocator, free_allocator
  end function
  subroutine omp_free(ptr, allocator) bind(c)
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(c_ptr), value :: ptr
    integer(8), value :: allocator
  end subroutine
end interface
procedure(omp_destroy_allocator) :: omp_set_default_allocator

! Devices.
interface
  integer(4) function omp_get_num_devices() bind(c, name='ferrotran_omp_get_num_devices')
  end function
  integer(4) function omp_get_default_device() bind(c, name='ferrotran_omp_get_default_device')
  end function
  integer(4) function omp_get_initial_device() bind(c, name='ferrotran_omp_get_initial_device')
  end function
  integer(4) function omp_get_device_num() bind(c, name='ferrotran_omp_get_device_num')
  end function
  logical(4) function omp_is_initial_device() bind(c, name='ferrotran_omp_is_initial_device')
  end function
  subroutine omp_set_default_device(device_num) bind(c, name='ferrotran_omp_set_default_device')
    integer(4), value :: device_num
  end subroutine
  function omp_target_alloc(size, device_num) bind(c, name='ferrotran_omp_target_alloc')
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(c_ptr) :: omp_target_alloc
    integer(8), value :: size
    integer(4), value :: device_num
  end function
  subroutine omp_target_free(device_ptr, device_num) bind(c, name='ferrotran_omp_target_free')
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(c_ptr), value :: device_ptr
    integer(4), value :: device_num
  end subroutine
  integer(4) function omp_target_is_present(ptr, device_num) &
      bind(c, name='ferrotran_omp_target_is_present')
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(c_ptr), value :: ptr
    integer(4), value :: device_num
  end function
  integer(4) function omp_target_is_accessible(ptr, size, device_num) &
      bind(c, name='ferrotran_omp_target_is_accessible')
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(c_ptr), value :: ptr
    integer(8), value :: size
    integer(4), value :: device_num
  end function
  function omp_get_mapped_ptr(ptr, device_num) bind(c, name='ferrotran_omp_get_mapped_ptr')
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(c_ptr) :: omp_get_mapped_ptr
    type(c_ptr), value :: ptr
    integer(4), value :: device_num
  end function
  integer(4) function omp_target_associate_ptr(host_ptr, device_ptr, size, device_offset, &
      device_num) bind(c, name='ferrotran_omp_target_associate_ptr')
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(c_ptr), value :: host_ptr, device_ptr
    integer(8), value :: size, device_offset
    integer(4), value :: device_num
  end function
  integer(4) function omp_target_disassociate_ptr(ptr, device_num) &
      bind(c, name='ferrotran_omp_target_disassociate_ptr')
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(c_ptr), value :: ptr
    integer(4), value :: device_num
  end function
  integer(4) function omp_target_memcpy(dst, src, length, dst_offset, src_offset, &
      dst_device_num, src_device_num) bind(c, name='ferrotran_omp_target_memcpy')
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(c_ptr), value :: dst, src
    integer(8), value :: length, dst_offset, src_offset
    integer(4), value :: dst_device_num, src_device_num
  end function
  integer(4) function omp_target_memcpy_async(dst, src, length, dst_offset, src_offset, &
      dst_device_num, src_device_num, depobj_count, depobj_list) &
      bind(c, name='ferrotran_omp_target_memcpy_async')
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(c_ptr), value :: dst, src
    integer(8), value :: length, dst_offset, src_offset
    integer(4), value :: dst_device_num, src_device_num
    integer(4), value :: depobj_count
    integer(16), optional :: depobj_list(*)
  end function
  integer(4) function omp_target_memcpy_rect(dst, src, element_size, num_dims, volume, &
      dst_offsets, src_offsets, dst_dimensions, src_dimensions, dst_device_num, &
      src_device_num) bind(c, name='ferrotran_omp_target_memcpy_rect')
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(c_ptr), value :: dst, src
    integer(8), value :: element_size
    integer(4), value :: num_dims, dst_device_num, src_device_num
    integer(8), intent(in) :: volume(*), dst_offsets(*), src_offsets(*), dst_dimensions(*), &
      src_dimensions(*)
  end function
  integer(4) function omp_target_memcpy_rect_async(dst, src, element_size, num_dims, volume, &
      dst_offsets, src_offsets, dst_dimensions, src_dimensions, dst_device_num, src_device_num, &
      depobj_count, depobj_list) bind(c, name='ferrotran_omp_target_memcpy_rect_async')
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(c_ptr), value :: dst, src
    integer(8), value :: element_size
    integer(4), value :: num_dims, dst_device_num, src_device_num
    integer(8), intent(in) :: volume(*), dst_offsets(*), src_offsets(*), dst_dimensions(*), &
      src_dimensions(*)
    integer(4), value :: depobj_count
    integer(16), optional :: depobj_list(*)
  end function
  function omp_target_memset(ptr, val, count, device_num) &
      bind(c, name='ferrotran_omp_target_memset')
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(c_ptr) :: omp_target_memset
    type(c_ptr), value :: ptr
    integer(4), value :: val, device_num
    integer(8), value :: count
  end function
  function omp_target_memset_async(ptr, val, count, device_num, depobj_count, depobj_list) &
      bind(c, name='ferrotran_omp_target_memset_async')
    use, intrinsic :: iso_c_binding, only: c_ptr
    type(c_ptr) :: omp_target_memset_async
    type(c_ptr), value :: ptr
    integer(4), value :: val, device_num
    integer(8), value :: count
    integer(4), value :: depobj_count
    integer(16), optional :: depobj_list(*)
  end function
end interface
