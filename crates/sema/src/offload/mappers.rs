//! `declare mapper`. A mapper's clauses take the place of the item that it is applied to.

use crate::openmp::clauses::first_expr;
use crate::prelude::*;
use crate::program::offload::{Map, Mapper, MapperItems, Reach};
use ast::{ClauseArg, Leaf};
use ferrotran_abi::offload::MapFlags;

/// Mappers are kept among a scope's names, behind this prefix. USE gives them all.
pub(crate) const DECLARED_MAPPER: &str = "mapper ";
const DEFAULT: &str = "default";

/// Puts `item` wherever `expr` names `variable`, in the kinds of expression that bounds have.
fn substitute(expr: &mut Expr, variable: VariableId, item: &Expr) {
    let each = |expr: &mut Expr| substitute(expr, variable, item);
    match &mut expr.kind {
        ExprKind::Variable(id) if *id == variable => *expr = item.clone(),
        ExprKind::Component { base, .. } | ExprKind::Parenthesised(base) => each(base),
        ExprKind::Unary(_, operand) | ExprKind::Convert(operand) => each(operand),
        ExprKind::Binary(_, left, right) => {
            [left, right].into_iter().for_each(|operand| each(operand))
        }
        ExprKind::Intrinsic(_, arguments) => arguments.iter_mut().flatten().for_each(each),
        ExprKind::Subscript { base, subscripts } => {
            each(base);
            for subscript in subscripts {
                match subscript {
                    Subscript::Index(index) | Subscript::Vector(index) => each(index),
                    Subscript::Triplet { lower, upper, stride } => {
                        [lower, upper, stride].into_iter().flatten().for_each(|bound| each(bound))
                    }
                }
            }
        }
        _ => {}
    }
}

pub(super) fn mapper_name(clause: &ast::Clause) -> Option<&ast::Name> {
    first_expr(&clause.modifier("mapper")?.args)?.as_name()
}

impl<'a> Analyser<'a> {
    pub(super) fn declare_mapper(&mut self, directive: &'a ast::Directive) -> Res<StmtKind> {
        self.check_clauses(directive)?;
        let [ClauseArg::Type(spec), ClauseArg::Expr(name)] = &directive.args[..] else {
            return Err(Reported);
        };
        let name = name.as_name().ok_or(Reported)?;
        let object = Object::scalar(self.type_spec(spec)?);
        let ty = object.ty;
        let identifier =
            directive.modifiers.first().map_or(DEFAULT, |modifier| &modifier.name.text);
        if !matches!(ty, Type::Derived(_)) {
            bail!(self, spec.span, "a mapper is for a derived type, not {}", self.describe(ty));
        }
        let mapper = self.in_construct_scope(|this| {
            let variable = this.bind_name(name, object);
            let lists = this.each(&directive.clauses, |this, clause| {
                let flags = this.map_flags(Leaf::DeclareMapper, clause)?.ok_or(Reported)?;
                if clause.modifier("iterator").or(clause.modifier("mapper")).is_some() {
                    return Err(
                        this.unsupported(clause.span, "`iterator` or `mapper` in a mapper is")
                    );
                }
                this.maps(clause, flags)
            });
            let (items, flags) =
                lists?.concat().into_iter().map(|map| (map.item, map.flags.bits())).unzip();
            Ok(Mapper { ty, variable, items, flags })
        })?;
        for item in &mapper.items {
            let mut probe = item.clone();
            let mut is_left = false;
            substitute(&mut probe, mapper.variable, &Expr::index(0, item.span));
            probe.walk(&mut |node| is_left |= matches!(node, Node::Variable(_)));
            if is_left {
                let what =
                    format!("a mapper with calls, or other variables than `{}`, is", name.text);
                return Err(self.unsupported(item.span, &what));
            }
        }
        let key =
            ast::Name { text: format!("{DECLARED_MAPPER}{identifier}"), span: directive.span };
        let mut declared = match self.lookup_in(self.scope, &key.text, key.span)? {
            Some(Meaning::Mappers(declared)) => declared,
            _ => Vec::new(),
        };
        if declared.iter().any(|mapper| self.same_type(mapper.ty, ty)) {
            bail!(self, spec.span, "{} already has the mapper `{identifier}`", self.describe(ty));
        }
        declared.push(mapper);
        self.current().define(&key, Ok(Meaning::Mappers(declared)));
        Ok(super::plain(Vec::new()))
    }

    fn mapper(&mut self, name: &str, ty: Type, span: Span) -> Res<Option<Mapper>> {
        let key = format!("{DECLARED_MAPPER}{name}");
        let mut start = Some(self.scope);
        while let Some((scope, Meaning::Mappers(declared))) = self.lookup_from(start, &key, span)? {
            if let Some(found) = declared.into_iter().find(|mapper| self.same_type(mapper.ty, ty)) {
                return Ok(Some(found));
            }
            start = self[scope].parent;
        }
        Ok(None)
    }

    /// What stands for `map` under the mapper of this name, or else under its type's default one.
    pub(super) fn apply_mapper(
        &mut self,
        map: Map,
        name: Option<&ast::Name>,
        depth: usize,
    ) -> Res<Vec<Map>> {
        const MAX_DEPTH: usize = 16;
        let ty = map.item.ty.declared();
        let span = map.item.span;
        if depth == MAX_DEPTH {
            return Err(self.unsupported(span, "a mapper for a type that leads back to itself is"));
        }
        let identifier = name.map_or(DEFAULT, |name| &name.text);
        let Some(mapper) = self.mapper(identifier, ty, span)? else {
            if identifier != DEFAULT {
                bail!(self, span, "there is no mapper `{identifier}` for {}", self.describe(ty));
            }
            return Ok(vec![self.with_component_mappers(map, depth)?]);
        };
        if map.item.rank > 0 {
            return Ok(vec![self.with_mapper_on_elements(map, name, depth)?]);
        }
        let mut maps = Vec::new();
        for (mut item, own) in mapper.items.into_iter().zip(mapper.flags) {
            let own = MapFlags::from_bits_retain(own);
            let is_whole = matches!(item.kind, ExprKind::Variable(_));
            substitute(&mut item, mapper.variable, &map.item);
            // Data moves only in a direction that both clauses name.
            let flags = (map.flags | own) & !(MapFlags::TO | MapFlags::FROM) | map.flags & own;
            let part =
                self.map_of(item, if is_whole { flags } else { flags & !MapFlags::IMPLICIT });
            if is_whole {
                maps.push(self.with_component_mappers(part, depth)?);
            } else {
                maps.extend(self.apply_mapper(part, None, depth + 1)?);
            }
        }
        Ok(maps)
    }

    /// A variable that stands for any one element of the item.
    fn element_of(&mut self, map: &Map) -> (VariableId, Expr) {
        let name = self.quote(map.whole()).replace('`', "");
        let item = &map.item;
        let element = self.hidden_scalar(&name, item.ty.declared(), item.span);
        (element, self.variable_expr(element, item.span))
    }

    /// The elements themselves move as one array, and each brings the rest of what its mapper names.
    fn with_mapper_on_elements(
        &mut self,
        map: Map,
        name: Option<&ast::Name>,
        depth: usize,
    ) -> Res<Map> {
        let (element, item) = self.element_of(&map);
        let mut maps = self.apply_mapper(self.map_of(item, map.flags), name, depth + 1)?;
        self.separate_components(&mut maps);
        self.add_parents(&mut maps, map.flags & !MapFlags::FROM);
        let within = maps.iter().filter(|part| part.lies_in_its_variable(&self.program));
        let flags = within.fold(map.flags & !(MapFlags::TO | MapFlags::FROM), |all, part| {
            all | part.flags & (MapFlags::TO | MapFlags::FROM)
        });
        let components = map.item.ty.derived().map(|id| &self.program.derived_types[id].components);
        let except = (0..components.map_or(0, |components| components.len() as u32)).collect();
        let from_mappers = vec![MapperItems { component: None, element, maps }];
        Ok(Map { item: map.item, flags, reach: Reach::Deep { except, from_mappers } })
    }

    /// The components that go along with a structure do so as their default mappers say.
    fn with_component_mappers(&mut self, mut map: Map, depth: usize) -> Res<Map> {
        let mut except = Vec::new();
        let mut from_mappers = Vec::new();
        for (index, object) in self.owned_structures(map.item.ty) {
            let span = map.item.span;
            if !self.meets_mapper(object.ty, span, &mut FxHashSet::default())? {
                continue;
            }
            let (element, base) = self.element_of(&map);
            let kind = ExprKind::Component { base: Box::new(base), index };
            let item = Expr { kind, ty: object.ty, rank: object.shape.rank(), span };
            let mut maps = self.apply_mapper(self.map_of(item, map.flags), None, depth + 1)?;
            self.separate_components(&mut maps);
            self.add_parents(&mut maps, map.flags & !MapFlags::FROM);
            except.push(index);
            from_mappers.push(MapperItems { component: Some(index), element, maps });
        }
        if !from_mappers.is_empty() {
            map.reach = Reach::Deep { except, from_mappers };
        }
        Ok(map)
    }

    /// A type's components of derived type that are not pointers, with their positions.
    fn owned_structures(&self, ty: Type) -> Vec<(u32, Object)> {
        let Some(id) = ty.derived() else { return Vec::new() };
        let objects = self.program.derived_types[id].components.iter().map(|part| &part.object);
        let is_owned = |(_, object): &(u32, &Object)| {
            object.indirection != Indirection::Pointer && object.ty.derived().is_some()
        };
        (0..).zip(objects).filter(is_owned).map(|(index, object)| (index, object.clone())).collect()
    }

    /// Whether the type has a default mapper, or owns at some depth a component that has one.
    fn meets_mapper(&mut self, ty: Type, span: Span, seen: &mut FxHashSet<DerivedId>) -> Res<bool> {
        if !ty.derived().is_some_and(|id| seen.insert(id)) {
            return Ok(false);
        } else if self.mapper(DEFAULT, ty.declared(), span)?.is_some() {
            return Ok(true);
        }
        for (_, object) in self.owned_structures(ty) {
            if self.meets_mapper(object.ty, span, seen)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
