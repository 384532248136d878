//! Types and variables. Their layout is ours too, unless they hold one of gfortran's descriptors.

use super::symbol::{Member, Number, Symbol, has_descriptor};
use super::text::{Node, Read, unknown_form};
use super::{Entity, Importer, unplaced};
use crate::declare::{ComponentFacts, TypeFacts};
use crate::prelude::*;
use ferrotran_abi::mangling;
use ferrotran_abi::{Category, descriptor};

fn indirection(attributes: &Node) -> Indirection {
    if attributes.has("POINTER") || attributes.has("PROC_POINTER") {
        Indirection::Pointer
    } else if attributes.has("ALLOCATABLE") {
        Indirection::Allocatable
    } else {
        Indirection::Direct
    }
}

/// What is so about data that gfortran stores in a way of its own, if it does.
pub fn own_storage(ty: &Node, shape: &Node, attributes: &Node) -> Option<&'static str> {
    let is_indirect = attributes.has("POINTER") || attributes.has("ALLOCATABLE");
    if ty.has("CLASS") {
        Some("is polymorphic")
    } else if attributes.has("CODIMENSION") {
        Some("is a coarray")
    } else if is_indirect && (has_descriptor(shape) || ty.has("CHARACTER")) {
        Some("is an allocatable or pointer array or string")
    } else {
        None
    }
}

impl Importer<'_, '_> {
    pub(super) fn ty(&mut self, node: &Node) -> Read<Type> {
        let class = node.at(0)?.text()?;
        let kind = node.at(1)?.number()?;
        match (class, Category::ALL.into_iter().find(|category| category.name() == class)) {
            ("DERIVED", _) => self.derived(kind).map(Type::Derived),
            ("ASSUMED", _) => Ok(Type::Assumed),
            (_, Some(category))
                if self
                    .analyser
                    .options
                    .host
                    .kinds(category)
                    .any(|known| i64::from(known) == kind) =>
            {
                Ok(Type::new(category, kind as Kind))
            }
            _ => Err(format!("it involves the type {class}({kind})")),
        }
    }

    pub(super) fn object(&mut self, ty: &Node, shape: &Node, attributes: &Node) -> Read<Object> {
        let length = match ty.at(6)?.items() {
            _ if !ty.has("CHARACTER") => None,
            _ if ty.has("DEFERRED_CL") => Some(Length::Deferred),
            [length] if !length.items().is_empty() => {
                let length = self.expression(length)?;
                Some(match length.as_integer() {
                    Some(constant) => Length::Constant(constant.max(0) as u64),
                    None => Length::Explicit(Box::new(length)),
                })
            }
            _ => Some(Length::Assumed),
        };
        let mut object = Object::scalar((self.ty(ty)?, length));
        object.shape = self.shape(shape)?;
        object.indirection = indirection(attributes);
        object.contiguous = attributes.has("CONTIGUOUS");
        Ok(object)
    }

    fn shape(&mut self, node: &Node) -> Read<Shape> {
        let [rank, _corank, form, bounds @ ..] = node.items() else { return Ok(Shape::Scalar) };
        if form.is("ASSUMED_RANK") {
            return Ok(Shape::AssumedRank);
        }
        let rank = rank.number()? as usize;
        if !(1..=descriptor::MAX_RANK).contains(&rank) || bounds.len() < 2 * rank {
            return unknown_form();
        } else if form.is("DEFERRED") {
            return Ok(Shape::Deferred(rank as u8));
        }
        let mut explicit = Vec::new();
        for pair in bounds.chunks_exact(2).take(rank) {
            let mut bound =
                |node: &Node| (!node.items().is_empty()).then(|| self.expression(node)).transpose();
            let lower = bound(&pair[0])?;
            let upper = bound(&pair[1])?;
            let lower = lower.unwrap_or_else(|| self.analyser.integer(1, Span::default()));
            explicit.push(Bounds { lower, upper });
        }
        Ok(match form.is("ASSUMED_SHAPE") {
            true => Shape::Assumed(explicit.into_iter().map(|bounds| bounds.lower).collect()),
            false => Shape::Explicit(explicit),
        })
    }

    /// The type gets its components later, as they may refer back to it.
    pub(super) fn derived(&mut self, number: Number) -> Read<DerivedId> {
        let symbol = self.file.symbol(number)?;
        if let Some(Entity::Derived(id)) = self.known(number, &symbol) {
            return Ok(id);
        }
        self.check_layout(number, &mut FxHashSet::default())?;
        if let Some(Meaning::Derived(id)) = self.of_intrinsic_module(&symbol) {
            return Ok(id);
        }
        let name = symbol.name.to_ascii_lowercase();
        let link_name = mangling::module_type(&symbol.module, &name);
        let derived = DerivedType { name, link_name, ..DerivedType::empty() };
        let id = self.analyser.program.derived_types.push(derived);
        self.remember(number, &symbol, Entity::Derived(id));
        self.unfinished.push((id, symbol));
        Ok(id)
    }

    /// Fails unless both compilers lay out and treat alike the type and all that it reaches.
    fn check_layout(&self, number: Number, seen: &mut FxHashSet<Number>) -> Read<()> {
        if !seen.insert(number) {
            return Ok(());
        }
        let symbol = self.file.symbol(number)?;
        let name = symbol.name.to_ascii_lowercase();
        if symbol.bindings.items().iter().any(|list| !list.items().is_empty()) {
            return Err(format!("the type `{name}` has type-bound or final procedures"));
        } else if symbol.is("PDT_TEMPLATE") || symbol.is("PDT_TYPE") {
            return Err(format!("the type `{name}` is parameterised"));
        } else if symbol.module.starts_with("ieee_") || symbol.module == "iso_fortran_env" {
            return Err(format!("gfortran has its own form of the type `{name}`"));
        }
        for component in symbol.components.items() {
            let member = Member::of(component)?;
            let problem = if !member.attributes.has("PROC_POINTER") {
                own_storage(member.ty, member.shape, member.attributes)
            } else if member.passes_object || !self.is_called_alike(member.ty.at(2)?.number()?)? {
                Some("points to procedures that take gfortran's descriptors")
            } else {
                None
            };
            if let Some(problem) = problem {
                return Err(format!("the component `{}` of `{name}` {problem}", member.name));
            } else if member.ty.at(0)?.is("DERIVED") {
                self.check_layout(member.ty.at(1)?.number()?, seen)?;
            }
        }
        Ok(())
    }

    pub(super) fn finish_types(&mut self) -> Read<()> {
        let mut outcome = Ok(());
        while let Some(&(id, _)) = self.unfinished.last() {
            outcome = outcome.and(self.finish_type(Type::Derived(id)));
        }
        outcome
    }

    pub(super) fn finish_type(&mut self, ty: Type) -> Read<()> {
        let Some(position) = self.unfinished.iter().position(|&(id, _)| Type::Derived(id) == ty)
        else {
            return Ok(());
        };
        let (id, symbol) = self.unfinished.swap_remove(position);
        let outcome = self.define_type(id, &symbol);
        // Other entities may refer to it already, so the failure cannot wait for a use.
        if let Err(why) = &outcome {
            let name = &self.analyser.program.derived_types[id].name;
            let message = format!("the type `{name}` of gfortran's module `{}`", symbol.module);
            self.analyser.error(Span::default(), format!("{message} cannot be read, as {why}"));
            self.analyser.type_facts[id].is_invalid = true;
        }
        outcome
    }

    fn define_type(&mut self, id: DerivedId, symbol: &Symbol) -> Read<()> {
        self.analyser.type_facts[id] = TypeFacts {
            module: Some(symbol.module.as_str().into()),
            is_structural: symbol.is("SEQUENCE") || symbol.is("IS_BIND_C"),
            is_abstract: symbol.is("ABSTRACT"),

            ..TypeFacts::default()
        };
        for component in symbol.components.items() {
            let member = Member::of(component)?;
            let object = if member.attributes.has("PROC_POINTER") {
                self.procedure_component(&member)?
            } else {
                self.object(member.ty, member.shape, member.attributes)?
            };
            if object.indirection == Indirection::Direct {
                self.finish_type(object.ty)?;
            }
            let has_default = !member.initialiser.items().is_empty()
                && object.indirection != Indirection::Allocatable;
            let default =
                has_default.then(|| self.value_of(&object, member.initialiser)).transpose()?;
            let is_private = member.access.is("PRIVATE")
                || symbol.has_private_components && !member.access.is("PUBLIC");
            let facts = ComponentFacts {
                lengths: Vec::new(),
                model: None,
                is_private,
                default,
                pass: Pass::None,
            };
            let added = self.analyser.add_component(id, &unplaced(member.name), object, facts);
            added.or_else(|_| unknown_form())?;
        }
        let derived = &mut self.analyser.program.derived_types[id];
        derived.size = derived.size.next_multiple_of(derived.align);
        if symbol.attributes.at(6)?.number()? > 0 {
            derived.parent =
                derived.components.first().and_then(|parent| parent.object.ty.derived());
        }
        self.analyser.compose_default(id);
        Ok(())
    }

    /// A variable of a module, or a dummy argument.
    pub(super) fn variable(&mut self, number: Number) -> Read<VariableId> {
        let symbol = self.file.symbol(number)?;
        if let Some(Entity::Variable(id)) = self.known(number, &symbol) {
            return Ok(id);
        }
        let (object, storage) = self.deeper(|this| match symbol.is("DUMMY") {
            true => this.dummy(&symbol),
            false => this.static_data(number, &symbol),
        })?;
        let id = self.analyser.new_variable(&unplaced(&symbol.name), object, storage);
        let variable = &mut self.analyser.program.variables[id];
        variable.target = symbol.is("TARGET");
        variable.volatile = symbol.is("VOLATILE");
        self.analyser.variable_facts[id].protected_by =
            symbol.is("PROTECTED").then(|| symbol.module.as_str().into());
        self.remember(number, &symbol, Entity::Variable(id));
        Ok(id)
    }

    /// With its size and alignment.
    fn stored_object(&mut self, number: Number, symbol: &Symbol) -> Read<(Object, u64, u64)> {
        let Symbol { name, ty, shape, attributes, .. } = symbol;
        let subject = if symbol.is("IN_COMMON") {
            format!("`{name}` in its COMMON block")
        } else {
            "it".into()
        };
        let object = if symbol.is("PROC_POINTER") {
            if !self.is_called_alike(number)? {
                return Err(format!(
                    "{subject} points to procedures that take gfortran's descriptors"
                ));
            }
            self.procedure_object(symbol)?
        } else if let Some(problem) = own_storage(ty, shape, attributes) {
            return Err(format!("{subject} {problem}"));
        } else {
            self.object(ty, shape, attributes)?
        };
        self.finish_type(object.ty)?;
        let (size, align) =
            self.analyser.program.storage_of(&object).map_or_else(unknown_form, Ok)?;
        Ok((object, size, align))
    }

    fn static_data(&mut self, number: Number, symbol: &Symbol) -> Read<(Object, Storage)> {
        let (object, size, align) = self.stored_object(number, symbol)?;
        let mut area = Area {
            link_name: symbol.link_name(self.analyser),
            class: AreaClass::Imported,
            size,
            align,
            initial: None,
            overlaid: false,
            thread_private: symbol.is("THREADPRIVATE"),
        };
        // An EQUIVALENCE set is a list in which the set's name comes before each variable.
        let names_it = |part: &Node| part.at(3).and_then(Node::number) == Ok(number);
        let is_overlaid = self.file.equivalences.items().iter().flat_map(Node::items).any(names_it);
        if is_overlaid || symbol.is("CRAY_POINTEE") {
            return Err("it is in EQUIVALENCE or a Cray pointee".into());
        }
        let offset =
            if symbol.is("IN_COMMON") { self.place_in_common(number, &mut area)? } else { 0 };
        Ok((object, Storage::InArea { area: self.analyser.add_area(area), offset }))
    }

    /// Makes `area` the block that holds the variable, and gives its offset there.
    fn place_in_common(&mut self, number: Number, area: &mut Area) -> Read<u64> {
        const THREAD_PRIVATE: i64 = 2;
        let file = self.file;
        for block in file.commons.items() {
            let mut members = Vec::new();
            let mut next = block.at(1)?.number()?;
            while next != 0 && members.len() < file.records.len() {
                members.push(next);
                next = file.symbol(next)?.next_in_common;
            }
            if !members.contains(&number) {
                continue;
            }
            let mut offset = 0;
            let mut end = 0_u64;
            for member in members {
                let (_, size, align) = self.stored_object(member, &*file.symbol(member)?)?;
                let start = end.next_multiple_of(align);
                self.analyser
                    .check_size(size, "COMMON", Span::default())
                    .or_else(|_| unknown_form())?;
                offset = if member == number { start } else { offset };
                end = start + size;
                area.align = area.align.max(align);
            }
            area.link_name = match (block.at(0)?.text()?, block.at(4)?.text()?) {
                (blank @ mangling::BLANK_COMMON, _) => blank.into(),
                (name, "") => self.analyser.external_name(name),
                (_, label) => label.into(),
            };
            area.class = AreaClass::Common;
            area.size = end;
            area.thread_private = block.at(2)?.number()? & THREAD_PRIVATE != 0;
            return Ok(offset);
        }
        unknown_form()
    }
}
