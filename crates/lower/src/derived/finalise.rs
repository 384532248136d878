//! The end of an object's life (F2018 7.5.6). What the compiler copies for itself is only destroyed.

use crate::context::Lowerer;
use crate::derived::polymorphic::RecordEntry;

use ferrotran_abi::descriptor::MAX_RANK;
use ferrotran_ir::{self as ir, Build, Descriptor, Predicate, Stored, Symbol, Value};
use ferrotran_sema::program::{DerivedId, ProcedureId, Shape, Type, Variable};

impl<'p> Lowerer<'_, 'p> {
    /// Calls the FINAL procedures, and frees what the elements own.
    pub fn finalise(&mut self, data: Value, ty: Type) {
        match ty {
            _ if !self.program.is_finalised(ty) => self.destroy(data, ty),
            Type::Derived(id) if self.rank(data) == 0 => {
                let name = format!("{}.finalise", self.program.derived_types[id].link_name);
                let routine = self.helper(name, &[ir::Type::Ptr], |this, object| {
                    this.finalise_as(object[0], id, Some(0));
                    None
                });
                self.call(routine, &[data]);
            }
            Type::Derived(id) => self.finalise_as(data, id, Some(self.rank(data) as u8)),
            _ => {
                let rank = self.i64(self.rank(data) as i64);
                self.finalise_polymorphic(data, rank);
            }
        }
    }

    pub fn finalise_polymorphic(&mut self, data: Value, rank: Value) {
        self.with_entry(data, RecordEntry::Finalise, |this, routine| {
            let Some(routine) = routine else { return this.destroy(data, Type::Unlimited) };
            let dense = this.pack_argument(data, true, true);
            let described = this.describe(dense, Type::Assumed);
            let count = this.element_count(dense);
            this.set_rank(described, rank);
            this.call_address(routine, &[described, count]);
        });
    }

    fn final_dummy(&self, procedure: ProcedureId) -> Option<&'p Variable> {
        let dummy = self.program.procedures[procedure].dummies.as_ref()?.first()?.variable()?;
        Some(&self.program.variables[dummy])
    }

    /// `None` for an assumed rank.
    fn final_rank(&self, procedure: ProcedureId) -> Option<u8> {
        let shape = &self.final_dummy(procedure)?.object.shape;
        (!matches!(shape, Shape::AssumedRank)).then(|| shape.rank())
    }

    /// The type's own FINAL procedure alone. `rank` is as for `finalise_as`.
    pub fn call_own_final(&mut self, data: Value, id: DerivedId, rank: Option<u8>) {
        let program = self.program;
        let ty = Type::Derived(id);
        let derived = &program.derived_types[id];
        let finals = || derived.finals.iter().copied();
        if let Some(procedure) = finals()
            .find(|&candidate| self.final_rank(candidate).is_none_or(|own| Some(own) == rank))
        {
            self.call_final(procedure, data, ty);
        } else if let Some(procedure) =
            finals().find(|&candidate| program.procedures[candidate].elemental)
        {
            self.each_address(data, |this, element| this.call_final(procedure, element, ty));
        }
    }

    /// Finalises data as being of this type. `rank` is `None` if no FINAL procedure is for its rank.
    fn finalise_as(&mut self, data: Value, id: DerivedId, rank: Option<u8>) {
        let ty = Type::Derived(id);
        let derived = &self.program.derived_types[id];
        self.call_own_final(data, id, rank);
        let own = || (0..).zip(&derived.components).skip(derived.parent.is_some().into());
        let name = format!("{}.finalise_components", derived.link_name);
        let routine = self.helper(name, &[ir::Type::Ptr], |this, object| {
            for (index, component) in own() {
                match this.component_descriptor(object[0], ty, index) {
                    Some(descriptor) if descriptor.is_pointer() => {}
                    Some(descriptor) => this.deallocate_if_allocated(&descriptor),
                    None => {
                        let part = this.select_component(object[0], ty, index);
                        this.finalise(part, component.object.ty);
                    }
                }
            }
            None
        });
        self.each_address(data, |this, element| this.call(routine, &[element]));
        if let Some(parent) = derived.parent {
            let part = self.select_component(data, ty, 0);
            self.finalise_as(part, parent, rank);
        }
    }

    fn call_final(&mut self, procedure: ProcedureId, data: Value, ty: Type) {
        let dummy = self.final_dummy(procedure);
        let procedure = &self.program.procedures[procedure];
        self.scope(|this| {
            let data =
                if this.rank(data) > 0 { this.pack_argument(data, true, true) } else { data };
            let actual = this.pass_data(data, ty, dummy, false, procedure.convention);
            this.call(procedure.link_name.as_str(), &actual.values);
        });
    }

    /// The routine in the type's record, which finalises data of a rank that is known only at run time.
    pub fn any_rank_finaliser(&mut self, id: DerivedId) -> Symbol {
        let program = self.program;
        let derived = &self.program.derived_types[id];
        let finals = program.lineage(id).flat_map(|id| &program.derived_types[id].finals);
        let served =
            |&procedure| self.final_rank(procedure).map_or(0..=MAX_RANK as u8, |rank| rank..=rank);
        let mut ranks: Vec<u8> = finals.flat_map(served).collect();
        ranks.sort_unstable();
        ranks.dedup();
        let name = format!("{}.finalise_any_rank", derived.link_name);
        self.helper(name, &[ir::Type::Ptr, ir::Type::I64], |this, arguments| {
            let described = arguments[0];
            let count = arguments[1];
            let actual = this.rank_in(described);
            let base = this.load(described, ir::Type::Ptr);
            let mut is_other = this.bool(true);
            for rank in ranks {
                let matches = this.compare_with(Predicate::Equal, actual, rank.into());
                this.when(matches, |this| {
                    let stored = Stored { size: derived.size, ..Stored::default() };
                    let view =
                        this.value(Descriptor::Load(stored), &[described], ir::Type::View(rank));
                    this.finalise(if rank == 0 { base } else { view }, Type::Derived(id));
                });
                is_other = this.xor(is_other, matches);
            }
            this.when(is_other, |this| {
                let size = this.bytes(derived.size);
                let elements = this.dense_view(base, size, &[], &[count]);
                this.finalise_as(elements, id, None);
            });
            None
        })
    }
}
