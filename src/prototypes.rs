//! `-fc-prototypes`: a header for C and C++ that declares what a Fortran file defines.

use crate::compile::Compiler;
use crate::failure::Result;
use crate::files::{self, STANDARD_OUTPUT};
use ferrotran_abi::mangling;
use ferrotran_abi::target::Host;
use ferrotran_sema::program::{
    AreaClass, Convention, DerivedId, Dummy, Indirection, Intent, Length, Object, Procedure,
    ProcedureClass, Program, Shape, Storage, Type, Variable,
};
use ferrotran_syntax::ast::{self, AttrKind, Spec, StmtKind};
use std::collections::HashSet;

#[derive(Clone, Copy, Debug, Default)]
pub struct Request {
    /// Types, variables and procedures with BIND(C).
    pub of_bound: bool,
    /// External procedures without it.
    pub of_external: bool,
}

const START: &str = r#"#include <stdbool.h>
#include <stddef.h>
#include <ISO_Fortran_binding.h>
#ifdef __cplusplus
#include <complex>
#define FORTRAN_COMPLEX(part) std::complex<part>
extern "C" {
#else
#define FORTRAN_COMPLEX(part) part _Complex
#endif

"#;
const END: &str = "\n#ifdef __cplusplus\n}\n#endif\n";

impl Compiler<'_> {
    pub fn print_prototypes(&self, tree: &ast::File, program: &Program) -> Result {
        let request = self.invocation.prototypes;
        if !request.of_bound && !request.of_external {
            return Ok(());
        }
        let mut header = Header { program, text: START.into(), structures: HashSet::new() };
        if request.of_bound {
            header.bound_entities(tree);
        }
        if request.of_external {
            header.external_procedures();
        }
        files::install(&self.scratch.write("header", header.text + END)?, STANDARD_OUTPUT.as_ref())
    }
}

/// The program also holds what comes from modules, so the tree says which names are this file's.
#[derive(Default)]
struct OwnNames<'a> {
    bound_types: HashSet<&'a str>,
    units: HashSet<&'a str>,
}

impl<'a> OwnNames<'a> {
    fn gather(&mut self, units: &'a [ast::Unit]) {
        for unit in units {
            self.units.extend(unit.name.iter().map(|name| name.text.as_str()));
            self.gather(&unit.contains);
            for statement in &unit.body {
                let StmtKind::Spec(spec) = &statement.kind else { continue };
                match &**spec {
                    Spec::Interface(interface) => self.gather(&interface.bodies),
                    Spec::Type(definition)
                        if definition
                            .attrs
                            .iter()
                            .any(|attr| matches!(attr.kind, AttrKind::Bind(_))) =>
                    {
                        self.bound_types.insert(&definition.name.text);
                    }
                    _ => {}
                }
            }
        }
    }
}

struct Header<'a> {
    program: &'a Program,
    text: String,
    /// The names of those that are already defined.
    structures: HashSet<&'a str>,
}

fn real_name(kind: u8, host: &Host) -> &'static str {
    match kind {
        2 => "_Float16",
        4 => "float",
        8 => "double",
        _ if kind == host.long_double_kind => "long double",
        _ => "__float128",
    }
}

fn integer_name(kind: u8) -> &'static str {
    match kind {
        1 => "signed char",
        2 => "short",
        4 => "int",
        8 => "long",
        _ => "__int128",
    }
}

fn has_descriptor(object: &Object) -> bool {
    object.indirection != Indirection::Direct
        || matches!(object.shape, Shape::Assumed(_) | Shape::AssumedRank)
}

impl Header<'_> {
    fn bound_entities(&mut self, tree: &ast::File) {
        let (program, mut own) = (self.program, OwnNames::default());
        own.gather(&tree.units);
        for (id, derived) in &program.derived_types {
            if own.bound_types.contains(derived.name.as_str()) {
                self.structure(id);
            }
        }
        for Variable { object, storage, .. } in program.variables.values() {
            if let Storage::InArea { area, .. } = *storage
                && let area = &program.areas[area]
                && area.class == AreaClass::Exported
                && mangling::module_of(&area.link_name).is_none()
            {
                let declaration = self.data(object, &area.link_name);
                self.text += &format!("extern {declaration};\n");
            }
        }
        let mut declared = HashSet::new();
        for procedure in program.procedures.values() {
            if procedure.convention == Convention::C
                && matches!(procedure.class, ProcedureClass::External | ProcedureClass::Module)
                && own.units.contains(procedure.name.as_str())
                && declared.insert(&procedure.link_name)
            {
                self.procedure(procedure);
            }
        }
    }

    fn external_procedures(&mut self) {
        let program = self.program;
        for body in &program.bodies {
            for id in
                [body.procedure].into_iter().chain(body.entries.iter().map(|entry| entry.procedure))
            {
                let procedure = &program.procedures[id];
                if (procedure.class, procedure.convention)
                    == (ProcedureClass::External, Convention::Fortran)
                {
                    self.procedure(procedure);
                }
            }
        }
    }

    /// Defines it, after the structures that it holds, unless that is done.
    fn structure(&mut self, id: DerivedId) {
        let derived = &self.program.derived_types[id];
        if self.structures.insert(&derived.name) {
            let members: String = derived
                .components
                .iter()
                .map(|component| {
                    format!("    {};\n", self.data(&component.object, &component.name))
                })
                .collect();
            self.text += &format!("typedef struct {0} {{\n{members}}} {0};\n\n", derived.name);
        }
    }

    /// `name` declared with a type. It may have `*` before it or brackets after.
    fn declare(&mut self, ty: Type, name: &str) -> String {
        let base = match ty {
            Type::Logical(1) => "bool".into(),
            Type::Integer(kind) | Type::Logical(kind) => integer_name(kind).into(),
            Type::Real(kind) => real_name(kind, self.program.host).into(),
            Type::Complex(kind) => {
                format!("FORTRAN_COMPLEX({})", real_name(kind, self.program.host))
            }
            Type::Character(1) => "char".into(),
            Type::Character(_) => "unsigned".into(),
            Type::Derived(id) => match self.program.derived_types[id].name.as_str() {
                "c_ptr" => return format!("void *{name}"),
                "c_funptr" => return format!("void (*{name})()"),
                structure => {
                    self.structure(id);
                    structure.into()
                }
            },
            Type::Procedure(_) => return format!("void ({name})()"),
            Type::Class(_) | Type::Unlimited | Type::Assumed => "void".into(),
        };
        format!("{base} {name}")
    }

    /// A variable or component, whose dimensions C has the other way round.
    fn data(&mut self, object: &Object, name: &str) -> String {
        let (_, mut extents) = object.shape.constant_bounds().unwrap_or_default();
        if let Some(Length::Constant(length @ 2..)) = object.length {
            extents.insert(0, length);
        }
        let brackets: String = extents.iter().rev().map(|extent| format!("[{extent}]")).collect();
        self.declare(object.ty, &format!("{name}{brackets}"))
    }

    fn parameter(&mut self, dummy: &Variable, convention: Convention) -> String {
        let Variable { name, object, storage: Storage::Dummy(passing), .. } = dummy else {
            return self.declare(dummy.object.ty, &format!("*{}", dummy.name));
        };
        let has_open_length =
            convention == Convention::C && matches!(object.length, Some(Length::Assumed));
        let declaration = match passing.value {
            true => return self.declare(object.ty, name),
            false if has_descriptor(object) || has_open_length => format!("CFI_cdesc_t *{name}"),
            false => self.declare(object.ty, &format!("*{name}")),
        };
        // With the address of a pointer, `const` at the front would describe its target instead.
        let is_const = passing.intent == Intent::In && !declaration.contains("**");
        if is_const { format!("const {declaration}") } else { declaration }
    }

    fn procedure(&mut self, procedure: &Procedure) {
        let variables = &self.program.variables;
        let dummies = || procedure.dummies.iter().flatten();
        let mut result = procedure.result.map(|id| &variables[id]);
        let arguments: Vec<_> =
            dummies().filter_map(|dummy| Some(&variables[dummy.variable()?])).collect();
        let is_fortran = procedure.convention == Convention::Fortran;
        let needs_interface = |variable: &Variable| {
            has_descriptor(&variable.object)
                || matches!(variable.object.ty, Type::Class(_) | Type::Unlimited)
        };
        let gives_array = result.is_some_and(|result| result.object.shape.rank() > 0);
        if is_fortran
            && (gives_array || arguments.iter().copied().chain(result).any(needs_interface))
        {
            self.text +=
                &format!("/* {} cannot be called from C without BIND(C). */\n", procedure.name);
            return;
        }
        let length_of = |variable: &Variable| {
            (is_fortran && variable.object.length.is_some())
                .then(|| format!("size_t {}_len", variable.name))
        };
        let mut parameters = Vec::new();
        // A string result comes first, with its length; the other lengths come last.
        if let Some(string) = result.take_if(|result| length_of(result).is_some()) {
            parameters.push(self.parameter(string, procedure.convention));
            parameters.extend(length_of(string));
        }
        parameters
            .extend(arguments.iter().map(|dummy| self.parameter(dummy, procedure.convention)));
        parameters.extend(arguments.into_iter().filter_map(length_of));
        let list = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
        let function = format!("{}({list})", procedure.link_name);
        let declaration = match result {
            Some(result) => self.declare(result.object.ty, &function),
            None if dummies().any(|&dummy| dummy == Dummy::AlternateReturn) => {
                format!("int {function}")
            }
            None => format!("void {function}"),
        };
        self.text += &format!("{declaration};\n");
    }
}
