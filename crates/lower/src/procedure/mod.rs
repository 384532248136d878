//! Procedure definitions: parameters, entry, exit and the program's `main`.

mod dummy;
mod frame;

use crate::call::convention::{self, Actual, Mode, Returned};
use crate::context::types::{is_string, register};
use crate::context::unit::Unit;
use crate::context::{Cleanup, Lowerer};
use crate::procedure::frame::Frame;
use crate::variable::Binding;
use ferrotran_abi::images::ImageRoutine;
use ferrotran_abi::{Routine, descriptor};
use ferrotran_ir::{self as ir, Attributes, Build, Linkage, Value};
use ferrotran_sema::program::offload::RoutineLevel;
use ferrotran_sema::program::{
    Body, IeeeUse, Indirection, Label, Memory, Procedure, ProcedureClass, ProcedureId, Runs, Shape,
    Storage, Variable, VariableId,
};
use rustc_hash::FxHashMap;

/// Room for a result of any intrinsic type, since the results of ENTRY statements share it.
const RESULT_SIZE: u64 = 32;

/// What holds for the whole of the procedure being lowered.
#[derive(Default)]
pub struct State<'u, 'p> {
    /// Its own frame or its host's, with the address.
    frame: Option<(&'u Frame<'p>, Value)>,
    signals_unordered: bool,
}

impl State<'_, '_> {
    /// `<` and its kin raise the invalid flag for a NaN.
    pub fn signals_unordered(&self) -> bool {
        self.signals_unordered
    }
}

pub fn define<'p>(unit: &mut Unit<'p>, body: &'p Body) {
    let frame = Frame::new(unit.program, body);
    define_entry(unit, body, body.procedure, None, &frame);
    // Each ENTRY gets a copy of the whole body, which keeps its convention its own.
    for entry in &body.entries {
        define_entry(unit, body, entry.procedure, Some(entry.label), &frame);
    }
    for internal in &body.internals {
        define_entry(unit, internal, internal.procedure, None, &frame);
    }
    let procedure = &unit.program.procedures[body.procedure];
    if procedure.class == ProcedureClass::Main {
        define_main(unit, procedure);
    }
}

pub fn define_startup(unit: &mut Unit) {
    let statements = &unit.program.startup;
    let Some(first) = statements.first() else { return };
    let attributes = Attributes { constructor: true, ..Attributes::default() };
    let (mut this, _) = Lowerer::new(unit, attributes, &[], first.span);
    this.statements(statements);
    this.finish("statics.construct".into(), &[]);
}

fn define_main(unit: &mut Unit, program: &Procedure) {
    let attributes = Attributes {
        linkage: Linkage::Exported,
        results: vec![ir::Type::I32],
        ..Attributes::default()
    };
    let settings = [unit.options.convert as i32, unit.options.legacy.into()];
    let (mut main, arguments) =
        Lowerer::new(unit, attributes, &[ir::Type::I32, ir::Type::Ptr], program.span);
    let settings = settings.map(|setting| main.i32(setting));
    let success = main.i32(0);
    main.runtime(Routine::ProgramStart, &[&arguments[..], &settings].concat());
    if main.unit.options.omits_backtraces {
        main.runtime(Routine::OmitBacktraces, &[]);
    }
    let options = main.unit.options;
    if options.zero_has_no_sign {
        main.runtime(Routine::OmitZeroSigns, &[]);
    }
    if options.wide_record_markers || options.longest_subrecord.is_some() {
        let marker_size = main.i64(if options.wide_record_markers { 8 } else { 4 });
        let longest = main.bytes(options.longest_subrecord.unwrap_or(0));
        main.runtime(Routine::SetRecordFormat, &[marker_size, longest]);
    }
    if main.program.has_many_images {
        main.image_call(ImageRoutine::Start, &[]);
    }
    if main.unit.options.traps != 0 {
        let traps = main.i32(main.unit.options.traps);
        main.runtime(Routine::EnableTraps, &[traps]);
    }
    main.call(program.link_name.as_str(), &[]);
    main.runtime(Routine::ProgramFinish, &[]);
    main.finish("main".into(), &[success]);
}

fn define_entry<'p>(
    unit: &mut Unit<'p>,
    body: &'p Body,
    id: ProcedureId,
    start: Option<Label>,
    frame: &Frame<'p>,
) {
    let program = unit.program;
    let procedure = &program.procedures[id];
    let returned = convention::returned(program, procedure);
    let is_kernel = procedure.runs == Runs::AsKernel;
    let local = is_kernel
        || matches!(procedure.class, ProcedureClass::Internal { .. } | ProcedureClass::Generated);
    let attributes = Attributes {
        linkage: if local { Linkage::Internal } else { Linkage::Exported },
        device: program.device_routines.contains_key(&procedure.link_name),
        max_threads: program.launch_bounds.get(&id).copied().unwrap_or(0),
        cooperative: program.device_routines.get(&procedure.link_name)
            > Some(&RoutineLevel::Thread),
        static_chain: frame.is_needed_by(id),
        strict_floats: body.ieee >= IeeeUse::Exact,
        uses_float_state: body.ieee == IeeeUse::State,
        results: match returned {
            Returned::Nothing | Returned::Memory(_) => Vec::new(),
            Returned::Code => vec![ir::Type::I32],
            Returned::Register(ty) => vec![ty],
            Returned::Mixed(_) => vec![ir::Type::I128],
        },
        result_form: returned.form(),
        ..Attributes::default()
    };
    let (mut this, _) = Lowerer::new(unit, attributes, &[], procedure.span);
    // The IEEE modules' own procedures are written with quiet comparisons.
    this.procedure.signals_unordered =
        body.ieee >= IeeeUse::Exact && procedure.class != ProcedureClass::Generated;
    this.check_convention(procedure);
    if procedure.runs != Runs::OnHost || program.device_routines.contains_key(&procedure.link_name)
    {
        this.name_static_storage();
    }
    if procedure.dummies.is_some() && !frame.is_needed_by(id) && !is_kernel {
        this.builder.function.attributes.interface = this.interface_of(procedure);
    }
    let (result, mut actuals) = this.add_parameters(procedure, returned);
    if is_kernel {
        this.receive_carried(procedure, &mut actuals);
    }
    if frame.is_needed_by(id) {
        let address = this.add_parameter(ir::Type::Ptr);
        this.open_frame(frame, address, id);
    }
    if std::ptr::eq(body, frame.host) {
        this.aliasing.add_host_associated(body.captured.iter().copied());
    }
    let code = this.scope(|this| {
        if body.ieee == IeeeUse::State && procedure.class != ProcedureClass::Main {
            this.keep_ieee_state();
        }
        this.check_recursion(procedure);
        this.declare_all(body, procedure, &result, &actuals);
        if std::ptr::eq(body, frame.host) {
            this.make_frame(frame);
        }
        this.map_declared(&body.declared);
        this.find_managed_statics(body);
        if !is_kernel {
            this.describe_procedure(procedure, body);
        }
        this.note_first_team(&body.statements);
        this.run_body(body, start)
    });
    let results = match returned {
        Returned::Nothing | Returned::Memory(_) => Vec::new(),
        Returned::Code => vec![code],
        Returned::Register(ty) => vec![this.load(result.values[0], ty)],
        Returned::Mixed(offset) => {
            this.reorder_mixed(result.values[0], offset);
            vec![this.load(result.values[0], ir::Type::I128)]
        }
    };
    if !is_kernel {
        return this.finish(procedure.link_name.as_str().into(), &results);
    }
    let thread = ir::Symbol::from(format!("{}.thread", procedure.link_name));
    this.finish(thread.clone(), &[]);
    crate::cuda::define_launcher(unit, procedure, thread);
}

impl<'p> Lowerer<'_, 'p> {
    pub fn check_convention(&mut self, procedure: &Procedure) {
        if let Some(obstacle) = convention::c_obstacle(self.program, procedure) {
            self.error(format!(
                "{obstacle} is not supported yet in the BIND(C) procedure `{}`",
                procedure.name
            ));
        }
    }

    /// F2018 17.3 to 17.6, by way of the C library's <fenv.h>.
    fn keep_ieee_state(&mut self) {
        let fenv = &self.program.host.float_environment;
        let environment = self.alloca(fenv.size, fenv.align);
        let flags = self.i32(fenv.all_exceptions());
        self.call("fegetenv", &[environment]);
        self.call("feclearexcept", &[flags]);
        self.defer(Cleanup::Call("feupdateenv".into(), environment));
    }

    pub fn add_parameter(&mut self, ty: ir::Type) -> Value {
        let function = &mut self.builder.function;
        function.add_parameter(function.entry(function.body), ty)
    }

    /// Gives the result's storage, and what arrives for each dummy.
    pub fn add_parameters(
        &mut self,
        procedure: &Procedure,
        returned: Returned,
    ) -> (Actual, FxHashMap<VariableId, Actual>) {
        let program = self.program;
        let dummies = Vec::from_iter(convention::dummies(procedure).map(|id| {
            let variable = &program.variables[id];
            (id, variable, convention::mode(program, variable, procedure.convention))
        }));
        let result_object = procedure.result.map(|result| &program.variables[result].object);
        let has_result_length =
            returned.is_in_memory() && result_object.is_some_and(|it| is_string(it.ty));
        let has_length = |variable: &Variable| {
            convention::hidden_length(program, &variable.object, procedure.convention).is_some()
        };

        let mut groups = Vec::from_iter(returned.is_in_memory().then(|| vec![ir::Type::Ptr]));
        groups.extend(has_result_length.then(|| vec![ir::Type::I64]));
        groups.extend(dummies.iter().map(|(.., mode)| match mode {
            Mode::Registers(pieces) => pieces.clone(),
            _ => vec![ir::Type::Ptr],
        }));
        for (_, variable, mode) in &dummies {
            groups
                .extend(convention::has_presence_flag(variable, mode).then(|| vec![ir::Type::I8]));
            groups.extend(has_length(variable).then(|| vec![ir::Type::I64]));
        }
        let mut arrived = self.add_arranged_parameters(procedure, &groups).into_iter();
        let mut next = || arrived.next().expect("each group has its values");

        let mut result = Actual::default();
        if returned.is_in_memory() {
            result.values = next();
            result.length = has_result_length.then(|| next()[0]);
        } else if procedure.result.is_some() {
            result.values.push(self.alloca(RESULT_SIZE, 16));
        }
        let values = Vec::from_iter(dummies.iter().map(|_| next()));
        let mut actuals = FxHashMap::default();
        for ((id, variable, mode), values) in dummies.into_iter().zip(values) {
            if !matches!(mode, Mode::Registers(_)) {
                self.note_if_exclusive(variable, values[0]);
            }
            let present = convention::has_presence_flag(variable, &mode).then(|| next()[0]);
            let length = has_length(variable).then(|| next()[0]);
            actuals.insert(id, Actual { values, present, length });
        }
        (result, actuals)
    }

    /// Marks the parameter of a dummy whose memory the procedure can reach in no other way.
    fn note_if_exclusive(&mut self, dummy: &Variable, parameter: Value) {
        let may_be_shared = dummy.target
            || dummy.volatile
            || self.unit.options.openmp
            || self.program.is_open_to_images(&dummy.object)
            || dummy.object.indirection == Indirection::Pointer;
        let function = &mut self.builder.function;
        let position = function.parameters(function.body).iter().position(|&it| it == parameter);
        function
            .attributes
            .no_alias
            .extend(position.filter(|_| !may_be_shared).map(|it| it as u32));
    }

    fn declare_all(
        &mut self,
        body: &'p Body,
        procedure: &Procedure,
        result: &Actual,
        actuals: &FxHashMap<VariableId, Actual>,
    ) {
        let program = self.program;
        // A shared array of assumed size starts where the others end.
        let comes_last = |&id: &VariableId| {
            let object = &program.variables[id].object;
            object.memory == Memory::Shared && object.shape.is_assumed_size()
        };
        let (last, first): (Vec<_>, Vec<_>) = body.variables.iter().copied().partition(comes_last);
        for id in first.into_iter().chain(last) {
            let variable = &program.variables[id];
            self.at(variable.span);
            match (&variable.storage, actuals.get(&id)) {
                (Storage::Dummy(_), Some(actual)) => {
                    self.receive(id, actual, procedure.convention);
                    self.describe_dummy(procedure, id);
                    self.check_dummy_length(id, actual.length);
                    self.enter_dummy(id);
                }
                (Storage::Dummy(_), None) => self.receive_nothing(id),
                (Storage::Result, _) if procedure.result == Some(id) => {
                    self.declare_result(id, result)
                }
                (Storage::Result, _) => self.declare_other_result(id, procedure, result),
                (Storage::Local, _) => {
                    self.declare_local(id);
                    self.zero_scalar(id);
                }
                _ => self.declare_local(id),
            }
        }
    }

    /// Real programs sum into variables that they never set, and get away with it elsewhere.
    /// LLVM would make anything of such a value; a zero that is not needed costs next to nothing.
    fn zero_scalar(&mut self, id: VariableId) {
        let object = &self.program.variables[id].object;
        if let (Some(ty), Shape::Scalar, Indirection::Direct, Memory::Host) =
            (register(object.ty), &object.shape, object.indirection, object.memory)
        {
            let address = self.whole_variable(id);
            let zero = self.number(ty, 0.0);
            self.store(address, zero);
        }
    }

    /// A dummy of another ENTRY. Bounds may mention it, so it gets harmless storage.
    fn receive_nothing(&mut self, id: VariableId) {
        let size = descriptor::size(descriptor::MAX_RANK, true);
        let address = self.alloca(size, 16);
        let size = self.bytes(size);
        self.fill(address, 0, size);
        let zero = self.i64(0);
        let object = &self.program.variables[id].object;
        let length = Some(self.size_of_nothing(zero, object.ty));
        let binding = match object.shape {
            Shape::Assumed(_) => Binding::Direct(self.load_descriptor(address, object)),
            Shape::AssumedRank => Binding::Indirect { address, size: None },
            _ => self.binding_at(id, address, length),
        };
        self.bind(id, binding);
    }

    /// The result of another ENTRY shares the storage of this one's, if both travel in the same way.
    fn declare_other_result(&mut self, id: VariableId, procedure: &Procedure, result: &Actual) {
        let is_in_register = |id: VariableId| {
            let object = &self.program.variables[id].object;
            register(object.ty).is_some()
                && object.shape.rank() == 0
                && object.indirection == Indirection::Direct
        };
        if procedure.result.is_none_or(|own| is_in_register(own) != is_in_register(id)) {
            return self.receive_nothing(id);
        }
        let binding = self.binding_at(id, result.values[0], result.length);
        self.bind(id, binding);
    }
}
