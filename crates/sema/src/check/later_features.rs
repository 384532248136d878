//! What `-std=` rules out that only names and types show.

use super::Standard;
use super::declarations::Declared;
use super::intrinsics::Arguments;
use crate::declare::Attributes;
use crate::expr::Form;
use crate::prelude::*;
use crate::scope::Scope;
use ferrotran_abi::io::{Operand, Specifier, Statement};
use std::cell::RefCell;

/// The intrinsic procedures, and the names in intrinsic modules, that each standard added.
const ADDED: [(u16, &str); 4] = [
    (
        2003,
        "command_argument_count extends_type_of get_command get_command_argument get_environment_variable \
        is_iostat_end is_iostat_eor move_alloc new_line same_type_as selected_char_kind",
    ),
    (
        2008,
        "acosh asinh atanh bessel_j0 bessel_j1 bessel_jn bessel_y0 bessel_y1 bessel_yn bge bgt ble blt dshiftl \
        dshiftr erf erfc erfc_scaled execute_command_line findloc gamma hypot iall iany iparity is_contiguous leadz \
        log_gamma maskl maskr merge_bits norm2 parity popcnt poppar shifta shiftl shiftr storage_size trailz \
        atomic_int_kind atomic_logical_kind c_sizeof character_kinds compiler_options compiler_version int8 int16 \
        int32 int64 integer_kinds logical_kinds real_kinds real32 real64 real128",
    ),
    (
        2018,
        "atomic_add atomic_and atomic_cas atomic_fetch_add atomic_fetch_and atomic_fetch_or atomic_fetch_xor \
        atomic_or atomic_xor co_broadcast co_max co_min co_reduce co_sum out_of_range random_init rank reduce",
    ),
    (
        2023,
        "acosd acospi asind asinpi atan2d atan2pi atand atanpi cosd cospi selected_logical_kind sind sinpi split \
        tand tanpi tokenize c_f_strpointer f_c_string logical8 logical16 logical32 logical64 real16",
    ),
];

/// What GNU Fortran adds to ISO_C_BINDING.
const GNU_KINDS: [&str; 5] =
    ["c_int128_t", "c_int_least128_t", "c_int_fast128_t", "c_float128", "c_float128_complex"];

/// The transformational intrinsics that Fortran 95 does not allow in a constant expression.
const LATER_IN_CONSTANTS: &str = "all any count cshift dot_product eoshift matmul maxloc maxval minloc minval pack \
    product spread sum transpose unpack";

/// Those that can take a BOZ constant.
const TAKING_BOZ: &str =
    "int real dble cmplx bge bgt ble blt dshiftl dshiftr iand ieor ior merge_bits";

/// Under `-std=`, each BOZ constant and whether it stands where one is allowed.
#[derive(Default)]
pub(crate) struct BozConstants(RefCell<FxHashMap<Span, bool>>);

fn is_among(name: &str, names: &str) -> bool {
    names.split_ascii_whitespace().any(|each| each == name)
}

impl<'a> Analyser<'a> {
    /// The later standard that has an intrinsic of this name, which the chosen one leaves to programs.
    pub fn later_standard_of(&self, name: &str) -> Option<u16> {
        let chosen = self.options.standard.filter(|_| !self.options.all_intrinsics)?;
        let later = ADDED.iter().find(|(year, names)| *year > chosen.0 && is_among(name, names));
        later.map(|(year, _)| *year).filter(|_| !self.in_intrinsic_module())
    }

    /// Whether `-std=` hides a name of ISO_FORTRAN_ENV or ISO_C_BINDING.
    pub fn is_hidden_by_standard(&self, module: &str, name: &str) -> bool {
        self.options.standard.is_some()
            && matches!(module, "iso_fortran_env" | "iso_c_binding")
            && !self.in_intrinsic_module()
            && (self.later_standard_of(name).is_some()
                || GNU_KINDS.contains(&name) && !self.options.all_intrinsics)
    }

    pub(super) fn check_standard_of_intrinsic(&self, arguments: &Arguments) {
        if self.options.standard.is_none() {
            return;
        }
        let Arguments { intrinsic, given, span } = arguments;
        let since = |what: &str, year| self.require_since(*span, what, year);
        if is_among(intrinsic, TAKING_BOZ) {
            for (_, actual) in
                given.iter().filter(|(_, actual)| matches!(actual.form, Form::Boz(_)))
            {
                self.accept_boz(actual.value.span);
                since("a BOZ constant outside DATA", 2003);
            }
        }
        let Some((_, first)) = given.first().map(|(keyword, actual)| (keyword, &actual.value))
        else {
            return;
        };
        let least_for_time = if self.options.standard >= Some(Standard(2023)) {
            4
        } else if *intrinsic == "date_and_time" {
            2
        } else {
            1
        };
        let is_real = |value: &Expr| matches!(value.ty, Type::Real(_) | Type::Complex(_));
        let is_default = |value: &Expr| value.ty == self.default_integer();
        match (*intrinsic, first.ty) {
            ("tan" | "asin" | "acos" | "atan" | "sinh" | "cosh" | "tanh", Type::Complex(_)) => since("a complex argument here", 2008),
            ("atan", _) if given.len() > 1 => since("ATAN of two arguments", 2008),
            ("min" | "max" | "minval" | "maxval" | "minloc" | "maxloc", Type::Character(_)) => since("a string as the argument here", 2003),
            ("selected_real_kind", _) if arguments.get("radix").is_some() => since("RADIX=", 2008),
            ("system_clock" | "date_and_time", _) if given.iter().any(|(_, actual)| matches!(actual.value.ty, Type::Integer(kind) if kind < least_for_time)) => {
                self.require_extension(*span, "so small an integer for the time")
            }
            ("system_clock", _) if !given.iter().all(|(_, actual)| is_default(&actual.value)) => since("an argument that is not a default integer", 2003),
            ("c_loc", _) if first.rank > 0 => {
                let object = self.program.whole_object(first);
                if object.is_none_or(|object| matches!(object.shape, Shape::Assumed(_)) || object.indirection == Indirection::Pointer) {
                    since("C_LOC of an array that may not be contiguous", 2008);
                } else if !self.suits_c(first.ty) {
                    since("C_LOC of an array that C cannot have", 2018);
                }
            }
            ("c_funloc", Type::Procedure(id)) if self.program.procedures[id].convention != Convention::C => since("C_FUNLOC of a procedure without BIND(C)", 2018),
            _ if !self.needs_constant() => {}
            (name, _) if is_among(name, LATER_IN_CONSTANTS) => since("this intrinsic in a constant expression", 2003),
            (name, _) if crate::intrinsics::is_elemental(name) && (is_real(first) || is_among(name, "real dble cmplx")) => {
                since("this intrinsic in a constant expression", 2003)
            }
            _ => {}
        }
    }

    /// Before the expression is analysed.
    pub fn check_standard_of_expression(&self, expr: &ast::Expr) {
        if self.allows_extensions() || self.in_intrinsic_module() {
            return;
        }
        let span = expr.span;
        match &expr.kind {
            ast::ExprKind::Hollerith(_) => self.require_extension(span, "a Hollerith constant"),
            ast::ExprKind::Boz(_) => {
                _ = self.boz_constants.0.borrow_mut().entry(span).or_insert(false)
            }
            ast::ExprKind::Array { type_spec: Some(_), .. } => {
                self.require_since(span, "a type in an array constructor", 2003)
            }
            ast::ExprKind::Array { .. } if self.sources.text(span).starts_with(b"[") => {
                self.require_since(span, "an array constructor in brackets", 2003)
            }
            ast::ExprKind::Conditional { .. } => {
                self.require_since(span, "a conditional expression", 2023)
            }
            ast::ExprKind::Apply { base, .. }
                if base.as_name().is_some_and(|name| name.text == "%loc") =>
            {
                self.require_extension(span, "%LOC")
            }
            _ => {}
        }
    }

    /// A BOZ constant stands where the standard allows one.
    pub fn accept_boz(&self, span: Span) {
        if self.options.standard.is_some() {
            self.boz_constants.0.borrow_mut().insert(span, true);
        }
    }

    pub(super) fn check_boz_constants(&self) {
        for (&span, _) in
            self.boz_constants.0.borrow().iter().filter(|(_, is_accepted)| !**is_accepted)
        {
            self.require_since(span, "a BOZ constant here", 2023);
        }
    }

    pub(super) fn check_standard_of_names(&self, scope: &Scope<'a>) {
        for declared in scope.declared() {
            let Declared { name, span, declaration, meaning } = declared;
            let since = |what: &str, year| self.require_since(span, what, year);
            match meaning {
                &Meaning::Variable(id) if self.variable_facts[id].scope.is_some() => self
                    .check_standard_of_variable(
                        scope,
                        declared,
                        &self.program.variables[id].object,
                    ),
                Meaning::Constant(_)
                    if let Some(ast::ArraySpec::Dimensions(all)) = declaration.shape
                        && all
                            .iter()
                            .any(|dimension| matches!(dimension.upper, ast::UpperBound::Star)) =>
                {
                    since("an implied shape", 2008)
                }
                Meaning::Generic(_) if declaration.derived.is_some() => {
                    since("a generic with the name of a type", 2003)
                }
                Meaning::Intrinsic(_) if let Some(year) = self.later_standard_of(name) => {
                    since(&format!("the intrinsic `{name}`"), year)
                }
                Meaning::Namelist { variables, .. } => {
                    let is_plain = |object: &Object| {
                        object.indirection == Indirection::Direct
                            && self.program.storage_of(object).is_some()
                            && !matches!(object.length, Some(Length::Assumed | Length::Explicit(_)))
                    };
                    if !variables
                        .iter()
                        .all(|(_, id)| is_plain(&self.program.variables[*id].object))
                    {
                        since("a namelist member whose size is not constant", 2003);
                    }
                }
                _ => {}
            }
            if scope.is_module()
                && !scope.is_private(name)
                && self.shows_private_type(scope, meaning)
            {
                since("something PUBLIC that has a PRIVATE type", 2003);
            }
        }
        for &(id, definition) in &scope.types {
            let components = &self.program.derived_types[id].components;
            if components
                .iter()
                .any(|component| component.object.indirection == Indirection::Allocatable)
            {
                self.require_since(definition.name.span, "an allocatable component", 2003);
            } else if let Some(parameter) = definition.params.first() {
                self.require_since(parameter.span, "a type parameter", 2003);
            }
        }
    }

    fn check_standard_of_variable(&self, scope: &Scope, declared: Declared, object: &Object) {
        let since = |what: &str, year| self.require_since(declared.span, what, year);
        let has = |attributes| declared.declaration.has(attributes);
        let is_allocatable = object.indirection == Indirection::Allocatable;
        let has_default = object.ty.derived().is_some_and(|id| self.has_default_initialisation(id))
            && object.indirection == Indirection::Direct;
        if object.corank > 0 {
            since("a coarray", 2008);
        } else if object.shape.rank() > 7 {
            since("a rank above 7", 2008);
        } else if is_allocatable
            && (object.shape.rank() == 0 || has(Attributes::DUMMY | Attributes::RESULT))
        {
            since("an allocatable scalar, argument or result", 2003);
        } else if has(Attributes::POINTER)
            && (has(Attributes::INTENT) || matches!(object.ty, Type::Procedure(_)))
        {
            since("a pointer with INTENT, or to a procedure,", 2003);
        } else if scope.is_module()
            && has_default
            && !has(Attributes::SAVE | Attributes::DATA)
            && !scope.storage.saves_all
        {
            since("a module variable with default values and no SAVE", 2008);
        } else if scope.kind == ScopeKind::BlockData
            && has(Attributes::DATA)
            && !has(Attributes::COMMON | Attributes::EQUIVALENCE)
        {
            self.require_extension(
                declared.span,
                "a value in BLOCK DATA for what is not in COMMON",
            );
        } else if scope.kind != ScopeKind::BlockData
            && has(Attributes::COMMON)
            && declared.declaration.initializer.is_some()
        {
            self.require_extension(declared.span, "a value for COMMON outside BLOCK DATA");
        } else if scope.storage.saves_all && has(Attributes::SAVE) {
            self.require_extension(declared.span, "SAVE beside a SAVE without a list");
        }
    }

    fn shows_private_type(&self, scope: &Scope, meaning: &Meaning) -> bool {
        let is_private = |ty: Type| {
            scope
                .types
                .iter()
                .any(|(id, own)| ty.derived() == Some(*id) && scope.is_private(&own.name.text))
        };
        match meaning {
            Meaning::Variable(id) => is_private(self.program.variables[*id].object.ty),
            Meaning::Constant(value) => is_private(value.ty),
            Meaning::Procedure(id) => {
                let procedure = &self.program.procedures[*id];
                procedure
                    .dummy_ids()
                    .chain(procedure.result)
                    .any(|id| is_private(self.program.variables[id].object.ty))
            }
            Meaning::Generic(generic) => {
                generic.specifics.iter().any(|each| self.shows_private_type(scope, each))
            }
            Meaning::Derived(id) => {
                let mut components = self.program.derived_types[*id]
                    .components
                    .iter()
                    .zip(&self.type_facts[*id].components);
                components
                    .any(|(component, facts)| !facts.is_private && is_private(component.object.ty))
            }
            _ => false,
        }
    }

    pub(super) fn check_standard_of_dummy_for_c(&self, dummy: &Variable) {
        let object = &dummy.object;
        if object.indirection != Indirection::Direct
            || matches!(object.shape, Shape::Assumed(_))
            || matches!(object.length, Some(Length::Assumed))
            || dummy.passing().optional
        {
            self.require_since(
                dummy.span,
                "an argument of BIND(C) that needs a descriptor or is OPTIONAL",
                2018,
            );
        } else if matches!(object.ty, Type::Logical(2..)) {
            self.require_extension(dummy.span, "a logical for C of another kind than C_BOOL");
        }
    }

    pub(super) fn check_standard_of_actual(&self, value: &Expr) {
        if let ExprKind::Procedure(id) = value.kind
            && matches!(self.program.procedures[id].class, ProcedureClass::Internal { .. })
        {
            self.require_since(value.span, "an internal procedure as an argument", 2008);
        }
    }

    pub(super) fn check_standard_of_argument(&self, dummy: &Variable, value: &Expr) {
        if self.options.standard.is_none() {
            return;
        }
        let since = |what: &str, year| self.require_since(value.span, what, year);
        let is_null = matches!(value.kind, ExprKind::Null);
        let is_element = matches!(&value.kind, ExprKind::Subscript { base, .. } if self.indirection(base) != Indirection::Pointer);
        if dummy.object.indirection == Indirection::Pointer
            && self.indirection(value) != Indirection::Pointer
            && !is_null
        {
            since("a target as the argument for a pointer", 2008);
        } else if dummy.passing().intent.is_written() && matches!(value.kind, ExprKind::Call(_)) {
            since("a function's result as a variable", 2008);
        } else if dummy.object.length.is_some()
            && matches!(dummy.object.shape, Shape::Explicit(_))
            && value.rank == 0
            && !is_element
            && !matches!(value.kind, ExprKind::Substring { .. })
        {
            since("a string as the argument for an array", 2003);
        } else {
            self.check_standard_of_actual(value);
        }
    }

    pub(super) fn check_standard_of_statement(
        &self,
        Stmt { kind, span }: &Stmt,
        procedure: &Procedure,
    ) {
        let since = |what: &str, year| self.require_since(*span, what, year);
        match kind {
            StmtKind::Assign { target, .. } if matches!(target.kind, ExprKind::Call(_)) => {
                since("a function's result as a variable", 2008)
            }
            StmtKind::Assign { target, .. } if target.ty.is_polymorphic() => {
                since("assignment to what is polymorphic", 2008)
            }
            StmtKind::PointerAssign { bounds: PointerBounds::Remapped(_), target, .. }
                if target.rank > 1 =>
            {
                since("new bounds for a target of rank above 1", 2008)
            }
            StmtKind::PointerAssign {
                bounds: PointerBounds::Lower(_) | PointerBounds::Remapped(_),
                ..
            } => since("a pointer assignment with bounds", 2003),
            StmtKind::Stop { how: Halt::ErrorStop, .. } if procedure.pure => {
                since("ERROR STOP in a PURE procedure", 2018)
            }
            StmtKind::Stop { quiet: Some(_), .. } => since("QUIET=", 2018),
            StmtKind::Stop { how: Halt::Stop, code: Some(code), .. }
                if code.as_constant().is_none() =>
            {
                since("a stop code that is not constant", 2018)
            }
            StmtKind::Stop { code: Some(code), .. }
                if code.as_integer().is_some_and(|code| !(0..=99_999).contains(&code)) =>
            {
                since("a stop code that is not up to five digits", 2008)
            }
            StmtKind::Io(io) => self.check_standard_of_io(io),
            _ => {}
        }
    }

    fn check_standard_of_io(&self, io: &Io) {
        let transfers = matches!(io.statement, Statement::Read | Statement::Write);
        for (specifier, value) in &io.specifiers {
            let since = |what: &str, year| self.require_since(value.span, what, year);
            match (specifier, specifier.operand(io.statement)) {
                (Specifier::Delim | Specifier::Blank | Specifier::Pad, _) if transfers => {
                    since("this specifier in READ or WRITE", 2003)
                }
                (_, Some(Operand::IntegerVariable)) if value.ty != self.default_integer() => {
                    since("a variable of another kind here", 2003)
                }
                (_, Some(Operand::LogicalVariable)) if value.ty != self.default_logical() => {
                    since("a variable of another kind here", 2008)
                }
                (Specifier::Format, _) if value.ty != Type::Character(1) => {
                    self.require_extension(value.span, "a format that is not a string")
                }
                _ => {}
            }
        }
    }
}
