//! `declare mapper`. A mapper's clauses take the place of the item that it is applied to.

use crate::openmp::clauses::first_expr;
use crate::prelude::*;
use crate::program::offload::{Map, Mapper};
use ast::{ClauseArg, Leaf};
use ferrotran_abi::offload::flags::{FROM, IMPLICIT, TO};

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
        ExprKind::Binary(_, left, right) => [left, right].into_iter().for_each(|it| each(it)),
        ExprKind::Intrinsic(_, arguments) => arguments.iter_mut().flatten().for_each(each),
        ExprKind::Subscript { base, subscripts } => {
            each(base);
            for subscript in subscripts {
                match subscript {
                    Subscript::Index(index) | Subscript::Vector(index) => each(index),
                    Subscript::Triplet { lower, upper, stride } => {
                        [lower, upper, stride].into_iter().flatten().for_each(|it| each(it))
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
        let (name, object) =
            (name.as_name().ok_or(Reported)?, Object::scalar(self.type_spec(spec)?));
        let (ty, identifier) =
            (object.ty, directive.modifiers.first().map_or(DEFAULT, |it| &it.name.text));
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
                lists?.concat().into_iter().map(|map| (map.item, map.flags)).unzip();
            Ok(Mapper { ty, variable, items, flags })
        })?;
        for item in &mapper.items {
            let (mut probe, mut is_left) = (item.clone(), false);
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
        if declared.iter().any(|it| self.same_type(it.ty, ty)) {
            bail!(self, spec.span, "{} already has the mapper `{identifier}`", self.describe(ty));
        }
        declared.push(mapper);
        self.current().define(&key, Ok(Meaning::Mappers(declared)));
        Ok(super::plain(Vec::new()))
    }

    fn mapper(&mut self, name: &str, ty: Type, span: Span) -> Res<Option<Mapper>> {
        let (key, mut start) = (format!("{DECLARED_MAPPER}{name}"), Some(self.scope));
        while let Some((scope, Meaning::Mappers(declared))) = self.lookup_from(start, &key, span)? {
            if let Some(found) = declared.into_iter().find(|it| self.same_type(it.ty, ty)) {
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
        let (ty, span, name) = (map.item.ty, map.item.span, name.map_or(DEFAULT, |it| &it.text));
        let Some(mapper) = self.mapper(name, ty, span)? else {
            if name != DEFAULT {
                bail!(self, span, "there is no mapper `{name}` for {}", self.describe(ty));
            }
            return self.check_components(ty, span).map(|()| vec![map]);
        };
        if map.item.rank > 0 || depth == MAX_DEPTH {
            return Err(self
                .unsupported(span, "a mapper on an array, or one that leads back to itself, is"));
        }
        let mut maps = Vec::new();
        for (mut item, own) in mapper.items.into_iter().zip(mapper.flags) {
            let is_whole = matches!(item.kind, ExprKind::Variable(_));
            substitute(&mut item, mapper.variable, &map.item);
            // Data moves only in a direction that both clauses name.
            let flags = (map.flags | own) & !(TO | FROM) | map.flags & own;
            let part = self.map_of(item, if is_whole { flags } else { flags & !IMPLICIT });
            maps.extend(if is_whole {
                vec![part]
            } else {
                self.apply_mapper(part, None, depth + 1)?
            });
        }
        Ok(maps)
    }

    fn check_components(&mut self, ty: Type, span: Span) -> Res<()> {
        let Type::Derived(id) = ty else { return Ok(()) };
        let components = self.program.derived_types[id].components.iter().map(|it| &it.object);
        let owned = components.filter(|it| it.indirection != Indirection::Pointer);
        for ty in owned.map(|it| it.ty).collect::<Vec<_>>() {
            if matches!(ty, Type::Derived(_)) && self.mapper(DEFAULT, ty, span)?.is_some() {
                return Err(
                    self.unsupported(span, "mapping a structure whose component has a mapper is")
                );
            }
        }
        Ok(())
    }
}
