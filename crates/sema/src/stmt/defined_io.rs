//! Which items of an I/O statement can be transferred, and by which of the user's procedures.

use crate::prelude::*;
use ferrotran_abi::io::{Specifier, Statement};

impl Analyser<'_> {
    /// Checks the items and the namelist, and notes the procedures that their types need.
    pub(super) fn resolve_transfers(&mut self, io: &mut Io, span: Span) -> Res<()> {
        let is_formatted = io.namelist.is_some()
            || io.specifiers.iter().any(|(specifier, _)| {
                matches!(specifier, Specifier::Format | Specifier::ListDirected)
            });
        let direction = if io.statement == Statement::Read { "read" } else { "write" };
        let generic = format!("{direction}({}formatted)", if is_formatted { "" } else { "un" });
        let members = io.namelist.iter().flat_map(|group| &group.variables);
        let mut items: Vec<_> =
            members.map(|&(_, id)| (self.program.variables[id].object.ty, span)).collect();
        let mut lists = vec![&io.items];
        while let Some(list) = lists.pop() {
            for item in list {
                match item {
                    ListItem::Value(value) => items.push((value.ty, value.span)),
                    ListItem::ImpliedDo(_, inner) => lists.push(inner),
                }
            }
        }
        self.each(items, |this, (ty, span)| {
            this.resolve_transfer(ty, &generic, &mut io.defined, span)
        })?;
        if !io.defined.is_empty() && io.statement == Statement::InquireLength {
            bail!(self, span, "an item that a procedure transfers has no length to inquire about");
        }
        Ok(())
    }

    fn resolve_transfer(
        &mut self,
        ty: Type,
        generic: &str,
        found: &mut Vec<DefinedIo>,
        span: Span,
    ) -> Res<()> {
        if ty.category().is_some() || found.iter().any(|known| known.ty == ty) {
            return Ok(());
        } else if let Some(defined) = self.defined_io(ty, generic, span)? {
            self.check_io_procedure(defined.procedure, generic, span)?;
            found.push(defined);
            return Ok(());
        }
        let Type::Derived(id) = ty else {
            bail!(self, span, "this is polymorphic, so it needs a `{generic}` procedure");
        };
        if self.has_union(id) {
            bail!(self, span, "this cannot be read or written as a whole, as it has a UNION");
        }
        // Programs print C_PTR and the like to debug.
        let is_open = self.allows_extensions()
            && self.type_facts[id].module.as_deref() == Some("iso_c_binding");
        for (index, Component { name, object, .. }) in
            self.program.derived_types[id].components.clone().into_iter().enumerate()
        {
            if !is_open {
                self.check_component_access(id, index, span)?;
            }
            if object.indirection != Indirection::Direct && !object.automatic {
                bail!(
                    self,
                    span,
                    "this cannot be read or written as a whole, as its component `{name}` is allocatable or a pointer"
                );
            }
            self.resolve_transfer(object.ty, generic, found, span)?;
        }
        Ok(())
    }

    fn defined_io(&mut self, ty: Type, generic: &str, span: Span) -> Res<Option<DefinedIo>> {
        let Some(id) = ty.derived() else { return Ok(None) };
        if let Some(&slot) = self.generic_slots(id, generic).first() {
            let procedure = self.program.derived_types[id].bindings[slot as usize].procedure;
            self.complete_procedure(procedure)?;
            return Ok(Some(DefinedIo {
                ty,
                procedure,
                slot: ty.is_polymorphic().then_some(slot),
            }));
        }
        let mut candidates = Vec::new();
        for specific in
            self.visible_generics(generic, span)?.into_iter().flat_map(|generic| generic.specifics)
        {
            let Meaning::Procedure(procedure) = specific else { continue };
            self.complete_procedure(procedure)?;
            let taken = self.dummy_variables(procedure).first().map(|dummy| dummy.object.ty);
            candidates.extend(
                taken.filter(|&taken| self.takes_type(taken, ty)).map(|taken| (taken, procedure)),
            );
        }
        let distance = |taken: Type| {
            self.program.lineage(id).position(|ancestor| Some(ancestor) == taken.derived())
        };
        let nearest = candidates.into_iter().min_by_key(|&(taken, _)| distance(taken));
        Ok(nearest.map(|(_, procedure)| DefinedIo { ty, procedure, slot: None }))
    }

    /// F2018 12.6.4.8.3, as the runtime calls it.
    fn check_io_procedure(&self, id: ProcedureId, generic: &str, span: Span) -> Res<()> {
        let integer = Type::Integer(4);
        let text = Type::Character(1);
        let wanted: &[(Type, u8)] = if generic.ends_with("(formatted)") {
            &[(integer, 0), (text, 0), (integer, 1), (integer, 0), (text, 0)]
        } else {
            &[(integer, 0), (integer, 0), (text, 0)]
        };
        let procedure = &self.program.procedures[id];
        let dummies = self.dummy_variables(id);
        let given =
            dummies.iter().skip(1).map(|dummy| (dummy.object.ty, dummy.object.shape.rank()));
        let is_plain = |dummy: &&Variable| {
            matches!(dummy.storage, Storage::Dummy(Passing { value: false, .. }))
                && matches!(dummy.object.shape, Shape::Scalar | Shape::Assumed(_))
                && dummy.object.indirection == Indirection::Direct
        };
        if !given.eq(wanted.iter().copied())
            || !dummies.iter().all(is_plain)
            || procedure.convention != Convention::Fortran
        {
            bail!(
                self,
                span,
                "`{}` lacks the arguments of a `{generic}` procedure",
                procedure.name
            );
        }
        Ok(())
    }
}
