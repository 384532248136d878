! The kinds and values are libgomp's.
integer(4), parameter :: omp_lock_kind = 4, omp_nest_lock_kind = 8, omp_depend_kind = 16
integer(4), parameter :: omp_sched_kind = 4, omp_proc_bind_kind = 4, omp_pause_resource_kind = 4
integer(4), parameter :: omp_sync_hint_kind = 4, omp_lock_hint_kind = 4, omp_event_handle_kind = 8
integer(4), parameter :: omp_allocator_handle_kind = 8, omp_memspace_handle_kind = 8
integer(4), parameter :: omp_alloctrait_key_kind = 4, omp_alloctrait_val_kind = 8

integer(4), parameter :: omp_sched_static = 1, omp_sched_dynamic = 2, omp_sched_guided = 3
integer(4), parameter :: omp_sched_auto = 4, omp_sched_monotonic = -2147483647_4 - 1_4

integer(4), parameter :: omp_proc_bind_false = 0, omp_proc_bind_true = 1, omp_proc_bind_primary = 2
integer(4), parameter :: omp_proc_bind_master = 2, omp_proc_bind_close = 3, omp_proc_bind_spread = 4

integer(4), parameter :: omp_sync_hint_none = 0, omp_lock_hint_none = 0
integer(4), parameter :: omp_sync_hint_uncontended = 1, omp_lock_hint_uncontended = 1
integer(4), parameter :: omp_sync_hint_contended = 2, omp_lock_hint_contended = 2
integer(4), parameter :: omp_sync_hint_nonspeculative = 4, omp_lock_hint_nonspeculative = 4
integer(4), parameter :: omp_sync_hint_speculative = 8, omp_lock_hint_speculative = 8

integer(4), parameter :: omp_pause_soft = 1, omp_pause_hard = 2
integer(4), parameter :: omp_initial_device = -1, omp_invalid_device = -4

integer(4), parameter :: omp_atk_sync_hint = 1, omp_atk_alignment = 2, omp_atk_access = 3
integer(4), parameter :: omp_atk_pool_size = 4, omp_atk_fallback = 5, omp_atk_fb_data = 6
integer(4), parameter :: omp_atk_pinned = 7, omp_atk_partition = 8

integer(8), parameter :: omp_atv_default = -1, omp_atv_false = 0, omp_atv_true = 1
integer(8), parameter :: omp_atv_contended = 3, omp_atv_uncontended = 4, omp_atv_serialized = 5
integer(8), parameter :: omp_atv_sequential = 5, omp_atv_private = 6, omp_atv_all = 7
integer(8), parameter :: omp_atv_thread = 8, omp_atv_pteam = 9, omp_atv_cgroup = 10
integer(8), parameter :: omp_atv_default_mem_fb = 11, omp_atv_null_fb = 12, omp_atv_abort_fb = 13
integer(8), parameter :: omp_atv_allocator_fb = 14, omp_atv_environment = 15, omp_atv_nearest = 16
integer(8), parameter :: omp_atv_blocked = 17, omp_atv_interleaved = 18

integer(8), parameter :: omp_null_allocator = 0, omp_default_mem_alloc = 1
integer(8), parameter :: omp_large_cap_mem_alloc = 2, omp_const_mem_alloc = 3
integer(8), parameter :: omp_high_bw_mem_alloc = 4, omp_low_lat_mem_alloc = 5
integer(8), parameter :: omp_cgroup_mem_alloc = 6, omp_pteam_mem_alloc = 7, omp_thread_mem_alloc = 8

integer(8), parameter :: omp_default_mem_space = 0, omp_large_cap_mem_space = 1
integer(8), parameter :: omp_const_mem_space = 2, omp_high_bw_mem_space = 3, omp_low_lat_mem_space = 4

type, bind(c) :: omp_alloctrait
  integer(4) :: key
  integer(8) :: value
end type
