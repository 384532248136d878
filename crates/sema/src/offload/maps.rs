//! The items of data clauses.

use crate::prelude::*;
use crate::program::offload::{Kind, Map, Place, Reach};
use ferrotran_abi::offload::MapFlags;

impl<'a> Analyser<'a> {
    /// Named constants are left out, since device code has them anyway.
    pub(super) fn items(&mut self, clause: &'a ast::Clause) -> Res<Vec<Expr>> {
        let lists = self.each(&clause.args, |this, arg| {
            if let ast::ClauseArg::Expr(item) = arg
                && let Some(name) = item.as_name()
                && let Some(Meaning::Constant(_)) = this.lookup(name)?
            {
                return Ok(Vec::new());
            }
            this.designators(arg, clause.kind.name(), clause.span)
        })?;
        Ok(lists.concat())
    }

    /// The variables of a clause that takes no components. A section stands for its array.
    pub(super) fn whole_items(&mut self, clause: &'a ast::Clause) -> Res<Vec<VariableId>> {
        let items = self.items(clause)?;
        self.each(items, |this, item| {
            let map = Map { item, flags: MapFlags::empty(), reach: Reach::Shallow };
            match map.whole().kind {
                ExprKind::Variable(id) => Ok(id),
                _ => bail!(
                    this,
                    map.item.span,
                    "`{}` takes variables, not components",
                    clause.kind.name()
                ),
            }
        })
    }

    pub(super) fn maps(&mut self, clause: &'a ast::Clause, flags: MapFlags) -> Res<Vec<Map>> {
        let items = self.items(clause)?;
        self.each(items, |this, item| {
            let item =
                if flags.contains(MapFlags::ATTACH) { this.without_section(item) } else { item };
            let name = this.quote(&item);
            let object = this.program.whole_object(&item);
            let is_indirect =
                object.is_some_and(|object| object.indirection != Indirection::Direct);
            if flags.contains(MapFlags::ATTACH) && !is_indirect {
                bail!(
                    this,
                    item.span,
                    "{name} is neither a pointer nor allocatable, so it cannot be attached"
                );
            } else if matches!(item.ty, Type::Procedure(_) | Type::Assumed)
                && !flags.contains(MapFlags::LOOKUP)
            {
                bail!(this, item.span, "{name} is not data of a known size");
            } else if object.is_some_and(|object| object.shape.is_assumed_size())
                && !flags.intersects(MapFlags::PRESENT | MapFlags::LOOKUP | MapFlags::NO_CREATE)
            {
                bail!(
                    this,
                    item.span,
                    "{name} is of assumed size, so the clause must give its bounds"
                );
            } else if flags.contains(MapFlags::LOOKUP)
                && !is_indirect
                && matches!(item.kind, ExprKind::Component { .. })
            {
                return Err(this
                    .unsupported(item.span, "the device address of a component of fixed size is"));
            }
            Ok(this.map_of(item, flags))
        })
    }

    /// Only a whole pointer can be attached, but nvfortran lets a section stand for it.
    fn without_section(&self, item: Expr) -> Expr {
        match &item.kind {
            ExprKind::Subscript { base, .. }
                if item.rank > 0
                    && self.indirection(base) != Indirection::Direct
                    && self.allows_extensions() =>
            {
                let name = self.quote(base);
                self.warn(item.span, format!("this is a section, so the whole of {name} is taken"));
                (**base).clone()
            }
            _ => item,
        }
    }

    /// A call of `acc_attach` or its kin is a directive, as it needs the pointer's own address.
    pub fn attachment(&self, call: &Call) -> Option<Res<StmtKind>> {
        let name =
            self.program.procedures[call.interface].link_name.strip_prefix("ferrotran_acc_")?;
        let (kind, flags): (fn(Vec<Map>) -> Kind, _) = match name.trim_end_matches("_async") {
            "attach" => (Kind::Enter, MapFlags::ATTACH),
            "detach" => (Kind::Exit, MapFlags::ATTACH),
            "detach_finalize" => (Kind::Exit, MapFlags::ATTACH | MapFlags::DELETE),
            _ => return None,
        };
        let item = call.arguments.first()?.expr()?.clone();
        if self
            .program
            .whole_object(&item)
            .is_none_or(|object| object.indirection == Indirection::Direct)
        {
            return Some(Err(
                self.error(item.span, format!("`acc_{name}` needs a pointer or an allocatable"))
            ));
        }
        let queue = call.arguments.get(1).and_then(|argument| argument.expr()).cloned();
        Some(Ok(super::construct(
            kind(vec![self.map_of(item, flags)]),
            Place { queue, ..Place::default() },
            Vec::new(),
        )))
    }

    pub(super) fn map_of(&self, item: Expr, mut flags: MapFlags) -> Map {
        let through_pointer = item.with_bases().any(|part| {
            self.program
                .whole_object(part)
                .is_some_and(|object| object.indirection == Indirection::Pointer)
        });
        let is_input = |id: VariableId| self.program.variables[id].is_constant_argument();
        // The actual argument may be a constant, in memory that cannot be written.
        if flags.contains(MapFlags::TO)
            && !through_pointer
            && item.root_variable().is_some_and(is_input)
        {
            flags.remove(MapFlags::FROM);
        }
        let owns = item.ty.derived().is_some_and(|id| self.program.derived_types[id].owns_memory);
        let reach = if owns && flags.contains(MapFlags::OPENMP) && !flags.contains(MapFlags::LOOKUP)
        {
            Reach::Deep { except: Vec::new(), from_mappers: Vec::new() }
        } else {
            Reach::Shallow
        };
        Map { item, flags, reach }
    }

    /// In OpenMP, a component that is listed is not mapped again as part of its structure.
    pub(super) fn separate_components(&self, maps: &mut [Map]) {
        let listed: Vec<(Expr, u32)> = maps
            .iter()
            .flat_map(|map| map.item.with_bases())
            .filter_map(|part| match &part.kind {
                ExprKind::Component { base, index } => Some(((**base).clone(), *index)),
                _ => None,
            })
            .collect();
        for map in maps {
            if let Reach::Deep { except, from_mappers } = &mut map.reach {
                for (_, index) in listed.iter().filter(|(base, _)| base.is_same_as(&map.item)) {
                    except.push(*index);
                    from_mappers.retain(|from_mappers| from_mappers.component != Some(*index));
                }
            }
        }
    }

    /// In OpenMP, a component brings the structures that lead to it, which are never copied back.
    pub(super) fn add_parents(&self, maps: &mut Vec<Map>, flags: MapFlags) {
        let mut parents = Vec::new();
        for map in maps.iter().filter(|map| !map.flags.contains(MapFlags::LOOKUP)) {
            for part in map.item.with_bases() {
                let ExprKind::Component { base, .. } = &part.kind else { continue };
                let whole = Map { item: (**base).clone(), flags, reach: Reach::Shallow };
                let is_embedded = matches!(whole.whole().kind, ExprKind::Component { .. })
                    && self
                        .program
                        .whole_object(whole.whole())
                        .is_some_and(|object| object.indirection == Indirection::Direct);
                let is_listed =
                    maps.iter().chain(&parents).any(|listed| listed.item.is_same_as(base));
                if !is_embedded && !is_listed {
                    parents.push(whole);
                }
            }
        }
        maps.extend(parents);
    }
}
