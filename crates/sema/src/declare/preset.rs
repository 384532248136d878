//! The values that `-finit-real=` and its kin give to variables that have no other.

use super::Attributes as A;
use crate::constant::wrap;
use crate::prelude::*;

#[derive(Clone, Copy, Debug, Default)]
pub struct Presets {
    pub integer: Option<i128>,
    pub real: Option<RealPreset>,
    pub logical: Option<bool>,
    pub character: Option<u8>,
    /// `-finit-derived`: components without a default value get them too.
    pub reach_components: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum RealPreset {
    Zero,
    Infinity,
    MinusInfinity,
    QuietNan,
    SignallingNan,
}

impl RealPreset {
    fn value(self, kind: Kind) -> Float {
        let infinity = Float::infinity(kind);
        let nan =
            |bit: i128| Float::from_bits(kind, infinity.bits() | 1 << (Float::digits(kind) - bit));
        match self {
            RealPreset::Zero => Float::zero(kind),
            RealPreset::Infinity => infinity,
            RealPreset::MinusInfinity => infinity.copy_sign(Float::from_integer(kind, -1)),
            RealPreset::QuietNan => nan(2),
            RealPreset::SignallingNan => nan(3),
        }
    }
}

impl Analyser<'_> {
    /// One element, or one character.
    pub(super) fn preset(&self, id: VariableId) -> Option<Scalar> {
        let object = &self.program.variables[id].object;
        let has_other_value = A::DATA | A::COMMON | A::EQUIVALENCE;
        if object.indirection != Indirection::Direct
            || self.variable_facts[id].attributes.intersects(has_other_value)
            || self.in_intrinsic_module()
        {
            return None;
        }
        self.preset_of_type(object.ty)
    }

    fn preset_of_type(&self, ty: Type) -> Option<Scalar> {
        let presets = self.options.presets;
        Some(match ty {
            Type::Derived(id) if presets.reach_components && !self.program.is_constructed(ty) => {
                self.preset_structure(id)
            }
            Type::Integer(kind) => Scalar::Integer(wrap(presets.integer?, kind)),
            Type::Real(kind) => Scalar::Real(presets.real?.value(kind)),
            Type::Complex(kind) => {
                Scalar::Complex(presets.real?.value(kind), presets.real?.value(kind))
            }
            Type::Logical(_) => Scalar::logical(presets.logical?),
            Type::Character(_) => Scalar::from_bytes(&[presets.character?]),
            _ => return None,
        })
    }

    /// The type's default value, with presets in its gaps. Pointers are disassociated.
    fn preset_structure(&self, id: DerivedId) -> Scalar {
        let components = &self.program.derived_types[id].components;
        let preset = |object: &Object| {
            let (_, extents) = object
                .shape
                .constant_bounds()
                .filter(|_| object.indirection == Indirection::Direct)?;
            let element = match self.preset_of_type(object.ty) {
                Some(Scalar::Text(character)) => {
                    Scalar::Text(character.repeat(object.constant_length()? as usize).into())
                }
                element => element?,
            };
            Some(Constant::splat(extents, element))
        };
        let is_overlaid = |component: &Component| {
            components.iter().filter(|other| self.overlap(component, other)).count() > 1
        };
        let defaults = self.type_facts[id].default.as_ref().map(|default| default.element(0));
        let merged = components.iter().zip(&self.type_facts[id].components).enumerate().map(
            |(position, (component, facts))| match (&facts.default, defaults) {
                (Some(_), Some(Scalar::Structure(values))) => values[position].clone(),
                // A preset must not cover the default value of another MAP.
                (None, Some(Scalar::Structure(values)))
                    if self.has_union(id) && is_overlaid(component) =>
                {
                    values[position].clone()
                }
                _ => preset(&component.object),
            },
        );
        Scalar::Structure(merged.collect())
    }

    /// Gives a static variable its preset before the program starts.
    pub(super) fn preset_static(&mut self, id: VariableId) {
        let variable = &self.program.variables[id];
        if let (Storage::InArea { .. }, Some(value), Some((size, _))) =
            (&variable.storage, self.preset(id), self.program.storage_of(&variable.object))
        {
            let ty = variable.object.ty;
            let all = Constant::splat(vec![size / self.program.size_of(ty).max(1)], value);
            self.statics.piece(id, 0).constant(&all, ty, &self.program);
        }
    }

    /// Puts before a scope's statements what gives its variables their presets, if they are not
    /// static, and their length parameters.
    pub fn with_initialisation(
        &mut self,
        variables: &[VariableId],
        statements: Vec<Stmt>,
    ) -> Vec<Stmt> {
        let mut all = Vec::new();
        for &id in variables {
            let Some(preset) = self.preset_statement(id) else { continue };
            if self.program.large_locals.contains(&id) {
                self.program.large_presets.insert(id, preset);
            } else {
                all.push(preset);
            }
        }
        all.extend(variables.iter().filter_map(|&id| self.construct_on_entry(id)));
        all.extend(statements);
        all
    }

    fn preset_statement(&mut self, id: VariableId) -> Option<Stmt> {
        let Variable { span, storage: Storage::Local | Storage::Result, .. } =
            self.program.variables[id]
        else {
            return None;
        };
        let target = self.variable_expr(id, span);
        let mut value = Expr::scalar(self.preset(id)?, target.ty, span);
        if let Type::Derived(_) = target.ty {
            // An assignment would finalise the variable, and call defined assignments.
            return Some(self.constructing(Intrinsic::Construct, target, value));
        } else if let Type::Character(_) = target.ty {
            let length = self.intrinsic_function("len", vec![target.clone().into()], span).ok()?;
            value =
                self.intrinsic_function("repeat", vec![value.into(), length.into()], span).ok()?;
        }
        Some(Stmt { kind: StmtKind::Assign { target, value }, span })
    }

    /// An ENTRY has no statements that are its alone, so there is nowhere to put the assignments.
    pub fn warn_of_missed_presets(&self, variables: &[VariableId], entries: &[Entry]) {
        let is_missed = |&id: &VariableId| {
            matches!(self.program.variables[id].storage, Storage::Local)
                && !self.program.large_locals.contains(&id)
                && self.preset(id).is_some()
        };
        for entry in entries.iter().filter(|_| variables.iter().any(is_missed)) {
            let span = self.program.procedures[entry.procedure].span;
            self.warn(span, "the `-finit-` options do not apply to a call of this ENTRY");
        }
    }
}
