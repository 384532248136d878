//! Checks that the entry points are those that the ABI declares.

use super::circumstances::*;
use super::gfortran::*;
use super::io::*;
use super::matmul::*;
use super::program::*;
use ferrotran_abi::library::PROCEDURES;
use ferrotran_abi::{Category, Routine, ValueType};

trait Passed {
    const AS: Option<ValueType> = Some(ValueType::Ptr);
}
impl Passed for () {
    const AS: Option<ValueType> = None;
}
impl Passed for i32 {
    const AS: Option<ValueType> = Some(ValueType::I32);
}
impl Passed for i64 {
    const AS: Option<ValueType> = Some(ValueType::I64);
}
impl<T> Passed for *const T {}
impl<T> Passed for *mut T {}
impl<T> Passed for &mut T {}

/// A function's name, its parameter types, and its result type or `None` if it never returns.
macro_rules! definition {
    ($function:ident($($param:ident),*) -> !) => {{
        fn params<$($param: Passed),*>(_: unsafe extern "C" fn($($param),*) -> !) -> Vec<Option<ValueType>> {
            vec![$($param::AS),*]
        }
        (stringify!($function), params($function), None)
    }};
    ($function:ident($($param:ident),*)) => {{
        fn types<R: Passed, $($param: Passed),*>(
            _: unsafe extern "C" fn($($param),*) -> R,
        ) -> (Vec<Option<ValueType>>, Option<ValueType>) {
            (vec![$($param::AS),*], R::AS)
        }
        let (params, result) = types($function);
        (stringify!($function), params, Some(result))
    }};
}

#[test]
fn routines_match_their_declarations() {
    for &routine in Routine::ALL {
        let defined = match routine {
            Routine::ProgramStart => definition!(ferrotran_program_start(A, B, C, D)),
            Routine::ProgramFinish => definition!(ferrotran_program_finish()),
            Routine::Stop => definition!(ferrotran_stop(A, B) -> !),
            Routine::StopInteger => definition!(ferrotran_stop_integer(A, B, C) -> !),
            Routine::StopString => definition!(ferrotran_stop_string(A, B, C, D) -> !),
            Routine::Pause => definition!(ferrotran_pause()),
            Routine::PauseInteger => definition!(ferrotran_pause_integer(A)),
            Routine::PauseString => definition!(ferrotran_pause_string(A, B)),
            Routine::Fatal => definition!(ferrotran_fatal(A, B, C) -> !),
            Routine::Allocate => definition!(ferrotran_allocate(A)),
            Routine::AllocationFailed => definition!(ferrotran_allocation_failed(A, B, C) -> !),
            Routine::CheckFailed => definition!(ferrotran_check_failed(A, B, C, D, E, F) -> !),
            Routine::OmitZeroSigns => definition!(ferrotran_omit_zero_signs()),
            Routine::SetRecordFormat => definition!(ferrotran_set_record_format(A, B)),
            Routine::EnableTraps => definition!(ferrotran_enable_traps(A)),
            Routine::OmitBacktraces => definition!(ferrotran_omit_backtraces()),
            Routine::RunWatched => definition!(ferrotran_run_watched(A)),
            Routine::Matmul => definition!(ferrotran_matmul(A)),
            Routine::MoveBytes => definition!(ferrotran_move_bytes(A, B, C)),
            Routine::ClosureNew => definition!(ferrotran_closure_new(A, B)),
            Routine::MpiBuffer => definition!(ferrotran_mpi_buffer(A, B, C)),
            Routine::AwaitTargets => definition!(ferrotran_await_targets()),
            Routine::ClosureFree => definition!(ferrotran_closure_free(A)),
            Routine::ObserveFloats => definition!(ferrotran_observe_floats(A)),
            Routine::AreFloatsObserved => definition!(ferrotran_are_floats_observed()),
            Routine::NoteThreadPrivateReader => definition!(ferrotran_note_thread_private_reader()),
            Routine::HasThreadPrivateReader => definition!(ferrotran_has_thread_private_reader()),
            Routine::DisableOffload => definition!(ferrotran_disable_offload()),
            Routine::UnifyMemory => definition!(ferrotran_unify_memory()),
            Routine::ToGfortran => definition!(ferrotran_to_gfortran(A, B)),
            Routine::FromGfortran => definition!(ferrotran_from_gfortran(A, B)),
            Routine::IoBegin => definition!(ferrotran_io_begin(A, B, C)),
            Routine::IoSetInteger => definition!(ferrotran_io_set_integer(A, B, C)),
            Routine::IoSetString => definition!(ferrotran_io_set_string(A, B, C, D)),
            Routine::IoSetVariable => definition!(ferrotran_io_set_variable(A, B, C)),
            Routine::IoNamelistObject => definition!(ferrotran_io_namelist_object(A, B, C, D, E)),
            Routine::IoNamelistDefined => definition!(ferrotran_io_namelist_defined(A, B, C)),
            Routine::IoStart => definition!(ferrotran_io_start(A)),
            Routine::IoScalar => definition!(ferrotran_io_scalar(A, B, C, D)),
            Routine::IoArray => definition!(ferrotran_io_array(A, B)),
            Routine::IoDefined => definition!(ferrotran_io_defined(A, B, C)),
            Routine::IoEnd => definition!(ferrotran_io_end(A)),
        };
        let declared = routine.signature();
        let params = declared.params.iter().copied().map(Some).collect();
        let result = (!declared.never_returns).then_some(declared.result);
        assert_eq!(defined, (routine.symbol(), params, result));
    }
}

#[test]
fn library_procedures_match_their_rows() {
    let defined = super::library::DEFINED;
    assert_eq!(defined.len(), PROCEDURES.len());
    for row in PROCEDURES {
        let result = match row.result {
            None => "",
            Some((Category::Character, _)) => "String",
            Some((Category::Real, _)) => "f64",
            Some(_) => "i64",
        };
        assert!(defined.contains(&(&row.symbol(), row.arguments.len(), result)), "{row:?}");
    }
}
