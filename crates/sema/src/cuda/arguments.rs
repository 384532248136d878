//! Which memory suits which dummy, and the choice among specific procedures that differ in that.

use crate::declare::Attributes;
use crate::expr::Actual;
use crate::prelude::*;

/// The distance of a procedure that was not made for where it is called.
const FAR: u32 = 1000;

impl Analyser<'_> {
    /// Of those that take the arguments, the one that suits their memory best, or else the first.
    pub fn nearest_in_memory(
        &self,
        mut candidates: impl Iterator<Item = usize>,
        interface_of: impl Fn(usize) -> ProcedureId,
        actuals: &[Actual],
    ) -> Option<usize> {
        if !self.cuda.is_in_use {
            return candidates.next();
        }
        candidates.min_by_key(|&candidate| {
            self.call_distance(&self.program.procedures[interface_of(candidate)], actuals)
                .unwrap_or(u32::MAX)
        })
    }

    fn call_distance(&self, procedure: &Procedure, actuals: &[Actual]) -> Option<u32> {
        let is_in_place = match procedure.runs {
            Runs::AsKernel => self.cuda.is_launching,
            Runs::OnBoth => true,
            Runs::OnDevice => self.is_in_device_code(),
            Runs::OnHost => !self.is_in_device_code() && !self.cuda.is_launching,
        };
        let positions = self.positions(procedure, actuals, Span::default()).ok()?;
        let pairs = procedure.dummies.iter().flatten().zip(positions);
        let distances = pairs
            .filter_map(|(dummy, position)| Some((dummy.variable()?, &actuals[position?].value)))
            .map(|(dummy, value)| self.memory_distance(procedure, dummy, value));
        Some(distances.sum::<Option<u32>>()? + if is_in_place { 0 } else { FAR })
    }

    fn dummy_memory(&self, procedure: &Procedure, dummy: VariableId) -> Memory {
        match self.program.variables[dummy].object.memory {
            Memory::Host | Memory::Constant if procedure.runs == Runs::AsKernel => Memory::Device,
            memory => memory,
        }
    }

    /// How well the memory of an argument suits its dummy, from 0 for the best; `None` if it does not.
    pub fn memory_distance(
        &self,
        procedure: &Procedure,
        dummy: VariableId,
        value: &Expr,
    ) -> Option<u32> {
        use Memory::{Constant, Device, Host, Managed, Pinned};
        let variable = &self.program.variables[dummy];
        let facts = &self.variable_facts[dummy];
        let is_data =
            !matches!(value.kind, ExprKind::Null) && !matches!(value.ty, Type::Procedure(_));
        if !self.cuda.is_in_use
            || self.is_in_device_code()
            || procedure.runs == Runs::OnDevice
            || variable.passing().value
            || !is_data
        {
            return Some(0);
        }
        let wanted = self.dummy_memory(procedure, dummy);
        let takes_any = variable.object.ty == Type::Assumed && wanted == Host;
        if takes_any
            || facts.unchecked.memory
            || facts.attributes.contains(Attributes::NO_ARG_CHECK)
        {
            return Some(1);
        }
        let is_lent = value.root_variable().is_some_and(|id| self.stands_for_device_copy(id));
        let mut objects = value.with_bases().filter_map(|part| self.program.whole_object(part));
        // What is allocated through a dummy must lie where the argument says.
        let is_allocatable = variable.object.indirection == Indirection::Allocatable;
        match (wanted, self.program.memory_of(value)) {
            (wanted, given) if is_allocatable && procedure.runs != Runs::AsKernel => {
                (wanted == given).then_some(0)
            }
            (Device | Constant, Device | Constant) | (Managed, Managed) => Some(0),
            (Device, Host | Pinned) if is_lent => Some(0),
            (Host | Pinned, Host | Pinned) => Some(if is_lent { 3 } else { 0 }),
            (Device, Managed) => Some(2),
            (Host, Managed) => Some(3),
            (Device | Managed, Host) => {
                objects.any(|it| self.is_managed_by_option(it)).then_some(2)
            }
            _ => None,
        }
    }

    /// What an argument should have been, if [`Self::memory_distance`] refuses it.
    pub fn memory_needed(&self, procedure: &Procedure, dummy: VariableId, value: &Expr) -> String {
        let wanted = self.dummy_memory(procedure, dummy).name();
        let given = self.program.memory_of(value).name();
        let is_scalar = matches!(self.program.variables[dummy].object.shape, Shape::Scalar);
        let other_way = if is_scalar { ", unless the dummy has VALUE" } else { "" };
        format!("{wanted} data, not {given} data{other_way}")
    }
}
