//! Pointers that may lead several iterations to the same work space.
//!
//! An iteration may read back what it has written although others write there too. Subscripts
//! show that only if every access goes by one name. Where pointers give other names, the loop runs
//! in parallel if the arrays turn out to be apart, and otherwise in order.

use super::accesses::{Accesses, MemoryAccess, Path};
use super::events::How;
use crate::prelude::*;

/// Two whole arrays, or scalars, that must share no storage.
pub type Pair = [Expr; 2];

pub fn is_among(pair: &Pair, pairs: &[Pair]) -> bool {
    let is_in = |one: &Expr, other: &Pair| other.iter().any(|member| member.is_same_as(one));
    pairs.iter().any(|other| pair.iter().all(|one| is_in(one, other)))
}

/// One of them goes through a pointer, which may lead to what the other names.
pub fn may_point_alike(program: &Program, first: &MemoryAccess, second: &MemoryAccess) -> bool {
    let is_target = |access: &MemoryAccess| {
        access.path.is_through_pointer || program.variables[access.path.root].target
    };
    (first.path.is_through_pointer || second.path.is_through_pointer)
        && is_target(first)
        && is_target(second)
        && (first.ty == second.ty || first.ty.derived().or(second.ty.derived()).is_some())
}

impl Analyser<'_> {
    /// What must be apart for the loop to run in parallel, or else why no test can tell.
    /// The variables that `is_exempt` are copied, or are the programmer's concern.
    pub(super) fn possible_overlaps(
        &self,
        accesses: &Accesses,
        own: &FxHashSet<VariableId>,
        is_exempt: impl Fn(VariableId) -> bool,
    ) -> Result<Vec<Pair>, String> {
        let is_other_name = |first: &MemoryAccess, second: &MemoryAccess| {
            !first.path.overlaps(&second.path) && may_point_alike(&self.program, first, second)
        };
        // What an update reads, its own iteration has written, or else no other does.
        let is_write = |access: &&MemoryAccess| {
            matches!(access.how, How::Write | How::WriteOnwards | How::Define(_))
                && !is_exempt(access.path.root)
        };
        let writes = accesses.all.iter().filter(is_write);
        let mut pairs = Vec::new();
        for write in writes.clone() {
            let followers = accesses.all[write.earliest_follower..].iter();
            let mut reads = followers.filter(|read| matches!(read.how, How::Read));
            let other_readers =
                Vec::from_iter(reads.clone().filter(|read| is_other_name(write, read)));
            if other_readers.is_empty() && !reads.any(|read| read.path.overlaps(&write.path)) {
                continue;
            }
            let unknown = |path: &Path| {
                let name = &self.program.variables[path.root].name;
                format!(
                    "pointers may lead its iterations to write and read the same part of `{name}`; \
                     if they do not, name it in SHARED"
                )
            };
            let parts = self.parts_of_path(&write.path);
            if self.is_pointer_below_array(&parts) {
                return Err(unknown(&write.path));
            }
            let mut suspects =
                Vec::from_iter(writes.clone().filter(|other| is_other_name(write, other)));
            let collides = |other: &MemoryAccess| {
                other.path.overlaps(&write.path) && !accesses.are_apart(&write.path, &other.path)
            };
            if writes.clone().any(collides) {
                suspects.extend(other_readers);
            }
            for suspect in suspects {
                let [ours, theirs] = [write, suspect].map(|access| {
                    self.storage_of_path(&access.path, own).ok_or_else(|| unknown(&access.path))
                });
                let pair = [ours?, theirs?];
                if !is_among(&pair, &pairs) {
                    pairs.push(pair);
                }
            }
        }
        Ok(pairs)
    }

    /// The variable, and then each component in turn, without subscripts.
    fn parts_of_path(&self, path: &Path) -> Vec<Expr> {
        let span = self.program.variables[path.root].span;
        let mut parts = vec![self.variable_expr(path.root, span)];
        for &index in &path.components {
            let base = parts[parts.len() - 1].clone();
            // SELECT TYPE may have given it the components of an extension.
            let components = base.ty.derived().map(|id| &self.program.derived_types[id].components);
            let Some(component) = components.and_then(|all| all.get(index as usize)) else { break };
            let ty = component.object.ty;
            let rank = component.object.shape.rank();
            let kind = ExprKind::Component { base: Box::new(base), index };
            parts.push(Expr { kind, ty, rank, span });
        }
        parts
    }

    fn indirection_of_part(&self, part: &Expr) -> Indirection {
        match &part.kind {
            ExprKind::Component { base, index } => {
                self.program.component(base, *index).object.indirection
            }
            _ => self
                .program
                .whole_object(part)
                .map_or(Indirection::Direct, |object| object.indirection),
        }
    }

    /// As in `rows(i)%cells`, where different elements may have the same target.
    fn is_pointer_below_array(&self, parts: &[Expr]) -> bool {
        let mut below = parts.iter().skip_while(|part| part.rank == 0).skip(1);
        below.any(|part| self.indirection_of_part(part) == Indirection::Pointer)
    }

    /// The variable or component that holds all that a path names, if it exists before the loop.
    fn storage_of_path(&self, path: &Path, own: &FxHashSet<VariableId>) -> Option<Expr> {
        let mut parts = self.parts_of_path(path);
        let is_known = parts.len() > path.components.len() && !own.contains(&path.root);
        let array = parts.iter().position(|part| part.rank > 0).unwrap_or(parts.len() - 1);
        let is_within = |part: &Expr| self.indirection_of_part(part) == Indirection::Direct;
        (is_known && parts[array + 1..].iter().all(is_within)).then(|| parts.swap_remove(array))
    }

    /// Adds the statements that test the pairs, and gives the variable with the answer.
    pub(super) fn test_of_overlap(
        &mut self,
        pairs: &[Pair],
        variables: &mut Vec<VariableId>,
        statements: &mut Vec<Stmt>,
        span: Span,
    ) -> Res<Expr> {
        let answer =
            self.evaluated_once("are_apart", self.logical(true, span), variables, statements);
        for pair in pairs {
            let kind = ExprKind::Intrinsic(Intrinsic::AreApart, pair.clone().map(Some).into());
            let are_apart = Expr { kind, ty: answer.ty, rank: 0, span };
            let value = self.operation(BinaryOp::And, answer.clone(), are_apart, span)?;
            let assignment = StmtKind::Assign { target: answer.clone(), value };
            let mut test = vec![Stmt { kind: assignment, span }];
            // The loop may leave alone what does not exist.
            for part in pair.iter().flat_map(Expr::with_bases) {
                let is_optional = matches!(part.kind, ExprKind::Variable(id)
                    if self.program.variables[id].passing().optional);
                let inquiry = match self.indirection_of_part(part) {
                    Indirection::Pointer => Some(Intrinsic::Associated),
                    Indirection::Allocatable => Some(Intrinsic::Allocated),
                    Indirection::Direct => None,
                };
                for inquiry in inquiry.into_iter().chain(is_optional.then_some(Intrinsic::Present))
                {
                    test = Vec::from_iter(self.only_if(inquiry, part.clone(), test));
                }
            }
            statements.extend(test);
        }
        Ok(answer)
    }
}
