//! The attributes of data and of procedures.

use super::Unchecked;
use crate::declare::{Attributes as A, Declaration};
use crate::prelude::*;
use crate::program::offload::RoutineLevel;
use ferrotran_abi::launch::MAX_BLOCK_THREADS;
use ferrotran_abi::offload::MapFlags;

impl<'a> Analyser<'a> {
    pub fn declared_memory(&mut self, name: &ast::Name, declaration: &Declaration) -> Res<Memory> {
        let memory = declaration.memory;
        if memory == Memory::Host {
            return Ok(memory);
        }
        self.cuda.is_in_use = true;
        let is_in_device_code = self.is_in_cuda_procedure();
        let is_indirect = declaration.has(A::ALLOCATABLE | A::POINTER);
        let is_dummy = declaration.has(A::DUMMY);
        let obstacle = match memory {
            _ if declaration.has(A::COMMON | A::EQUIVALENCE) => "in COMMON or EQUIVALENCE",
            _ if declaration.has(A::PARAMETER) => "a named constant",
            _ if !declaration.coshape.is_empty() => "a coarray",
            // An interface body may describe a routine that is given shared data.
            Memory::Shared if is_dummy => return Ok(Memory::Host),
            Memory::Shared if !is_in_device_code => "outside a kernel or device procedure",
            Memory::Shared | Memory::Constant if is_indirect => "ALLOCATABLE or a POINTER",
            Memory::Shared if declaration.has(A::SAVE | A::DATA | A::RESULT) => {
                "saved, initialised or a result"
            }
            Memory::Shared => return Ok(memory),
            _ if is_in_device_code => return Ok(Memory::Host),
            Memory::Pinned if !is_indirect && !is_dummy => {
                bail!(self, name.span, "`{}` is pinned, so it must be ALLOCATABLE", name.text)
            }
            _ if declaration.has(A::VALUE) => return Ok(Memory::Host),
            _ if declaration.has(A::RESULT) => "a function's result",
            _ => return Ok(memory),
        };
        bail!(self, name.span, "`{}` is {obstacle}, so it cannot be {}", name.text, memory.name())
    }

    /// For a variable that has just got static storage.
    pub fn declare_to_devices(&mut self, id: VariableId) {
        let object = &self.program.variables[id].object;
        if object.is_allocated_for_kernels() {
            self.program.resident.push((id, MapFlags::TO));
        } else if object.memory.suits_kernels() {
            self.program.tracked.push(id);
        }
    }

    pub fn collect_unchecked(&mut self, dummies: &[(ast::Name, Option<ast::Name>)]) {
        let all = Unchecked { ty: true, kind: true, rank: true, memory: true };
        if dummies.is_empty() {
            let declarations =
                self.current().symbols.values_mut().map(|symbol| &mut symbol.declaration);
            for dummy in declarations.filter(|declaration| declaration.has(A::DUMMY)) {
                std::rc::Rc::make_mut(dummy).unchecked = all;
            }
        }
        for (name, letters) in dummies {
            let has = |letter: char| {
                letters.as_ref().is_none_or(|letters| letters.text.contains([letter, 'a']))
            };
            let is_dummy = |symbol: &crate::scope::Symbol| symbol.declaration.has(A::DUMMY);
            if !self.current().symbols.get(&name.text).is_some_and(is_dummy) {
                self.error(name.span, format!("`{}` is not a dummy argument", name.text));
                continue;
            }
            self.current().declare(&name.text, name.span).unchecked = Unchecked {
                ty: has('t'),
                kind: has('k'),
                rank: has('r'),
                memory: has('d') || has('m'),
            };
        }
    }

    /// What the prefixes of a procedure say. An internal one runs where its host does.
    pub fn declared_place(
        &mut self,
        unit: &ast::Unit,
        prefix: &ast::CudaPrefix,
        class: ProcedureClass,
    ) -> Runs {
        let has = |word: &str| prefix.attributes.iter().any(|name| name.text == word);
        for name in &prefix.attributes {
            match name.text.as_str() {
                "host" | "device" | "global" => {}
                "grid_global" => _ = self.unsupported(name.span, "`grid_global` kernels are"),
                other => {
                    let message = format!("expected `global`, `device` or `host`, not `{other}`");
                    self.error(name.span, message);
                }
            }
        }
        if let Some(first) = prefix.cluster_dims.first() {
            self.unsupported(first.span, "clusters of blocks are");
        }
        let of_host = match class {
            ProcedureClass::Internal { host } => Some(self.program.procedures[host].runs),
            _ => None,
        };
        let runs = match (has("global") || has("grid_global"), has("device"), has("host")) {
            (true, ..) => Runs::AsKernel,
            (_, true, true) => Runs::OnBoth,
            (_, true, false) => Runs::OnDevice,
            _ if of_host == Some(Runs::AsKernel) => Runs::OnDevice,
            _ => of_host.unwrap_or_default(),
        };
        let obstacle = match runs {
            Runs::AsKernel if has("device") || has("host") => {
                "a kernel cannot have other attributes"
            }
            Runs::AsKernel if matches!(unit.kind, ast::UnitKind::Function(_)) => {
                "a kernel must be a subroutine"
            }
            Runs::AsKernel if of_host.is_some() => "a kernel cannot be an internal procedure",
            _ if runs != Runs::AsKernel && !prefix.launch_bounds.is_empty() => {
                "only a kernel can have `launch_bounds`"
            }
            _ => {
                self.cuda.is_in_use |= runs != Runs::OnHost;
                return runs;
            }
        };
        self.error(unit.span, obstacle);
        Runs::OnDevice
    }

    /// In the scope of a subprogram, before its statements.
    pub fn define_device_procedure(&mut self, id: ProcedureId) {
        let Procedure { runs, link_name, class, .. } = &self.program.procedures[id];
        let is_internal =
            matches!(class, ProcedureClass::Internal { .. } | ProcedureClass::Generated);
        match runs {
            Runs::OnDevice | Runs::OnBoth if !is_internal => {
                self.mark_routine(link_name.clone(), RoutineLevel::Thread)
            }
            Runs::AsKernel => _ = self.check_kernel(id),
            _ => {}
        }
    }

    fn check_kernel(&mut self, id: ProcedureId) -> Res<()> {
        let kernel = &self.program.procedures[id];
        if self.with_entries(id).len() > 1 || kernel.elemental {
            bail!(self, kernel.span, "a kernel cannot be ELEMENTAL, or have an ENTRY");
        }
        for Variable { name, object, span, .. } in self.dummies_of(kernel) {
            let what = match object {
                Object { shape: Shape::AssumedRank, .. } => "of assumed rank",
                Object { ty: Type::Procedure(_), .. } => "a procedure",
                _ if object.ty.is_polymorphic() => "polymorphic",
                _ => continue,
            };
            bail!(self, *span, "`{name}` is {what}, so it cannot be an argument of a kernel");
        }
        // The later bounds are advice on the use of registers.
        let bounds = &self.definitions[&id].signature.cuda.launch_bounds;
        let values =
            self.each(bounds, |this, bound| this.positive_constant(bound, "launch_bounds"))?;
        if let Some(&threads) = values.first() {
            if threads > MAX_BLOCK_THREADS.into() {
                bail!(self, bounds[0].span, "a block can have at most {MAX_BLOCK_THREADS} threads");
            }
            self.program.launch_bounds.insert(id, threads as u32);
        }
        Ok(())
    }

    /// An allocation is complete when it returns, which suits any stream; and one that cannot be
    /// pinned fails.
    pub fn cuda_allocation_options(&mut self, options: &'a [(ast::Name, ast::Expr)]) -> Res<()> {
        for (keyword, value) in options {
            if keyword.text == "stream" {
                self.scalar_integer(value, "STREAM=")?;
            } else if keyword.text == "pinned" {
                let target = self.scalar_logical(value, "PINNED=")?;
                self.check_definable(&target)?;
                let span = target.span;
                let value = self.convert(self.logical(true, span), target.ty)?;
                self.flow.before.push(Stmt { kind: StmtKind::Assign { target, value }, span });
            }
        }
        Ok(())
    }
}
